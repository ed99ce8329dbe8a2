"""Measures the reading of procedures, from the official tables with no training data, and with some.

Usage: python -m benchmarks.procedures DATA [ROW ...]

DATA holds the folders `reports`, `official` and `codiesp`.
"""

import argparse
import csv
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import icd_model
from benchmarks.reading import LABELS, Labelled, coded, dictated, f1, read_labelled
from icd_model import Model, Result
from icd_model.records.documents import Document, Label
from icd_model.records.results import assigned_codes

_LAYOUTS = {
    ("en", "operation"): "POSTOPERATIVE DIAGNOSIS: {diagnosis}.\nPROCEDURE: {title}.\nDESCRIPTION: {steps}",
    ("es", "operation"): "Diagnóstico: {diagnosis}.\nIntervención: {title}.\nDescripción: {steps}",
    ("en", "stay"): "DISCHARGE DIAGNOSIS: {diagnosis}.\nHOSPITAL COURSE: {steps}",
    ("es", "stay"): "Evolución: {steps}\nDiagnóstico principal: {diagnosis}.",
}


def scored(reports: Sequence[Labelled]) -> list[Labelled]:
    """The stays, and the other reports that have a procedure."""
    return [x for x in reports if x.kind == "stay" or x.procedures]


def figures(reports: Sequence[Labelled], results: Sequence[Result]) -> dict[str, float]:
    pairs = [(set(x.procedures), assigned_codes(y.codes)) for x, y in zip(reports, results, strict=True)]
    right = sum(len(gold & given) for gold, given in pairs)
    led = [
        any(code.principal and code.code == x.procedures[0] for code in y.codes)
        for x, y in zip(reports, results, strict=True)
        if x.procedures
    ]
    return {
        "f1": f1(pairs),
        "precision": right / max(sum(len(given) for _, given in pairs), 1),
        "recall": right / max(sum(len(gold) for gold, _ in pairs), 1),
        "f1 of four characters": f1(({x[:4] for x in gold}, {x[:4] for x in given}) for gold, given in pairs),
        "principal right": sum(led) / max(len(led), 1),
    }


def show(title: str, model: Model, reports: Sequence[Labelled]) -> None:
    reports = scored(reports)
    model.code(["appendectomy"])
    started, results = time.process_time(), coded(model, reports)
    rate = len(reports) / (time.process_time() - started)
    shown = ", ".join(f"{name} {value:.3f}" for name, value in figures(reports, results).items())
    print(f"{title} ({len(reports)}, {rate:.0f} a second): {shown}")


def short_notes(language: str) -> list[Labelled]:
    lines = (LABELS / f"operations-{language}.tsv").read_text(encoding="utf-8")
    rows = csv.DictReader(
        (x for x in lines.splitlines() if not x.startswith("#")), delimiter="\t", restval=""
    )
    return [
        Labelled(str(n), [], _LAYOUTS[language, kind].format_map(row), [], kind, row["pcs"].split())
        for n, row in enumerate(rows)
        for kind in ["operation" if row["title"] else "stay"]
    ]


def english(data: Path) -> None:
    model = icd_model.train(codes=data / "official" / "cms_2026_pr.zip")
    show("Dictated reports, for development", model, dictated(data))
    invented = [x for x in read_labelled(LABELS / "reports-en.jsonl") if x.procedures]
    show("Invented English reports, for development", model, invented)
    show("Short English notes, for development", model, short_notes("en"))
    show("Dictated reports, for measuring", model, read_labelled(data / "reports" / "dev.jsonl"))


def spanish(data: Path) -> None:
    model = icd_model.train(codes=data / "codiesp" / "codiesp-P_codes.tsv", system="pcs", language="es")
    show("Invented Spanish reports, for development", model, read_labelled(LABELS / "reports-es.jsonl"))
    show("Short Spanish notes, for development", model, short_notes("es"))
    show("Spanish discharges, for measuring", model, read_labelled(data / "reports" / "altas.jsonl"))


def taught(data: Path) -> None:
    """A model that has the labelled reports, to set beside the untrained one."""
    reports = scored(dictated(data))
    train = [Document(x.id, x.text, labels=tuple(map(Label, x.procedures))) for x in reports]
    model = icd_model.train(train, codes=data / "official" / "cms_2026_pr.zip")
    show(
        "Dictated reports, for measuring, after training",
        model,
        read_labelled(data / "reports" / "dev.jsonl"),
    )


ROWS: dict[str, Callable[[Path], None]] = {x.__name__: x for x in (english, spanish, taught)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    arguments = parser.parse_args()
    for row in arguments.rows or ROWS:
        ROWS[row](arguments.data)
