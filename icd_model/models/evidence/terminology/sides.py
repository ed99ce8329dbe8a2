"""Codes that differ only in their side, and what a term for one of them says of the others."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from icd_model.languages.folding import fold_phrase
from icd_model.languages.language import Language, equivalent_pairs
from icd_model.models.evidence.terminology.wordings import Source, Wording
from icd_model.numerics.arrays import Indexes, Integers
from icd_model.text.descriptions import Descriptions
from icd_model.text.lexicon import Lexicon, WordStemmer


class Side(IntEnum):
    NONE = 0
    RIGHT = 1
    LEFT = 2
    BOTH = 3
    UNSPECIFIED = 4
    """Of a code that has others for the sides."""


class Sides(NamedTuple):
    of_code: Integers
    group: Indexes
    """For each code, the first that differs from it in nothing but the side."""
    of_stem: Integers


def no_sides(codes: int, stems: int) -> Sides:
    return Sides(np.zeros(codes, np.int8), np.arange(codes, dtype=np.int32), np.zeros(stems, np.int8))


def find_sides(codes: Sequence[str], folded: Sequence[str], language: Language) -> tuple[Integers, Indexes]:
    """From the codes' folded descriptions, the first two of `Sides`."""
    side, group = np.zeros(len(codes), np.int8), np.arange(len(codes), dtype=np.int32)
    named = _side_words(language)
    pattern = re.compile(rf"\b(?:{'|'.join(named) or '(?!)'})\b")
    for number, text in enumerate(folded):
        if len(found := {named[word] for word in pattern.findall(text)}) == 1:
            side[number] = found.pop()
    sided = {codes[number][:3] for number in np.flatnonzero(side).tolist()}
    descriptions, stemmer, groups = Descriptions(language), WordStemmer(language), defaultdict(list)
    for number, code in enumerate(codes):
        if code[:3] in sided:
            stems = stemmer(descriptions.naming_words(pattern.sub("", folded[number])))[1]
            is_other = bool(descriptions.other.search(descriptions.unspecified.sub("", folded[number])))
            # A diagnosis's encounter, or a procedure's last three axes.
            rest = code[7:] if "." in code else code[4:]
            groups[code[:3], len(code), rest, is_other, *stems].append(number)
    for members in groups.values():
        if Side.RIGHT in side[members] and len(members) == len(set(side[members])):
            group[members] = members[0]
            side[members] = np.where(side[members], side[members], Side.UNSPECIFIED)
    return side, group


def stem_sides(lexicon: Lexicon) -> Integers:
    side = np.zeros(len(lexicon.vocabulary.stems), np.int8)
    for word, own in _side_words(lexicon.vocabulary.language).items():
        if (stem := lexicon.stem_number(word)) >= 0:
            side[stem] = own
    return side


def mirrored(
    terms: Sequence[Wording], side: Integers, group: Indexes, language: Language
) -> Iterator[tuple[int, Wording]]:
    """A term for a left kidney is one for a right kidney, but for one word. Each comes after its source."""
    members, named, meanings = defaultdict(list), _side_words(language), defaultdict(list)
    for code in np.flatnonzero(side).tolist():
        members[group[code]].append(code)
    for word, meant in equivalent_pairs(language.equivalents):
        meanings[word].append(meant)
    short = {word: own for word, own in meanings.items() if not named.keys().isdisjoint(own)}
    for number, term in enumerate(terms):
        if others := [code for code in members.get(group[term.code], ()) if code != term.code]:
            words = (x for word in fold_phrase(term.required).split() for x in short.get(word, [word]))
            rest = " ".join(word for word in words if word not in named)
            for code in others if rest else ():
                own = "" if side[code] == Side.UNSPECIFIED else language.sides[side[code] - 1].split()[0]
                yield number, Wording(code, Source.MIRRORED, f"{rest} {own}".strip(), f"{rest} {own}")


def _side_words(language: Language) -> dict[str, int]:
    return {word: side for side, words in enumerate(language.sides, 1) for word in words.split()}
