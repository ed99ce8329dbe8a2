"""Complications of devices and of operations, and an operation that was converted to an open one."""

from collections.abc import Iterator, Mapping
from functools import cache

from msgspec.structs import replace

from icd_model.codes.guidelines import Device, guidelines
from icd_model.codes.ranges import covers
from icd_model.languages.folders import folded_phrases
from icd_model.languages.wording import wording_of
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit
from icd_model.rules.guidelines.case import Case, share_words
from icd_model.text.context.cues import DIAGNOSES, Section
from icd_model.text.tokeniser import CLAUSE

_REACH, _LONGEST_STATEMENT = 5, 160
_COMPLICATIONS = "T80.2 T82-T85 J95.0 K94 N99.5"


def devices(case: Case) -> Iterator[Edit]:
    """A statement that names a device and a fault of it gives the code of the two."""
    report = case.report
    for fact in (x for x in case.facts if x.details.device and x.context != "negated" and case.is_cm):
        span, device = fact.evidence[0], _devices()[fact.details.device]
        statement, section = report.sentence_of(span), report.section_of(span)
        is_final = section in (*DIAGNOSES, Section.PROVISIONAL) or not report.lists_diagnoses
        if not (is_final and case.is_listed(span)) or statement.end - statement.start > _LONGEST_STATEMENT:
            continue
        if found := _fault(case, device, span):
            code, fault = found
            if code == device.faults.get("malfunction") and case.beside(span, case.assigned(code[:5])):
                continue
            whole = Span(min(span.start, fault.start), max(span.end, fault.end))
            source = replace(
                fact, evidence=(whole,), context=report.contexts.mention(fault).context, role="listed"
            )
            source.words = " ".join(report.passage.text[whole.start : whole.end].split())
            if source.context == "affirmed" or (
                source.context == "uncertain" and case.setting == "inpatient"
            ):
                yield from _complication(case, device, code, source)


def conversions(case: Case) -> Iterator[Edit]:
    for fact in case.stated("Z53.3"):
        if fact.context == "affirmed" and case.report.section_of(fact.evidence[0]) is not Section.PLAN:
            ways = [x for x in case.stated("Z53.31-Z53.33") if x.context == "affirmed"]
            code = ways[0].code if ways else _converted_from(case)
            yield Add(code, fact, "the operation was converted")
            yield from (
                Drop(x, f"less specific than {code}") for x in case.assigned("Z53.39") if x.code != code
            )


def _converted_from(case: Case) -> str:
    """The code whose title has a kind of scope that the report names."""
    said, other = case.naming.said(case.report.words[0]), case.naming.named("Z53.39")
    return next(
        (x for x in ("Z53.31", "Z53.32", "Z53.33") if said & (case.naming.named(x) - other)), "Z53.39"
    )


def _fault(case: Case, device: Device, span: Span) -> tuple[str, Span] | None:
    """The code of the first of its faults that is named beside it, and the word for that."""
    words, starts, ends, _ = case.report.words
    faults = _faults(case.naming.language)
    near = {
        faults[words[at]]: Span(starts[at], ends[at])
        for at in case.report.extent(span, CLAUSE, _REACH)
        if words[at] in faults and not span.start <= starts[at] < span.end
    }
    return next(((code, near[name]) for name, code in device.faults.items() if name in near), None)


def _complication(case: Case, device: Device, code: str, source: Finding) -> Iterator[Edit]:
    """It stands for the device's status, and for any other reading of the same words."""
    codes = case.on_side(code, case.side_at(source.evidence[0]))
    for own in codes:
        yield Add(own, source, "a complication of a device")
    for heir in case.assigned(codes[0])[:1]:
        for other in (x for x in case.assigned() if x.code not in codes):
            is_misread = share_words(other, source) and covers(
                f"{_COMPLICATIONS} {device.misread}", other.code
            )
            if covers(device.status, other.code) or (is_misread and other.reason is None):
                yield Drop(other, f"part of {heir.code}", heir)


@cache
def _devices() -> Mapping[str, Device]:
    return {x.name: x for x in guidelines().devices.rows}


@cache
def _faults(language: str) -> Mapping[str, str]:
    return {x: name for name, listed in wording_of(language).faults.items() for x in folded_phrases(listed)}
