"""Findings that are no diagnosis: the drugs that a report names, and its figures."""

import re
from collections.abc import Iterator, Sequence

from icd_model.languages.wording import Marker
from icd_model.reading.report_text import ReportText
from icd_model.records.documents import Span
from icd_model.records.findings import Details, Finding
from icd_model.text.context.cues import Section
from icd_model.text.phrases import Found, longest

_SCORE = 0.8
_FIGURE = re.compile(r"\D{1,12}(\d\d)(?!\d)")
_WEEKS = frozenset(map(str, range(10, 43)))
_BEFORE, _AFTER = {Marker.TAKING, Marker.CAUSED}, {Marker.CAUSING}
_BY_SECTION = {Section.ALLERGIES: Marker.ALLERGIC, Section.MEDICATIONS: Marker.TAKING}


def drugs_in(report: ReportText, found: Sequence[Found[str]]) -> Iterator[Finding]:
    """Each one that is the patient's."""
    before = {x.past: x.meaning for x in report.markers if x.meaning in _BEFORE} if found else {}
    after = {x.first: x.meaning for x in report.markers if x.meaning in _AFTER} if found else {}
    for drug in longest(found):
        mention = report.contexts.mention(drug.span)
        if mention.context in {"affirmed", "historical"}:
            markers = (before.get(drug.first), after.get(drug.past), _BY_SECTION.get(mention.section))
            details = Details(frozenset(filter(None, markers)), drug_class=drug.meaning)
            yield Finding("", "", _SCORE, (drug.span,), mention.context, role="drug", details=details)


def figures_in(report: ReportText) -> Iterator[Finding]:
    for marker in report.markers:
        if marker.meaning is Marker.BODY_MASS:
            if figure := _FIGURE.match(report.passage.text, marker.span.end):
                yield _figure(marker.meaning, figure[1], Span(marker.span.start, figure.end()))
        elif marker.meaning is Marker.WEEKS and marker.first:
            words, starts, *_ = report.words
            if (weeks := words[marker.first - 1]) in _WEEKS:
                yield _figure(marker.meaning, weeks, Span(starts[marker.first - 1], marker.span.end))


def _figure(marker: Marker, written: str, span: Span) -> Finding:
    return Finding(
        "", "", _SCORE, (span,), role="status", details=Details(frozenset([marker]), float(written))
    )
