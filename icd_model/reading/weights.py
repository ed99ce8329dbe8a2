"""The reader's fitted trees, which hold no words. `python -m benchmarks.fit_reader` makes them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from icd_model.models.evidence.ranking.trees import Trees, leaf_sums, trees_reading_from
from icd_model.numerics.arrays import Floats, Matrix

type Step = Literal["matching", "linking", "admission"]

_FILE = Path(__file__).with_name("weights.safetensors")


class Fitted(NamedTuple):
    trees: Trees
    columns: tuple[str, ...]
    """The names of the features that they were fitted on."""


class Weights:
    def __init__(self, steps: Mapping[str, Fitted]) -> None:
        self.steps = steps
        self._reading = cache(lambda step, columns: trees_reading_from(*steps[step], columns))

    def log_odds(self, step: Step, features: Matrix, columns: tuple[str, ...]) -> Floats:
        rows, nothing = np.arange(len(features)), np.zeros((len(features), 0), np.float32)
        return leaf_sums(self._reading(step, columns), features, rows, nothing)

    def save_in_package(self) -> None:
        steps = self.steps.items()
        arrays = {f"{step}.{name}": x for step, own in steps for name, x in own.trees._asdict().items()}
        save_file(arrays, _FILE, {step: " ".join(own.columns) for step, own in steps})


@cache
def package_weights() -> Weights:
    steps = {}
    with safe_open(_FILE, "np") as file:
        for step, columns in file.metadata().items():
            trees = Trees._make(file.get_tensor(f"{step}.{name}") for name in Trees._fields)
            steps[step] = Fitted(trees, tuple(columns.split()))
    return Weights(steps)
