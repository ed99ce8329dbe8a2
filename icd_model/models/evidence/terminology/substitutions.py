"""Which word of a description a doctor's word stands for, learned from terms beside their descriptions."""

from typing import NamedTuple

import numpy as np

from icd_model.languages.language import equivalent_pairs
from icd_model.models.evidence.terminology.word_alignment import ibm_model_1
from icd_model.models.evidence.terminology.wordings import Wordings
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Indexes,
    Pointers,
    owners_of,
    pointers,
)
from icd_model.numerics.compiled import compiled
from icd_model.text.lexicon import Lexicon

_MOST = 4
_LISTED = 0.85
_UNEXPLAINED = 0.15
_SMOOTHING = 0.7
_USUALLY_SAID = 0.75


class Substitutions(NamedTuple):
    starts: Pointers
    """By the stem in the text."""
    stem: Indexes
    strength: Floats


def listed_equivalents(lexicon: Lexicon) -> Indexes:
    """The language's own equivalents, as rows of two stems."""
    pairs = equivalent_pairs(lexicon.vocabulary.language.equivalents)
    stems = np.array([[lexicon.stem_number(word) for word in pair] for pair in pairs], np.int64).reshape(
        -1, 2
    )
    return stems[np.flatnonzero(stems[:, 0] != stems[:, 1])]


def learn_substitutions(
    terms: Wordings, descriptions: Wordings, readings: Indexes, likeness: Floats, listed: Indexes, stems: int
) -> tuple[Substitutions, Floats]:
    """Also gives, for each stem, how often doctors say it when a code's description does.

    `descriptions` has each code's at the code's number. The fit is IBM model 1, on the
    description words that the term lacks, with every code counting about equally.
    """
    weight = 1 / np.sqrt(np.bincount(terms.code)[terms.code])
    link, source, target, slot_term, slot_stem, slot_said = _links(
        terms.starts, terms.word, terms.code, descriptions.starts, descriptions.word, descriptions.optional,
        readings, likeness,
    )  # fmt: skip
    uses = np.bincount(readings[terms.word, 0], weight[owners_of(terms.starts)], stems)
    link_weight, unexplained = weight[slot_term[link]], _UNEXPLAINED * (1 - slot_said[link])
    found = ibm_model_1(
        link,
        source,
        target,
        6,
        _SMOOTHING,
        initial=0.2,
        weight=link_weight,
        unexplained=unexplained,
        uses=uses,
    )
    pairs, chance = found.source * stems + found.target, found.probability

    # A term must not vouch for itself, or every word of a rare code would seem to be said.
    exposure = uses[source] + _SMOOTHING
    others = (chance[found.pair] * exposure - found.credit) / (exposure - link_weight)
    others[np.isin(pairs, listed[:, 0] * stems + listed[:, 1])[found.pair]] = _LISTED
    np.maximum.at(slot_said, link, np.sqrt(np.clip(others, 0, 1)))
    said = np.bincount(slot_stem, slot_said * weight[slot_term], stems) + 2 * _USUALLY_SAID
    said /= np.bincount(slot_stem, weight[slot_term], stems) + 2

    pairs = np.concatenate((pairs, listed[:, 0] * stems + listed[:, 1]))
    strength = np.concatenate((np.minimum(np.sqrt(chance), 0.95), np.full(len(listed), _LISTED)))
    return _strongest(pairs[strength > 0.45], strength[strength > 0.45], stems), said.astype(np.float32)


def no_substitutions(stems: int) -> Substitutions:
    return _strongest(np.zeros(0, np.int64), np.zeros(0), stems)


def _strongest(pairs: Indexes, strength: Floats, stems: int) -> Substitutions:
    order = np.lexsort((-strength, pairs // stems))
    order = order[np.sort(np.unique(pairs[order], return_index=True)[1])]
    source = pairs[order] // stems
    order = order[np.arange(len(order)) - pointers(source, stems)[source] < _MOST]
    source, target = np.divmod(pairs[order], stems)
    return Substitutions(pointers(source, stems), target.astype(np.int32), strength[order].astype(np.float32))


@compiled
def _links(
    starts: Pointers, words: Indexes, codes: Indexes, code_starts: Pointers, code_words: Indexes,
    optional: Flags, readings: Indexes, likeness: Floats,
) -> tuple[Indexes, Indexes, Indexes, Indexes, Indexes, Floats]:  # fmt: skip
    """A slot for each description word of each term, and a link to each word that may stand for it."""
    slots = (code_starts[codes + 1] - code_starts[codes]).astype(np.int64)
    links = np.empty((3, (slots * (starts[1:] - starts[:-1])).sum()), np.int64)
    slot_term, slot_stem = np.empty(slots.sum(), np.int64), np.empty(slots.sum(), np.int64)
    slot_said = np.zeros(slots.sum())
    slot = link = 0
    for term in range(len(codes)):
        first, last = code_starts[codes[term]], code_starts[codes[term] + 1]
        for item in range(first, last):
            if optional[item]:
                continue
            wanted = readings[code_words[item], 0]
            slot_term[slot], slot_stem[slot] = term, wanted
            for word in words[starts[term] : starts[term + 1]]:
                for reading in range(readings.shape[1]):
                    if readings[word, reading] == wanted:
                        slot_said[slot] = max(slot_said[slot], likeness[word, reading])
            for word in words[starts[term] : starts[term + 1]]:
                spare = slot_said[slot] == 0
                for other in code_words[first:last]:
                    spare = spare and readings[other, 0] != readings[word, 0]
                alike = False
                for reading in range(1, readings.shape[1]):
                    alike = alike or readings[word, reading] == wanted
                if spare or (alike and slot_said[slot] < 1):
                    links[0, link], links[1, link], links[2, link] = slot, readings[word, 0], wanted
                    link += 1
            slot += 1
    return (
        links[0, :link],
        links[1, :link],
        links[2, :link],
        slot_term[:slot],
        slot_stem[:slot],
        slot_said[:slot],
    )
