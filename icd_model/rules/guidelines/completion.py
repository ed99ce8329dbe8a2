"""The detail that the words around a mention give a code. A statement's code is built already."""

from collections import defaultdict
from collections.abc import Iterator

from icd_model.reading.naming import SIDES, Stems
from icd_model.records.findings import Finding
from icd_model.rules.edits import Combine, Edit, Replace
from icd_model.rules.guidelines.case import Case
from icd_model.text.tokeniser import CLAUSE, SENTENCE

_NEAR, _MENTIONS = 8, 3


def specific(case: Case) -> Iterator[Edit]:
    axes = case.axes
    for finding in [x for x in case.as_read if x.assigned and not x.is_built]:
        said = _said(case, finding, SENTENCE)
        fitting = (x for x in axes.choices(finding.code, said) if not x.unsaid and not x.lost & said)
        if choice := max(fitting, key=lambda x: x.said - len(x.lost), default=None):
            sides = [x for x in SIDES if x in _said(case, finding, CLAUSE)] or [x for x in SIDES if x in said]
            side = sides[0] if len(sides) == 1 else case.naming.side_of(finding.code)
            for code in axes.on_side(choice.variant, side, finding.code):
                is_more = choice.said > len(choice.lost) or case.naming.side_of(code) != case.naming.side_of(
                    finding.code
                )
                if is_more and not finding.code.startswith(code):
                    yield Replace(finding, code, f"more specific than {finding.code}")


def complete(case: Case) -> Iterator[Edit]:
    """Where the text is silent, a code is unspecified, and its encounter the initial one."""
    axes, hierarchy = case.axes, case.hierarchy
    for finding in [x for x in case.assigned() if not x.is_built]:
        wanted = hierarchy.without_encounter(finding.code)
        if wanted in hierarchy.children and not hierarchy.has_encounters(wanted):
            own = axes.choices(wanted, _said(case, finding, CLAUSE), widely=False)[0]
            below = own.variant._replace(codes=tuple(x for x in own.variant.codes if x.startswith(wanted)))
            wanted = axes.on_side(below, case.naming.side_of(wanted), wanted)[0]
        if (wanted := axes.with_encounter(wanted, finding.details.markers)) != finding.code:
            yield Replace(finding, wanted, finding.reason or f"completes {finding.code}", "completed as {}")


def both_sides(case: Case) -> Iterator[Edit]:
    """The right and the left make one code, where the table has one for both."""
    side_of, sided = case.naming.side_of, defaultdict(list)
    for finding in case.assigned():
        if side_of(finding.code) and (variant := case.axes.variant_of(finding.code)):
            sided[variant.codes].append(finding)
    for own in sided.values():
        sides = {side_of(x.code) for x in own}
        is_listed = all(x.role == "listed" for x in own)
        if len(sides) > 1 and is_listed and len(codes := case.on_side(own[0].code, "both")) == 1:
            yield Combine(codes[0], tuple(own), tuple(own))


def _said(case: Case, finding: Finding, pause: int) -> Stems:
    """Beside its best mentions, short of the words of any other category's finding."""
    others = [
        x
        for other in case.assigned()
        if other.code[:3] != finding.code[:3]
        for x in other.evidence[:_MENTIONS]
    ]
    mentions = case.report.mentions(finding)[:_MENTIONS]
    return case.naming.said([x for y in mentions for x in case.report.around(y.span, pause, _NEAR, others)])
