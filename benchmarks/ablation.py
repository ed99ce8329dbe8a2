"""Trains `evidence` for CodiEsp diagnoses without each of its parts, and scores it out of fold on train.

Usage: python -m benchmarks.ablation CODIESP
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np

from icd_model.codes.spelling import System
from icd_model.formats.detect import read_documents
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.models.evidence.feature_names import FEATURES
from icd_model.models.evidence.profiles import OPINIONS
from icd_model.training import TrainOptions, fit, prepare

_EVIDENCE = "icd_model.models.evidence"


def _no_opinions(found: Any) -> Any:
    found.features[:, FEATURES : FEATURES + OPINIONS] = 0
    return found


# Each part is the function that supplies it, and what is left of that function's result without it.
PARTS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "nothing": (f"{_EVIDENCE}.corpus.gold_of", lambda result: result),
    "borrowed inclusion terms": (f"{_EVIDENCE}.corpus.borrowed_wordings", lambda _: []),
    "alternatives in descriptions": (f"{_EVIDENCE}.wordings.Descriptions._alternatives", lambda _: []),
    "acronyms of terms": (f"{_EVIDENCE}.wordings.Descriptions.acronym", lambda _: ""),
    "lookalikes": (
        "icd_model.text.lookalikes.Lookalikes.find",
        lambda found: (found[0] * 0 - 1, found[1] * 0),
    ),
    "substitutions": (
        f"{_EVIDENCE}.substitutions._strongest",
        lambda found: found._replace(starts=found.starts * 0),
    ),
    "the history of like matches": (f"{_EVIDENCE}.knowledge.recall", np.zeros_like),
    "the classifier's and neighbours' opinions": (f"{_EVIDENCE}.knowledge.Candidates", _no_opinions),
    "rivals": (f"{_EVIDENCE}.ranker.rivalry", np.zeros_like),
}


def _then(function: Callable[..., Any], change: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda *arguments, **named: change(function(*arguments, **named))


def main(corpus: Path) -> None:
    reading, options = ReadOptions(language="es"), TrainOptions(language="es")
    code_set = read_code_table(str(corpus / "codiesp-D_codes.tsv"), System.CM, reading)
    data = prepare(options, code_set, list(read_documents(corpus / "train", reading)))
    print("| Without | MAP | F1 |\n|---|---|---|")
    for name, (target, change) in PARTS.items():
        with patch(target, _then(resolve_name(target), change)):
            figures = fit(options, data).manifest.report.figures
        print(f"| {name} | {figures['map']:.3f} | {figures['f1']:.3f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    main(parser.parse_args().corpus)
