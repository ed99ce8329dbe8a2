"""Sparse matrices by rows, and parts of their products. A row's result owes nothing to the other rows.

A whole product is never stored: it is far larger than what is read of it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icd_model.numerics.arrays import Floats, Indexes, Pointers, keep_best
from icd_model.numerics.compiled import compiled, inlined

_NEVER_ZERO = np.float32(1e-12)


class SparseRows(NamedTuple):
    starts: Pointers
    column: Indexes
    value: Floats


@compiled
def largest_products(left: SparseRows, right: SparseRows, count: int, below: int) -> SparseRows:
    """Each row's largest values among the columns below a number, best first."""
    starts, most = np.zeros_like(left.starts), count * len(left.starts)
    column, value = np.empty(most, np.int32), np.zeros(most, np.float32)
    cells, filled = np.zeros(below, np.float32), np.empty(below + 1, np.uint32)
    for row in range(len(starts) - 1):
        touched = filled[: _add_up(left, right, row, cells, filled)]
        own = slice(starts[row], starts[row] + count)
        columns, values = column[own], value[own]
        for at in touched:
            keep_best(columns, values, np.int32(at), cells[at], count - 1)  # type: ignore[arg-type]
            cells[at] = 0
        starts[row + 1] = starts[row] + min(len(touched), count)
    return SparseRows(starts, column[: starts[-1]], value[: starts[-1]])


@inlined
def _add_up(left: SparseRows, right: SparseRows, row: int, cells: Floats, filled: NDArray[np.uint32]) -> int:
    """Adds a row of the product to empty cells, as far as they go. Lists and counts those that it fills."""
    size = 0
    for item in range(left.starts[row], left.starts[row + 1]):
        inner, factor = left.column[item], np.float32(left.value[item])
        for other in range(np.uint64(right.starts[inner]), np.uint64(right.starts[inner + 1])):
            at = np.uint32(right.column[other])
            if at < len(cells):
                filled[np.uint64(size)], cell = at, cells[at]
                size += cell == 0
                cells[at] = cell + (factor * right.value[other] + _NEVER_ZERO)
    return size


@compiled
def products_at(
    left: SparseRows, right: SparseRows, width: int, summed: bool, starts: Pointers, wanted: Indexes
) -> Floats:
    """The values in the `wanted` columns, of which each row has a run.

    Unless `summed`, a cell takes the largest of its terms.
    """
    cells, found = np.zeros(width, np.float32), np.empty(len(wanted), np.float32)
    for row in range(len(starts) - 1):
        # The other cells keep what earlier rows left, since nothing reads them.
        for place in range(starts[row], starts[row + 1]):
            cells[wanted[place]] = 0
        for item in range(left.starts[row], left.starts[row + 1]):
            inner, factor = left.column[item], np.float32(left.value[item])
            for other in range(np.uint64(right.starts[inner]), np.uint64(right.starts[inner + 1])):
                at, term = np.uint32(right.column[other]), factor * right.value[other] + _NEVER_ZERO
                cells[at] = cells[at] + term if summed else max(cells[at], term)
        for place in range(starts[row], starts[row + 1]):
            found[place] = cells[wanted[place]]
    return found


def first_values(rows: SparseRows, default: float) -> Floats:
    """Each row's first value, which after `largest_products` is its best."""
    return np.where(np.diff(rows.starts) > 0, np.append(rows.value, default)[rows.starts[:-1]], default)
