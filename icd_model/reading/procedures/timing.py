"""Whether a procedure was done in this encounter, or else is past, planned, denied or only discussed."""

import re

from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import OPERATION

_YEAR = re.compile(r"(19|20)\d\d")
_INSPECTION = "J"
_BEFORE, _AFTER, _AUXILIARIES = 10, 6, 2
"""How many words away from a procedure a sign may stand, and how many may lead a verb."""


def is_done(note: Note, words: range, sentence: range) -> bool:
    first = max(sentence.start, words.start - _BEFORE)
    if done := note.find("done", range(first, words.start)):
        # In `a history of falls, and underwent`, the later verb ends the reach of the earlier words.
        first = max(sentence.start, done[-1].start - _AUXILIARIES)
    past = min(sentence.stop, words.stop + _AFTER)
    years = (x for own in note.find("year", range(first, past)) for x in note.words[own.stop : own.stop + 1])
    return (
        note.context_of(words) == "affirmed"
        and not note.find("not_done", range(first, words.start))
        and not note.find("not_done_after", range(words.stop, past))
        and not any(map(_YEAR.fullmatch, years))
    )


def is_withheld(note: Note, draft: Draft) -> bool:
    """What a title lists was done, unless it says otherwise. Of one given up, only a look is coded (B3.3)."""
    words, clause = draft.words, draft.clause
    context = note.context_of(words)
    if context == "historical" and (cue := note.report.contexts.mention(note.span(words)).cue):
        # In `conversion of prior pinning to arthroplasty`, only the first is past.
        context = (
            "affirmed"
            if note.starts[draft.statement.start] <= cue.start < note.starts[clause.start]
            else context
        )
    near = range(clause.start, min(words.stop + _AFTER, clause.stop))
    is_put_off = note.find("put_off", near) or (
        draft.code[OPERATION] != _INSPECTION and note.find("given_up", near)
    )
    return context not in {"affirmed", "uncertain"} or bool(is_put_off)
