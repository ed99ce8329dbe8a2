"""Tells where a cancer began from where it has spread to."""

from collections.abc import Iterator
from itertools import product

from icd_model.codes.guidelines import code_for, guidelines
from icd_model.languages.wording import Marker
from icd_model.rules.edits import Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case, share_words


def metastases(case: Case) -> Iterator[Edit]:
    """`Cancer metastatic to the liver` holds the words of liver cancer, and is none."""
    if Marker.SPREAD not in case.report.marked:
        return
    named = case.assigned("C77-C78 C79.0-C79.8")
    for finding in case.assigned("C00-C76"):
        if {Marker.SPREAD, Marker.TOWARD} <= finding.details.markers:
            wanted = code_for(guidelines().secondary, finding.code)
            yield Replace(finding, wanted, "the site that it has spread to")
    for primary, secondary in product(case.assigned("C00-C76"), named):
        same_site = code_for(guidelines().secondary, primary.code)
        if secondary.code[:5] == same_site[:5] and share_words(primary, secondary):
            yield Drop(secondary, f"the site of {primary.code}", primary)
