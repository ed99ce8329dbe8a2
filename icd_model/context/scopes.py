"""The stretches of a text that its cues govern."""

import re
from typing import NamedTuple

from icd_model.context.clauses import Clauses
from icd_model.context.cues import Cue, Cues, Reach, phrase_of
from icd_model.context.plain import plain
from icd_model.documents import Span
from icd_model.results import Context

_QUESTION = Cue("uncertain", Reach.PHRASE, "after")
_LEADING_QUESTION = Cue("uncertain", Reach.PHRASE, "before")
_ANSWER = Cue("negated", Reach.ANSWER, "after")
_QUESTION_MARKS = re.compile(rb"\?+")
_ANSWERED = re.compile(rb" *[\n.,;)]")
_NEXT_WORD = re.compile(rb" *([a-z0-9]*)")


class Scope(NamedTuple):
    """In offsets of the untouched text. It includes its cue."""

    start: int
    end: int
    cue: Span
    context: Context
    forward: bool
    """Whether it governs the mentions that start in it, or else those that end in it."""


def find_scopes(text: str, cues: Cues, open_lists: bool = True) -> list[Scope]:
    """Sorted by start. One scan finds the cues, and each looks a bounded distance, so the cost is linear."""
    data, offsets = plain(text)
    matches = list(cues.finder.finditer(data))
    if not matches and b"?" not in data:
        return []
    in_cue = bytearray(len(data))
    found: list[tuple[int, int, Cue]] = []
    for match in matches:
        start, end = match.start() + 1, match.end()
        phrase = phrase_of(data[start:end])
        cue = cues.meanings.get(phrase)
        # The first word alone, since "Allergies: no" can be followed by a line that starts with "Has".
        word = phrase.partition(b" ")[0]
        if word in cues.answers and _answers_a_question(data, start, start + len(word)):
            cue, end = _ANSWER, start + len(word)
        in_cue[start:end] = (b"\1" if cue else b"\2") * (end - start)
        if cue:
            found.append((start, end, cue))
    if b"?" in data:
        for match in _QUESTION_MARKS.finditer(data):
            start, end = match.span()
            # British notes write "?pneumonia".
            leads = data[start - 1 : start].isspace() and data[end : end + 1].isalpha()
            found.append((start, end, _LEADING_QUESTION if leads else _QUESTION))
    clauses = Clauses(cues, text, data, offsets, in_cue, open_lists)
    scopes = []
    for start, end, cue in found:
        first, last = _extent(clauses, start, end, cue)
        if last - first > end - start or cue.reach is Reach.ITSELF:
            words = Span(offsets[start], offsets[end])
            scopes.append(Scope(offsets[first], offsets[last], words, cue.context, first == start))
    return sorted(scopes, key=lambda scope: scope.start)


def _answers_a_question(data: bytes, start: int, end: int) -> bool:
    return data[max(0, start - 8) : start].rstrip(b" ").endswith(b":") and bool(_ANSWERED.match(data, end))


def _extent(clauses: Clauses, start: int, end: int, cue: Cue) -> tuple[int, int]:
    if cue.reach is Reach.ITSELF:
        return start, end
    if cue.reach in (Reach.RELATIVE, Reach.HEADING):
        return start, clauses.about_relative(start, end, cue.reach)
    if cue.side == "before":
        return start, clauses.ahead(end, cue)
    if cue.side == "between":
        return clauses.behind(start, cue.reach), clauses.ahead(end, cue)
    if cue.side == "either":
        # "Probable pneumonia", but "pneumonia probable in the left lung".
        following = _NEXT_WORD.match(clauses.plain, end)
        word = following[1] if following else b""
        opens = word not in clauses.cues.links if word else clauses.plain[end : end + 1] == b":"
        if opens and (last := clauses.ahead(end, cue)) > end:
            return start, last
    return clauses.behind(start, cue.reach), end
