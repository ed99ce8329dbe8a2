"""Finds the entries whose stems stand near each other in a text, in any order and with gaps."""

from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array, compiled, mix
from icd_model.models.evidence.index import LONGEST, Index
from icd_model.models.evidence.substitutions import Substitutions
from icd_model.models.evidence.wordings import Source
from icd_model.text.lexicon import Tokens

LITERAL, LOOKALIKE, SUBSTITUTE = 0, 1, 2
_TERM_REACH, _DESCRIPTION_REACH, _OPTIONAL_REACH = 50, 12, 3
_TERM = int(Source.TERM)


class Senses(NamedTuple):
    """The stems that each token may stand for."""

    starts: Array
    token: Array
    stem: Array
    strength: Array
    kind: Array


class Matches(NamedTuple):
    passage: Array
    entry: Array
    anchor: Array
    """The token under which the entry was found."""
    starts: Array
    """Where each match's items start in `sense`."""
    sense: Array
    """For each stem of the entry, the sense that supplies it, or -1."""


@compiled
def senses_of(tokens: Tokens, substitutions: Substitutions, used: Array) -> Senses:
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
            if found >= 0 and used[found]:
                value = tokens.likeness[word, reading]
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


@compiled
def closeness(tokens: Tokens, anchor: int, token: int) -> float:
    """How much a word counts towards an entry found at the anchor."""
    value = 0.55 + 0.45 / (1 + 0.2 * max(abs(token - anchor) - 2, 0)) - 0.0001 * abs(token - anchor)
    if tokens.sentence[token] != tokens.sentence[anchor]:
        return value * 0.75
    return value if tokens.clause[token] == tokens.clause[anchor] else value * 0.93


@compiled
def find_matches(tokens: Tokens, senses: Senses, index: Index, standing: Array, short: Array) -> Matches:
    """The best few terms and descriptions at each token. A `short` passage is searched more widely."""
    stems = len(index.shallow)
    # Row 0 holds what descriptions may use around the anchor, and row 1 what terms may.
    near, supplier = np.zeros((2, stems), np.float32), np.zeros((2, stems), np.int32)
    best, merit = np.empty((2, 12), np.int32), np.empty((2, 12), np.float32)
    tried = np.full(len(index.code), -1, np.int32)
    latest = np.zeros(len(index.code), np.int64)
    found, supplied = np.empty((4 * len(tokens.word) + 24, 4), np.int64), np.empty(1024, np.int32)
    count = items = 0
    for passage in range(len(short)):
        first, last = tokens.starts[passage], tokens.starts[passage + 1]
        width, least = (12, 0.2) if short[passage] else (4, 0.4)
        for anchor in range(first, last):
            if senses.starts[anchor] == senses.starts[anchor + 1]:
                continue
            low, high = max(first, anchor - _TERM_REACH), min(last, anchor + _TERM_REACH + 1)
            _survey(tokens, senses, anchor, low, high, near, supplier)
            best[:], merit[:] = -1, 0
            for sense in range(senses.starts[anchor], senses.starts[anchor + 1]):
                stem = senses.stem[sense]
                stop = index.filed[stem + 1] if short[passage] else index.shallow[stem]
                for place in range(index.filed[stem], stop):
                    entry = index.entries[place]
                    kind = int(index.source[entry] >= _TERM)
                    weight = np.float32(0)
                    for item in range(index.starts[entry], index.starts[entry + 1]):
                        weight += index.weight[item] * near[kind, index.stem[item]]
                    if weight > least * index.total[entry] and tried[entry] != anchor:
                        tried[entry] = anchor
                        value = weight / index.total[entry] + 0.02 * weight + standing[entry]
                        if value > merit[kind, width - 1]:
                            _shortlist(best[kind, :width], merit[kind, :width], entry, value, index.code)
            if count + best.size > len(found):
                found = np.concatenate((found, np.empty_like(found)))
            if items + best.size * LONGEST > len(supplied):
                supplied = np.concatenate((supplied, np.empty_like(supplied)))
            for kind in range(2):
                for entry in best[kind]:
                    if entry < 0:
                        break
                    size, signature = index.starts[entry + 1] - index.starts[entry], 0
                    for offset in range(size):
                        item = index.starts[entry] + offset
                        sense = supplier[kind, index.stem[item]] if near[kind, index.stem[item]] else -1
                        if sense >= 0 and index.weight[item] == 0:
                            close = abs(senses.token[sense] - anchor) <= _OPTIONAL_REACH + offset
                            same = tokens.sentence[senses.token[sense]] == tokens.sentence[anchor]
                            sense = sense if close and same and senses.kind[sense] != SUBSTITUTE else -1
                        supplied[items + offset] = sense
                        signature = mix(signature, sense)
                    if latest[entry] != signature:
                        latest[entry] = signature
                        found[count, 0], found[count, 1], found[count, 2] = passage, entry, anchor
                        items += size
                        found[count, 3] = items
                        count += 1
            for sense in range(senses.starts[low], senses.starts[high]):
                near[0, senses.stem[sense]] = near[1, senses.stem[sense]] = 0
    starts = np.zeros(count + 1, np.int64)
    starts[1:] = found[:count, 3]
    return Matches(
        found[:count, 0].copy(), found[:count, 1].copy(), found[:count, 2].copy(), starts, supplied[:items]
    )


@compiled
def _survey(
    tokens: Tokens, senses: Senses, anchor: int, low: int, high: int, near: Array, supplier: Array
) -> None:
    for token in range(low, high):
        factor = closeness(tokens, anchor, token)
        close = abs(token - anchor) <= _DESCRIPTION_REACH
        for sense in range(senses.starts[token], senses.starts[token + 1]):
            stem, value = senses.stem[sense], senses.strength[sense] * factor
            if close and value > near[0, stem]:
                near[0, stem], supplier[0, stem] = value, sense
            if value > near[1, stem] and (close or senses.strength[sense] > 0.8):
                near[1, stem], supplier[1, stem] = value, sense


@compiled
def _shortlist(entries: Array, merits: Array, entry: int, merit: float, codes: Array) -> None:
    """Inserts by merit, keeping one entry a code."""
    at = len(entries) - 1
    for place in range(len(entries)):
        if entries[place] >= 0 and codes[entries[place]] == codes[entry]:
            if merits[place] >= merit:
                return
            at = place
    while at > 0 and merits[at - 1] < merit:
        entries[at], merits[at] = entries[at - 1], merits[at - 1]
        at -= 1
    entries[at], merits[at] = entry, merit
