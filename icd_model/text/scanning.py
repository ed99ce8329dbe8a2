"""Finds the words of many texts at once, with their offsets and the punctuation between them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array, compiled

CLAUSE, SENTENCE = 1, 2
_SPACE, _COMMA, _STOP, _FEED, _LETTER, _MARK = range(6)


class Scan(NamedTuple):
    joined: str
    offsets: Array
    """Where each text starts in `joined`."""
    text: Array
    """This and the rest have an item a word."""
    start: Array
    end: Array
    spelling: Array
    """A hash of the word as typed."""
    pause: Array
    """0, CLAUSE or SENTENCE: what separates the word from the one before."""


def scan(texts: Sequence[str]) -> Scan:
    joined = "".join(texts)
    offsets = np.cumsum([0, *map(len, texts)])
    characters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    return Scan(joined, offsets, *_words(characters, offsets, _classes()))


@cache
def _classes() -> Array:
    classes = np.array([_LETTER * chr(point).isalnum() for point in range(0x10000)], dtype=np.uint8)
    classes[0x300:0x370] = classes[0xAD] = _MARK
    classes[list(map(ord, ",:()[]+•"))] = _COMMA
    classes[list(map(ord, ".;!?"))] = _STOP
    classes[ord("\n")] = _FEED
    return classes


@compiled
def _words(characters: Array, offsets: Array, classes: Array) -> tuple[Array, Array, Array, Array, Array]:
    """One line feed counts as a space, so text gives the same words however it was wrapped."""
    most = len(characters) // 2 + len(offsets)
    text, start, end = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    spelling, pause = np.empty(most, np.int64), np.empty(most, np.int8)
    count = 0
    for number in range(len(offsets) - 1):
        at, stop = offsets[number], offsets[number + 1]
        waiting, feeds, letters = SENTENCE, 0, 0
        while at < stop:
            kind = classes[min(characters[at], 0xFFFF)]
            if kind == _LETTER:
                text[count], start[count], pause[count] = number, at, waiting
                digest, letters = np.int64(0), 0
                while at < stop:
                    kind = classes[min(characters[at], 0xFFFF)]
                    if kind < _LETTER:
                        rest = _past_hyphenation(characters, at, stop)
                        if rest == at:
                            break
                        at = rest
                        continue
                    digest = (digest ^ np.int64(characters[at])) * 0x100000001B3 + 0x632BE59BD9B4E019
                    letters += kind == _LETTER
                    at += 1
                end[count], spelling[count] = at, digest
                count += 1
                waiting = feeds = 0
                continue
            feeds += kind == _FEED
            decimal = at + 1 < stop and 48 <= characters[at + 1] <= 57 and 48 <= characters[at - 1] <= 57
            if feeds > 1 or (kind == _STOP and not decimal and letters > 1):
                waiting = SENTENCE
            elif kind in (_COMMA, _STOP) and not decimal:
                waiting = max(waiting, CLAUSE)
            at += 1
    return text[:count], start[:count], end[:count], spelling[:count], pause[:count]


@compiled
def _past_hyphenation(characters: Array, at: int, stop: int) -> int:
    """Where a word goes on after a hyphen at a line's end, or `at` if it does not."""
    if characters[at] != 45:
        return at
    rest = at + 2 if at + 1 < stop and characters[at + 1] == 13 else at + 1
    if rest + 1 < stop and characters[rest] == 10:
        following = characters[rest + 1]
        if 65 <= following <= 90 or 97 <= following <= 122 or 0xC0 <= following < 0x500:
            return rest + 1
    return at
