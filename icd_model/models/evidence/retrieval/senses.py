"""What each token may stand for: its own stem, lookalikes, and learned substitutes."""

from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.terminology.substitutions import Substitutions
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Indexes,
    Integers,
    Pointers,
)
from icd_model.numerics.compiled import compiled
from icd_model.text.lexicon import StemmedTokens

LITERAL, LOOKALIKE, SUBSTITUTE = 0, 1, 2
_ALIKE_ENOUGH = 0.68
"""For a word that is itself known."""


class Senses(NamedTuple):
    starts: Pointers
    """By token. The rest have an item a sense."""
    token: Indexes
    stem: Indexes
    strength: Floats
    kind: Integers


@compiled
def senses_of(tokens: StemmedTokens, substitutions: Substitutions, used: Flags) -> Senses:
    most = len(tokens.word) * (tokens.readings.shape[1] + 4)
    starts = np.zeros(len(tokens.word) + 1, np.int64)
    token, stem = np.empty(most, np.int32), np.empty(most, np.int32)
    strength, kind = np.empty(most, np.float32), np.empty(most, np.int8)
    at = 0
    for position, word in enumerate(tokens.word):
        own = tokens.readings[word, 0]
        # A word that no wording has is probably a typo, and stands for what its nearest lookalike does.
        known = own >= 0 and used[own]
        meant = own
        for reading in range(tokens.readings.shape[1]):
            found = tokens.readings[word, reading]
            value = tokens.likeness[word, reading]
            if found >= 0 and used[found] and (not known or value > _ALIKE_ENOUGH):
                token[at], stem[at], kind[at] = position, found, LOOKALIKE if reading else LITERAL
                strength[at] = value * 0.85 if known and reading else value
                if not known and at == starts[position] and value > 0.8:
                    meant = found
                at += 1
        if own >= 0 and substitutions.starts[own + 1] > substitutions.starts[own]:
            meant = own
        if meant >= 0:
            for item in range(substitutions.starts[meant], substitutions.starts[meant + 1]):
                place = starts[position]
                while place < at and stem[place] != substitutions.stem[item]:
                    place += 1
                if place == at or strength[place] < substitutions.strength[item]:
                    token[place], stem[place], kind[place] = position, substitutions.stem[item], SUBSTITUTE
                    strength[place] = substitutions.strength[item]
                    at += place == at
        starts[position + 1] = at
    return Senses(starts, token[:at], stem[:at], strength[:at], kind[:at])
