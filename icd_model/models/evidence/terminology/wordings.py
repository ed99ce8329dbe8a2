"""The ways in which a code is worded, as text and as rows of stems."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Indexes,
    Integers,
    Pointers,
    Strings,
    owners_of,
    pointers,
    runs,
)
from icd_model.text.lexicon import Lexicon
from icd_model.text.tokeniser import tokenise


class Source(IntEnum):
    """Where a wording came from. Saved models hold these numbers, so never change or reuse one."""

    DESCRIPTION = 0
    SYNONYM = 1
    ALTERNATIVE = 2
    BORROWED = 3
    TERM = 5
    DICTIONARY = 6
    MINED = 7
    EVERYDAY = 8
    INDEX = 9
    MIRRORED = 10


TERM_SOURCES = (Source.TERM, Source.DICTIONARY, Source.MINED, Source.EVERYDAY, Source.MIRRORED)
"""People used these wordings for this very code."""


class Wording(NamedTuple):
    code: int
    source: Source
    text: str
    """As it is shown to users."""
    required: str
    optional: str = ""
    share: float = 1.0
    """One over the number of codes that the wording stands for at once."""


class Wordings(NamedTuple):
    """Wordings as rows of the lexicon."""

    starts: Pointers
    word: Indexes
    optional: Flags
    code: Indexes
    """This and the rest have an item a wording."""
    source: Integers
    share: Floats
    text: Strings


def encode(wordings: Sequence[Wording], lexicon: Lexicon) -> Wordings:
    tokens = lexicon.stem(tokenise([part for x in wordings for part in (x.required, x.optional)]))
    part = owners_of(tokens.starts)
    known = tokens.stem >= 0
    return Wordings(
        starts=pointers(part[known] // 2, len(wordings)),
        word=tokens.word[known],
        optional=part[known] % 2 == 1,
        code=np.array([wording.code for wording in wordings], np.int32),
        source=np.array([wording.source for wording in wordings], np.int8),
        share=np.array([wording.share for wording in wordings], np.float32),
        text=np.array([wording.text for wording in wordings], object),
    )


def take(wordings: Wordings, chosen: Indexes) -> Wordings:
    items, starts = runs(wordings.starts, chosen)
    columns = (column[chosen] for column in wordings[3:])
    return Wordings._make((starts, wordings.word[items], wordings.optional[items], *columns))


def join(*parts: Wordings) -> Wordings:
    starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
    columns = zip(*(part[1:] for part in parts), strict=True)
    return Wordings._make((starts, *map(np.concatenate, columns)))
