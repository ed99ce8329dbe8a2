"""From a language model's claims to findings: each linked to a code, and scored by what supports it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product, starmap
from math import exp

from icd_model.reading.axes import Axes
from icd_model.reading.context import Contexts
from icd_model.reading.llm.conversation import Claim
from icd_model.reading.llm.titles import Titles
from icd_model.records.documents import Span
from icd_model.records.findings import Alternative, Finding, Role
from icd_model.records.results import NOT_THE_PATIENTS, RankedCode, Setting, assigned_codes
from icd_model.text.context.cues import DIAGNOSES

_ROLES: dict[Setting, dict[Role, float]] = {
    "inpatient": {"listed": 1, "treated": 0.5, "history": 0.2, "status": 0.2, "drug": 0.2, "incidental": -3},
    "outpatient": {"listed": 1, "treated": -0.5, "history": -2, "status": -2, "drug": -2, "incidental": -3},
}
"""The log odds that a finding is reported, before any labels. With those below, they are set by hand."""
_AGREEMENTS = {"code": 1.4, "category": 0.3, "none": 0.0}
"""By how far the built-in reader gave the same."""
_WORTH_ASKING, _LIKELY = -1.0, 0.2
_OVERRULED = 0.25
"""The share of its score that a code of the built-in reader keeps, if the language model did not give it."""
_MOST_WORDS, _ALTERNATIVES = 200, 4


class Linker:
    def __init__(self, axes: Axes, habits: Mapping[str, float]) -> None:
        self._axes, self._habits, self._titles = axes, habits, Titles(axes.naming.hierarchy)
        self._describe = axes.naming.hierarchy.code_set.describe

    def link(
        self, claim: Claim, ranked: Sequence[RankedCode], built_in: Sequence[RankedCode], setting: Setting
    ) -> None:
        """The model's own code stands only if the product has it too: for the claim's name, or for the text.

        Otherwise it is one candidate among others. That is not asked of what would not be reported.
        """
        own = self._titles.spelled(claim.stated.code)
        beside = [
            x
            for x in built_in
            if x.assigned and any(starmap(Span.overlaps, product(x.evidence, claim.evidence)))
        ]
        known = assigned_codes((*ranked, *beside)) | {x.code for x in ranked[:1] if x.score >= _LIKELY}
        if own in known and self._titles.is_complete(own):
            claim.code = own
        elif claim.stated.certainty != "excluded" and _ROLES[setting][claim.stated.role] > _WORTH_ASKING:
            claim.offered = self._titles.offered(own, (x.code for x in (*ranked[:1], *beside, *ranked[1:])))
            claim.wants_a_code = True

    def findings(
        self, claims: Sequence[Claim], built_in: Sequence[RankedCode], contexts: Contexts, setting: Setting
    ) -> Iterator[Finding]:
        """The first that is reported is the principal one, unless the text was read in parts."""
        given, is_led = assigned_codes(built_in), len({x.part for x in claims}) > 1
        excluded = {x.code: x.part for x in claims if x.stated.certainty == "excluded"}
        for claim in (x for x in claims if x.code):
            finding = self._finding(claim, contexts)
            keys = habits_of(finding, given)
            odds = _ROLES[setting][finding.role] + _AGREEMENTS[keys[1]]
            odds += sum(self._habits.get(x, 0) for x in keys)
            finding.score = min(max(round(1 / (1 + exp(-odds)), 4), 0.0001), 0.9999)
            if claim.stated.certainty == "excluded" or excluded.get(claim.code, -1) > claim.part:
                finding.context, finding.assigned, finding.score = "negated", False, min(finding.score, 0.1)
            elif odds < 0:
                finding.assigned, finding.reason = False, f"its role is not reported: {finding.role}"
            elif not is_led and not (finding.context == "uncertain" and setting == "outpatient"):
                finding.principal = is_led = True
            yield finding

    def _finding(self, claim: Claim, contexts: Contexts) -> Finding:
        """Of the places that have its quotation, one that affirms it among the diagnoses comes first."""
        stated, code = claim.stated, claim.code
        mentions = sorted(
            map(contexts.mention, claim.evidence),
            key=lambda x: (x.context in NOT_THE_PATIENTS, x.section not in DIAGNOSES),
        )
        if stated.certainty == "excluded":
            mentions.sort(key=lambda x: x.context != "negated")
        is_denied = mentions[0].context in NOT_THE_PATIENTS
        others = sorted(claim.offered.keys() - {code}, key=lambda x: (sum(map(str.__ne__, x, code)), x))
        return Finding(
            code, self._describe(code), 0.0,
            tuple(x.span for x in mentions if (x.context in NOT_THE_PATIENTS) == is_denied),
            "uncertain" if stated.certainty == "suspected" else "affirmed", role=stated.role,
            words=" ".join(stated.words.split())[:_MOST_WORDS], missing=self._axes.missing(code),
            is_built=True,
            alternatives=tuple(Alternative(x, claim.offered[x], 0.05) for x in others[:_ALTERNATIVES]),
        )  # fmt: skip


def set_aside(built_in: list[RankedCode]) -> list[RankedCode]:
    for code in built_in:
        code.reason = "only the built-in reader found it" if code.assigned else code.reason
        code.score, code.assigned, code.principal = round(code.score * _OVERRULED, 4), False, False
    return sorted(built_in, key=lambda x: (x.context in NOT_THE_PATIENTS, -x.score))


def habits_of(finding: Finding, built_in: set[str]) -> tuple[str, ...]:
    """The kinds of finding that it is one of, its role and its agreement first."""
    code = finding.code
    near = "category" if any(x[:3] == code[:3] for x in built_in) else "none"
    return finding.role, "code" if code in built_in else near, "any", f"{code[0]}*", f"{code[:3]}*", code
