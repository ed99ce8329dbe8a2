"""Reruns the rows of the dev table in Tagawa et al. (2020) on CodiEsp.

Usage: python -m benchmarks.paper CODIESP [--system cm|pcs] [--set NAME=VALUE ...]
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from icd_model.codes.spelling import System
from icd_model.formats.detect import read_documents
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.labels import for_system
from icd_model.metrics.ranking import DEPTH
from icd_model.metrics.scores import summarise
from icd_model.metrics.tallies import tally
from icd_model.pipeline.predictor import Predictor
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions

TABLES = {System.CM: "codiesp-D_codes.tsv", System.PCS: "codiesp-P_codes.tsv"}


class Row(NamedTuple):
    name: str
    model: str
    filter: str
    settings: dict[str, str]
    paper: dict[float, tuple[float, float | None]]
    """For each threshold t, the paper's MAP on diagnoses and on procedures."""


ROWS = (
    Row("weighted BCE", "attention", "and", {}, {0: (0.290, 0.235), 0.5: (0.272, 0.223)}),
    Row("weighted BCE", "attention", "or", {}, {0: (0.240, 0.185)}),
    Row("plain BCE", "attention", "and", {"loss": "plain"}, {0: (0.094, 0.130)}),
    Row("weighted BCE, 3-gram", "attention", "and", {"window": "3"}, {0: (0.280, 0.216)}),
    Row("tfidf", "tfidf", "and", {}, {0: (0.068, None)}),
    Row("tfidf", "tfidf", "or", {}, {0: (0.023, None)}),
)


def measure(corpus: Path, system: System, given: dict[str, str]) -> Iterator[str]:
    reading = ReadOptions(language="es")
    code_set = read_code_table(str(corpus / TABLES[system]), system, reading)
    train = list(read_documents(corpus / "train", reading))
    dev = [for_system(document, system) for document in read_documents(corpus / "dev", reading)]
    for row in ROWS:
        settings = given | row.settings if row.model == "attention" else {}
        options = TrainOptions(language="es", model=row.model, filter=row.filter, settings=settings)
        started = time.process_time()
        trained = train_model(options, code_set, train, dev)
        seconds = time.process_time() - started
        coded = list(Predictor(trained).stream(dev, DEPTH, "ignore"))
        epoch = trained.manifest.report.figures.get("best_epoch", "")
        for floor, published in row.paper.items():
            kept = (
                tally(doc, [code for code in result.codes if code.score >= floor]) for doc, result in coded
            )
            ours = summarise(kept)["map"]
            paper = published[system is System.PCS]
            yield (
                f"| {system} | {row.filter} | {trained.manifest.code_count} | {row.name}, t = {floor} "
                f"| {f'{paper:.3f}' if paper else ''} | {ours.value:.3f} ({ours.low:.3f} to {ours.high:.3f}) "
                f"| {epoch} | {seconds:.0f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the CodiEsp folder, with train, dev and both tables")
    parser.add_argument("--system", type=System, choices=list(TABLES), help="one system instead of both")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="for attention")
    arguments = parser.parse_args()
    given = dict(setting.split("=", 1) for setting in arguments.set)
    print("| System | Filter | Codes | Row | Paper | Ours (95% interval) | Best epoch | Training CPU s |")
    print("|---" * 8 + "|")
    for system in [arguments.system] if arguments.system else TABLES:
        for line in measure(arguments.corpus, system, given):
            print(line, flush=True)


if __name__ == "__main__":
    main()
