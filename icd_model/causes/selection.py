"""Gives coded certificates their underlying cause, with a score that allows for doubt in the lines' codes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from icd_model.causes.chain import PART_II, Chain, Condition, chain_of, intent_of
from icd_model.causes.circumstances import EXTERNAL, choose
from icd_model.causes.connectives import Connectives
from icd_model.causes.selector import Chances, Selector, StepSelector
from icd_model.codes.code_set import CodeSet
from icd_model.codes.mortality import completed
from icd_model.codes.ranges import covers
from icd_model.records.calibration import Acceptance
from icd_model.records.documents import Document
from icd_model.records.results import CodeWarning, RankedCode, Result, UnderlyingCause

UNCALIBRATED = "By WHO's steps, uncalibrated"
_INFANT = "an infant's death"
ALWAYS_REVIEWED = {
    "a maternal death": "O00-O99 A34",
    _INFANT: "P00-P96",
    "an external cause": "S00-T98 V01-Y98",
}
_TREATMENT = "T80-T88 Y40-Y84"
"""These are often on a line of a natural death, and so count only as the underlying cause itself."""
_SURE = 0.99
_BY_STEPS = 0.8
"""A guess, so that a choice which nothing has measured does not look certain."""
_UNFORESEEN = 0.85
"""The chance that a code which nobody proposed would leave the cause as the best rival does."""
_UNREAD_LINE = 0.5
"""The chance that a line of part I with no code would leave the cause as it is."""


class _Variant(NamedTuple):
    """The certificate as it would be if one of its codes were wrong."""

    chance: float
    foreseen: float
    """The part of that chance which is its best rival's."""
    chain: Chain


class Selection:
    def __init__(
        self, selector: Selector | None, code_set: CodeSet, review: str, language: str = "en"
    ) -> None:
        self._connectives = Connectives(language)
        self._selector = selector or StepSelector()
        self._is_calibrated = selector is not None
        self._review, self._code_set = review, code_set
        self._reviewed = cache(self._kinds_of)
        self._describe = cache(code_set.describe)

    def select(
        self,
        documents: Sequence[Document],
        results: Sequence[Result],
        allowed: Callable[[str], str | None] | None = None,
    ) -> None:
        """Each chain and its variants are scored together. `allowed` gives what may stand for a cause."""
        cases = []
        for document, result in zip(documents, results, strict=True):
            if document.lines:
                result.underlying_cause = None
                if assigned := in_reading_order(result):
                    assigned, conditions = self._connectives.unfolded(document, assigned)
                    chain = chain_of(document, conditions)
                    cases.append((document, result, chain, list(_variants(chain, assigned, result.codes))))
        chains = [own for _, _, chain, variants in cases for own in (chain, *(x.chain for x in variants))]
        distinct = list(dict.fromkeys(chain for chain in chains if chain.conditions))
        chances = dict(zip(distinct, self._selector.chances(distinct), strict=True))
        unruled = chances
        if allowed:
            chances = {chain: _permitted(own, allowed) for chain, own in chances.items()}
        for document, result, chain, variants in cases:
            if chances[chain]:
                result.underlying_cause = cause = self._cause(document, result, chain, variants, chances)
                if self._is_calibrated and cause.code != (own := next(iter(unruled[chain]))):
                    cause.reason = f"a local rule gives {cause.code}, where this office's codes give {own}"
                if cause.calibrated and result.chance is not None:
                    result.chance = round(result.chance * cause.score, 4)

    def _cause(
        self,
        document: Document,
        result: Result,
        chain: Chain,
        variants: Sequence[_Variant],
        chances: dict[Chain, Chances],
    ) -> UnderlyingCause:
        code, likely = next(iter(chances[chain].items()))
        score = likely if self._is_calibrated or {x.code for x in chain.conditions} == {code} else _BY_STEPS
        for chance, foreseen, other in variants:
            kept = min(chances.get(other, {}).get(code, 0) / (likely or 1), 1)
            score *= 1 - chance + kept * (foreseen + (chance - foreseen) * _UNFORESEEN)
        written = [Condition(x.code, x.line or 0) for x in result.codes if x.assigned]
        coded = {condition.line for condition in written}
        if any(x.number < PART_II and x.number not in coded and x.text.strip() for x in document.lines):
            score *= _UNREAD_LINE
        line, reason = line_of(code, written), self._reason(code, chain)
        if not self._is_calibrated and (whole := completed(code, self._code_set)) != code:
            code, reason = whole, f"{reason}; its unspecified subdivision is {whole}"
        return UnderlyingCause(
            code,
            round(score, 4),
            line,
            reason,
            self._describe(code),
            self._is_calibrated,
            self._warnings(code, chain),
        )

    def _reason(self, code: str, chain: Chain) -> str:
        steps = choose(chain)
        if not self._is_calibrated:
            return f"{UNCALIBRATED}: {steps.reason}" + f"; a local rule gives {code}" * (code != steps.code)
        return (
            steps.reason
            if steps.code == code
            else f"as this office codes, where WHO's steps give {steps.code}"
        )

    def _warnings(self, code: str, chain: Chain) -> tuple[CodeWarning, ...]:
        found = self._reviewed(code) + [
            x for own, _ in chain.conditions for x in self._reviewed(own, _TREATMENT)
        ]
        if chain.age is not None and chain.age < 1:
            found.append(_INFANT)
        if chain.pregnant:
            found.append("a death in pregnancy")
        if chain.manner == "pending":
            found.append("the manner of death is pending")
        if intent_of(chain.manner) and not covers(EXTERNAL, code):
            found.append(f"the manner of death is {chain.manner}, but the cause is natural".replace("-", " "))
        if chain.manner == "natural" and covers(EXTERNAL, code):
            found.append("the manner of death is natural, but the cause is external")
        return tuple(CodeWarning("always-reviewed", f"Always reviewed: {x}.") for x in dict.fromkeys(found))

    def _kinds_of(self, code: str, unless: str = "") -> list[str]:
        found = [] if covers(unless, code) else [x for x, own in ALWAYS_REVIEWED.items() if covers(own, code)]
        return found + ["on the office's own list"] * covers(self._review, code)


