"""Gives ranked codes their context, from the scopes that their mentions lie in."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

from icd_model.documents import Span
from icd_model.results import RankedCode
from icd_model.text.analysis import Scope
from icd_model.text.context.clauses import LONGEST_SCOPE
from icd_model.text.folding import fold_phrase

_ABOUT_RELATIVES = ("Z20", "Z62", "Z63", "Z80", "Z81", "Z82", "Z83", "Z84", "P0", "P70")
"""Contact, family circumstances and history, and the newborn's mother: a relative is what they are about."""
_STRENGTH = {"uncertain": 1, "family": 2, "negated": 3}
_NOT_THE_PATIENTS = frozenset(("negated", "family"))
_STEM = 4
_folded = lru_cache(maxsize=20_000)(fold_phrase)


def apply_context(text: str, codes: list[RankedCode], scopes: Sequence[Scope]) -> list[RankedCode]:
    """The codes of one text, with those that are only negated or a relative's unassigned and last."""
    if not codes or not scopes:
        return codes
    governed = bytearray(len(text) + 1)
    for scope in scopes:
        governed[scope.start : scope.end] = b"\1" * (scope.end - scope.start)
    starts = [scope.start for scope in scopes]
    dropped = []
    for code in codes:
        for span in code.evidence:
            if governed[span.start] or governed[span.end - 1]:
                _judge(code, [_scope_of(span, code, text, scopes, starts) for span in code.evidence])
                if code.context in _NOT_THE_PATIENTS:
                    code.assigned = False
                    dropped.append(code)
                break
    return [code for code in codes if code.context not in _NOT_THE_PATIENTS] + dropped if dropped else codes


def _judge(code: RankedCode, verdicts: Sequence[Scope | None]) -> None:
    """The code takes the context of its most affirmative mention, which then comes first."""
    deciding = verdicts[0]
    if len(verdicts) > 1:
        strengths = [min(2, _STRENGTH[scope.context]) if scope else 0 for scope in verdicts]
        order = sorted(range(len(verdicts)), key=strengths.__getitem__)
        code.evidence = tuple(code.evidence[at] for at in order)
        deciding = verdicts[order[0]]
    if deciding:
        code.context, code.cue = deciding.context, deciding.cue


def _scope_of(
    span: Span, code: RankedCode, text: str, scopes: Sequence[Scope], starts: Sequence[int]
) -> Scope | None:
    """The strongest scope over a mention, and of equals the nearest."""
    best = None
    for at in range(bisect_right(starts, span.end - 1) - 1, -1, -1):
        scope = scopes[at]
        if scope.start < span.start - 2 * LONGEST_SCOPE:
            break
        anchor = span.start if scope.forward else span.end - 1
        if (
            scope.start <= anchor < scope.end
            and (best is None or _STRENGTH[scope.context] > _STRENGTH[best.context])
            and not _is_in_name(scope, span, code, text)
        ):
            best = scope
    return best


def _is_in_name(scope: Scope, span: Span, code: RankedCode, text: str) -> bool:
    """Whether the cue says which condition it is, and not whether the patient has it."""
    if scope.context == "uncertain":
        return False
    if scope.context == "family":
        return code.code.startswith(_ABOUT_RELATIVES)
    cue = scope.cue
    if not scope.forward:
        return span.end > cue.start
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
