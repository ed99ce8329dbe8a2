"""How each candidate stands among the others of its statement."""

from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import Floats, Indexes, Matrix, Pointers
from icd_model.numerics.compiled import compiled

_RIVALS = ("same_words", "own_category", "other_category", "longer", "shorter", "crossing", "same_code")
COLUMNS = (
    "first_odds", *(f"above_{x}" for x in _RIVALS), "least_claimed", "most_claimed", "added_claimed",
    "unclaimed_rest", "category_apart", "added_splits",
)  # fmt: skip
_NONE = -12.0


class Field(NamedTuple):
    """The candidates of some statements. A set of words is a number with a bit for each."""

    starts: Pointers
    """By statement. From here to `category`, each has an item a candidate."""
    words: Indexes
    explained: Indexes
    clause: Indexes
    variant: Indexes
    category: Indexes
    weights: Matrix
    """A row a statement, and a column a word."""


@compiled
def margins(field: Field, values: Matrix) -> Matrix:
    """How far each candidate's values are above the best of those that share a word with it."""
    found = np.full(values.shape, 9, np.float32)
    for phrase in range(len(field.starts) - 1):
        for row in range(field.starts[phrase], field.starts[phrase + 1]):
            for other in range(field.starts[phrase], field.starts[phrase + 1]):
                if other != row and field.words[row] & field.words[other]:
                    for column in range(values.shape[1]):
                        margin = values[row, column] - values[other, column]
                        found[row, column] = min(found[row, column], margin)
    return found


@compiled
def standings(field: Field, odds: Floats, rows: Indexes) -> Matrix:
    """COLUMNS for some candidates, from the log odds of them all."""
    found = np.zeros((len(rows), len(COLUMNS)), np.float32)
    for at, row in enumerate(rows):
        phrase = np.searchsorted(field.starts, row, "right") - 1
        own, weights = field.explained[row], field.weights[phrase]
        splits = _NONE
        best, claims = np.full(len(_RIVALS) + 1, _NONE), np.full(len(weights), _NONE)
        for other in range(field.starts[phrase], field.starts[phrase + 1]):
            if other == row or odds[other] < _NONE / 2:
                continue
            theirs, is_kin = field.explained[other], field.category[other] == field.category[row]
            shared, is_same = (
                field.words[other] & field.words[row],
                field.variant[other] == field.variant[row],
            )
            is_rival = shared != 0 and not is_same
            for kind, holds in enumerate((
                is_rival and theirs == own, is_rival and is_kin, is_rival and not is_kin,
                is_rival and theirs != own and theirs & own == own,
                is_rival and theirs != own and theirs & own == theirs,
                is_rival and theirs & ~own != 0 and own & ~theirs != 0, is_same, is_kin and not shared,
            )):  # fmt: skip
                best[kind] = max(best[kind], odds[other] if holds else _NONE)
            if field.words[other] & own & ~field.words[row] and field.words[other] & ~own and not shared:
                splits = max(splits, odds[other])
            for word in range(0 if is_same else len(weights)):
                claims[word] = max(claims[word], odds[other] if field.words[other] >> word & 1 else _NONE)
        least, most, added, unclaimed = -_NONE, _NONE, _NONE, 0.0
        for word in range(len(weights)):
            if not weights[word]:
                continue
            if field.words[row] >> word & 1:
                least, most = min(least, claims[word]), max(most, claims[word])
            elif own >> word & 1:
                added = max(added, claims[word])
            elif field.clause[row] >> word & 1 and claims[word] < 0:
                unclaimed += weights[word]
        found[at, 0] = odds[row]
        for kind in range(len(_RIVALS)):
            found[at, 1 + kind] = odds[row] - best[kind]
        for column, value in enumerate(
            (odds[row] - least, odds[row] - most, added, unclaimed, best[-1], splits)
        ):
            found[at, 1 + len(_RIVALS) + column] = value
    return found
