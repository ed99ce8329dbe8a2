"""Measures `frequency` and `seq2seq` on the Russian diagnosis lines, which are not certificates.

Usage: python -m benchmarks.baselines SHORT_TEXTS/ru
"""

import argparse
import time
from pathlib import Path

from icd_model.codes.spelling import System
from icd_model.coding import Predictor
from icd_model.formats.detect import read_documents
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.metrics.scores import score_results
from icd_model.training import TrainOptions, train_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with train.csv, dev.csv and codes.tsv")
    folder = parser.parse_args().folder
    reading = ReadOptions(language="ru")
    code_set = read_code_table(str(folder / "codes.tsv"), System.WHO, reading)
    train, dev = (list(read_documents(folder / name, reading)) for name in ("train.csv", "dev.csv"))
    print("| Model | Precision | Recall | F (95% interval) | Training CPU s |")
    print("|---" * 5 + "|")
    for kind in ("frequency", "seq2seq"):
        started = time.process_time()
        trained = train_model(TrainOptions(language="ru", model=kind), code_set, train)
        seconds = time.process_time() - started
        scores = score_results(Predictor(trained).stream(dev), System.WHO)
        f1 = scores["f1"]
        print(
            f"| {kind} | {scores['precision'].value:.3f} | {scores['recall'].value:.3f} "
            f"| {f1.value:.3f} ({f1.low:.3f} to {f1.high:.3f}) | {seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
