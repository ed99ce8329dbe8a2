"""One code for the conditions that the classification links."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from icd_model.codes.guidelines import Combination, Table, guidelines
from icd_model.codes.ranges import Ranges, ranges_of
from icd_model.languages.wording import Marker
from icd_model.records.findings import Finding
from icd_model.rules.edits import Combine, Edit
from icd_model.rules.guidelines.case import Case, are_near

_DENIED_WORDS, _ADJACENT = 2, 15


def combinations(case: Case) -> Iterator[Edit]:
    return _combine(case, guidelines().combinations)


def organisms(case: Case) -> Iterator[Edit]:
    if not case.assigned(guidelines().other_sites.codes):
        yield from _combine(case, guidelines().pneumonias)
    yield from _combine(case, guidelines().organisms)


def _combine(case: Case, table: Table[Combination]) -> Iterator[Edit]:
    if not case.is_cm:
        return
    held = {x for finding in case.assigned() for x in _parts_of(table, finding.code)}
    for row in table.rows if held else ():
        if held.issuperset(row.parts) and all(found := [case.assigned(part) for part in row.parts]):
            found = _linked(case, row, found)
            if not all(found):
                continue
            plain = f"{row.code[:3]}.9"
            each = zip(row.parts, found, strict=True)
            replaced = (x for part, own in each for x in own if part in row.replaces or x.code == plain)
            side = next(filter(None, (case.naming.side_of(own[0].code) for own in found)), None)
            yield Combine(case.on_side(row.code, side)[0], tuple(own[0] for own in found), tuple(replaced))
            held.update(_parts_of(table, case.hierarchy.listed(row.code) or ""))


def _linked(case: Case, row: Combination, found: list[list[Finding]]) -> list[list[Finding]]:
    """The findings of each part, less those that the report does not link as the row requires."""
    report, (first, *rest) = case.report, found
    if row.marker:
        marked = report.affirmed(row.marker)
        first = [x for x in first if any(are_near(span, x.evidence[0], _ADJACENT) for span in marked)]
    if row.is_together:
        first = [x for x in first if any(all(case.beside(y, own) for own in rest) for y in x.evidence[:3])]
    for denial in report.found(Marker.UNRELATED):
        denied = case.naming.said(report.words[0][denial.past : denial.past + _DENIED_WORDS])
        if any(denied & case.naming.named(x.code) for x in first):
            rest = [[x for x in own if not case.beside(denial.span, [x])] for own in rest]
    return [first, *rest]


@cache
def _parts_of(table: Table[Combination], code: str) -> set[str]:
    """Those that a code can be."""
    return {part for part, ranges in _parts_by_head(table).get(code[:2], ()) if code in ranges}


@cache
def _parts_by_head(table: Table[Combination]) -> Mapping[str, list[tuple[str, Ranges]]]:
    found = defaultdict(list)
    for part in {x for row in table.rows for x in row.parts}:
        for head in (ranges := ranges_of(part)).heads:
            found[head].append((part, ranges))
    return found
