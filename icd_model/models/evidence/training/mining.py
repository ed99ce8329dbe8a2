"""Finds the evidence for labels that came without any.

A phrase is evidence for a code when it goes with the code across the corpus, or resembles one of its
wordings, and no other label of the passage explains it better.
"""

from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.retrieval.senses import Senses
from icd_model.models.evidence.terminology.index import LONGEST, Index
from icd_model.numerics.arrays import (
    Floats,
    Hashes,
    Indexes,
    Integers,
    Pointers,
    keep_best,
    mix,
    pointers,
)
from icd_model.numerics.compiled import compiled, inlined
from icd_model.text.lexicon import StemmedTokens

_PHRASE = 4
_WINDOW = 8
_OPTIONS = 6


class Mined(NamedTuple):
    """An item a label."""

    tokens: Indexes
    """The tokens of its evidence in order, then -1."""
    confidence: Floats


class _Options(NamedTuple):
    """The best few places for each label."""

    tokens: Indexes
    """(labels, _OPTIONS, _WINDOW), in no order."""
    order: Indexes
    """(labels, _OPTIONS): places in `tokens`, best first."""
    merit: Floats
    """(labels, _OPTIONS), best first."""


def mine(
    tokens: StemmedTokens, senses: Senses, index: Index, entries: Indexes, passage: Indexes, code: Indexes
) -> Mined:
    """`passage` and `code` list the labels, by passage. Only the given entries count as wordings."""
    hashes = _phrases(tokens)
    phrase = np.unique(hashes, return_inverse=True)[1].reshape(hashes.shape)
    phrase[hashes == 0] = -1
    codes = int(index.code.max()) + 1
    options = _options(
        tokens, senses, index, phrase, passage, np.argsort(code, kind="stable"), pointers(code, codes),
        entries[np.argsort(index.code[entries], kind="stable")], pointers(index.code[entries], codes),
    )  # fmt: skip
    return _settle(options, pointers(passage, len(tokens.starts) - 1), len(tokens.key))


@compiled
def _phrases(tokens: StemmedTokens) -> Hashes:
    """A hash of each run of a few tokens within a clause, in any order."""
    hashes = np.zeros((len(tokens.key), _PHRASE), np.int64)
    for first in range(len(tokens.key)):
        total = 0
        for last in range(first, min(first + _PHRASE, len(tokens.key))):
            if tokens.clause[last] == tokens.clause[first]:
                total += mix(tokens.key[last], 3)
                hashes[first, last - first] = total
    return hashes


@compiled
def _tally(
    phrase: Indexes,
    starts: Pointers,
    passages: Indexes,
    mark: int,
    marks: Indexes,
    counts: Integers,
    step: int,
) -> int:
    """Counts each phrase once a passage, and gives the next mark that is free."""
    for passage in passages:
        for token in range(starts[passage], starts[passage + 1]):
            for size in range(_PHRASE):
                number = phrase[token, size]
                if number >= 0 and marks[number] != mark:
                    marks[number] = mark
                    counts[number] += step
        mark += 1
    return mark


@compiled
def _options(
    tokens: StemmedTokens, senses: Senses, index: Index, phrase: Indexes, passage: Indexes,
    labels: Indexes, label_starts: Pointers, entries: Indexes, entry_starts: Pointers,
) -> _Options:  # fmt: skip
    phrases, passages = phrase.max() + 1, len(tokens.starts) - 1
    found, together, marks = np.zeros(phrases, np.int32), np.zeros(phrases, np.int32), np.full(phrases, -1)
    mark = _tally(phrase, tokens.starts, np.arange(passages), 0, marks, found, 1)
    shape = (len(labels), _OPTIONS)
    order = np.arange(len(labels) * _OPTIONS).reshape(shape) % _OPTIONS
    options = _Options(
        np.full((len(labels), _OPTIONS, _WINDOW), -1, np.int32), order, np.zeros(shape, np.float32)
    )
    wanted, chosen = np.zeros(len(index.tiers), np.bool_), np.empty(_WINDOW, np.int32)
    supply = np.zeros((2, LONGEST), np.float64)
    for code in range(len(label_starts) - 1):
        own = labels[label_starts[code] : label_starts[code + 1]]
        if len(own) == 0:
            continue
        wordings = entries[entry_starts[code] : entry_starts[code + 1]][:40]
        for entry in wordings:
            wanted[index.stem[index.starts[entry] : index.starts[entry + 1]]] = True
        mark = _tally(phrase, tokens.starts, passage[own], mark, marks, together, 1)
        for label in own:
            end = tokens.starts[passage[label] + 1]
            for first in range(tokens.starts[passage[label]], end):
                named = opens = False
                for last in range(first, min(first + _WINDOW, end)):
                    if tokens.sentence[last] != tokens.sentence[first]:
                        break
                    hit = False
                    for sense in range(senses.starts[last], senses.starts[last + 1]):
                        hit = hit or wanted[senses.stem[sense]]
                    opens = hit if last == first else opens
                    named = named or hit
                    size = last - first + 1
                    number = phrase[first, size - 1] if size <= _PHRASE else -1
                    if number < 0 and not (opens and hit):
                        continue
                    bond = 0.0
                    if number >= 0:
                        bond = _association(together[number], found[number], len(own), passages)
                    likeness, count = 0.0, 0
                    if named:
                        likeness, count = _likeness(
                            tokens, senses, index, wordings, first, last, number >= 0, supply, chosen
                        )
                    if number >= 0:
                        count = size
                        for place in range(size):
                            chosen[place] = first + place
                    _offer(options, label, chosen, count, bond + likeness - 0.01 * size)
                    if number >= 0 and size > 2 and opens and hit:
                        likeness, count = _likeness(
                            tokens, senses, index, wordings, first, last, False, supply, chosen
                        )
                        _offer(options, label, chosen, count, likeness - 0.01 * size)
        mark = _tally(phrase, tokens.starts, passage[own], mark, marks, together, -1)
        for entry in wordings:
            wanted[index.stem[index.starts[entry] : index.starts[entry + 1]]] = False
    return options


