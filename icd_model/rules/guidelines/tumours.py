"""Tells where a cancer began from where it has spread to."""

from collections.abc import Iterator
from itertools import product

from icd_model.codes.guidelines import code_for, guidelines
from icd_model.languages.wording import Marker
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case, share_words

_PRIMARY = "C00-C76 C7A C80-C96 Z85"
_COMMON_SITES = {"C22", "C34", "C40", "C41", "C48", "C71", "C74"}
"""Where cancers spread to, so that the words of a metastasis may be taken for a primary one."""


def metastases(case: Case) -> Iterator[Edit]:
    """`Cancer metastatic to the liver` holds the words of liver cancer, and is none."""
    if Marker.SPREAD not in case.report.marked:
        return
    named = case.assigned("C77-C78 C79.0-C79.8")
    for finding in case.assigned("C00-C76"):
        if {Marker.SPREAD, Marker.TOWARD} <= finding.details.markers and _follows_spread(case, finding):
            wanted = code_for(guidelines().secondary, finding.code)
            yield Replace(finding, wanted, "the site that it has spread to")
    for primary, secondary in product(case.assigned("C00-C76"), named):
        same_site = code_for(guidelines().secondary, primary.code)
        if secondary.code[:5] == same_site[:5] and share_words(primary, secondary):
            yield Drop(secondary, f"the site of {primary.code}", primary)


def primary_site(case: Case) -> Iterator[Edit]:
    """A metastasis is reported with where it began: a cancer, the history of one, or an unknown site."""
    if not (spread := case.assigned("C77-C79")) or case.assigned(_PRIMARY):
        return
    for named in case.unreported("C00-C75")[:1]:
        is_past = named.context == "historical"
        code = code_for(guidelines().history, named.code) if is_past else named.code
        if named.score > 0.5 and not any(
            share_words(named, x) and named.code[:3] in _COMMON_SITES for x in spread
        ):
            yield Add(code, named, f"the primary site of {spread[0].code}")


def _follows_spread(case: Case, finding: Finding) -> bool:
    """A statement's finding may run on from the cancer's own name to the words for its spread."""
    start = finding.evidence[0].start
    return not finding.is_built or any(
        0 <= start - x.span.start < 40 for x in case.report.found(Marker.SPREAD)
    )
