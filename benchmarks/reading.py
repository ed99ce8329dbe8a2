"""Measures the reading of real reports, and says where each miss was lost.

Usage: python -m benchmarks.reading DATA [ROW ...] [--model FOLDER]

DATA holds the folders `reports`, `visits`, `names` and `codiesp`. With no model, an untrained one is made.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec

import icd_model
from icd_model import Model, Result
from icd_model.records.documents import Document, Label
from icd_model.records.results import NOT_THE_PATIENTS, assigned_codes

LABELS = Path(__file__).with_name("labels")
_FOLDS = 3
_SPANISH_TABLE = "codiesp/codiesp-D_codes.tsv"


class Labelled(msgspec.Struct):
    id: str
    codes: list[str]
    """The principal one first."""
    text: str = ""
    optional: list[str] = []
    kind: str = "stay"
    procedures: list[str] = []


def read_labelled(path: Path) -> list[Labelled]:
    return msgspec.json.Decoder(Labelled).decode_lines(path.read_bytes())


def dictated(data: Path) -> list[Labelled]:
    """The reports to develop on, with the labels that are kept here."""
    lines = (data / "reports" / "unlabelled.jsonl").read_bytes()
    texts = {x.id: x.text for x in msgspec.json.Decoder(Document).decode_lines(lines)}
    return [msgspec.structs.replace(x, text=texts[x.id]) for x in read_labelled(LABELS / "dictated.jsonl")]


def in_table(reports: Iterable[Labelled], model: Model) -> list[Labelled]:
    """A code that an older table lacks is cut to its parent there."""
    code_set = model.trained.code_set

    def cut(code: str) -> str:
        return code if code in code_set or len(code) <= 3 else cut(code[:-1].rstrip("."))

    return [Labelled(x.id, [*map(cut, x.codes)], x.text, [*map(cut, x.optional)], x.kind) for x in reports]


def coded(model: Model, reports: Sequence[Labelled]) -> list[Result]:
    """Visits are an outpatient's."""
    visits = iter(model.code([x.text for x in reports if x.kind == "visit"], guidelines="outpatient"))
    others = iter(model.code([x.text for x in reports if x.kind != "visit"], guidelines="inpatient"))
    return [next(visits if x.kind == "visit" else others) for x in reports]


def compared(report: Labelled, result: Result) -> tuple[set[str], set[str]]:
    """The right codes and the given ones. An optional code and an external cause count neither way."""
    gold = {code for code in report.codes if not "V" <= code < "Z"}
    return gold, {
        x for x in assigned_codes(result.codes) - (set(report.optional) - gold) if not "V" <= x < "Z"
    }


def f1(pairs: Iterable[tuple[set[str], set[str]]]) -> float:
    counts = [(len(gold & given), len(gold) + len(given)) for gold, given in pairs]
    return 2 * sum(right for right, _ in counts) / max(sum(size for _, size in counts), 1)


def fate(code: str, result: Result) -> str:
    """Where a right code was lost."""
    own = next((x for x in result.codes if x.code == code), None)
    if own and own.assigned:
        return "assigned"
    if own and own.context in NOT_THE_PATIENTS:
        return "dropped by context"
    if any(x.assigned and x.code[:3] == code[:3] for x in result.codes):
        return "wrong detail"
    if own:
        return "dropped by a rule" if own.reason else "scored too low"
    return "not listed"


def figures(reports: Sequence[Labelled], results: Sequence[Result]) -> dict[str, float]:
    pairs = list(map(compared, reports, results))
    right = sum(len(gold & given) for gold, given in pairs)
    led = [
        any(x.principal and x.code == report.codes[0] for x in result.codes)
        for report, result in zip(reports, results, strict=True)
        if report.codes
    ]
    found = {
        "f1": f1(pairs),
        "precision": right / max(sum(len(given) for _, given in pairs), 1),
        "recall": right / max(sum(len(gold) for gold, _ in pairs), 1),
        "principal right": sum(led) / len(led),
        "wholly right": sum(gold == given for gold, given in pairs) / len(pairs),
    }
    kinds = sorted({x.kind for x in reports})
    for kind in kinds if len(kinds) > 1 else ():
        found[f"f1 of {kind}s"] = f1(pair for x, pair in zip(reports, pairs, strict=True) if x.kind == kind)
    return found