@compiled
def _association(together: int, phrase: int, code: int, passages: int) -> float:
    """Mostly how surely the phrase brings the code. The passage at hand is no proof, so it is left out."""
    if together == 1:
        return 0.12 / phrase
    precision = max((together - 1) / phrase - code / passages, 0.0) / (1 - code / (passages + 1))
    return float(precision**0.7 * ((together - 1) / code) ** 0.4)


@compiled
def _likeness(
    tokens: StemmedTokens, senses: Senses, index: Index, wordings: Indexes, first: int, last: int,
    whole: bool, supply: Floats, chosen: Indexes,
) -> tuple[float, int]:  # fmt: skip
    """How like the best wording the tokens are: all of them if `whole`, or else those put in `chosen`."""
    best, count = 0.0, 0
    for entry in wordings:
        start, size = index.starts[entry], index.starts[entry + 1] - index.starts[entry]
        supply[0, :size] = 0
        for sense in range(senses.starts[first], senses.starts[last + 1]):
            for offset in range(size):
                if (
                    index.stem[start + offset] == senses.stem[sense]
                    and senses.strength[sense] > supply[0, offset]
                ):
                    supply[0, offset], supply[1, offset] = senses.strength[sense], senses.token[sense]
        covered, used = 0.0, 0
        for offset in range(size):
            if supply[0, offset]:
                covered += supply[0, offset] * index.weight[start + offset]
                used |= 1 << (int(supply[1, offset]) - first)
        spare = 0
        for token in range(first, last + 1):
            spare += not used >> (token - first) & 1
        value = (covered / (index.total[entry] + 1e-6)) ** 0.7 * (0.8 if whole else 0.93) ** spare
        if value > best:
            best, count = value, 0
            for token in range(first, last + 1):
                if used >> (token - first) & 1:
                    chosen[count] = token
                    count += 1
    return best, count


@inlined
def _offer(options: _Options, label: int, chosen: Indexes, count: int, merit: float) -> None:
    last = _OPTIONS - 1
    if count and merit > options.merit[label, last]:
        freed = options.order[label, last]
        for place in range(_WINDOW):
            options.tokens[label, freed, place] = chosen[place] if place < count else -1
        keep_best(options.order[label], options.merit[label], freed, merit, last)


@compiled
def _settle(options: _Options, starts: Pointers, size: int) -> Mined:
    """The surest label chooses first, and the tokens that it takes are worth less to the others."""
    merit = options.merit
    out = Mined(np.full((len(merit), _WINDOW), -1, np.int32), np.zeros(len(merit), np.float32))
    taken = np.zeros(size, np.bool_)
    for passage in range(len(starts) - 1):
        for label in starts[passage] + np.argsort(
            -merit[starts[passage] : starts[passage + 1], 0], kind="mergesort"
        ):
            for option in range(_OPTIONS):
                tokens = options.tokens[label, options.order[label, option]]
                own = tokens[tokens >= 0]
                if len(own):
                    value = merit[label, option] * (1 - 0.5 * (taken[own].sum() / len(own)) ** 2)
                    if value > out.confidence[label]:
                        out.tokens[label], out.confidence[label] = tokens, value
            taken[out.tokens[label][out.tokens[label] >= 0]] = True
    return out
