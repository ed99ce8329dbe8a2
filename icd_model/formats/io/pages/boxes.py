"""Tells a ticked box from an empty one, where it is only drawn."""

from typing import TYPE_CHECKING

from icd_model.languages.forms import EMPTY_BOX, TICKED_BOX

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

type Greys = NDArray[np.uint8]

BOX_SIDES = (6.5, 22.0)
"""In points."""
_INK = 40
"""How much darker than the paper."""


def box_in(greys: Greys, may_be_round: bool = True) -> str | None:
    """The mark for a picture that holds a box and little margin, or None if it holds none."""
    ink = greys < max(int(greys.max(initial=0)), 200) - _INK
    rows, columns = ink.any(axis=1).nonzero()[0], ink.any(axis=0).nonzero()[0]
    if min(len(rows), len(columns)) < 6:
        return None
    ink = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    height, width = ink.shape
    if not 0.75 < height / width < 1.33:
        return None
    edge = max(min(height, width) // 5, 2)
    sides = (
        ink[:edge].any(axis=0),
        ink[-edge:].any(axis=0),
        ink[:, :edge].any(axis=1),
        ink[:, -edge:].any(axis=1),
    )
    corner = edge + 1 if may_be_round else 2
    if not all(side[corner:-corner].all() for side in sides):
        return None
    inside = ink[round(height * 0.28) : round(height * 0.72), round(width * 0.28) : round(width * 0.72)]
    return TICKED_BOX if inside.mean() > 0.05 else EMPTY_BOX
