"""The one reading of a batch of passages that models and rules share.

>>> from icd_model.text.context.cues import load_cues
>>> analysis = analyse([Passage(0, "Cough. Denies fever or chills.")], load_cues("en"))
>>> analysis.scopes_of(0)
[Scope(start=7, end=29, cue=Span(start=7, end=13), context='negated', forward=True, reach=5)]
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from icd_model.numerics.arrays import Integers
from icd_model.records.documents import Span
from icd_model.records.passages import Passage
from icd_model.records.results import Context
from icd_model.text.context.cues import CONTEXTS, Cues, Section
from icd_model.text.context.scopes import Scopes, find_scopes
from icd_model.text.layout import Layout, lay_out
from icd_model.text.letterheads import without_institutions
from icd_model.text.spellings import Spellings
from icd_model.text.ticks import filled_in
from icd_model.text.tokeniser import tokenise


class Scope(msgspec.Struct, frozen=True, gc=False):
    """In offsets of the untouched text."""

    start: int
    end: int
    cue: Span
    context: Context
    forward: bool
    """Whether it governs the mentions that start in it, or else those that end in it."""
    reach: int
    """Its cue's `Reach`."""


class Part(NamedTuple):
    """A section of a text, from its heading on."""

    start: int
    end: int
    section: Section


class Analysis:
    def __init__(self, passages: Sequence[Passage], layout: Layout, scopes: Scopes) -> None:
        self.passages = passages
        self.tokens = layout.tokens
        self.items: Integers = layout.item
        self.scopes = scopes

    def words(self) -> list[list[str]]:
        """The folded words of each passage."""
        return [self.tokens.words(number) for number in range(len(self.passages))]

    def scopes_of(self, passage: int) -> list[Scope]:
        starts, listed = self._listed
        return listed[starts[passage] : starts[passage + 1]]

    def sections_of(self, passage: int) -> list[Part]:
        """Those that are not narrative."""
        return self._parts.get(passage, [])

    @cached_property
    def _listed(self) -> tuple[list[int], list[Scope]]:
        found = self.scopes
        columns = (found.start, found.end, found.cue_start, found.cue_end, found.context, found.forward)
        rows = zip(*(column.tolist() for column in (*columns, found.reach)), strict=True)
        return found.starts.tolist(), [
            Scope(start, end, Span(cue_start, cue_end), CONTEXTS[context], bool(forward), reach)
            for start, end, cue_start, cue_end, context, forward, reach in rows
        ]

    @cached_property
    def _parts(self) -> dict[int, list[Part]]:
        tokens, section = self.tokens, self.scopes.tokens.section
        edges = np.union1d(np.flatnonzero(np.diff(section)) + 1, tokens.starts)
        titled = section[edges[:-1]] > 0
        first, last = edges[:-1][titled], edges[1:][titled] - 1
        passage = np.searchsorted(tokens.starts, first, side="right") - 1
        parts: dict[int, list[Part]] = {}
        columns = (passage, tokens.start[first], tokens.end[last], section[first])
        for number, start, end, kind in zip(*(column.tolist() for column in columns), strict=True):
            parts.setdefault(number, []).append(Part(start, end, Section(kind)))
        return parts


def analyse(passages: Sequence[Passage], cues: Cues | None, spellings: Spellings | None = None) -> Analysis:
    tokens = tokenise([filled_in(without_institutions(x.text)) for x in passages], spellings)
    word = tokens.spellings.each(cues.number) if cues else np.zeros(len(tokens.forms) + 1, np.int32)
    phrases = cues.phrases if cues else None
    layout = lay_out(tokens, phrases.roles[phrases.following[0, word]] if phrases else word.astype(np.int64))
    is_line = np.array([passage.line is not None for passage in passages], bool)
    scopes = find_scopes(layout, word[layout.tokens.form], phrases, is_line, _breaks(passages, layout))
    _mark_sections(passages, layout, scopes.tokens.section)
    return Analysis(passages, layout, scopes)


def _mark_sections(passages: Sequence[Passage], layout: Layout, section: Integers) -> None:
    """What a note's format says of a section overrules the headings within it, such as a table's."""
    tokens = layout.tokens
    for passage, first, last in zip(passages, tokens.starts, tokens.starts[1:], strict=False):
        for start, end, kind in passage.stay.known_sections if passage.stay else ():
            own = section[slice(*first + tokens.start[first:last].searchsorted([start, end]))]
            own[own != Section.FAMILY] = Section[kind.upper()]


def _breaks(passages: Sequence[Passage], layout: Layout) -> Integers:
    """The tokens at which a heading's hold ends: the first of each passage, and of each part of a stay."""
    tokens = layout.tokens
    found = [tokens.starts]
    for passage, first, last in zip(passages, tokens.starts, tokens.starts[1:], strict=False):
        if passage.stay:
            found.append(first + tokens.start[first:last].searchsorted(passage.stay.breaks))
    return np.unique(np.concatenate(found))
