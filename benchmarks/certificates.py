"""Times training and coding on certificates generated from the French dictionary. For speed only.

Usage: python -m benchmarks.certificates FOLDER [--lines N]
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import batched, islice
from pathlib import Path

from benchmarks.certificate_cases import certificate
from benchmarks.speed import alone, coding_rate, peak_megabytes
from icd_model.codes.spelling import System
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.models.devices import limit_threads
from icd_model.models.evidence.training.synthetic import with_typo
from icd_model.records.documents import Document, Label, Term
from icd_model.storage.artifact import save_model
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions

_FRENCH = ReadOptions(language="fr")
_LINES_EACH = 4
_CODED = 40_000


def generate(terms: Sequence[Term], lines: int, seed: int) -> Iterator[Document]:
    """Certificates of distinct lines of one to three terms, with a typo in one line of five."""
    for number, group in enumerate(batched(islice(_lines(terms, random.Random(seed)), lines), _LINES_EACH)):
        labels = [
            Label(code, line=line, standard_text=term.text)
            for line, (_, chosen) in enumerate(group, 1)
            for term in chosen
            for code in term.codes
        ]
        yield certificate(str(number), (text for text, _ in group), labels)


def _lines(terms: Sequence[Term], rng: random.Random) -> Iterator[tuple[str, list[Term]]]:
    seen = set()
    while True:
        chosen = rng.sample(terms, rng.randint(1, 3))
        text = rng.choice((", ", " et ", " sur ")).join(term.text for term in chosen)
        text = with_typo(text, rng) if rng.random() < 0.2 else text
        if text not in seen:
            seen.add(text)
            yield text, chosen


def train(folder: Path, terms: Sequence[Term], lines: int, model: Path) -> tuple[float, float]:
    documents = list(generate(terms, lines, seed=0))
    started = time.perf_counter()
    limit_threads(1)
    code_set = read_code_table(str(folder / "codes.tsv"), System.WHO, _FRENCH)
    save_model(train_model(TrainOptions(language="fr", device="cpu"), code_set, documents), model)
    return time.perf_counter() - started, peak_megabytes()


def main(folder: Path, lines: int) -> None:
    terms = read_dictionary(folder / "dictionary.csv", _FRENCH)
    random.Random(0).shuffle(terms)
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        seconds, megabytes = alone(train, folder, terms[len(terms) // 10 :], lines, model)
        print(f"training on {lines} lines: {seconds:.0f} s, peak memory {megabytes:.0f} MB")
        rate = alone(coding_rate, model, list(generate(terms, _CODED, seed=1)))
        print(f"{_CODED} distinct lines: {rate * _LINES_EACH:.0f} a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds dictionary.csv and codes.tsv")
    parser.add_argument("--lines", type=int, default=360_000)
    main(**vars(parser.parse_args()))
