"""The edits that rules ask for, and the one place that applies them to a passage's findings."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from icd_model.codes.ranges import ranges_of
from icd_model.reading.axes import Axes
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.records.results import NOT_THE_PATIENTS, RankedCode


class Add(NamedTuple):
    """A further code, on the evidence of `source`."""

    code: str
    source: Finding
    because: str


class Drop(NamedTuple):
    finding: Finding
    because: str
    heir: Finding | None = None
    """The one that stands for it, if any does."""
    is_passed_over: bool = False


class Replace(NamedTuple):
    finding: Finding
    code: str
    because: str | None
    fate: str = "replaced by {}"
    """What is said of the old code. `{}` stands for the new one."""


class Combine(NamedTuple):
    code: str
    parts: tuple[Finding, ...]
    replaced: tuple[Finding, ...]


class Narrow(NamedTuple):
    """Leaves a finding only some of its evidence."""

    finding: Finding
    evidence: tuple[Span, ...]


class Insert(NamedTuple):
    """A finding that no reader made."""

    finding: Finding


class Lead(NamedTuple):
    """Makes a finding the principal one, in place of any other."""

    finding: Finding | None


type Edit = Add | Drop | Replace | Combine | Narrow | Insert | Lead


class Findings:
    """One passage's, with those that were set aside. An edit whose code the table lacks does nothing."""

    def __init__(self, findings: Iterable[Finding], axes: Axes) -> None:
        self.all, self._hierarchy, self._missing = list(findings), axes.naming.hierarchy, axes.missing
        self.is_edited = False
        self._assigned: list[Finding] | None = None
        self._heads: set[str] = set()

    def assigned(self, ranges: str = "") -> list[Finding]:
        if self._assigned is None:
            self._assigned = [x for x in self.all if x.assigned]
            self._heads = {x.code[:2] for x in self._assigned}
        if not ranges:
            return self._assigned.copy()
        if self._heads.isdisjoint((wanted := ranges_of(ranges)).heads):
            return []
        return [x for x in self._assigned if x.code[:2] in wanted.heads and x.code in wanted]

    def apply(self, edits: Iterable[Edit], most: float = 1.0, as_given: bool = False) -> None:
        """Each takes effect before the next is asked for. A code that they add scores at `most` that.

        Unless they are taken `as_given`, codes are brought to the table's edition and depth.
        """
        listed = str if as_given else self._hierarchy.listed
        for edit in edits:
            match edit:
                case Add(code, source, because) if (wanted := listed(code)) and not self._holding(wanted):
                    self._add(wanted, source, because, most)
                case Drop(finding, because, heir, is_passed_over):
                    self._drop(finding, because, heir)
                    finding.is_passed_over = is_passed_over
                case Replace(old, code, because, fate) if (wanted := listed(code)) and wanted != old.code:
                    self._drop(old, fate.replace("{}", wanted), self._add(wanted, old, because, most))
                case Combine(code, parts, replaced) if wanted := listed(code):
                    self._combine(wanted, parts, replaced, most)
                case Narrow(finding, evidence):
                    finding.evidence = evidence
                case Insert(finding):
                    self.all.insert(0, finding)
                case Lead(chosen):
                    for each in self.all:
                        each.principal = each is chosen
            self._assigned, self.is_edited = None, True

    def ranked(self, suggested: Iterable[RankedCode], line: int | None) -> list[RankedCode]:
        """Each code once: the principal one, the others that are assigned, then the rest.

        Of those, what the report lists comes first, with its alternatives, and then the model's ranking.
        """
        by_code: dict[str, RankedCode] = {}
        ordered = sorted(self.all, key=attrgetter("assigned", "principal", "score"), reverse=True)
        for x in ordered:
            if (code := by_code.get(x.code)) is None:
                by_code[x.code] = RankedCode(
                    x.code, x.description, x.score, x.assigned, x.context, x.evidence, line, term=x.term,
                    cue=x.cue, principal=x.principal, reason=x.reason, finding=x.words, missing=x.missing,
                    alternatives=tuple(other.code for other in x.alternatives if other.code != x.code),
                )  # fmt: skip
            elif x.assigned:
                code.evidence = tuple(dict.fromkeys((*code.evidence, *x.evidence)))
        first = [x.code for x in ordered if x.assigned or (x.is_built and x.context not in NOT_THE_PATIENTS)]
        for x in ordered:
            for code_, description, score in x.alternatives:
                own = RankedCode(
                    code_, description, min(score, x.score), False, x.context, x.evidence[:1], line
                )
                first.append(by_code.setdefault(code_, own).code)
        rest = {x.code: x for x in suggested}
        return [by_code.get(x) or rest[x] for x in dict.fromkeys((*first, *rest, *by_code))]

    def _holding(self, code: str) -> Finding | None:
        return next((x for x in self.assigned() if x.code == code), None)

    def _add(self, code: str, source: Finding, because: str | None, most: float) -> Finding:
        new = replace(
            source, code=code, score=min(source.score, most), assigned=True, principal=False, reason=because,
            term=None, description=self._hierarchy.code_set.describe(code), is_passed_over=False,
        )  # fmt: skip
        if code[:3] != source.code[:3]:
            new.alternatives = ()
        new.missing = self._missing(code) if source.is_built else ()
        self.all.insert(self.all.index(source) if source in self.all else 0, new)
        return new

    def _drop(self, finding: Finding, because: str, heir: Finding | None) -> None:
        if heir and finding.principal:
            heir.principal = True
        finding.assigned, finding.principal, finding.reason = False, False, because

    def _combine(
        self, code: str, parts: tuple[Finding, ...], replaced: Iterable[Finding], most: float
    ) -> None:
        if (combined := self._holding(code)) is None:
            combined = self._add(code, parts[0], f"combines {' with '.join(x.code for x in parts)}", most)
            if doubted := next((x for x in parts if x.context == "uncertain"), None):
                combined.context, combined.cue = doubted.context, doubted.cue
        for finding in replaced:
            if finding.code != code:
                self._drop(finding, f"combined into {code}", combined)
