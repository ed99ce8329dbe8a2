"""Measures context on sentences that people labelled, through `predict`.

Usage: python -m benchmarks.context_corpora DATA SPANISH_MODEL ENGLISH_MODEL [--errors]

A code counts if it scores 0.5 or more, has one mention, and that holds no cue.
A third of the sentences is held out: it is measured, and its errors are never shown.
"""

import argparse
import hashlib
import json
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import icd_model
from icd_model.api.model import Model
from icd_model.records.documents import Span

_STRONGEST_FIRST = ("negated", "family", "hypothetical", "uncertain", "historical", "affirmed")
_RESAVED: dict[str, Callable[[str], str]] = {
    "in capitals": str.upper,
    "wrapped at 40 columns": lambda text: "\n".join(textwrap.fill(x, 40) for x in text.split("\n")),
}


class Verdict(NamedTuple):
    text: str
    span: Span
    wanted: str
    given: str


def part_of(identifier: str) -> str:
    return "development" if int(hashlib.sha256(identifier.encode()).hexdigest(), 16) % 3 else "held out"


def verdicts(model: Model, path: Path, part: str) -> Iterator[Verdict]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if part_of(row["id"]) == part]
    for row, result in zip(rows, model.code([row["text"] for row in rows]), strict=True):
        for code in result.codes:
            if code.score >= 0.5 and len(code.evidence) == 1 and (wanted := label_of(code.evidence[0], row)):
                # Doubt is not labelled in English, so it counts as affirmed there.
                given = "affirmed" if code.context not in _labelled(row) else code.context
                yield Verdict(row["text"], code.evidence[0], wanted, given)


def label_of(span: Span, row: dict[str, Any]) -> str | None:
    def over(parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [part for part in parts if part["start"] < span.end and span.start < part["end"]]

    if over(row.get("cues", [])):
        return None
    found = {mention["context"] for mention in over(row["mentions"])}
    return next((context for context in _STRONGEST_FIRST if context in found), row.get("rest"))


def _labelled(row: dict[str, Any]) -> tuple[str, ...]:
    return ("negated", "uncertain") if "rest" in row else ("negated", "family", "historical", "hypothetical")


def show(part: str, language: str, found: list[Verdict]) -> None:
    for context in sorted({verdict.wanted for verdict in found} - {"affirmed"}):
        wanted, given = (sum(verdict[side] == context for verdict in found) for side in (2, 3))
        right = sum(verdict.wanted == verdict.given == context for verdict in found)
        figures = f"{right / max(given, 1):.3f} | {right / wanted:.3f} | {2 * right / (wanted + given):.3f}"
        print(f"| {part} | {language} | {context} | {wanted} | {figures} |")


def negations(model: Model, texts: list[str]) -> set[tuple[str, str]]:
    results = model.code(texts)
    return {
        (x.id, code.code)
        for x in results
        for code in x.codes
        if code.context == "negated" and code.score >= 0.5
    }


def affirmed(model: Model, texts: list[str]) -> set[tuple[str, str]]:
    return {(x.id, code.code) for x in model.code(texts) for code in x.codes if code.context != "negated"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "spanish", "english"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--errors", action="store_true", help="list the errors on the development part")
    arguments = parser.parse_args()
    spanish, english = icd_model.load(arguments.spanish), icd_model.load(arguments.english)
    folder = arguments.data / "context"
    corpora = {"Spanish": (spanish, folder / "es.jsonl"), "English": (english, folder / "en.jsonl")}
    if arguments.errors:
        found = (x for model, path in corpora.values() for x in verdicts(model, path, "development"))
        print(*(verdict for verdict in found if verdict.wanted != verdict.given), sep="\n")
        return
    print("| Part | Language | Context | Mentions | Precision | Recall | F |\n" + "|---" * 7 + "|")
    for part in ("held out", "development"):
        for language, (model, path) in corpora.items():
            show(part, language, list(verdicts(model, path, part)))
    texts = [document.text for document in icd_model.read(arguments.data / "codiesp" / "dev")]
    plain = negations(spanish, texts)
    for title, change in _RESAVED.items():
        lost = plain & affirmed(spanish, list(map(change, texts)))
        print(f"CodiEsp dev {title} loses {len(lost)} of {len(plain)} negations.")


if __name__ == "__main__":
    main()