def show_reports(title: str, model: Model, reports: Sequence[Labelled]) -> None:
    reports = in_table(reports, model)
    results = coded(model, reports)
    print(f"{title}: {', '.join(f'{name} {value:.3f}' for name, value in figures(reports, results).items())}")
    fates = Counter(fate(x, y) for own, y in zip(reports, results, strict=True) for x in compared(own, y)[0])
    print(f"  right codes: {', '.join(f'{name} {n / fates.total():.0%}' for name, n in fates.most_common())}")


def first_codes(model: Model, texts: Sequence[str]) -> list[str]:
    return [result.codes[0].code if result.codes else "" for result in model.code(texts, top=1)]


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def reports(data: Path, model: Model) -> None:
    show_reports("Dictated reports", model, read_labelled(data / "reports" / "dev.jsonl"))


def findings(data: Path, model: Model) -> None:
    rows = [(name, x) for name, listed in _rows(data / "reports" / "findings.tsv") for x in listed.split(";")]
    given: dict[str, set[str]] = defaultdict(set)
    for (name, _), code in zip(rows, first_codes(model, [text for _, text in rows]), strict=True):
        given[name] |= {code} - {""}
    pairs = (
        compared(x, Result("", "", [icd_model.RankedCode(code, "", 1, True) for code in given[x.id]]))
        for x in read_labelled(data / "reports" / "dev.jsonl")
        if x.id in given
    )
    print(f"Their diagnoses in plain words, first code of each: f1 {f1(pairs):.3f}")


def names(data: Path, model: Model) -> None:
    rows = _rows(data / "names" / "dev.tsv")
    pairs = list(
        zip(
            first_codes(model, [x[0] for x in rows]),
            (x[1].replace(",", " ").split() for x in rows),
            strict=True,
        )
    )
    right = sum(code in gold for code, gold in pairs) / len(rows)
    near = sum(code not in gold and any(x[:3] == code[:3] for x in gold) for code, gold in pairs) / len(rows)
    print(f"Names of conditions: first code right {right:.3f}, wrong detail {near:.3f}")


def visits(data: Path, model: Model) -> None:
    notes = read_labelled(data / "visits" / "dev.jsonl")
    results = model.code([x.text for x in notes], guidelines="outpatient")
    scores = icd_model.score(
        data / "visits" / "dev.jsonl",
        [msgspec.structs.replace(y, id=x.id) for x, y in zip(notes, results, strict=True)],
    )
    fates = Counter(fate(code, y) for x, y in zip(notes, results, strict=True) for code in x.codes)
    print(f"Visits, coded by experts: f1 {scores.f1:.3f}")
    print(f"  right codes: {', '.join(f'{name} {n / fates.total():.0%}' for name, n in fates.most_common())}")


def spanish(data: Path, _: Model) -> None:
    model = icd_model.train(codes=data / _SPANISH_TABLE, system="cm", language="es")
    show_reports("Spanish discharges, from the table", model, read_labelled(data / "reports" / "altas.jsonl"))


def official(data: Path, _: Model) -> None:
    corpus, codes = data / "codiesp" / "train", data / _SPANISH_TABLE
    model = icd_model.train(corpus, codes=codes, system="cm", language="es", practice="official")
    show_reports("The same, with CodiEsp's wordings", model, read_labelled(data / "reports" / "altas.jsonl"))


def trained_on(reports: Iterable[Labelled]) -> Model:
    """Optional codes are left out, so it learns not to give them."""
    documents = [
        Document(x.id, x.text, labels=tuple(map(Label, x.codes)), primary_cause=x.codes[0])
        for x in reports
        if x.codes
    ]
    return icd_model.train(documents, codes="icd10cm")


def trained(data: Path, _: Model) -> None:
    dev = read_labelled(data / "reports" / "dev.jsonl")
    show_reports("Dictated reports, trained on others", trained_on(dictated(data)), dev)
    folds = [dev[x::_FOLDS] for x in range(_FOLDS)]
    results = [y for own in folds for y in coded(trained_on(x for x in dev if x not in own), own)]
    found = figures([x for own in folds for x in own], results)
    print(f"Each third, trained on the rest: {', '.join(f'{name} {x:.3f}' for name, x in found.items())}")


ROWS: dict[str, Callable[[Path, Model], None]] = {
    x.__name__: x for x in (reports, findings, names, visits, spanish, official, trained)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    english = icd_model.load(arguments.model) if arguments.model else icd_model.train(codes="icd10cm")
    for row in arguments.rows or ROWS:
        ROWS[row](arguments.data, english)
