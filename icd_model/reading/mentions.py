"""The reader that takes each code which the model assigns for a finding."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from icd_model.codes.guidelines import guidelines, is_symptom
from icd_model.reading.reader import Reading
from icd_model.reading.report_text import BEST_MENTIONS, ReportText
from icd_model.reading.statements import Form, statements_of
from icd_model.records.findings import Details, Finding, Role, finding_of
from icd_model.records.results import Setting
from icd_model.text.context.cues import DIAGNOSES, Section


class MentionReader:
    def read(self, readings: Sequence[Reading], setting: Setting) -> None:
        """A finding that is not the patient's is there too, and is not assigned."""
        for report, findings, _, suggested, _ in readings:
            findings += report.contexts.apply([finding_of(code) for code in suggested if code.assigned])
            present = [finding for finding in findings if finding.assigned]
            listed = _listed(report, present) if report.lists_diagnoses else ()
            for finding in present:
                mentions = report.mentions(finding)[:BEST_MENTIONS]
                finding.details = Details(report.markers_beside(x.span for x in mentions))
                finding.role = "listed" if finding in listed else unlisted_role(report, finding)


def unlisted_role(report: ReportText, finding: Finding) -> Role:
    if finding.code in guidelines().standing:
        return "status"
    sections = {mention.section for mention in report.mentions(finding)}
    if Section.PAST in sections and not is_symptom(finding.code):
        return "history"
    return "treated" if Section.COURSE in sections else "incidental"


def _listed(report: ReportText, findings: list[Finding]) -> list[Finding]:
    """Those of the problems' titles and of an assessment in prose, or else of the complaint."""
    statements, held = statements_of(report.analysis, report.number), defaultdict(list)
    starts = [x.span.start for x in statements]
    for finding in findings:
        for mention in report.mentions(finding):
            at = bisect_right(starts, mention.span.start) - 1
            if at >= 0 and mention.span.start < statements[at].span.end:
                held[statements[at].section in DIAGNOSES, statements[at].form].append(finding)
    prose = [x for x in held[True, Form.PROSE] if not is_symptom(x.code)] or held[True, Form.PROSE]
    return held[True, Form.TITLE] + prose or held[True, Form.DETAIL] or held[False, Form.TITLE]
