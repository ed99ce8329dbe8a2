"""Gradient-boosted trees, in a form that scores many rows at once without a branch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icd_model.models.evidence.ranking.network import places_of
from icd_model.numerics.arrays import Floats, Indexes, Matrix
from icd_model.numerics.compiled import compiled

_BLOCK = 128


class Trees(NamedTuple):
    """A row a tree. Each starts as leaf 0, and its nth split moves some rows of one leaf to leaf n + 1."""

    leaf: NDArray[np.int32]
    """This and the next two have a column a split."""
    column: NDArray[np.uint32]
    above: Floats
    """The rows that move have more than this in that column."""
    value: Floats
    """A column a leaf."""
    start: Floats
    """One item: the share of a code's log odds so far that the trees add to."""


@compiled
def leaf_sums(trees: Trees, left: Matrix, rows: Indexes, right: Matrix) -> Floats:
    """For some rows of one matrix, with all those of another beside them."""
    total, width = np.zeros(len(rows) + _BLOCK, np.float32), left.shape[1]
    is_read = np.zeros(width + right.shape[1], np.bool_)
    for read in trees.column.flat:
        is_read[read] = True
    # The padding keeps the columns from crowding into a few of the cache's sets.
    block, place = np.zeros((len(is_read), _BLOCK + 16), np.float32), np.zeros(_BLOCK, np.int32)
    for start in range(0, len(rows), _BLOCK):
        sums = total[start : start + _BLOCK]
        for at, row in enumerate(rows[start : start + _BLOCK]):
            for column in range(width):
                if is_read[column]:
                    block[column, at] = left[row, column]
            for column in range(right.shape[1]):
                block[width + column, at] = right[start + at, column]
        for tree in range(len(trees.value)):
            for row in range(len(place)):
                place[row] = 0
            for split in range(trees.leaf.shape[1]):
                values, leaf = block[trees.column[tree, split]], trees.leaf[tree, split]
                above, new = trees.above[tree, split], np.int32(split + 1)
                for row in range(len(place)):
                    # As an `if`, this would be a masked store, which is several times slower.
                    moves = (place[row] == leaf) & (values[row] > above)
                    place[row] = max(place[row], np.int32(new * moves))
            for row in range(len(place)):
                sums[row] += trees.value[tree, np.uint32(place[row])]
    return total[: len(rows)]


def trees_reading_from(trees: Trees, saved: Sequence[str], columns: Sequence[str]) -> Trees:
    """As `reading_from`."""
    return trees._replace(column=places_of(trees.column, saved, columns))
