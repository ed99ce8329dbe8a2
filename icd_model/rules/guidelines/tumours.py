"""Tells where a cancer began from where it has spread to."""

from collections.abc import Iterator
from itertools import product

from icd_model.codes.guidelines import code_for, guidelines, others_for
from icd_model.codes.ranges import covers
from icd_model.languages.wording import Marker
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case, share_words

_PRIMARY = "C00-C76 C7A C80-C96 Z85"
_SECONDARY = "C77-C78 C79.0-C79.8"
_TUMOURS, _LIKELY, _AFTER_SPREAD = "C00-C75 D00-D36", 0.5, 40


def metastases(case: Case) -> Iterator[Edit]:
    """`Cancer metastatic to the liver` holds the words of liver cancer, and is none."""
    if Marker.SPREAD not in case.report.marked:
        return
    for finding in (x for x in case.assigned(_SECONDARY) if _leads_to_a_site(case, x)):
        for code in [x.code for x in finding.alternatives if covers("C00-C75", x.code)][:1]:
            yield Replace(finding, code, "the site that it has spread from")
    named = case.assigned(_SECONDARY)
    for finding in case.assigned("C00-C76"):
        if {Marker.SPREAD, Marker.TOWARD} <= finding.details.markers and _follows_spread(case, finding):
            wanted = code_for(guidelines().secondary, finding.code)
            yield Replace(finding, wanted, "the site that it has spread to")
    for primary, secondary in product(case.assigned("C00-C76"), named):
        same_site = code_for(guidelines().secondary, primary.code)
        if secondary.code[:5] == same_site[:5] and share_words(primary, secondary):
            yield Drop(secondary, f"the site of {primary.code}", primary)


def primary_site(case: Case) -> Iterator[Edit]:
    """A metastasis is reported with where it began: a cancer, or the history of one."""
    if not (spread := case.assigned("C77-C79")) or case.assigned(_PRIMARY):
        return
    sites = {x.code[:5] for x in spread}
    for named in case.as_read:
        is_primary = (
            covers("C00-C75", named.code) and code_for(guidelines().secondary, named.code)[:5] not in sites
        )
        if is_primary and named.context in {"affirmed", "historical"} and named.score > _LIKELY:
            code = code_for(guidelines().history, named.code) if named.context == "historical" else named.code
            yield Add(code, named, f"the primary site of {spread[0].code}")
            break


def pathology(case: Case) -> Iterator[Edit]:
    """The pathologist's word for a mass or a lesion that the doctor lists decides its code."""
    for marker in case.report.found(Marker.PATHOLOGY):
        for tumour in case.beside(marker.span, case.unreported(_TUMOURS)):
            vague = others_for(guidelines().integral, tumour.code)
            masses = [x for x in case.assigned(vague) if x.role == "listed"] if vague else []
            if masses and tumour.context == "affirmed" and not case.assigned(_TUMOURS):
                yield Replace(masses[0], tumour.code, f"the pathology of {masses[0].code}")


def current_cancer(case: Case) -> Iterator[Edit]:
    """A cancer that is diagnosed, or under treatment, is no history. Skin cancers come one after another."""
    for past in (x for x in case.assigned("Z85.0-Z85.7 Z85.84-Z85.85") if x.is_built):
        for row in (x for x in guidelines().history.rows if x.code == past.code):
            if current := [x for x in case.assigned(row.codes) if x.role == "listed"]:
                yield Drop(past, f"still there, as {current[0].code}", current[0])
            elif Marker.TREATED in past.details.markers and not case.assigned("C00-C96"):
                yield Replace(past, case.hierarchy.unspecified(row.codes[:3]) or "", "under treatment")
    for past in case.assigned("Z92.21 Z92.3"):
        if Marker.TREATED in past.details.markers:
            yield Drop(past, "the treatment goes on")


def _leads_to_a_site(case: Case, finding: Finding) -> bool:
    """Whether `to` follows its words, as in `breast cancer metastatic to`."""
    ends = [x.end for x in finding.evidence[:1]]
    return any(0 < x.span.start - end <= 1 for x in case.report.found(Marker.TOWARD) for end in ends)


def _follows_spread(case: Case, finding: Finding) -> bool:
    """A statement's finding may run on from the cancer's own name to the words for its spread."""
    words = case.report.found(Marker.SPREAD)
    is_after = (0 <= y.start - x.span.start < _AFTER_SPREAD for x in words for y in finding.evidence[:1])
    return not finding.is_built or any(is_after)
