"""What is known of each code before any text is read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from icd_model.codes.code_set import CodeSet
from icd_model.languages.folding import fold
from icd_model.numerics.arrays import (
    Flags,
    Indexes,
    Integers,
)
from icd_model.text.descriptions import Descriptions


class Catalogue(NamedTuple):
    """An item a code. Codes are sorted, so a code's descendants follow it."""

    category: Indexes
    """The number of its first three characters."""
    block: Indexes
    """The number of its first two."""
    letter: Indexes
    shape: Indexes
    """The number of what follows the category: `.9` means much the same everywhere."""
    length: Integers
    past_descendants: Indexes
    full_length: Integers
    """The length of the code's first descendant that has none of its own, or the code's own."""
    unspecified: Integers
    other: Flags


def build_catalogue(code_set: CodeSet, codes: Sequence[str], descriptions: Descriptions) -> Catalogue:
    folded = [fold(code_set.describe(code)) for code in codes]
    length = np.array([len(code.replace(".", "")) for code in codes], np.int32)
    past = np.searchsorted(codes, [code + "~" for code in codes]).astype(np.int32)
    leaves = np.flatnonzero(past == np.arange(len(codes)) + 1)
    return Catalogue(
        category=_numbered([code[:3] for code in codes]),
        block=_numbered([code[:2] for code in codes]),
        letter=_numbered([code[:1] for code in codes]),
        shape=_numbered([code[3:] for code in codes]),
        length=length,
        past_descendants=past,
        full_length=length[leaves[np.searchsorted(leaves, np.arange(len(codes)))]],
        unspecified=np.array([len(descriptions.unspecified.findall(text)) for text in folded], np.int32),
        other=np.array([descriptions.other.search(text) is not None for text in folded]),
    )


def _numbered(names: Sequence[str]) -> Indexes:
    return np.unique(names, return_inverse=True)[1].astype(np.int32)
