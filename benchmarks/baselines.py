"""Sets the kinds of model side by side on coded lines, as CLEF 2018 compared them.

Usage: python -m benchmarks.baselines FOLDER LANGUAGE [MODEL ...]
"""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path

import icd_model
from icd_model.codes.spelling import System
from icd_model.labels import for_system
from icd_model.languages.folding import fold_phrase

MODELS = {
    "frequency": {},
    "naive-bayes": {},
    "seq2seq": {},
    "seq2seq/cnn": {"encoder": "cnn"},
    "evidence": {},
    "ensemble": {},
}


def f_score(pairs: Iterable[tuple[set[str], set[str]]], length: int | None = None) -> float:
    """Of lines' gold and assigned codes, cut to a length."""
    cut = [({code[:length] for code in gold}, {code[:length] for code in given}) for gold, given in pairs]
    return 2 * sum(len(gold & given) for gold, given in cut) / sum(len(x) + len(y) for x, y in cut)


def main(folder: Path, language: str, models: list[str]) -> None:
    train, dev = (icd_model.read(folder / name, language=language) for name in ("train.csv", "dev.csv"))
    seen = {fold_phrase(line.text) for document in train for line in document.lines}
    print("| Model | F (95% interval) | Categories | On new wordings | Training, CPU s | Lines a second |")
    print("|---" * 6 + "|")
    for name in models or MODELS:
        started = time.process_time()
        model = icd_model.train(
            train,
            codes=folder / "codes.tsv",
            system="who",
            language=language,
            model=name.partition("/")[0],
            settings=MODELS[name],
        )
        trained = time.process_time()
        results = model.code(dev, context="ignore", recode=True)
        coded, lines = time.process_time(), []
        for document, result in zip(dev, results, strict=True):
            labels = for_system(document, System.WHO).labels or ()
            for line in document.lines:
                gold = {label.code for label in labels if label.line == line.number}
                given = {code.code for code in result.codes if code.assigned and code.line == line.number}
                lines.append((fold_phrase(line.text) not in seen, (gold, given)))
        f1 = icd_model.score(dev, results).metrics["f1"]
        print(
            f"| {name} | {f1.value:.3f} ({f1.low:.3f} to {f1.high:.3f}) | "
            f"{f_score((x for _, x in lines), 3):.3f} "
            f"| {f_score((x for is_new, x in lines if is_new), 3):.3f} | {trained - started:.0f} "
            f"| {len(lines) / (coded - trained):,.0f} |",
            {key: round(value, 3) for key, value in model.manifest.report.figures.items() if "weight" in key}
            or "",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with train.csv, dev.csv and codes.tsv")
    parser.add_argument("language")
    parser.add_argument(
        "models", nargs="*", metavar="MODEL", help=f"any of {', '.join(MODELS)}; all by default"
    )
    main(**vars(parser.parse_args()))
