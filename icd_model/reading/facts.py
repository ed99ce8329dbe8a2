"""Findings that only a rule can report: a report's drugs, devices, figures and set phrases."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from icd_model.languages.folders import folded_phrases
from icd_model.languages.wording import Marker, Wording
from icd_model.reading.report_text import ReportText
from icd_model.records.documents import Span
from icd_model.records.findings import Details, Finding
from icd_model.text.context.cues import DIAGNOSES, Section
from icd_model.text.phrases import Found, PhraseFinder, longest
from icd_model.text.tokeniser import CLAUSE, SENTENCE

_SCORE = 0.8
_FIGURE = re.compile(r"\D{1,12}(\d\d)(?!\d)")
_WEEKS_AND_DAYS = re.compile(
    r"\b([1-4]\d)(?: ?\+ ?[0-6]|[- ]+(?:and )?[0-6]/7|w ?[0-6]d| weeks,? (?:and )?[0-6] days?)\b"
)
_GRAMS = re.compile(r"(?<![\d.,])(\d[.,]?\d{3}|[3-9]\d\d)[ -]?(?:g|gr|gm|grams?|gramos)\b", re.IGNORECASE)
_WEEKS, _VIABLE, _BESIDE_WEEKS = frozenset(map(str, range(4, 44))), 20, 4
_BEFORE_A_DRUG = {
    Marker.TAKING: 0,
    Marker.CAUSED: 2,
    Marker.FROM: 1,
    Marker.LONG_TERM: 2,
    Marker.UNDERDOSED: 2,
}
"""How many words may stand between each and the drug."""
_OF_A_PREGNANCY = (Marker.PREGNANCY, Marker.MOTHER, Marker.NEWBORN, Marker.NEONATE)
_LISTING = {*DIAGNOSES, Section.PROVISIONAL}
_BY_SECTION = {Section.ALLERGIES: Marker.ALLERGIC, Section.MEDICATIONS: Marker.TAKING}


def stated_finder(wording: Wording) -> PhraseFinder[Finding]:
    """Each phrase means a finding that has no place yet."""
    meanings = [(x, Finding(code, "", _SCORE, (), role="status")) for code, x in wording.stated.items()]
    meanings += [
        (x, Finding("", "", _SCORE, (), role="status", details=Details(device=name)))
        for name, x in wording.devices.items()
    ]
    return PhraseFinder((x, meaning) for listed, meaning in meanings for x in folded_phrases(listed))


def stated_in(report: ReportText, found: Sequence[Found[Finding]]) -> Iterator[Finding]:
    for meaning, span, *_ in longest(found):
        context = report.contexts.mention(span, meaning).context
        yield Finding(meaning.code, "", _SCORE, (span,), context, role="status", details=meaning.details)


def drugs_in(report: ReportText, found: Sequence[Found[str]]) -> Iterator[Finding]:
    """Each one that is the patient's."""
    before = [x for x in report.markers if x.meaning in _BEFORE_A_DRUG] if found else []
    after = {x.first for x in report.found(Marker.CAUSING)} if found else ()
    places = [x.first for x in before]
    for drug in longest(found):
        mention, at = report.contexts.mention(drug.span), bisect_left(places, drug.first)
        markers = {
            x.meaning
            for x in before[max(at - 4, 0) : at]
            if 0 <= drug.first - x.past <= _BEFORE_A_DRUG[x.meaning]
            and (x.past == drug.first or max(report.words[3][x.past : drug.first + 1]) < CLAUSE)
        }
        if mention.context in {"affirmed", "historical"} or Marker.UNDERDOSED in markers:
            markers.update(
                filter(None, [_BY_SECTION.get(mention.section)]), [Marker.CAUSING] * (drug.past in after)
            )
            details = Details(frozenset(markers), drug_class=drug.meaning)
            yield Finding("", "", _SCORE, (drug.span,), mention.context, role="drug", details=details)


def figures_in(report: ReportText) -> Iterator[Finding]:
    for marker in report.found(Marker.BODY_MASS):
        if figure := _FIGURE.match(report.passage.text, marker.span.end):
            yield _figure(figure[1], Span(marker.span.start, figure.end()), Marker.BODY_MASS)


def gestation_in(report: ReportText) -> Finding | None:
    """The completed weeks. Best are those with their days, then the listed, then those of a pregnancy."""
    words, starts, ends, pauses = report.words
    found = [(0, _figure(x[1], Span(*x.span()))) for x in _WEEKS_AND_DAYS.finditer(report.passage.text)]
    pregnant = [x.first for x in report.found(*_OF_A_PREGNANCY)]
    for _, span, first, past in report.found(Marker.WEEKS):
        near = (at for at in (first - 1, past) if 0 <= at < len(words) and not pauses[max(at, first)])
        if (at := next((x for x in near if words[x] in _WEEKS), None)) is None:
            continue
        own = report.extent(span, SENTENCE, _BESIDE_WEEKS)
        signs = (
            report.section_of(span) in _LISTING,
            any(x in own for x in pregnant),
            int(words[at]) >= _VIABLE,
        )
        if any(signs):
            whole = Span(min(starts[at], span.start), max(ends[at], span.end))
            found.append((signs.index(True) + 1, _figure(words[at], whole)))
    if Marker.DELIVERED in report.marked:
        # The story of a delivery also tells of earlier weeks.
        found = sorted(((min(x, 2), y) for x, y in found), key=lambda x: -(x[1].details.figure or 0))
    found.sort(key=lambda x: (report.contexts.mention(x[1].evidence[0]).context != "affirmed", x[0]))
    return found[0][1] if found else None


def age_in(report: ReportText) -> float | None:
    """In years: as it was given, or else the first figure for one."""
    if report.passage.age is not None:
        return report.passage.age
    ages = (report.words[0][x.first - 1] for x in report.found(Marker.OLDER)[:1] if x.first)
    return next((int(x) for x in ages if x.isdecimal() and len(x) < 3), None)


def birth_weight_in(report: ReportText) -> Finding | None:
    """The first weight in grams."""
    found = _GRAMS.search(report.passage.text)
    return found and _figure(re.sub("[.,]", "", found[1]), Span(*found.span()))


def _figure(written: str, span: Span, *markers: Marker) -> Finding:
    return Finding(
        "", "", _SCORE, (span,), role="status", details=Details(frozenset(markers), float(written))
    )
