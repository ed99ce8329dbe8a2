"""A certificate's line, whose codes give way to those of its injuries and their causes."""

from collections.abc import Iterable, Sequence

from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.ranges import covers, looked_up
from icd_model.reading.line_titles import A_TITLE
from icd_model.records.documents import Span
from icd_model.records.results import RankedCode
from icd_model.rules.external.knowledge import knowledge
from icd_model.rules.external.substances import UNNAMED_DRUG, UNNAMED_POISON, Harm
from icd_model.rules.external.terms import Kind, Term

EXTERNAL = "V01-Y36 Y85-Y87 Y89"
"""Complications of treatment are left to the model."""
_SCORE = 0.9
"""A guess, since nothing has measured it on the office's own certificates."""
_LEARNED = 0.8
"""From this score, a model that the office taught keeps its own code for an injury."""
_GUESS = 0.75
_PLACED = "S00-T35"
_HARMFUL = f"S00-T79 T90-T98 {EXTERNAL}"
_VAGUE = "R09.0"
"""Its title, asphyxia, is also a word for an injury."""
_CIRCUMSTANCES = (
    Kind.POISONING, Kind.DRUGS, Kind.MECHANISM, Kind.INTENT, Kind.FILLER, Kind.SEVERAL, Kind.LATE,
    Kind.VEHICLE, Kind.VICTIM, Kind.TRAFFIC,
)  # fmt: skip


class OpenLine:
    def __init__(
        self, number: int, terms: list[Term], codes: list[RankedCode], hierarchy: Hierarchy, is_taught: bool
    ) -> None:
        """Its `codes` are changed in place. A title of the table keeps its code, and is not taken apart."""
        self._is_title = bool(codes) and codes[0].reason == A_TITLE and not covers(_VAGUE, codes[0].code)
        if self._is_title and not covers(_HARMFUL, codes[0].code):
            terms = [term for term in terms if term.has(Kind.NATURAL)]
        self.number, self.terms, self.codes = number, terms, codes
        self.explained: list[Span] = []
        """The words that the new codes account for."""
        self._hierarchy, self._is_taught = hierarchy, is_taught
        self._added: dict[str, RankedCode] = {}

    def assigned(self, ranges: str) -> list[RankedCode]:
        return [code for code in self.codes if code.assigned and covers(ranges, code.code)]

    def spans(self, *kinds: Kind) -> list[Span]:
        return [term.span for term in self.terms if term.has(*kinds)]

    def add_harms(self, harms: Sequence[Harm]) -> None:
        if self._is_title:
            return
        if any(harm.name for harm in harms):
            harms = [x for x in harms if x.name or x.code not in {UNNAMED_DRUG, UNNAMED_POISON}]
        codes = [self._code_of(harm) for harm in harms]
        if harms:
            self.explain([span for harm in harms for span in harm.evidence])
        for harm, code in zip(harms, codes, strict=True):
            reason = "a substance that the line names" if harm.name else "by the nature and site of the harm"
            self.assign(code, harm.evidence, reason, harm.name)

    def _code_of(self, harm: Harm) -> str:
        for code in self.assigned("S00-T98") if self._is_taught else ():
            is_learned = code.score >= _LEARNED and code.code not in self._added
            if (
                is_learned
                and _touch(code.evidence, harm.evidence)
                and (not harm.name or code.code[:3] == harm.code[:3])
            ):
                return code.code
        # The table and the everyday names know more sites than these rules do.
        unknown = [term.span for term in self.terms if not term.means]
        for code in self.assigned(_PLACED) if covers(_PLACED, harm.code) and not harm.is_late else ():
            is_fuller = _touch(code.evidence[:1], harm.evidence) and _touch(code.evidence[:1], unknown)
            if is_fuller and code.score >= _SCORE and code.code not in self._added:
                return code.code
        return (harm.is_late and looked_up(knowledge().sequelae, harm.code)) or harm.code

    def explain(self, spans: Sequence[Span]) -> None:
        """The model's codes give way if they rest on no more than these words and the circumstances."""
        self.explained += [*spans, *self.spans(*_CIRCUMSTANCES)]
        nameless = (Kind.LINK, Kind.STOP, Kind.QUALIFIER)
        others = [x.span for x in self.terms if not x.has(*nameless) and not _touch([x.span], self.explained)]
        for code in () if self._is_title else self.codes:
            if (
                code.assigned
                and code.evidence
                and code.code not in self._added
                and not covers(EXTERNAL, code.code)
            ):
                is_rival = _touch(code.evidence[:1], spans) and (
                    covers("S00-T79", code.code) or code.score < _LEARNED
                )
                is_rival |= (
                    bool(spans) and not self._is_taught and code.score < _GUESS and code.reason is not None
                )
                if is_rival or (_touch(code.evidence, self.explained) and not _touch(code.evidence, others)):
                    code.assigned, code.reason = False, "its words are those of an injury or a poisoning"

    def replace(self, old: RankedCode, code: str, reason: str) -> None:
        if self._hierarchy.listed(code):
            old.assigned, old.reason = False, reason
            self.assign(code, old.evidence, reason)

    def assign(self, code: str, evidence: tuple[Span, ...], reason: str, name: str = "") -> None:
        """Nothing is assigned if the table has no such code."""
        if not (listed := self._hierarchy.listed(code)):
            return
        if same := self._added.get(listed):
            same.evidence = tuple(dict.fromkeys((*same.evidence, *evidence)))
            same.term = ", ".join(dict.fromkeys(filter(None, [*(same.term or "").split(", "), name]))) or None
            return
        description = self._hierarchy.code_set.describe(listed)
        self._added[listed] = new = RankedCode(
            listed, description, _SCORE, True, evidence=evidence, term=name or None, reason=reason
        )
        kept = [other for other in self.codes if other.code != listed]
        self.codes[:] = [*(x for x in kept if x.assigned), new, *(x for x in kept if not x.assigned)]


def _touch(some: Iterable[Span], others: Sequence[Span]) -> bool:
    return any(x.overlaps(y) for x in some for y in others)
