"""Fits the trees that score each code among its rivals."""

from collections.abc import Sequence
from typing import Any

import lightgbm
import numpy as np

from icd_model.models.evidence.ranking.trees import Trees
from icd_model.models.evidence.training.optimise import PARTS
from icd_model.numerics.arrays import Flags, Floats, Indexes, Matrix

_FEW, _MANY_ROWS = 100, 80_000
_SMALL = {"num_iterations": 100, "num_leaves": 16, "learning_rate": 0.1, "min_data_in_leaf": 30}
_SLOW = {"num_iterations": 300, "num_leaves": 12, "learning_rate": 0.035, "min_data_in_leaf": 30}
_LARGE = {"num_iterations": 200, "num_leaves": 32, "learning_rate": 0.07, "min_data_in_leaf": 60}
_SETTINGS = {
    "objective": "binary", "feature_fraction": 0.25, "lambda_l2": 10, "max_bin": 31,
    "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbosity": -1,
}  # fmt: skip


def fit_trees(
    features: Matrix, logit: Floats, right: Flags, part: Indexes, seed: int, is_thorough: bool = False
) -> list[Trees]:
    """Trees for each of the PARTS, trained on the others, and last those trained on all.

    They do best from nothing, but with few right or few wrong codes they must start from `logit`.
    """
    size = _LARGE if len(right) >= _MANY_ROWS else _SLOW if is_thorough else _SMALL
    settings: dict[str, Any] = {**_SETTINGS, **size, "seed": seed}
    start = _FEW / (_FEW + min(right.sum(), (~right).sum()))
    base = (1 - start) * np.log((right.sum() + 1) / ((~right).sum() + 1))
    whole = lightgbm.Dataset(features, right.astype(float), init_score=base + start * logit, params=settings)
    others = (np.flatnonzero(part != number).tolist() for number in range(PARTS + 1))
    subsets = (whole.subset(rows) if rows else whole for rows in others)
    return [
        flattened(lightgbm.train(settings, x).dump_model(), settings["num_leaves"], base, start)
        for x in subsets
    ]


def averaged_trees(members: Sequence[Trees]) -> Trees:
    leaf, column, above, value, start = map(np.concatenate, zip(*members, strict=True))
    return Trees(leaf, column, above, value / len(members), start[:1])


def flattened(model: dict[str, Any], leaves: int, base: float, start: float) -> Trees:
    """A split keeps its leaf's number on the left. The splits that a tree did not need move no row."""
    shape = (len(model["tree_info"]), leaves - 1)
    trees = Trees(
        np.full(shape, -1, np.int32), np.zeros(shape, np.uint32), np.zeros(shape, np.float32),
        np.zeros((shape[0], leaves), np.float32), np.array([start], np.float32),
    )  # fmt: skip
    waiting = [(tree, 0, own["tree_structure"]) for tree, own in enumerate(model["tree_info"])]
    while waiting:
        tree, leaf, node = waiting.pop()
        if (split := node.get("split_index")) is None:
            trees.value[tree, leaf] = node["leaf_value"] + base * (tree == 0)
            continue
        trees.leaf[tree, split], trees.column[tree, split] = leaf, node["split_feature"]
        trees.above[tree, split] = node["threshold"]
        waiting += [(tree, leaf, node["left_child"]), (tree, split + 1, node["right_child"])]
    return trees
