"""The ways in which a code is worded: descriptions without their filler, and terms."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from icd_model.codes.code_set import CodeSet
from icd_model.compiled import Array, owners_of, pointers, runs
from icd_model.text.folding import fold
from icd_model.text.language import Language
from icd_model.text.lexicon import Lexicon


class Source(IntEnum):
    """From TERM on, people used the wording for this very code."""

    DESCRIPTION = 0
    SYNONYM = 1
    ALTERNATIVE = 2
    BORROWED = 3
    ACRONYM = 4
    TERM = 5
    DICTIONARY = 6
    MINED = 7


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

    starts: Array
    word: Array
    optional: Array
    code: Array
    """This and the rest have an item a wording."""
    source: Array
    share: Array
    text: Array


class Descriptions:
    """Takes descriptions apart."""

    def __init__(self, language: Language) -> None:
        self.unspecified = re.compile(rf"\b(?:{language.unspecified})\b")
        self.other = re.compile(rf"\b(?:{language.other})\b")
        self._optional = re.compile(
            rf"\([^()]*\)|\[[^\[\]]*\]|\b(?:{language.unspecified}|{language.other}|{language.filler})\b"
        )
        joiner = "|".join(language.conjunctions.split()) or "(?!)"
        self._choice = re.compile(rf"((?:\w+, )*\w+),? (?:{joiner}) ([^,]+)")
        self._function_words = set(language.function_words.split())

    def wordings(self, code_set: CodeSet, codes: Sequence[str]) -> Iterator[Wording]:
        for number, code in enumerate(codes):
            texts = [(Source.SYNONYM, text) for text in code_set.synonyms.get(code, ())]
            for source, text in ((Source.DESCRIPTION, code_set.descriptions.get(code, "")), *texts):
                folded = fold(text)
                required, optional = self._optional.sub(" ", folded), " ".join(self._optional.findall(folded))
                if not self._content(required):
                    required, optional = folded, ""
                yield Wording(number, source, text, required, optional)
                # The last characters of the longest codes only repeat their parents' alternatives.
                if len(code) < 7:
                    for alternative in self._alternatives(folded, required):
                        yield Wording(number, Source.ALTERNATIVE, text, alternative)

    def naming_words(self, description: str) -> list[str]:
        """Its folded words, less filler and function words."""
        return self._content(self._optional.sub(" ", fold(description)))

    def acronym(self, wording: str) -> str:
        """The initials of a wording of a few words, or nothing."""
        words = self._content(fold(wording))
        return "".join(word[0] for word in words) if 3 <= len(words) <= 5 else ""

    def _content(self, folded: str) -> list[str]:
        return [word for word in re.findall(r"\w+", folded) if word not in self._function_words]

    def _alternatives(self, folded: str, required: str) -> Iterator[str]:
        yield from re.findall(r"\[([^\[\]]{3,})\]", folded)
        if choice := self._choice.search(required):
            before, after = required[: choice.start()], required[choice.end() :]
            shared = choice[2].strip().partition(" ")[2]
            for option in choice[1].split(", "):
                yield f"{before} {option} {after}"
                if shared:
                    yield f"{before} {option} {shared} {after}"
            yield f"{before} {choice[2]} {after}"


def encode(wordings: Sequence[Wording], lexicon: Lexicon) -> Wordings:
    tokens = lexicon.tokenise([part for wording in wordings for part in (wording.required, wording.optional)])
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


def take(wordings: Wordings, chosen: Array) -> Wordings:
    items, starts = runs(wordings.starts, chosen)
    columns = (column[chosen] for column in wordings[3:])
    return Wordings._make((starts, wordings.word[items], wordings.optional[items], *columns))


def join(*parts: Wordings) -> Wordings:
    starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
    columns = zip(*(part[1:] for part in parts), strict=True)
    return Wordings._make((starts, *map(np.concatenate, columns)))
