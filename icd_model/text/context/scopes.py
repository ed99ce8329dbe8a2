"""The stretches of a text that its cues govern."""

from typing import NamedTuple

import numpy as np

from icd_model.arrays import Flags, Indexes, Integers, Offsets, Pointers
from icd_model.compiled import compiled
from icd_model.text.context.clauses import about_relative, ahead, behind
from icd_model.text.context.cues import NEGATED, Cues, Phrases, Reach, Role, Side
from icd_model.text.context.tagging import Cue, Tagged, find_cues, find_marks, has_role, symbol_at
from icd_model.text.tokeniser import WORD, Symbol, Tokens


class Scopes(NamedTuple):
    """Each text's scopes, sorted by their start. A scope includes its cue."""

    starts: Pointers
    """By text. The next six have an item a scope."""
    start: Offsets
    end: Offsets
    cue_start: Offsets
    cue_end: Offsets
    context: Integers
    forward: Integers
    """1 if it governs the mentions that start in it, and 0 if those that end in it."""
    negator: Flags
    """For each token, whether it is part of a cue that negates other words."""
    negated: Flags
    """For each token, whether such a cue governs it."""


def find_scopes(tokens: Tokens, cues: Cues | None, is_line: Flags) -> Scopes:
    """One pass finds the cues, and each looks a bounded distance, so the cost is linear."""
    negator, negated = np.zeros((2, len(tokens.symbol)), bool)
    starts, rows = np.zeros(len(tokens.starts), np.int64), np.zeros((0, 6), np.int64)
    if cues:
        word = cues.number(tokens.forms)[tokens.form]
        rows = _find(
            tokens.starts, tokens.start, tokens.end, tokens.symbol, word, is_line, cues.phrases,
            starts, negator, negated,
        )  # fmt: skip
    return Scopes._make((starts, *rows.T, negator, negated))


@compiled
def _find(
    texts: Pointers, start: Offsets, end: Offsets, symbol: Integers, word: Indexes, is_line: Flags,
    phrases: Phrases, starts: Pointers, negator: Flags, negated: Flags,
) -> Integers:  # fmt: skip
    """Fills the last three, and gives a row a scope, in the order of the fields of `Scopes`."""
    in_cue, mark, after = np.zeros_like(symbol), np.zeros_like(start), np.zeros_like(start)
    rows = [(0, 0, 0, 0, 0, 0) for _ in range(0)]
    for number in range(len(is_line)):
        own = slice(texts[number], texts[number + 1])
        text = Tagged(
            start[own], end[own], symbol[own], word[own], in_cue[own], mark[own], after[own], is_line[number]
        )
        cues = find_cues(text, phrases)
        if len(cues):
            find_marks(text, phrases)
        for cue in cues:
            first, last = _extent(text, cue, phrases)
            if cue.context == NEGATED and cue.reach != Reach.ITSELF.value:
                negator[own][cue.first : cue.last] = True
                negated[own][first : cue.first] = negated[own][cue.last : last] = True
            if last - first > cue.last - cue.first or cue.reach == Reach.ITSELF.value:
                low, high, at = text.start[first], text.end[last - 1], len(rows)
                while at > starts[number] and rows[at - 1][0] > low:
                    at -= 1
                forward = 1 if first == cue.first else 0
                rows.insert(
                    at, (low, high, text.start[cue.first], text.end[cue.last - 1], cue.context, forward)
                )
        starts[number + 1] = len(rows)
    return np.array(rows, np.int64) if len(rows) else np.zeros((0, 6), np.int64)


@compiled
def _extent(text: Tagged, cue: Cue, phrases: Phrases) -> tuple[int, int]:
    if cue.reach == Reach.ITSELF.value:
        return cue.first, cue.last
    if cue.reach in (Reach.RELATIVE.value, Reach.HEADING.value):
        return cue.first, about_relative(text, cue, phrases)
    if cue.side == Side.BEFORE.value:
        return cue.first, ahead(text, cue)
    if cue.side == Side.BETWEEN.value:
        return behind(text, cue), ahead(text, cue)
    if cue.side == Side.EITHER.value:
        # "Probable pneumonia", but "pneumonia probable in the left lung".
        following = symbol_at(text, cue.last)
        named = following >= WORD and not has_role(text, cue.last, phrases, Role.LINK.value)
        last = ahead(text, cue) if named or following == Symbol.COLON.value else cue.last
        if last > cue.last:
            return cue.first, last
    return behind(text, cue), cue.last
