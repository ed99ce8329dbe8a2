"""Fits the weights of the reader of statements, measures them out of fold, and writes them into the package.

Usage: python -m benchmarks.fit_reader DATA

It learns from `benchmarks/labels`, with the texts of DATA/reports/unlabelled.jsonl and CodiEsp's code table.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from typing import Any, NamedTuple
from unittest.mock import patch
from zlib import crc32

import lightgbm
import numpy as np

import icd_model
from benchmarks.reading import LABELS, Labelled, coded, dictated, figures, in_table, read_labelled
from icd_model import Model, Result
from icd_model.codes.hierarchy import Hierarchy
from icd_model.formats.terminology.installed import read_installed_table
from icd_model.languages.folding import fold_phrase
from icd_model.languages.vocabulary import names_of
from icd_model.models.evidence.terminology import everyday
from icd_model.models.evidence.training.boosting import flattened
from icd_model.numerics.arrays import Floats, Indexes, Matrix
from icd_model.reading import admission, rivalry
from icd_model.reading.candidates import Candidates
from icd_model.reading.linking import among_rivals
from icd_model.reading.naming import Naming
from icd_model.reading.reader import Reading
from icd_model.reading.statement_reader import StatementReader
from icd_model.reading.weights import Fitted, Step, Weights
from icd_model.records.documents import Document
from icd_model.records.results import Setting
from icd_model.training.targets import admission_targets, link_targets

FOLDS = 3
_SETTINGS: dict[str, Any] = {
    "objective": "binary", "learning_rate": 0.035, "feature_fraction": 0.3, "lambda_l2": 10, "max_bin": 63,
    "bagging_fraction": 0.7, "bagging_freq": 1,
    "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1,
}  # fmt: skip
_SIZES: dict[Step, dict[str, Any]] = {
    "matching": {"num_iterations": 300, "num_leaves": 32, "min_data_in_leaf": 40, "learning_rate": 0.08},
    "linking": {"num_iterations": 600, "num_leaves": 32, "min_data_in_leaf": 30},
    "admission": {"num_iterations": 600, "num_leaves": 32, "min_data_in_leaf": 15, "lambda_l2": 30},
}
_RISING = """
prior coverage near_coverage explained explained_share clause_share title_said_share said prior_margin
explained_margin link margin model_score model_category mentions repeats commonness category_commonness
first_odds above_same_words above_own_category above_other_category above_longer above_shorter above_crossing
least_claimed most_claimed code_pull code_rest_pull subcategory_rest_pull category_rest_pull code_usual_rest
body_score code_report_pull subcategory_report_pull category_report_pull
"""
_FALLING = """
unsaid lost_said missing_weight shared better_in_category has_no_diagnosis form unsaid_weight denied_stems
category_unusual_rest unclaimed_rest borrowed better_on_words left_over planned planned_before
asserted added_across_items added_splits never_said
"""
"""The trees may only rise with the features of the first list, and only fall with those of the second."""
_ONE_NAME_IN = 10
_JOINERS, _SHORT = {"en": (" and ", ", "), "es": (" y ", ", ")}, 5
_BARE = 0.3
"""How much a statement that stands alone counts for admission."""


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
    yield Corpus("dictated reports", english, dictated(data))
    yield (withheld := withheld_names())
    yield withheld._replace(name="inverted names", reports=list(inverted(withheld.reports)))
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
        yield Corpus(f"pairs, {language}", model, in_table(pairs_of(rows, language), model), is_bare=True)


def pairs_of(statements: Sequence[Labelled], language: str) -> Iterator[Labelled]:
    """Two short statements of one chapter in one line: neither should borrow the other's words."""
    joiners, random = _JOINERS[language], Random(0)
    short = [x for x in statements if len(x.codes) == 1 and len(x.text.split()) <= _SHORT]
    random.shuffle(short)
    short.sort(key=lambda x: (fold_of(x), x.codes[0][0]))
    for first, second in zip(short[::2], short[1::2], strict=False):
        if first.codes[0][:3] != second.codes[0][:3] and fold_of(first) == fold_of(second):
            text = first.text.rstrip(".") + random.choice(joiners) + second.text
            yield Labelled(first.id, first.codes + second.codes, text)


def inverted(names: Sequence[Labelled]) -> Iterator[Labelled]:
    """As problem lists have them: `umbilical hernia` and `cyst of kidney` lead with their noun."""
    for name in names:
        noun, of, site = name.text.replace(" of the ", " of ").partition(" of ")
        if not of:
            site, _, noun = name.text.rpartition(" ")
        if site and len(name.text.split()) <= _SHORT - 1:
            yield Labelled(name.id, name.codes, f"{noun} - {site}")


def withheld_names() -> Corpus:
    """Some of the vocabulary, with a model that lacks it: how names look that nobody wrote down."""
    names = [x for x in names_of("en") if x.cm]
    withheld = {x.text: x.cm for x in names if crc32(x.text.encode()) % _ONE_NAME_IN == 0}
    stems = Naming(Hierarchy(read_installed_table("icd10cm")), "en").stem

    def key(text: str) -> frozenset[str]:
        return frozenset(map(stems, fold_phrase(text).split()))

    alike = set(map(key, withheld))
    with patch.object(everyday, "names_of", return_value=[x for x in names if key(x.text) not in alike]):
        model = icd_model.train(codes="icd10cm")
    return Corpus("withheld names", model, [Labelled(x, [y], x) for x, y in withheld.items()], is_bare=True)


