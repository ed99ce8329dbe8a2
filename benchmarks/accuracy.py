"""Trains `evidence` on the training splits and measures it on dev.

Usage: python -m benchmarks.accuracy DATA [ROW ...]

DATA holds the folders `codiesp`, `short-texts`, `deaths`, `visits` and `official`.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.certificate_cases import french_example, mistyped_titles, regrouped
from benchmarks.paper import TABLES
from icd_model.codes.spelling import System
from icd_model.formats.detect import read_documents
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.labels import codes_of, for_system
from icd_model.metrics.scores import summarise
from icd_model.metrics.tallies import Tally, tally
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label, Line, Term, without_line_codes
from icd_model.records.results import Result
from icd_model.storage.artifact import TrainedModel
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions

_INDEXES = {
    System.CM: ("ICD10CM_FY2017_Full_XML.zip", "icd10cm-tables-April-2026.zip"),
    System.PCS: ("icd10pcs-2025.zip",),
}


def read(path: Path, language: str) -> list[Document]:
    return list(read_documents(path, ReadOptions(language=language)))


def trained_on(
    table: Path | str,
    system: System,
    options: TrainOptions,
    train: Sequence[Document] = (),
    terms: Sequence[Term] = (),
    indexes: Sequence[Path] = (),
    foreign: Sequence[Document] = (),
) -> TrainedModel:
    started = time.process_time()
    code_set = read_code_table(str(table), system, ReadOptions(language=options.language), indexes=indexes)
    trained = train_model(options, code_set, train, dictionary=terms, foreign=foreign)
    figures = ", ".join(f"{name} {value:.3f}" for name, value in trained.manifest.report.figures.items())
    print(f"  {time.process_time() - started:.0f} CPU seconds; out of fold: {figures or 'no figures'}")
    return trained


def code(trained: TrainedModel, documents: Iterable[Document]) -> list[tuple[Document, Result]]:
    gold = (for_system(without_line_codes(document), trained.manifest.system) for document in documents)
    return list(Predictor(trained).stream(gold, context="ignore"))


def show(title: str, coded: Iterable[tuple[Document, Result]], *names: str) -> list[Tally]:
    tallies = [tally(document, result.codes) for document, result in coded]
    show_tallies(title, tallies, *names)
    return tallies


def show_tallies(title: str, tallies: Sequence[Tally], *names: str) -> None:
    scores = summarise(tallies)
    shown = (
        f"{name} {scores[name].value:.3f} ({scores[name].low:.3f} to {scores[name].high:.3f})"
        for name in names
    )
    print(f"{title}: {', '.join(shown)}")


def show_acceptance(trained: TrainedModel, coded: Sequence[tuple[Document, Result]]) -> None:
    gold = sum(len(codes_of(document)) for document, _ in coded)
    scored = [(c.score, c.code in codes_of(document)) for document, result in coded for c in result.codes]
    for level in trained.manifest.report.main.acceptance:
        taken = [right for score, right in scored if score >= level.threshold]
        precision = sum(taken) / max(len(taken), 1)
        print(f"  at {level.precision:.0%}: precision {precision:.3f}, share of gold {sum(taken) / gold:.3f}")
    bands = [[pair for pair in scored if min(int(pair[0] * 10), 9) == band] for band in range(1, 10)]
    error = sum(abs(sum(score - right for score, right in band)) for band in bands) / sum(map(len, bands))
    print(f"  calibration error of scores from 0.1, in bands of 0.1: {error:.3f}")


def indexes_in(data: Path, system: System) -> list[Path]:
    return [data / "official" / name for name in _INDEXES[system]]


def _options(language: str, encoder: str) -> TrainOptions:
    return TrainOptions(language=language, settings={"encoder": encoder})


def codiesp(data: Path, indexed: bool = False, encoder: str = "none", translated: bool = False) -> None:
    folder, tallies = data / "codiesp", []
    foreign = read(folder / "train" / "text_files_en", "en") if translated else []
    train, dev = read(folder / "train", "es"), read(folder / "dev", "es")
    for system, table in TABLES.items():
        indexes = indexes_in(data, system) if indexed else []
        trained = trained_on(folder / table, system, _options("es", encoder), train, (), indexes, foreign)
        started, coded = time.process_time(), code(trained, dev)
        rate, gold = len(dev) / (time.process_time() - started), sum(len(codes_of(x)) for x, _ in coded)
        listed = sum(len(codes_of(x) & {y.code for y in result.codes}) for x, result in coded)
        print(f"  {rate:.0f} cases a second; share of gold listed: {listed / gold:.3f}")
        tallies += show(f"CodiEsp {system}", coded, "map", "f1")
        show_acceptance(trained, coded)
    show_tallies("CodiEsp-X", tallies, "evidence_f1")


def no_spans(data: Path) -> None:
    folder, options = data / "codiesp", TrainOptions(language="es", spans=False)
    trained = trained_on(folder / TABLES[System.CM], System.CM, options, read(folder / "train", "es"))
    show("CodiEsp cm, no spans", code(trained, read(folder / "dev", "es")), "map", "f1")


def english(data: Path, indexed: bool = False) -> None:
    indexes = indexes_in(data, System.CM) if indexed else []
    trained = trained_on("icd10cm", System.CM, TrainOptions(language="en"), indexes=indexes)
    visits = (for_system(note, System.CM) for note in read(data / "visits" / "dev.jsonl", "en"))
    show(
        "Clinic notes",
        Predictor(trained).stream(visits, guidelines="outpatient"),
        "precision",
        "recall",
        "f1",
    )
    dev = read(data / "codiesp" / "dev" / "text_files_en", "en")
    show("CodiEsp cm in English, from the table alone", code(trained, dev), "map", "f1")


def russian(data: Path, encoder: str = "none") -> None:
    folder = data / "short-texts" / "ru"
    train, dev = read(folder / "train.csv", "ru"), read(folder / "dev.csv", "ru")
    for title, arranged in (("aligned", list), ("raw", regrouped)):
        trained = trained_on(folder / "codes.tsv", System.WHO, _options("ru", encoder), arranged(train))
        show(f"ru, {title}", code(trained, arranged(dev)), "precision", "recall", "f1")


def peru(data: Path) -> None:
    folder = data / "deaths" / "peru"
    trained = trained_on(
        folder / "codes.tsv", System.WHO, TrainOptions(language="es"), read(folder / "train.csv", "es")
    )
    show("Peru", code(trained, read(folder / "dev.csv", "es")), "precision", "recall", "f1")


def french(data: Path, encoder: str = "none") -> None:
    folder, options = data / "short-texts" / "fr", _options("fr", encoder)
    terms = read_dictionary(folder / "dictionary.csv", ReadOptions(language="fr"))
    trained = trained_on(folder / "codes.tsv", System.WHO, options, terms=terms)
    show("fr", code(trained, read(folder / "dev.csv", "fr")), "first_code_accuracy", "f1")
    terms, certificate = french_example(terms)
    options = TrainOptions(language="fr")
    trained = trained_on(folder / "codes.tsv", System.WHO, options, terms=terms)
    show("The French example certificate", code(trained, [certificate]), "precision", "recall")


def french_alone(data: Path) -> None:
    folder = data / "short-texts" / "fr"
    trained = trained_on(folder / "codes.tsv", System.WHO, TrainOptions(language="fr"))
    show(
        "fr, from the table alone", code(trained, read(folder / "dev.csv", "fr")), "first_code_accuracy", "f1"
    )


def together(data: Path) -> None:
    """The Russian lines and the French terms, each as the other's foreign corpus."""
    ru, fr = data / "short-texts" / "ru", data / "short-texts" / "fr"
    terms, lines = (
        read_dictionary(fr / "dictionary.csv", ReadOptions(language="fr")),
        read(ru / "train.csv", "ru"),
    )
    as_lines = [
        Document(f"fr-{n}", x.text, (Line(1, x.text),), labels=tuple(Label(y, line=1) for y in x.codes))
        for n, x in enumerate(terms)
    ]
    trained = trained_on(ru / "codes.tsv", System.WHO, TrainOptions(language="ru"), lines, foreign=as_lines)
    show("ru, with fr", code(trained, read(ru / "dev.csv", "ru")), "f1")
    show("fr, by the same model", code(trained, read(fr / "dev.csv", "fr")), "first_code_accuracy")
    trained = trained_on(fr / "codes.tsv", System.WHO, TrainOptions(language="fr"), (), terms, foreign=lines)
    show("fr, with ru", code(trained, read(fr / "dev.csv", "fr")), "first_code_accuracy")


def hungarian(data: Path) -> None:
    trained = trained_on(data / "short-texts" / "hu" / "codes.tsv", System.WHO, TrainOptions(language="hu"))
    show("hu, titles with a typo", code(trained, mistyped_titles(trained.code_set)), "first_code_accuracy")


ROWS: dict[str, Callable[[Path], None]] = {
    "codiesp": codiesp,
    "indexed": partial(codiesp, indexed=True),
    "no-spans": no_spans,
    "english": english,
    "english-indexed": partial(english, indexed=True),
    "ru": russian,
    "peru": peru,
    "fr": french,
    "fr-alone": french_alone,
    "hu": hungarian,
    "encoder": partial(codiesp, indexed=True, encoder="ngrams"),
    "ru-encoder": partial(russian, encoder="ngrams"),
    "fr-encoder": partial(french, encoder="ngrams"),
    "translated": partial(codiesp, translated=True),
    "together": together,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    arguments = parser.parse_args()
    for row in arguments.rows or ROWS:
        ROWS[row](arguments.data)
