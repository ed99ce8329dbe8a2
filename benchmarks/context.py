"""Measures context on model-labelled sentences, and what context and checks cost.

Usage: python -m benchmarks.context [--errors] [--codiesp DIR]
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from icd_model.codes.spelling import System
from icd_model.coding import Predictor
from icd_model.context.cues import load_cues
from icd_model.context.judging import apply_context
from icd_model.documents import Document, Span
from icd_model.formats.detect import read_documents
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.results import DEFAULT_TOP, Context, RankedCode
from icd_model.sample import certificates
from icd_model.training import TrainOptions, train_model

SENTENCES = Path(__file__).with_name("context_sentences")
LANGUAGES = ("es", "en", "fr", "it", "hu")
CONTEXTS: dict[str, Context] = {"+": "affirmed", "-": "negated", "?": "uncertain", "^": "family"}

_MENTION = re.compile(r"\[([-+?^])([^\]]+)\]")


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
    verdicts = []
    for earlier, match in enumerate(_MENTION.finditer(marked)):
        start = match.start() - len("[+]") * earlier
        code = RankedCode("R69", "", 1.0, True, evidence=(Span(start, start + len(match[2])),))
        apply_context(text, [code], cues)
        verdicts.append(Verdict(text, match[2], CONTEXTS[match[1]], code.context))
    return verdicts


def sentences(part: str, language: str) -> list[str]:
    return (SENTENCES / part / f"{language}.txt").read_text(encoding="utf-8").splitlines()


def accuracy_rows(part: str) -> Iterator[str]:
    found = {name: [v for line in sentences(part, name) for v in judge(line, name)] for name in LANGUAGES}
    groups = {**found, "all": [verdict for verdicts in found.values() for verdict in verdicts]}
    for name, verdicts in groups.items():
        wanted = Counter(verdict.wanted for verdict in verdicts)
        right = Counter(verdict.wanted for verdict in verdicts if verdict.wanted == verdict.given)
        each = " | ".join(f"{right[context]}/{wanted[context]}" for context in CONTEXTS.values())
        texts = len({verdict.text for verdict in verdicts})
        yield f"| {part} | {name} | {texts} | {right.total() / wanted.total():.3f} | {each} |"


def microseconds_each(predictor: Predictor, documents: Sequence[Document]) -> float:
    """The CPU time of context and checks for a document, the best of three passes."""
    passes = []
    for _ in range(3):
        rankings = predictor.trained.model.predict(documents, DEFAULT_TOP)
        started = time.process_time()
        for document, codes in zip(documents, rankings, strict=True):
            predictor.finish(document, codes)
        passes.append(time.process_time() - started)
    return 1e6 * min(passes) / len(documents)


def print_costs(codiesp: Path) -> None:
    reading = ReadOptions(language="es")
    table = read_code_table(str(codiesp / "codiesp-D_codes.tsv"), System.CM, reading)
    trained = train_model(
        TrainOptions(language="es"), table, list(read_documents(codiesp / "train", reading))
    )
    reports = list(islice(read_documents(codiesp / "background", reading), 500))
    length = sum(len(report.text.split()) for report in reports) / len(reports)
    print(f"A report of {length:.0f} words: {microseconds_each(Predictor(trained), reports):.0f} µs")

    sample, reading = certificates("fr"), ReadOptions(language="fr")
    deaths = list(read_documents(sample.train, reading))
    table = read_code_table(str(sample.table), System.WHO, reading)
    terms = read_dictionary(sample.dictionary, reading)
    trained = train_model(TrainOptions(language="fr"), table, deaths, dictionary=terms)
    lines = sum(len(death.lines) for death in deaths) / len(deaths)
    print(f"A certificate line: {microseconds_each(Predictor(trained), deaths * 100) / lines:.1f} µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list the errors on the development part")
    parser.add_argument("--codiesp", type=Path, help="the CodiEsp folder, to measure the cost as well")
    arguments = parser.parse_args()
    if arguments.errors:
        verdicts = (
            v for name in LANGUAGES for line in sentences("development", name) for v in judge(line, name)
        )
        print(*(verdict for verdict in verdicts if verdict.wanted != verdict.given), sep="\n")
        return
    print(f"| Part | Language | Texts | Mentions right | {' | '.join(CONTEXTS.values())} |")
    print("|---" * 8 + "|")
    print(*accuracy_rows("development"), *accuracy_rows("held_out"), sep="\n")
    if arguments.codiesp:
        print_costs(arguments.codiesp)


if __name__ == "__main__":
    main()
