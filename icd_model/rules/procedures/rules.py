"""The rules for procedures that were read by their axes."""

from collections.abc import Iterator, Mapping
from functools import partial

from icd_model.rules.edits import Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case, Rule
from icd_model.rules.procedures.integral import integral_steps


def procedure_rules(substitutes: Mapping[str, str]) -> list[Rule]:
    return [
        Rule("integral-steps", "B3.1b, B3.11", integral_steps),
        Rule("substitutes", "", partial(_substituted, substitutes)),
    ]


def _substituted(substitutes: Mapping[str, str], case: Case) -> Iterator[Edit]:
    for finding in case.assigned():
        if code := substitutes.get(finding.code):
            yield Replace(finding, code, f"this site's usual code in place of {finding.code}")
        elif code is not None:
            yield Drop(finding, "this site does not report it")
