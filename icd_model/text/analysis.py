"""The one reading of a batch of passages that models and rules share.

>>> from icd_model.text.context.cues import load_cues
>>> analysis = analyse([Passage(0, "Cough. Denies fever or chills.")], load_cues("en"))
>>> analysis.scopes_of(0)
[Scope(start=7, end=29, cue=Span(start=7, end=13), context='negated', forward=True)]
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from icd_model.documents import Span
from icd_model.passages import Passage
from icd_model.results import Context
from icd_model.text.context.cues import CONTEXTS, Cues
from icd_model.text.context.scopes import Scopes, find_scopes
from icd_model.text.tokeniser import Tokens, tokenise


class Scope(NamedTuple):
    """In offsets of the untouched text. It includes its cue."""

    start: int
    end: int
    cue: Span
    context: Context
    forward: bool
    """Whether it governs the mentions that start in it, or else those that end in it."""


class Analysis:
    def __init__(self, passages: Sequence[Passage], tokens: Tokens, scopes: Scopes) -> None:
        self.passages = passages
        self.tokens = tokens
        self.scopes = scopes

    def words(self) -> list[list[str]]:
        """The folded words of each passage."""
        return [self.tokens.words(number) for number in range(len(self.passages))]

    def scopes_of(self, passage: int) -> list[Scope]:
        starts, listed = self._listed
        return listed[starts[passage] : starts[passage + 1]]

    @cached_property
    def _listed(self) -> tuple[list[int], list[Scope]]:
        found = self.scopes
        columns = (found.start, found.end, found.cue_start, found.cue_end, found.context, found.forward)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return found.starts.tolist(), [
            Scope(start, end, Span(cue_start, cue_end), CONTEXTS[context], bool(forward))
            for start, end, cue_start, cue_end, context, forward in rows
        ]


def analyse(passages: Sequence[Passage], cues: Cues | None) -> Analysis:
    tokens = tokenise([passage.text for passage in passages])
    is_line = np.array([passage.line is not None for passage in passages], bool)
    return Analysis(passages, tokens, find_scopes(tokens, cues, is_line))
