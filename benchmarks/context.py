"""Measures context on model-labelled sentences.

Usage: python -m benchmarks.context [--errors]
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from icd_model.reading.context import Contexts
from icd_model.records.documents import Span
from icd_model.records.passages import Passage
from icd_model.records.results import Context, RankedCode
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues

SENTENCES = Path(__file__).with_name("context_sentences")
LANGUAGES = ("es", "en", "fr", "it", "hu")
CONTEXTS: dict[str, Context] = {
    "+": "affirmed",
    "-": "negated",
    "?": "uncertain",
    "^": "family",
    "<": "historical",
    ">": "hypothetical",
}

_MENTION = re.compile(r"\[([-+?^<>])([^\]]+)\]")


class Verdict(NamedTuple):
    text: str
    mention: str
    wanted: Context
    given: Context


def judge(marked: str, language: str) -> list[Verdict]:
    """The context given to each mention of one marked text, as if each were of a code of its own."""
    cues = load_cues(language, marked.startswith("pcs: "))
    assert cues is not None
    marked = marked.removeprefix("pcs: ").replace("\\n", "\n")
    text = _MENTION.sub(r"\2", marked)
    verdicts, analysis = [], analyse([Passage(0, text)], cues)
    contexts = Contexts(text, analysis.scopes_of(0), analysis.sections_of(0))
    for earlier, match in enumerate(_MENTION.finditer(marked)):
        start = match.start() - len("[+]") * earlier
        code = RankedCode("R69", "", 1.0, True, evidence=(Span(start, start + len(match[2])),))
        contexts.apply([code])
        verdicts.append(Verdict(text, match[2], CONTEXTS[match[1]], code.context))
    return verdicts


def sentences(part: str, language: str) -> list[str]:
    file = SENTENCES / part / f"{language}.txt"
    return file.read_text(encoding="utf-8").splitlines() if file.exists() else []


def accuracy_rows(part: str) -> Iterator[str]:
    found = {name: [v for line in sentences(part, name) for v in judge(line, name)] for name in LANGUAGES}
    groups = {name: verdicts for name, verdicts in found.items() if verdicts}
    groups["all"] = [verdict for verdicts in found.values() for verdict in verdicts]
    for name, verdicts in groups.items():
        wanted = Counter(verdict.wanted for verdict in verdicts)
        right = Counter(verdict.wanted for verdict in verdicts if verdict.wanted == verdict.given)
        each = " | ".join(f"{right[context]}/{wanted[context]}" for context in CONTEXTS.values())
        texts = len({verdict.text for verdict in verdicts})
        yield f"| {part} | {name} | {texts} | {right.total() / wanted.total():.3f} | {each} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list the errors on the development part")
    arguments = parser.parse_args()
    if arguments.errors:
        verdicts = (
            v for name in LANGUAGES for line in sentences("development", name) for v in judge(line, name)
        )
        print(*(verdict for verdict in verdicts if verdict.wanted != verdict.given), sep="\n")
        return
    print(f"| Part | Language | Texts | Mentions right | {' | '.join(CONTEXTS.values())} |")
    print("|---" * 10 + "|")
    for part in ("development", "held_out", "fresh"):
        print(*accuracy_rows(part), sep="\n")


if __name__ == "__main__":
    main()
