"""Chooses one code for each cause on a line, for a model that no office has taught.

Such a model assigns every code whose wording is near enough, so that "lung cancer" may get three.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.codes.mortality import completed
from icd_model.codes.ranges import covers
from icd_model.languages.folding import fold_phrase
from icd_model.reading.line_causes import LineCauses
from icd_model.records.documents import Span
from icd_model.records.results import NOT_THE_PATIENTS, RankedCode

_ITEM, _ITEM_END = re.compile("[^,;]+"), re.compile("[,;]")
_NO_CAUSE = "Z00-Z99"
_PRIMARY, _SECONDARY, _SPREAD = "C00-C75", "C77-C79", "C79.9"
_COMMONLY_SECONDARY = "C22 C38 C40-C41 C48 C70-C72 C74"
"""WHO's common sites of metastases, but for the lung."""
_NAMED = 0.3
"""From this score, a code stands for words that are its very wording, if nothing else explains them."""
_SURE = 0.85
"""Below it, a code whose wording says more than the line does is a guess."""


class _Rival(NamedTuple):
    code: RankedCode
    words: set[int]
    """The offsets of those that name something."""
    is_exact: bool
    is_guess: bool
    is_across: bool
    """Whether its words are from different items of a list."""

    def merit(self) -> tuple[bool, bool, int, float]:
        return not self.is_across, self.code.assigned, len(self.words) * self.is_exact, self.code.score


class LineChoice:
    def __init__(self, causes: LineCauses, metastatic: Sequence[str], code_set: CodeSet) -> None:
        self._causes, self._metastatic = causes, set(metastatic)
        self._code_set = code_set

    def choose(self, text: str, codes: list[RankedCode], is_part: bool) -> None:
        """The chosen codes come first. A guess stands only if it is all that a whole line has."""
        open_ = (x for x in codes if x.assigned or (x.score >= _NAMED and not x.reason))
        rivals = [self._rival(text, x) for x in open_ if x.evidence and x.context not in NOT_THE_PATIENTS]
        # A short name is not called back from within a longer one that the model is sure of.
        sure = [x.words for x in rivals if x.code.assigned and x.code.score >= _SURE and not x.is_across]
        rivals = [x for x in rivals if x.code.assigned or not any(x.words < words for words in sure)]
        taken: dict[int, str] = {}
        for code, words, is_exact, is_guess, _ in sorted(rivals, key=_Rival.merit, reverse=True):
            shared = {taken[at] for at in words if at in taken}
            if shared:
                is_new = 2 * len(words - taken.keys()) >= len(words) and code.code[:3] not in shared
                is_chosen = is_new and code.assigned and is_exact
            else:
                is_chosen = (
                    (is_exact or code.assigned) and bool(words) and not (is_guess and (taken or is_part))
                )
            if is_chosen := is_chosen and not covers(_NO_CAUSE, code.code):
                others = (at for span in code.evidence[1:] for at in self._causes.words(text, span))
                taken |= dict.fromkeys((*words, *others), code.code[:3])
            if is_chosen != code.assigned:
                code.assigned = is_chosen
                code.reason = "its wording is on the line" if is_chosen else "its words name no further cause"
        for code in [x for x in codes if x.assigned and x.evidence and x.code[0] == "C"]:
            # Only the whole word will do: "lung metastases" are no cancer of the lung.
            span = code.evidence[0]
            if self._metastatic.intersection(fold_phrase(text[span.start : span.end]).split()):
                self._as_primary(code, codes)
        self.recode(
            codes, partial(completed, code_set=self._code_set), "the category's unspecified subdivision"
        )

    def recode(self, codes: list[RankedCode], instead: Callable[[str], str | None], reason: str) -> None:
        """Gives each assigned code's words the code that stands for it, if the table has that."""
        for code in [x for x in codes if x.assigned]:
            if (other := instead(code.code)) and other != code.code and other in self._code_set:
                new = replace(code, code=other, description=self._code_set.describe(other), reason=reason)
                is_known = any(x.assigned and x.code == other for x in codes)
                code.assigned, code.reason = False, f"part of {other}"
                if not is_known:
                    codes[:] = [x for x in codes if x.code != other]
                    codes.insert(codes.index(code), new)
        codes.sort(key=lambda code: not code.assigned)

    def _rival(self, text: str, code: RankedCode) -> _Rival:
        span = code.evidence[0]
        written, wording = map(
            self._causes.wording, (text[span.start : span.end], code.term or code.description)
        )
        is_guess = len(wording) > len(written) and code.score < _SURE
        # A name that is misspelt, or spelt in Latin, is still the whole name: its last word must not beat it.
        is_exact = written == wording or (len(written) == len(wording) and code.score >= _SURE)
        is_exact = is_exact and not self._causes.is_parted(
            text[span.start : span.end], code.term or code.description
        )
        words = set(self._causes.words(text, span))
        return _Rival(code, words, is_exact, is_guess, self._is_across(text, span))

    def _is_across(self, text: str, span: Span) -> bool:
        """In "diabetes, type 2" the second item names nothing, and so belongs to the first."""
        if not _ITEM_END.search(text, span.start, span.end):
            return False
        items = (Span(*x.span()) for x in _ITEM.finditer(text))
        return sum(bool(self._causes.words(text, x)) for x in items if x.overlaps(span)) > 1

    def _as_primary(self, code: RankedCode, codes: list[RankedCode]) -> None:
        """On a certificate, "metastatic lung cancer" began in the lung, and has spread."""
        reason = "a cancer of this site that has spread"
        if covers(_SECONDARY, code.code):
            own = (x for x in codes if x.score >= _NAMED and x.overlaps(code) and covers(_PRIMARY, x.code))
            if not (primary := next(own, None)) or covers(_COMMONLY_SECONDARY, primary.code):
                return
            code.assigned, code.reason, primary.assigned, primary.reason = False, reason, True, reason
            code = primary
        is_placed = any(x.assigned and covers(_SECONDARY, x.code) for x in codes)
        if covers(_PRIMARY, code.code) and _SPREAD in self._code_set and not is_placed:
            spread = RankedCode(
                _SPREAD,
                self._code_set.describe(_SPREAD),
                code.score,
                True,
                evidence=code.evidence,
                reason=reason,
            )
            codes[:] = [*(x for x in codes if x.code != _SPREAD), spread]
