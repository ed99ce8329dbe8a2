"""Measures certificates coded with no training: a medical examiner's statements, and Peru's lines.

Usage: python -m benchmarks.untrained_deaths DEATHS
"""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import icd_model
from icd_model.causes.circumstances import EXTERNAL
from icd_model.codes.ranges import covers
from icd_model.codes.spelling import System, parse_code
from icd_model.models.devices import limit_threads
from icd_model.records.results import assigned_codes, cause_of


def f1(pairs: Iterable[tuple[set[str], set[str]]]) -> float:
    counts = [(len(found & gold), len(found) + len(gold)) for found, gold in pairs]
    return 2 * sum(right for right, _ in counts) / sum(total for _, total in counts)


def examiner(folder: Path) -> None:
    """A certificate's codes are those of its lines, with its underlying cause."""
    rows = (line.split("\t") for line in (folder / "dev-codes.tsv").read_text("utf-8").splitlines())
    gold = {key: (cause, {cause, *" ".join(others).split()}) for key, cause, *others in rows}
    model, documents = icd_model.train(codes="icd10"), icd_model.read(folder / "dev.csv")
    results = model.code(documents)
    causes = [cause.code if (cause := cause_of([result])) else "" for result in results]
    pairs = [(found, gold[x.id][0]) for x, found in zip(documents, causes, strict=True)]
    print(f"underlying cause: {fmean(x == y for x, y in pairs):.3f}")
    print(f"its category: {fmean(x[:3] == y[:3] for x, y in pairs):.3f}")
    print(
        f"external causes, by category: {fmean(x[:3] == y[:3] for x, y in pairs if covers(EXTERNAL, y)):.3f}"
    )
    found = (assigned_codes(x.codes) | {cause} - {""} for x, cause in zip(results, causes, strict=True))
    print(f"all codes, F1: {f1(zip(found, (gold[x.id][1] for x in documents), strict=True)):.3f}")
    others, started = icd_model.read(folder / "unlabelled.csv"), time.process_time()
    model.code(others)
    print(f"{sum(len(x.lines) for x in others) / (time.process_time() - started):,.0f} lines a second")


def peru(folder: Path) -> None:
    model = icd_model.train(codes=folder / "codes.tsv", system="who", language="es")
    documents = icd_model.read(folder / "dev.csv")
    pairs = [
        (
            assigned_codes(code for code in result.codes if code.line == line.number),
            {parse_code(code, System.WHO) or "" for code in line.codes},
        )
        for document, result in zip(documents, model.code(documents, recode=True), strict=True)
        for line in document.lines
    ]
    print(f"Peru from its table alone, F1 by line: {f1(pairs):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deaths", type=Path, help="holds the folders us and peru")
    deaths = parser.parse_args().deaths
    limit_threads(1)
    examiner(deaths / "us")
    peru(deaths / "peru")
