"""The reader that takes each code which the model assigns for a finding."""

from bisect import bisect_left

from icd_model.codes.guidelines import guidelines, is_symptom
from icd_model.reading.context import Mention
from icd_model.reading.problems import outline_of
from icd_model.reading.report_text import BEST_MENTIONS, ReportText
from icd_model.records.findings import Details, Finding, finding_of
from icd_model.records.results import RankedCode, Setting
from icd_model.text.context.cues import Section
from icd_model.text.tokeniser import SENTENCE

_SHORT = 7


def read_mentions(report: ReportText, codes: list[RankedCode], setting: Setting) -> list[Finding]:
    """Those in any context. One that is not the patient's is not assigned."""
    findings = report.contexts.apply([finding_of(code) for code in codes if code.assigned])
    present = [finding for finding in findings if finding.assigned]
    listed = set(_listed(report, present, setting)) if report.lists_diagnoses else set()
    for finding in present:
        mentions = report.mentions(finding)
        finding.details = Details(report.markers_beside(x.span for x in mentions[:BEST_MENTIONS]))
        if finding in listed:
            continue
        if finding.code in guidelines().standing:
            finding.role = "status"
        elif any(x.section is Section.PAST for x in mentions) and not is_symptom(finding.code):
            finding.role = "history"
        else:
            finding.role = "incidental"
    return findings


def _listed(report: ReportText, findings: list[Finding], setting: Setting) -> list[Finding]:
    """Those of the problems' titles and of assessments in prose, or else of the complaint."""
    placed = [(mention, finding) for finding in findings for mention in report.mentions(finding)]
    placed.sort(key=lambda pair: pair[0].span.start)
    starts, (parts, problems) = [x.span.start for x, _ in placed], outline_of(report.analysis, report.number)
    openings = [problem.start for problem in problems]

    def between(start: int, end: int) -> list[Finding]:
        return [finding for _, finding in placed[bisect_left(starts, start) : bisect_left(starts, end)]]

    carried = []
    for problem in problems:
        within = between(problem.start, problem.end)
        diseases = [x for x in within if not is_symptom(x.code)]
        carried += between(problem.start, problem.title_end) or (diseases or within)[:1]
    for part in parts:
        is_listed = bisect_left(openings, part.start) < bisect_left(openings, part.end)
        if not (is_listed and carried) or part.section is Section.PRINCIPAL:
            own = placed[bisect_left(starts, part.start) : bisect_left(starts, part.end)]
            prose = _less_detail(report, own)
            carried += [x for x in prose if x.context != "historical" or setting == "inpatient"] or prose
    return carried or [finding for mention, finding in placed if mention.section is Section.COMPLAINT]


def _less_detail(report: ReportText, placed: list[tuple[Mention, Finding]]) -> list[Finding]:
    """Once an assessment has named a disease, a symptom in a long sentence only describes it."""
    first = next((at for at, (_, x) in enumerate(placed) if not is_symptom(x.code)), len(placed))
    return [
        x
        for at, (mention, x) in enumerate(placed)
        if at < first
        or not is_symptom(x.code)
        or len(report.around(mention.span, SENTENCE, _SHORT)) <= _SHORT
    ]