def fold_of(report: Labelled) -> int:
    return crc32(report.id.encode()) % FOLDS


def reader_of(corpus: Corpus) -> StatementReader:
    reader = corpus.model.predictor.reader
    assert isinstance(reader, StatementReader)
    return reader


def readings_of(model: Model, reports: Sequence[Labelled]) -> list[Reading]:
    return model.predictor.readings([Document(x.id, x.text) for x in reports])


def listed(corpus: Corpus) -> tuple[Candidates, Rows]:
    """The candidates of its statements."""
    reader, readings = reader_of(corpus), readings_of(corpus.model, corpus.reports)
    pairs = [
        (x, y) for own, y in zip(readings, corpus.reports, strict=True) for x in reader.listed_phrases(own)
    ]
    found = reader.finder.find([phrase for phrase, _ in pairs])
    labels, whole = [(x.codes, x.optional) for _, x in pairs], [corpus.is_bare] * len(pairs)
    right, weight = link_targets(found, labels, reader.finder.axes, whole)
    fold = np.array([fold_of(report) for _, report in pairs])[[x.phrase for x in found.rows]]
    return found, Rows(found.features, right, weight, fold)


def linking_rows(found: Candidates, rows: Rows, weights: Sequence[Weights]) -> Rows:
    """This step and the next learn from what trees made of reports that they did not learn from."""
    odds = np.zeros(len(rows.fold), np.float32)
    for fold in range(FOLDS):
        own = rows.fold == fold
        odds[own] = weights[fold].log_odds("matching", found.features[own], found.columns)
    kept, features = among_rivals(found, odds)
    return Rows(features, rows.right[kept], rows.weight[kept], rows.fold[kept])


def admission_rows(corpus: Corpus, weights: Sequence[Weights]) -> Iterator[Rows]:
    reader = reader_of(corpus)
    for fold, setting in product(range(FOLDS), tuple[Setting, ...](("inpatient", "outpatient"))):
        own = [x for x in corpus.reports if fold_of(x) == fold and _setting(x) == setting]
        reader.weights = weights[fold]
        possible, features = reader.possible(readings_of(corpus.model, own), setting)
        labels = [(x.codes, x.optional) for x in own]
        right, weight = admission_targets(possible, labels, reader.finder.axes, setting)
        yield Rows(features, right, weight * (_BARE if corpus.is_bare else 1), np.full(len(right), fold))


def with_step(
    weights: Sequence[Weights], step: Step, parts: Sequence[Rows], columns: tuple[str, ...]
) -> list[Weights]:
    """Weights for each fold, which learn from the others, and last those that learn from all."""
    rows = Rows._make(map(np.concatenate, zip(*parts, strict=True)))
    signs = [(x in _RISING.split()) - (x in _FALLING.split()) for x in columns]
    settings = _SETTINGS | _SIZES[step] | {"monotone_constraints": signs}
    whole, found = lightgbm.Dataset(rows.features, rows.right, weight=rows.weight, params=settings), []
    for fold, earlier in enumerate(weights):
        own = whole.subset(np.flatnonzero((rows.fold != fold) & (rows.weight > 0)).tolist())
        trees = flattened(lightgbm.train(settings, own).dump_model(), _SIZES[step]["num_leaves"], 0, 0)
        found.append(Weights({**earlier.steps, step: Fitted(trees, columns)}))
    return found


def out_of_fold(corpus: Corpus, weights: Sequence[Weights]) -> list[Result]:
    reader, results = reader_of(corpus), dict[str, Result]()
    for fold, reader.weights in enumerate(weights[:FOLDS]):
        own = [x for x in corpus.reports if fold_of(x) == fold]
        results.update(zip((x.id for x in own), coded(corpus.model, own), strict=True))
    return [results[x.id] for x in corpus.reports]


def fit_reader(all_corpora: Sequence[Corpus]) -> list[Weights]:
    found = list(map(listed, all_corpora))
    columns = found[0][0].columns
    weights = with_step([Weights({})] * (FOLDS + 1), "matching", [rows for _, rows in found], columns)
    rows = [linking_rows(*x, weights) for x in found]
    weights = with_step(weights, "linking", rows, (*columns, *rivalry.COLUMNS))
    rows = [x for corpus in all_corpora for x in admission_rows(corpus, weights)]
    return with_step(weights, "admission", rows, admission.COLUMNS)


def _setting(report: Labelled) -> Setting:
    return "outpatient" if report.kind == "visit" else "inpatient"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    spanish = icd_model.train(codes=data / "codiesp" / "codiesp-D_codes.tsv", system="cm", language="es")
    all_corpora = list(corpora(data, icd_model.train(codes="icd10cm"), spanish))
    weights = fit_reader(all_corpora)
    weights[-1].save_in_package()
    for corpus in all_corpora:
        found = figures(corpus.reports, out_of_fold(corpus, weights))
        print(f"{corpus.name}: {', '.join(f'{name} {value:.3f}' for name, value in found.items())}")


if __name__ == "__main__":
    main()
