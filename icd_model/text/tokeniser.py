"""Finds the words and the punctuation of many texts at once, with their offsets.

>>> tokenise(["Neumo-\\nnía, 38.5 ºC."]).words(0)
['neumonia', '38', '5', 'oc']
"""

from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icd_model.languages.forms import RULE
from icd_model.numerics.arrays import Flags, Hashes, Indexes, Integers, Offsets, Pointers
from icd_model.numerics.compiled import compiled, inlined
from icd_model.records.documents import Span
from icd_model.text.spellings import Spellings

type _Characters = NDArray[np.uint32]


class Symbol(IntEnum):
    """What a token is. From LOWER on it is a word, named after its first character."""

    SPACE = 0
    """Anything that makes no token."""
    LINE_BREAK = auto()
    STOP = auto()
    SEMICOLON = auto()
    QUESTION = auto()
    COMMA = auto()
    COLON = auto()
    """Also what parts the cells of a table's row."""
    OPENING = auto()
    CLOSING = auto()
    PLUS = auto()
    BULLET = auto()
    DASH = auto()
    HYPHEN = auto()
    """A dash that touches the word before it."""
    NUMERIC = auto()
    """Punctuation between two digits: 36.5, 120/80."""
    SLASH = auto()
    SIGN = auto()
    RULE = auto()
    """What parts a converted page's header and footer from its body."""
    ACCENT = auto()
    """Combining accents and soft hyphens, which belong to the word that they are in."""
    LOWER = auto()
    UPPER = auto()
    DIGIT = auto()


_PUNCTUATION = {
    Symbol.LINE_BREAK: "\n\r\v\f\x85\u2028\u2029",
    Symbol.STOP: ".!",
    Symbol.SEMICOLON: ";",
    Symbol.QUESTION: "?",
    Symbol.COMMA: ",",
    Symbol.COLON: ":|\t",
    Symbol.OPENING: "([",
    Symbol.CLOSING: ")]",
    Symbol.PLUS: "+",
    Symbol.BULLET: "•▪●○◦►",
    Symbol.DASH: "-–—−‐‑·*",
    Symbol.SLASH: "/",
    Symbol.SIGN: "…>=",
    Symbol.RULE: RULE,
}
WORD = Symbol.LOWER.value
"""The least symbol of a word."""
CLAUSE, SENTENCE = 1, 2
_FEED, _RETURN, _HYPHEN, _STAR, _TAB, _DOT, _BAR, _QUOTE = map(ord, "\n\r-*\t.|>")


class Tokens(NamedTuple):
    starts: Pointers
    """By text. The next six have an item a token."""
    start: Offsets
    end: Offsets
    symbol: Integers
    pause: Integers
    """For a word, what separates it from the word before: 0, CLAUSE or SENTENCE."""
    form: Indexes
    """A word's place in `forms`."""
    silent: Flags
    """Whether it is a word that names no finding: a heading, a dose or a date. The analysis marks these."""
    spellings: Spellings

    @property
    def forms(self) -> list[str]:
        return self.spellings.forms

    def words(self, text: int) -> list[str]:
        """The folded words of one text."""
        return [self.forms[form] for form in self.form[self._words(text)].tolist()]

    def spans(self, text: int) -> list[Span]:
        """Where those words stand in the untouched text."""
        own = self._words(text)
        return list(map(Span, self.start[own].tolist(), self.end[own].tolist()))

    def _words(self, text: int) -> Indexes:
        first, last = self.starts[text : text + 2]
        return np.flatnonzero(self.symbol[first:last] >= WORD) + int(first)


def tokenise(texts: Sequence[str], spellings: Spellings | None = None) -> Tokens:
    """Batches that share their `spellings` share the work on each word."""
    joined, spellings = "".join(texts), spellings or Spellings()
    offsets = np.cumsum([0, *map(len, texts)])
    characters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    starts, start, end, symbol, hashes = _split(characters, offsets, _symbols())
    form = spellings.number(joined, start, end, hashes, symbol >= WORD)
    pause = _pauses(starts, start, end, symbol, characters, _symbols())
    shift = np.repeat(offsets[:-1], np.diff(starts))
    return Tokens(
        starts, start - shift, end - shift, symbol, pause, form, np.zeros(len(form), bool), spellings
    )


def folded_words(texts: Sequence[str]) -> list[list[str]]:
    tokens = tokenise(texts)
    return [tokens.words(text) for text in range(len(texts))]


@cache
def _symbols() -> Integers:
    """The symbol that each character starts."""
    symbols = np.zeros(0x10000, np.int8)
    characters = np.arange(len(symbols), dtype=np.uint32).view("U1")
    symbols[np.strings.isalnum(characters)] = Symbol.UPPER
    symbols[np.strings.islower(characters) & (symbols > 0)] = Symbol.LOWER
    symbols[ord("0") : ord("9") + 1] = Symbol.DIGIT
    symbols[0x300:0x370] = symbols[0xAD] = Symbol.ACCENT
    for symbol, listed in _PUNCTUATION.items():
        symbols[list(map(ord, listed))] = symbol
    return symbols


