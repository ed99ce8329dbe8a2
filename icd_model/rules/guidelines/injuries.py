"""What the rest of a report says of an injury."""

from collections.abc import Iterator

from icd_model.codes.guidelines import guidelines, others_for
from icd_model.languages.wording import Marker
from icd_model.rules.edits import Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case

_NONE, _UNTIMED, _UNKNOWN = "0", "9", "A"
"""The character of a brain injury's code for the loss of consciousness."""


def consciousness(case: Case) -> Iterator[Edit]:
    for finding in case.assigned("S06") if case.is_cm else ():
        if finding.code[6:7] in {_NONE, _UNTIMED, _UNKNOWN}:
            said = Marker.UNCONSCIOUS in case.report.marked
            character = _UNTIMED if case.report.affirmed(Marker.UNCONSCIOUS) else _NONE if said else _UNKNOWN
            if (code := f"{finding.code[:6]}{character}{finding.code[7:]}") in case.hierarchy.code_set:
                yield Replace(finding, code, "by the loss of consciousness")


def superficial(case: Case) -> Iterator[Edit]:
    """A graze or a bruise is not coded with a graver injury of the same site."""
    side_of = case.naming.side_of
    for graver in case.assigned("S00-S99"):
        for finding in (
            case.assigned(lesser) if (lesser := others_for(guidelines().superficial, graver.code)) else ()
        ):
            if {side_of(finding.code), side_of(graver.code)} != {"right", "left"}:
                yield Drop(finding, f"part of {graver.code}", graver)
