"""Gives ranked codes their context, from the scopes and the sections that their mentions lie in."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import msgspec

from icd_model.languages.folding import fold_phrase
from icd_model.records.documents import Span
from icd_model.records.results import NOT_THE_PATIENTS, Coded, Context
from icd_model.text.analysis import Analysis, Part, Scope
from icd_model.text.context.clauses import LONGEST_SCOPE
from icd_model.text.context.cues import Reach, Section

_ABOUT_ANYONE_CLOSE = ("Z20", "Z62", "Z63")
_ABOUT_RELATIVES = (*_ABOUT_ANYONE_CLOSE, "Z80", "Z81", "Z82", "Z83", "Z84")
"""Contact, family circumstances and history: a relative is what they are about."""
_ABOUT_THE_MOTHER = ("P0", "P70")
_ABOUT: dict[int, tuple[str, ...]] = {
    Reach.PARTNER: _ABOUT_ANYONE_CLOSE,
    Reach.RELATIVE: (*_ABOUT_RELATIVES, *_ABOUT_THE_MOTHER),
}
_ABOUT_WHAT_MAY_COME = ("Z11", "Z12", "Z13", "Z23", "Z91.8")
_STRENGTH = {"affirmed": 0, "historical": 1, "uncertain": 2, "hypothetical": 3, "family": 4, "negated": 5}
"""Of several scopes over one mention, the strongest decides."""
_PRESENCE = {"affirmed": 0, "uncertain": 1, "historical": 2, "hypothetical": 3, "family": 3, "negated": 3}
"""Of several mentions of one code, the first in this order decides."""
_BY_SECTION: dict[Section, Context] = {Section.PAST: "historical", Section.FAMILY: "family"}
_STEM = 4
_folded = lru_cache(maxsize=20_000)(fold_phrase)


class Mention(msgspec.Struct, frozen=True, gc=False):
    span: Span
    context: Context = "affirmed"
    cue: Span | None = None
    section: Section = Section.NARRATIVE
    is_partners: bool = False
    """Whether it is about someone whose diseases are no family history."""


class Contexts:
    """One text's."""

    def __init__(self, text: str, scopes: Sequence[Scope], sections: Sequence[Part] = ()) -> None:
        self._text, self._scopes, self._sections = text, scopes, sections
        self._starts = [scope.start for scope in scopes]
        self._headings = [part.start for part in sections]
        self._reaches = list(accumulate((scope.end for scope in scopes), max))

    def apply[T: Coded](self, codes: list[T]) -> list[T]:
        """The codes, with those that are not the patient's unassigned and last."""
        ruling = [(scope.start, scope.end) for scope in self._scopes]
        ruling += [(part.start, part.end) for part in self._sections if part.section in _BY_SECTION]
        if not codes or not ruling:
            return codes
        governed = bytearray(len(self._text) + 1)
        for start, end in ruling:
            governed[start:end] = b"\1" * (end - start)
        dropped = []
        for code in codes:
            for span in code.evidence:
                if governed[span.start] or governed[span.end - 1]:
                    judge(code, self.mentions(code))
                    if code.context in NOT_THE_PATIENTS:
                        code.assigned = False
                        dropped.append(code)
                    break
        return (
            [code for code in codes if code.context not in NOT_THE_PATIENTS] + dropped if dropped else codes
        )

    def mentions(self, code: Coded) -> list[Mention]:
        return [self.mention(span, code) for span in code.evidence]

    def mention(self, span: Span, code: Coded | None = None) -> Mention:
        at, scope = bisect_right(self._headings, span.start) - 1, self._scope_of(span, code)
        is_partners = scope is not None and scope.reach == Reach.PARTNER
        if at < 0 or span.start >= self._sections[at].end:
            return (
                Mention(span, scope.context, scope.cue, is_partners=is_partners) if scope else Mention(span)
            )
        section = self._sections[at].section
        context = _BY_SECTION.get(section, "affirmed")
        if context == "family" and code and code.code.startswith(_ABOUT_RELATIVES):
            context = "affirmed"
        if scope and _STRENGTH[scope.context] >= _STRENGTH[context]:
            return Mention(span, scope.context, scope.cue, section, is_partners)
        return Mention(span, context, self._heading(at) if context != "affirmed" else None, section)

    def _heading(self, at: int) -> Span:
        start = self._headings[at]
        return Span(
            start, start + len(self._text[start : start + 60].partition(":")[0].splitlines()[0].rstrip())
        )

    def _scope_of(self, span: Span, code: Coded | None) -> Scope | None:
        """The strongest scope over a mention, and of equals the nearest."""
        best, at = None, bisect_left(self._starts, span.end)
        while at and self._reaches[at := at - 1] > span.start:
            if (scope := self._scopes[at]).start < span.start - 2 * LONGEST_SCOPE:
                break
            anchor = span.start if scope.forward else span.end - 1
            if (
                scope.start <= anchor < scope.end
                and (best is None or _STRENGTH[scope.context] > _STRENGTH[best.context])
                and not (code and _is_in_name(scope, span, code, self._text))
            ):
                best = scope
        return best


def contexts_of(analysis: Analysis, number: int) -> Contexts:
    return Contexts(analysis.passages[number].text, analysis.scopes_of(number), analysis.sections_of(number))


def judge(code: Coded, mentions: Sequence[Mention]) -> None:
    """The code takes the context of its most affirmative mention, which then comes first."""
    first = mentions[0]
    if len(mentions) > 1:
        ranks = [_PRESENCE[x.context] for x in mentions]
        if _PRESENCE["uncertain"] in ranks:
            # A doubt that the text later answers with a no is over.
            denied = max((x.span.start for x in mentions if x.context == "negated"), default=-1)
            is_over = (x.context == "uncertain" and x.span.start < denied for x in mentions)
            ranks = [len(_PRESENCE) if over else rank for over, rank in zip(is_over, ranks, strict=True)]
        order = sorted(range(len(ranks)), key=ranks.__getitem__)
        first, code.evidence = mentions[order[0]], tuple([mentions[at].span for at in order])
    code.context, code.cue = first.context, first.cue


def _is_in_name(scope: Scope, span: Span, code: Coded, text: str) -> bool:
    """Whether the cue says which condition it is, and not whether the patient has it."""
    if scope.context in {"uncertain", "historical"}:
        return False
    if scope.context != "negated":
        about = (
            _ABOUT.get(scope.reach, _ABOUT_RELATIVES) if scope.context == "family" else _ABOUT_WHAT_MAY_COME
        )
        return code.code.startswith(about)
    cue = scope.cue
    if not scope.forward:
        is_answer = text[max(cue.start - 3, 0) : cue.start].rstrip().endswith((":", "|"))
        return span.end > cue.start and not is_answer
    if span.start > cue.end + 1:
        return False
    # A model may have learned "no fever" as a wording of fever, so a cue that leads the mention is part of
    # the name only if the code's own wording has it: "non Hodgkin", "absence of kidney".
    written = _folded(text[cue.start : cue.end + 1 + _STEM])
    opening = written.partition(" ")[0] + " "
    description = " " + _folded(code.description)
    return (
        " " + written in description
        or (len(opening) > _STEM + 1 and description.startswith(opening, 1))
        or (code.term is not None and span.start < cue.end and " " + written in " " + _folded(code.term))
    )
