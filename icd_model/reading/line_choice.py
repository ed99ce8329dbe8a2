"""Chooses one code for each cause on a line, for a model that no office has taught.

Such a model assigns every code whose wording is near enough, so that "lung cancer" may get three.
"""

from collections.abc import Sequence

from icd_model.codes.ranges import covers
from icd_model.reading.line_causes import LineCauses
from icd_model.records.results import NOT_THE_PATIENTS, RankedCode

_NO_CAUSE = "Z00-Z99"
_SECONDARY, _PRIMARY = "C77-C79", "C00-C75"
_COMMONLY_SECONDARY = "C22 C38 C40-C41 C48 C70-C72 C74"
"""WHO's common sites of metastases, but for the lung."""
_NAMED = 0.3
"""From this score, a code stands for words that are its very wording and that nothing else explains."""
_SURE = 0.8


class LineChoice:
    def __init__(self, causes: LineCauses, metastatic: Sequence[str]) -> None:
        self._causes, self._metastatic = causes, {causes.stem(word) for word in metastatic}

    def choose(self, text: str, codes: list[RankedCode]) -> None:
        """The codes stay in their order, but for the chosen ones, which come first."""
        rivals = [
            x
            for x in codes
            if x.evidence
            and x.context not in NOT_THE_PATIENTS
            and (x.assigned or (x.score >= _NAMED and not x.reason))
        ]
        taken: set[int] = set()
        for _, code, words in sorted(
            (self._merit(text, x) for x in rivals), key=lambda x: x[0], reverse=True
        ):
            is_exact = _[0]
            new = words.keys() - taken
            is_chosen = bool(new) and not covers(_NO_CAUSE, code.code) and (code.assigned or is_exact)
            if is_chosen and words.keys() & taken:
                is_chosen = code.assigned and (is_exact or code.score >= _SURE) and len(new) * 2 >= len(words)
            if is_chosen:
                taken |= words.keys()
                taken |= {at for span in code.evidence[1:] for at in self._causes.words(text, span)}
            if is_chosen != code.assigned:
                code.assigned = is_chosen
                code.reason = "its wording is on the line" if is_chosen else "its words name no further cause"
        self._with_primaries(text, codes)
        codes.sort(key=lambda code: not code.assigned)

    def _merit(
        self, text: str, code: RankedCode
    ) -> tuple[tuple[bool, int, float], RankedCode, dict[int, str]]:
        span = code.evidence[0]
        words = self._causes.words(text, span)
        is_exact = self._causes.is_wording(text[span.start : span.end], code.term or code.description)
        return (is_exact, len(words) if is_exact else 0, code.score), code, words

    def _with_primaries(self, text: str, codes: Sequence[RankedCode]) -> None:
        """On a certificate, "metastatic lung cancer" is the lung's own."""
        for code in [x for x in codes if x.assigned and x.evidence and covers(_SECONDARY, x.code)]:
            if self._metastatic & set(self._causes.words(text, code.evidence[0]).values()):
                own = (
                    x for x in codes if x.score >= _NAMED and x.overlaps(code) and covers(_PRIMARY, x.code)
                )
                if (primary := next(own, None)) and not covers(_COMMONLY_SECONDARY, primary.code):
                    reason = "a metastatic cancer of this site began there"
                    spread = next((x for x in codes if x.code == "C79.9"), None)
                    code.assigned, code.reason = False, reason
                    for other in filter(None, (primary, spread)):
                        other.assigned, other.reason = True, reason
