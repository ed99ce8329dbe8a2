"""The discharge summary has the last word on what a stay's earlier notes say."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from icd_model.codes.guidelines import guidelines, is_symptom
from icd_model.reading.context import Mention
from icd_model.reading.naming import Naming
from icd_model.reading.reader import Reading
from icd_model.records.documents import Span
from icd_model.records.findings import Finding, finding_of
from icd_model.records.stays import Stay, StayNote

_FIRST_IMPRESSIONS, _RESULTS = {"admission", "emergency"}, {"imaging", "pathology"}


def outrank(reading: Reading, naming: Naming) -> None:
    """What only an earlier note says stands if a doctor established it, and the summary lets it be."""
    report, stay = reading.report, reading.report.passage.stay
    if not stay or len(stay.notes) < 2:
        return
    _heed_denials(reading, stay)
    final, earlier = [], []
    for finding in (x for x in reading.findings if x.assigned and x.evidence and report.summary):
        if own := [x.span for x in report.mentions(finding) if report.is_in_summary(x.span)]:
            finding.evidence = tuple(dict.fromkeys([*own, *finding.evidence]))
            final.append(finding)
        elif _is_outranked(note := _note_at(stay, finding.evidence[0]), report.summary):
            earlier.append((finding, note))
    if final:
        for finding, note in earlier:
            if reason := _reason(finding, note, final, naming):
                finding.assigned, finding.reason = False, reason
        reading.uncoded[:] = [
            x for x in reading.uncoded if not _is_outranked(_note_at(stay, x), report.summary)
        ]


def _heed_denials(reading: Reading, stay: Stay) -> None:
    """The summary may deny what the notes that it outranks affirm, and an addendum what came before it."""
    report, denials, affirmed = reading.report, dict[str, Mention](), defaultdict[str, set[StayNote]](set)
    for code in (x for x in reading.suggested if x.assigned):
        for mention in report.mentions(finding_of(code), ("negated",)):
            if report.is_in_summary(mention.span) or _note_at(stay, mention.span).is_addendum:
                denials[_condition(code.code)] = mention
    doubted = [x for x in reading.findings if x.assigned and _condition(x.code) in denials]
    for finding in doubted:
        affirmed[_condition(finding.code)].update(_note_at(stay, x.span) for x in report.mentions(finding))
    for finding in doubted:
        denial = denials[_condition(finding.code)]
        denier = _note_at(stay, denial.span)
        if all(_may_deny(denier, x, report.summary) for x in affirmed[_condition(finding.code)]):
            finding.context, finding.cue, finding.assigned = "negated", denial.cue, False
            finding.evidence = denial.span, *finding.evidence
            finding.reason = f"denied by {'an addendum' if denier.is_addendum else 'the discharge summary'}"
            reading.uncoded[:] = [x for x in reading.uncoded if not any(map(x.overlaps, finding.evidence))]


def _may_deny(denier: StayNote, note: StayNote, summary: Sequence[StayNote]) -> bool:
    is_amended = denier.is_addendum and note.kind == denier.kind and note.start < denier.start
    return is_amended or (denier in summary and _is_outranked(note, summary))


def _note_at(stay: Stay, span: Span) -> StayNote:
    return stay.notes[min(bisect_right(stay.notes, span.start, key=attrgetter("end")), len(stay.notes) - 1)]


def _is_outranked(note: StayNote, summary: Sequence[StayNote]) -> bool:
    """A result or an opinion may come after the summary. Some systems date a summary by the admission."""
    is_later = note.date and summary[0].date and note.date > summary[0].date
    return note.kind != "discharge" and not (is_later and note.kind not in {*_FIRST_IMPRESSIONS, "progress"})


def _condition(code: str) -> str:
    """A category of symptoms or of statuses holds many unlike things."""
    return code if code[0] in "RZ" else code[:3]


def _reason(finding: Finding, note: StayNote, final: list[Finding], naming: Naming) -> str:
    if rival := next((x for x in final if _contradicts(x.code, finding.code, naming)), None):
        return f"the discharge summary gives {rival.code}"
    if finding.context == "uncertain":
        return "only suspected before the discharge summary"
    if note.kind in _RESULTS:
        return "a result that the discharge summary does not take up"
    is_lasting = finding.context == "historical" or any(
        finding.code in codes for codes in (guidelines().standing, guidelines().background)
    )
    is_passing = is_symptom(finding.code) or note.kind in _FIRST_IMPRESSIONS
    return "not taken up by the discharge summary" if is_passing and not is_lasting else ""


def _contradicts(final: str, earlier: str, naming: Naming) -> bool:
    """Whether they are one condition with other details. An earlier note may add what the summary omits."""
    if {final[:3], earlier[:3]} == {"E10", "E11"}:
        return True
    if final == earlier or _condition(final) != _condition(earlier) or naming.refines(earlier, final):
        return False
    first, second = naming.named(final), naming.named(earlier)
    return 2 * len(first & second) >= min(len(first), len(second))
