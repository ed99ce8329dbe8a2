"""The stretches of a text that its headings and its cues govern."""

from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import Flags, Indexes, Integers, Offsets, Pointers
from icd_model.numerics.compiled import compiled, nested
from icd_model.text.context.clauses import ahead, behind, listed_below, past_shield, rest_of_sentence, series
from icd_model.text.context.cues import NEGATED, Phrases, Reach, Role, Side
from icd_model.text.context.sections import find_sections
from icd_model.text.context.tagging import Cue, Tagged, find_cues, find_marks, has_role, symbol_at
from icd_model.text.layout import Layout
from icd_model.text.spellings import are_capitals
from icd_model.text.tokeniser import WORD, Symbol


class Governed(NamedTuple):
    """An item a token."""

    section: Integers
    negator: Flags
    """Whether it is part of a cue that negates other words."""
    contexts: Integers
    """A bit for each context whose cue governs it."""


class Scopes(NamedTuple):
    """Each text's scopes, sorted by their start. A scope mostly includes its cue."""

    starts: Pointers
    """By text. The next seven have an item a scope."""
    start: Offsets
    end: Offsets
    cue_start: Offsets
    cue_end: Offsets
    context: Integers
    forward: Integers
    """1 if it governs the mentions that start in it, and 0 if those that end in it."""
    reach: Integers
    tokens: Governed


def find_scopes(
    layout: Layout, word: Indexes, phrases: Phrases | None, is_line: Flags, breaks: Integers
) -> Scopes:
    """One pass finds the cues, and each looks a bounded distance, so the cost is linear.

    `word` has each token's number in the phrases. The headings among the tokens become silent.
    No section runs past one of the `breaks`, which are tokens in order and include each text's first.
    """
    tokens, size = layout.tokens, len(word)
    governed = Governed(np.zeros(size, np.int8), np.zeros(size, bool), np.zeros(size, np.int8))
    starts, rows = np.zeros(len(tokens.starts), np.int64), np.zeros((0, 7), np.int64)
    if phrases:
        in_cue, mark, after = np.zeros(size, np.int8), np.zeros(size, np.int8), np.zeros(size, np.int64)
        whole = Tagged(tokens.start, tokens.end, tokens.symbol, word, layout.item, in_cue, mark, after, False)
        capitals = tokens.spellings.each(are_capitals, as_typed=True)[tokens.form]
        rows = _find(
            tokens.starts, whole, is_line, phrases, starts, governed, tokens.silent, capitals, breaks
        )
    return Scopes._make((starts, *rows.T, governed))


@compiled
def _find(
    texts: Pointers, whole: Tagged, is_line: Flags, phrases: Phrases, starts: Pointers, out: Governed,
    silent: Flags, capitals: Flags, breaks: Integers,
) -> Integers:  # fmt: skip
    """Fills `starts`, `out` and `silent`, and gives a row a scope, in the order of the fields of `Scopes`."""
    rows = [(0, 0, 0, 0, 0, 0, 0) for _ in range(0)]
    stretch = 0
    for number in range(len(is_line)):
        own = slice(texts[number], texts[number + 1])
        text = _part(whole, own, is_line[number])
        while breaks[stretch] < own.stop:
            part = slice(breaks[stretch], breaks[stretch + 1])
            if not text.is_line:
                titled = _part(whole, part, text.is_line)
                find_sections(titled, phrases, capitals[part], out.section[part], silent[part])
            stretch += 1
        cues = find_cues(text, phrases)
        if len(cues):
            find_marks(text, phrases)
        for cue in cues:
            first, last = _extent(text, cue, phrases)
            if cue.reach != Reach.ITSELF.value:
                out.negator[own][cue.first : cue.last] = cue.context == NEGATED
                for token in range(first, last):
                    if not cue.first <= token < cue.last:
                        out.contexts[own.start + token] |= 1 << cue.context
            if first < cue.first or last > cue.last or cue.reach == Reach.ITSELF.value:
                low, high, at = text.start[first], text.end[last - 1], len(rows)
                while at > starts[number] and rows[at - 1][0] > low:
                    at -= 1
                forward = 1 if first >= cue.first else 0
                cue_start, cue_end = text.start[cue.first], text.end[cue.last - 1]
                rows.insert(at, (low, high, cue_start, cue_end, cue.context, forward, cue.reach))
        starts[number + 1] = len(rows)
    return np.array(rows, np.int64) if len(rows) else np.zeros((0, 7), np.int64)


@nested
def _part(whole: Tagged, own: slice, is_line: bool) -> Tagged:
    return Tagged(
        whole.start[own], whole.end[own], whole.symbol[own], whole.word[own], whole.item[own],
        whole.in_cue[own], whole.mark[own], whole.after_mark[own], is_line,
    )  # fmt: skip


@nested
def _extent(text: Tagged, cue: Cue, phrases: Phrases) -> tuple[int, int]:
    if cue.reach == Reach.ITSELF.value:
        return cue.first, cue.last
    if cue.reach == Reach.SERIES.value:
        return series(text, cue, phrases)
    is_person = cue.reach in (Reach.RELATIVE.value, Reach.PARTNER.value)
    if cue.side in (Side.BEFORE.value, Side.EITHER.value) and not is_person:
        last = listed_below(text, cue)
        if last > cue.last:
            return cue.first, last
    if cue.reach >= Reach.SENTENCE.value:
        return cue.first, rest_of_sentence(text, cue, phrases)
    if cue.side == Side.BEFORE.value:
        last = ahead(text, cue)
        is_shielded = cue.context == NEGATED and cue.reach == Reach.LIST.value and last <= cue.last + 2
        first, end = past_shield(text, cue) if is_shielded else (cue.first, cue.last)
        return (first, end) if first > cue.first else (cue.first, last)
    if cue.side == Side.BETWEEN.value:
        return behind(text, cue, phrases), ahead(text, cue)
    if cue.side == Side.EITHER.value:
        # "Probable pneumonia", but "pneumonia probable in the left lung".
        following = symbol_at(text, cue.last)
        named = following >= WORD and not has_role(text, cue.last, phrases, Role.LINK.value)
        last = ahead(text, cue) if named or following == Symbol.COLON.value else cue.last
        if last > cue.last:
            return cue.first, last
    return behind(text, cue, phrases), cue.last