@compiled
def _split(
    characters: _Characters, offsets: Offsets, symbols: Integers
) -> tuple[Pointers, Offsets, Offsets, Integers, Hashes]:
    """Also gives a hash of each word as it was typed."""
    most = len(characters)
    starts, start, end = np.zeros(len(offsets), np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    symbol, spelling = np.empty(most, np.int8), np.empty(most, np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        at, stop = offsets[text], offsets[text + 1]
        while at < stop:
            kind = symbols[min(characters[at], 0xFFFF)]
            if kind == Symbol.SPACE.value or kind == Symbol.ACCENT.value:
                at += 1
                continue
            start[count] = at
            if kind >= WORD:
                at, spelling[count] = _word(characters, at, stop, symbols)
            else:
                before = symbols[min(characters[at - 1], 0xFFFF)] if at > offsets[text] else 0
                after = symbols[min(characters[at + 1], 0xFFFF)] if at + 1 < stop else 0
                opens_line = count == starts[text] or symbol[count - 1] == Symbol.LINE_BREAK.value
                is_bullet = opens_line and before <= Symbol.LINE_BREAK.value and after == 0
                is_emphasis = characters[at] == _STAR and not is_bullet
                is_indent = characters[at] == _TAB and (opens_line or symbol[count - 1] < WORD)
                # A table's first bar and an e-mail's marks of quotation are a margin too.
                is_margin = characters[at] == _BAR or (
                    characters[at] == _QUOTE and after != Symbol.DIGIT.value
                )
                if is_emphasis or is_indent or (is_margin and opens_line):
                    at += 1
                    continue
                if kind == Symbol.DASH.value and before > Symbol.LINE_BREAK.value and not opens_line:
                    kind = Symbol.HYPHEN.value
                elif kind != Symbol.LINE_BREAK.value and before == after == Symbol.DIGIT.value:
                    kind = Symbol.NUMERIC.value
                at += 2 if characters[at] == _RETURN and at + 1 < stop and characters[at + 1] == _FEED else 1
            symbol[count], end[count] = kind, at
            count += 1
        starts[text + 1] = count
    return starts, start[:count], end[:count], symbol[:count], spelling[:count]


@inlined
def _word(characters: _Characters, at: int, stop: int, symbols: Integers) -> tuple[int, np.int64]:
    """Where the word ends, and its hash."""
    digest, first = np.int64(0), at
    while at < stop:
        if symbols[min(characters[at], 0xFFFF)] >= Symbol.ACCENT.value:
            if at > first + 2 and _is_glued_heading(characters, first, at, stop):
                break
            digest = (digest ^ np.int64(characters[at])) * 0x100000001B3 + 0x632BE59BD9B4E019
            at += 1
            continue
        is_initial = characters[at] == _DOT and (at == first + 1 or characters[at - 2] == _DOT)
        if is_initial and _is_another_initial(characters, at, stop, symbols):
            at += 1
            continue
        rest = _past_hyphenation(characters, at, stop)
        if rest == at:
            break
        at = rest
    return at, digest


@inlined
def _is_glued_heading(characters: _Characters, first: int, at: int, stop: int) -> bool:
    """Whether a line break was lost before a heading or after it: `normalIMPRESSION`, `IMPRESSIONNormal`."""
    if not 65 <= characters[at] <= 90 or at + 2 >= stop:
        return False
    if characters[at - 1] >= 97:
        return characters[at - 2] >= 97 and at + 3 < stop and _are_capitals(characters, at + 1, at + 4)
    is_word = characters[at + 1] >= 97 and characters[at + 2] >= 97
    return is_word and at > first + 4 and _are_capitals(characters, at - 4, at)


@inlined
def _are_capitals(characters: _Characters, start: int, stop: int) -> bool:
    found = True
    for at in range(start, stop):
        found = found and 65 <= characters[at] <= 90
    return found


@inlined
def _is_another_initial(characters: _Characters, at: int, stop: int, symbols: Integers) -> bool:
    """Whether a stop stands between two capitals of a word such as `C.O.P.D`."""
    if at + 1 >= stop or not (65 <= characters[at - 1] <= 90 and 65 <= characters[at + 1] <= 90):
        return False
    return bool(at + 2 >= stop or symbols[min(characters[at + 2], 0xFFFF)] < Symbol.ACCENT.value)


@inlined
def _past_hyphenation(characters: _Characters, at: int, stop: int) -> int:
    """Where a word goes on after a hyphen at a line's end, or `at` if it does not."""
    if characters[at] != _HYPHEN:
        return at
    rest = at + 2 if at + 1 < stop and characters[at + 1] == _RETURN else at + 1
    if rest + 1 < stop and characters[rest] == _FEED:
        following = characters[rest + 1]
        if 65 <= following <= 90 or 97 <= following <= 122 or 0xC0 <= following < 0x500:
            return rest + 1
    return at


@compiled
def _pauses(
    starts: Pointers,
    start: Offsets,
    end: Offsets,
    symbol: Integers,
    characters: _Characters,
    symbols: Integers,
) -> Integers:
    """One line break counts as a space here. `lay_out` finds those that end something."""
    pause = np.zeros(len(symbol), np.int8)
    for text in range(len(starts) - 1):
        waiting, breaks, after_initial = SENTENCE, 0, False
        for token in range(starts[text], starts[text + 1]):
            kind = symbol[token]
            if kind >= WORD:
                pause[token], waiting, breaks = waiting, 0, 0
                length = end[token] - start[token]
                accented = length == 2 and symbols[min(characters[end[token] - 1], 0xFFFF)] < WORD
                after_initial = length == 1 or accented or characters[end[token] - 2] == _DOT
            elif kind == Symbol.LINE_BREAK.value:
                breaks += 1
                waiting = SENTENCE if breaks > 1 else waiting
            elif kind <= Symbol.QUESTION.value and not after_initial:
                waiting = SENTENCE
            elif kind <= Symbol.BULLET.value:
                waiting = max(waiting, CLAUSE)
    return pause
