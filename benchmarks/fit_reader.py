"""Fits the weights of the reader of statements, measures them out of fold, and writes them into the package.

Usage: python -m benchmarks.fit_reader DATA

It learns from `benchmarks/labels`, with the texts of DATA/reports/unlabelled.jsonl and CodiEsp's code table.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import lightgbm
import msgspec
import numpy as np

import icd_model
from benchmarks.reading import Labelled, coded, figures, in_table, read_labelled
from icd_model import Model, Result
from icd_model.models.evidence.ranking.trees import Trees
from icd_model.models.evidence.training.boosting import flattened
from icd_model.numerics.arrays import Floats, Indexes, Matrix
from icd_model.pipeline.batch import Batch
from icd_model.pipeline.reading import ReadReports
from icd_model.reading import admission
from icd_model.reading.reader import Reading
from icd_model.reading.statement_reader import StatementReader
from icd_model.reading.weights import save_trees
from icd_model.records.documents import Document
from icd_model.records.results import Setting
from icd_model.training.targets import admission_targets, link_targets

LABELS = Path(__file__).with_name("labels")
FOLDS = 4
_SETTINGS = {
    "objective": "binary", "learning_rate": 0.06, "feature_fraction": 0.4, "lambda_l2": 10, "max_bin": 63,
    "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1,
}  # fmt: skip
_LINKING = {"num_iterations": 300, "num_leaves": 24, "min_data_in_leaf": 40}
_ADMISSION = {"num_iterations": 250, "num_leaves": 10, "min_data_in_leaf": 30}
_RISING = {
    "prior", "coverage", "near_coverage", "explained", "explained_share", "clause_share", "title_said_share", "said",
    "prior_margin", "explained_margin", "link", "margin", "model_score", "model_category", "mentions", "repeats",
}  # fmt: skip
_FALLING = {
    "unsaid",
    "lost_said",
    "missing_weight",
    "shared",
    "better_in_category",
    "has_no_diagnosis",
    "form",
}
"""The trees may only rise with the features of the first set, and only fall with those of the second."""


class Corpus(NamedTuple):
    name: str
    model: Model
    reports: list[Labelled]
    is_bare: bool = False
    """Whether each text is one statement, with all its codes."""


class Rows(NamedTuple):
    features: Matrix
    right: Floats
    weight: Floats
    fold: Indexes


def corpora(data: Path, english: Model, spanish: Model) -> Iterator[Corpus]:
    lines = (data / "reports" / "unlabelled.jsonl").read_bytes()
    texts = {x.id: x.text for x in msgspec.json.Decoder(Document).decode_lines(lines)}
    dictated = [
        msgspec.structs.replace(x, text=texts[x.id]) for x in read_labelled(LABELS / "dictated.jsonl")
    ]
    yield Corpus("dictated reports", english, dictated)
    for language, model in (("en", english), ("es", spanish)):
        yield Corpus(
            f"invented reports, {language}",
            model,
            in_table(read_labelled(LABELS / f"reports-{language}.jsonl"), model),
        )
        with (LABELS / f"statements-{language}.tsv").open(encoding="utf-8", newline="") as file:
            rows = [
                Labelled(x, y.split(), x) for x, y in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            ]
        yield Corpus(f"statements, {language}", model, in_table(rows, model), is_bare=True)


def fold_of(report: Labelled) -> int:
    return crc32(report.id.encode()) % FOLDS


def reading_stage(model: Model) -> tuple[ReadReports, StatementReader]:
    stage = next(x for x in model.predictor.stages if isinstance(x, ReadReports))
    assert isinstance(stage.reader, StatementReader)
    return stage, stage.reader


def readings_of(model: Model, reports: Sequence[Labelled]) -> list[Reading]:
    batch, stage = Batch([Document(x.id, x.text) for x in reports]), reading_stage(model)[0]
    for earlier in model.predictor.stages[: model.predictor.stages.index(stage)]:
        earlier(batch)
    return list(stage.preparation.readings(batch.analysis, [x.codes for x in batch.passages]).values())


def linking_rows(corpus: Corpus) -> tuple[Rows, tuple[str, ...]]:
    reader, readings = reading_stage(corpus.model)[1], readings_of(corpus.model, corpus.reports)
    pairs = [
        (x, report)
        for own, report in zip(readings, corpus.reports, strict=True)
        for x in reader.listed_phrases(own)
    ]
    found = reader.linker.candidates([phrase for phrase, _ in pairs])
    right, weight = link_targets(
        found.rows, [(x.codes, x.optional) for _, x in pairs], reader.linker.axes, corpus.is_bare
    )
    fold = np.array([fold_of(pairs[row.phrase][1]) for row in found.rows], np.int64)
    return Rows(found.features, right, weight, fold), found.columns


def admission_rows(corpus: Corpus, linking: Sequence[Trees]) -> Iterator[Rows]:
    """Each report is linked by trees that did not learn from it."""
    reader, settings = reading_stage(corpus.model)[1], tuple[Setting, ...](("inpatient", "outpatient"))
    for fold, reader.linker.trees in enumerate(linking[:FOLDS]):
        for setting in settings:
            own = [x for x in corpus.reports if fold_of(x) == fold and _setting(x, corpus) == setting]
            possible, features = reader.possible(readings_of(corpus.model, own), setting)
            labels = [(x.codes, x.optional) for x in own]
            right, weight = admission_targets(possible, labels, reader.linker.axes, setting)
            yield Rows(features, right, weight * (0.3 if corpus.is_bare else 1), np.full(len(right), fold))


def fit(parts: Sequence[Rows], columns: Sequence[str], size: dict[str, int]) -> list[Trees]:
    """Trees for each fold, which learn from the others, and last those that learn from all."""
    rows = Rows._make(map(np.concatenate, zip(*parts, strict=True)))
    settings = (
        _SETTINGS | size | {"monotone_constraints": [(x in _RISING) - (x in _FALLING) for x in columns]}
    )
    found = []
    for fold in range(FOLDS + 1):
        own = (rows.fold != fold) & (rows.weight > 0)
        trained = lightgbm.train(
            settings, lightgbm.Dataset(rows.features[own], rows.right[own], weight=rows.weight[own])
        )
        found.append(flattened(trained.dump_model(), size["num_leaves"], 0, 0))
    return found


def out_of_fold(corpus: Corpus, linking: Sequence[Trees], admitting: Sequence[Trees]) -> list[Result]:
    reader, results = reading_stage(corpus.model)[1], {}
    for fold in range(FOLDS):
        reader.linker.trees, reader.trees = linking[fold], admitting[fold]
        own = [x for x in corpus.reports if fold_of(x) == fold]
        results.update(zip((x.id for x in own), coded(corpus.model, own), strict=True))
    return [results[x.id] for x in corpus.reports]


def fit_reader(all_corpora: Sequence[Corpus]) -> tuple[list[Trees], list[Trees]]:
    linked = list(map(linking_rows, all_corpora))
    linking = fit([rows for rows, _ in linked], linked[0][1], _LINKING)
    admitting = fit(
        [x for own in all_corpora for x in admission_rows(own, linking)], admission.COLUMNS, _ADMISSION
    )
    save_trees("linking", linking[-1], linked[0][1])
    save_trees("admission", admitting[-1], admission.COLUMNS)
    return linking, admitting


def _setting(report: Labelled, corpus: Corpus) -> Setting:
    return "outpatient" if report.kind == "visit" else "inpatient"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    spanish = icd_model.train(codes=data / "codiesp" / "codiesp-D_codes.tsv", system="cm", language="es")
    all_corpora = list(corpora(data, icd_model.train(codes="icd10cm"), spanish))
    trees = fit_reader(all_corpora)
    for corpus in all_corpora:
        found = figures(corpus.reports, out_of_fold(corpus, *trees))
        print(f"{corpus.name}: {', '.join(f'{name} {value:.3f}' for name, value in found.items())}")


if __name__ == "__main__":
    main()
