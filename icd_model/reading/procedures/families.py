"""Gives a named operation the body part that the report names, in place of its usual one."""

from collections.abc import Iterable, Iterator

from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import Family, fits, knowledge
from icd_model.reading.procedures.lexicon import Term, anatomy_in
from icd_model.reading.procedures.names import Operation
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import QUALIFIER, Tables, part_of, with_part

_SURGICAL, _EXCISIONS = "0.[^1]", "0.B...Z"
"""A bypass names two body parts, so neither takes the place of the other."""


def named_drafts(
    note: Note, tables: Tables, operation: Operation, blank: Draft, name: Iterable[Term], free: list[Term]
) -> Iterator[Draft]:
    """`free` has the anatomy that stands beside the `name`."""
    in_name = {part for row in anatomy_in(name) for part in row.parts.split()}
    for usual in filter(None, map(tables.in_edition, operation.codes)):
        families = (
            x
            for x in knowledge().families
            if fits(x.codes or _SURGICAL, usual) and fits(x.parts, part_of(usual))
        )
        family, codes = next(families, None), []
        if family and all(fits(family.general, x) for x in in_name if fits(family.parts, x)):
            codes = _in_family(tables, usual, family, free)
            if not codes and note.diagnoses and fits(family.general, part_of(usual)):
                codes = _in_family(tables, usual, family, note.terms(note.diagnoses[0]))[:1]
        is_list = any(map(note.is_joined, range(blank.words.stop, blank.clause.stop)))
        for code in (codes if is_list else codes[:1]) or [usual]:
            # In `lumpectomy with sentinel node biopsy`, the first is no biopsy.
            is_settled = len(operation.codes) > 1 and fits(_EXCISIONS, code)
            yield blank.with_code(code, [QUALIFIER] * is_settled)


def _in_family(tables: Tables, code: str, family: Family, terms: Iterable[Term]) -> list[str]:
    """A region, or a general part, counts only if no other is named."""
    found: list[str] = []
    for row in sorted((x for x in anatomy_in(terms) if x.kind != "tissue"), key=lambda x: x.kind == "region"):
        own = (tables.like(with_part(code, x)) for x in row.parts.split() if fits(family.parts, x))
        if (
            (first := next(filter(None, own), None))
            and first not in found
            and (row.kind == "part" or not found)
        ):
            found.append(first)
    return [x for x in found if not fits(family.general, part_of(x))] or found
