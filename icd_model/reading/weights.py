"""The reader's fitted trees, which hold no words. `python -m benchmarks.fit_reader` makes them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from icd_model.models.evidence.ranking.trees import Trees, leaf_sums, trees_reading_from
from icd_model.numerics.arrays import Floats, Matrix

_FOLDER = Path(__file__).parent


@cache
def fitted_trees(name: str, columns: tuple[str, ...]) -> Trees:
    with safe_open(_FOLDER / f"{name}.safetensors", "np") as file:
        trees = Trees._make(map(file.get_tensor, Trees._fields))
        return trees_reading_from(trees, file.metadata()["columns"].split(), columns)


def save_trees(name: str, trees: Trees, columns: Sequence[str]) -> None:
    save_file(trees._asdict(), _FOLDER / f"{name}.safetensors", {"columns": " ".join(columns)})
    fitted_trees.cache_clear()


def log_odds(trees: Trees, features: Matrix) -> Floats:
    return leaf_sums(trees, features, np.arange(len(features)), np.zeros((len(features), 0), np.float32))
