"""One code for the conditions that the classification links."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from icd_model.codes.guidelines import Combination, Table, guidelines
from icd_model.codes.ranges import Ranges, ranges_of
from icd_model.codes.spelling import System
from icd_model.rules.edits import Combine, Edit
from icd_model.rules.guidelines.case import Case


def combinations(case: Case) -> Iterator[Edit]:
    return _combine(case, guidelines().combinations)


def organisms(case: Case) -> Iterator[Edit]:
    if not case.assigned(guidelines().other_sites.codes):
        yield from _combine(case, guidelines().pneumonias)
    yield from _combine(case, guidelines().organisms)


def _combine(case: Case, table: Table[Combination]) -> Iterator[Edit]:
    if case.hierarchy.code_set.system is not System.CM:
        return
    held = {x for finding in case.assigned() for x in _parts_of(table, finding.code)}
    for row in table.rows if held else ():
        if held.issuperset(row.parts) and all(found := [case.assigned(part) for part in row.parts]):
            plain = f"{row.code[:3]}.9"
            each = zip(row.parts, found, strict=True)
            replaced = (x for part, own in each for x in own if part in row.replaces or x.code == plain)
            yield Combine(row.code, tuple(own[0] for own in found), tuple(replaced))
            held.update(_parts_of(table, case.hierarchy.listed(row.code) or ""))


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
