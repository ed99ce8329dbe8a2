"""The discharge summary has the last word on what a stay's earlier notes say."""

from bisect import bisect_right

from icd_model.codes.guidelines import guidelines, is_symptom
from icd_model.reading.naming import Naming
from icd_model.reading.reader import Reading
from icd_model.records.documents import Span
from icd_model.records.findings import Finding, finding_of
from icd_model.records.stays import Stay, StayNote

_FIRST_IMPRESSIONS, _RESULTS = {"admission", "emergency"}, {"imaging", "pathology"}


def outrank(reading: Reading, naming: Naming) -> None:
    """Sets aside what only an earlier note says, unless a doctor established it and the summary lets it be."""
    report, stay = reading.report, reading.report.passage.stay
    if not stay or not report.summary:
        return
    final, earlier = [], []
    for finding in (x for x in reading.findings if x.assigned):
        own = [x for x in report.mentions(finding) if report.is_in_summary(x.span)]
        if own:
            finding.evidence = tuple(dict.fromkeys([*(x.span for x in own), *finding.evidence]))
            final.append(finding)
        elif finding.evidence and (note := _earlier_note(stay, finding.evidence[0])):
            earlier.append((finding, note))
    denials = {
        _condition(code.code): mention
        for code in reading.suggested
        if code.assigned
        for mention in report.mentions(finding_of(code), ("negated",))
        if report.is_in_summary(mention.span)
    }
    for finding, note in earlier:
        if denial := denials.get(_condition(finding.code)):
            finding.context, finding.cue = "negated", denial.cue
            finding.evidence = denial.span, *finding.evidence
            finding.assigned, finding.reason = False, "denied by the discharge summary"
        elif final and (reason := _reason(finding, note, final, naming)):
            finding.assigned, finding.reason = False, reason
    if final:
        reading.uncoded[:] = [x for x in reading.uncoded if not _earlier_note(stay, x)]


def _earlier_note(stay: Stay, span: Span) -> StayNote | None:
    """The note that holds the words, unless it is the summary or was written after it."""
    note = stay.notes[max(bisect_right(stay.notes, span.start, key=lambda x: x.start) - 1, 0)]
    summary = stay.summary
    is_later = note.date and summary[0].date and note.date > summary[0].date
    return None if note in summary or is_later else note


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
