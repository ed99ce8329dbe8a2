"""Trains `evidence` without each of its parts, and scores it out of fold on the training splits.

Usage: python -m benchmarks.ablation DATA [--corpus NAME ...] [--part NAME ...]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import icd_model
from icd_model.codes.spelling import System
from icd_model.models.evidence.settings import PARTS

CORPORA = {
    "codiesp": ("codiesp/train", "codiesp/codiesp-D_codes.tsv", System.CM, "es"),
    "ru": ("short-texts/ru/train.csv", "short-texts/ru/codes.tsv", System.WHO, "ru"),
    "peru": ("deaths/peru/train.csv", "deaths/peru/codes.tsv", System.WHO, "es"),
}


def cell(data: Path, corpus: str, without: Sequence[str]) -> str:
    train, table, system, language = CORPORA[corpus]
    settings = dict.fromkeys(without, False)
    model = icd_model.train(
        data / train, codes=data / table, system=system, language=language, settings=settings
    )
    return " / ".join(f"{value:.3f}" for value in model.manifest.report.figures.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--part", nargs="+", default=["", *PARTS, "classifier,neighbours"])
    arguments = parser.parse_args()
    print("MAP / F1 / gold among the candidates")
    print(f"| Without | {' | '.join(arguments.corpus)} |\n|---{'|---' * len(arguments.corpus)}|")
    for parts in arguments.part:
        cells = (cell(arguments.data, corpus, parts.replace(",", " ").split()) for corpus in arguments.corpus)
        print(f"| {parts or 'nothing'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