def _permitted(chances: Chances, allowed: Callable[[str], str | None]) -> Chances:
    sums: Chances = {}
    for code, chance in chances.items():
        if instead := allowed(code):
            sums[instead] = sums.get(instead, 0) + chance
    return dict(sorted(sums.items(), key=lambda item: -item[1]))


def cause_threshold(level: Acceptance, codes: Iterable[RankedCode]) -> float:
    """A level is found on people's codes, where many sure causes make up for a few doubtful ones.

    Causes from text are seldom so sure, and each must reach the precision by itself.
    """
    is_from_text = any(code.assigned and code.score < 1 for code in codes)
    return max(level.threshold, level.precision) if is_from_text else level.threshold


def in_reading_order(result: Result) -> list[RankedCode]:
    """A certificate's assigned codes."""
    assigned = (code for code in result.codes if code.assigned)
    return sorted(assigned, key=lambda code: (code.line or 0, code.position or 0))


def line_of(code: str, conditions: Sequence[Condition]) -> int | None:
    """The lowest line of part I that has the code, or else part II's."""
    lines = [condition.line for condition in conditions if condition.code == code]
    return max(lines, key=lambda line: (line < PART_II, line), default=None)


def _variants(
    chain: Chain, assigned: Sequence[RankedCode], codes: Sequence[RankedCode]
) -> Iterator[_Variant]:
    """A doubtful code gives way to the best other code for its words, or to nothing."""
    conditions, person = chain.conditions, chain[1:]
    for place, (code, condition) in enumerate(zip(assigned, conditions, strict=False)):
        if code.score < _SURE:
            rivals = (x for x in codes if x.line == code.line and not x.assigned and x.overlaps(code))
            instead = (Condition(rival.code, condition.line),) if (rival := next(rivals, None)) else ()
            other = Chain(conditions[:place] + instead + conditions[place + 1 :], *person)
            yield _Variant(1 - code.score, min(rival.score, 1 - code.score) if rival else 0, other)
