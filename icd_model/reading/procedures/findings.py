"""Makes a procedure's finding: its words, what the report leaves unsaid, and the codes that it might have."""

from collections.abc import Iterator

from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import fits
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import APPROACH, DEVICE, Tables
from icd_model.records.findings import Alternative, Details, Finding

_SCORES = {(True, True): 0.75, (True, False): 0.5, (False, True): 0.6, (False, False): 0.5}
"""By whether a procedure is listed, and whether it is named."""
_WITH_NO_SIDE, _ALTERNATIVES = 0.5, 5
_ASKED = {"approach": (APPROACH, "0...[04]"), "device": (DEVICE, "0.[1GRU]..[^Z]")}
"""The codes whose usual value of an axis is worth asking the doctor about."""


def finding_from(note: Note, draft: Draft, tables: Tables) -> Finding:
    code, missing = draft.code, tuple(_missing(draft, tables))
    score = _WITH_NO_SIDE if "side" in missing else _SCORES[draft.is_listed, draft.is_named]
    others = [x for x in dict.fromkeys(_rivals(draft, missing, tables)) if x != code][:_ALTERNATIVES]
    alternatives = (
        Alternative(x, tables.describe(x), round((1 - score) / n, 4)) for n, x in enumerate(others, 2)
    )
    joins = note.has_at("joiner", draft.clause.start) and len(draft.clause) > 1
    return Finding(
        code, tables.describe(code), score, (note.span(draft.words),), missing=missing, is_built=True,
        role="listed" if draft.is_listed else "treated", details=Details(side=draft.side),
        words=note.written(draft.clause[joins:]), alternatives=tuple(alternatives),
    )  # fmt: skip


def _missing(draft: Draft, tables: Tables) -> Iterator[str]:
    """The axes that have their usual value, where the table has others and the report gives none."""
    if draft.side is None and tables.sides(draft.code[:APPROACH]):
        yield "side"
    for name, (axis, codes) in _ASKED.items():
        if axis not in draft.stated and fits(codes, draft.code) and _neighbours(draft.code, axis, tables):
            yield name


def _rivals(draft: Draft, missing: tuple[str, ...], tables: Tables) -> Iterator[str]:
    """First those that differ in what is missing."""
    for side in ("left", "right", "both") if "side" in missing else ():
        yield from tables.on_side(draft.code, side)
    for name, (axis, _) in _ASKED.items():
        yield from _neighbours(draft.code, axis, tables)[:3] if name in missing else ()
    for rival in draft.rivals[:2]:
        yield from tables.on_side(rival, draft.side) if draft.side else [rival]
    for axis in reversed(range(APPROACH, len(draft.code))):
        yield from _neighbours(draft.code, axis, tables)[:2]


def _neighbours(code: str, axis: int, tables: Tables) -> list[str]:
    rest = code[:axis], code[axis + 1 :]
    return [x for x in tables.rows(code[:APPROACH]) if x != code and (x[:axis], x[axis + 1 :]) == rest]
