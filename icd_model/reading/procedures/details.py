"""Chooses a procedure's side, approach, device and qualifier from the words around it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import REACHES, Choice, fits, knowledge
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import APPROACH, DEVICE, OPERATION, PART, QUALIFIER, Tables

_AXES = {"approach": APPROACH, "device": DEVICE}
_AGREEING, _BY_A_SIDE = 0.65, 3


class Detailer:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def chosen(self, note: Note, draft: Draft) -> Draft:
        """The nearest words settle each axis."""
        scopes = dict(
            zip(REACHES, ([draft.clause], [draft.statement], note.present, note.whole), strict=True)
        )
        choices = [x for x in knowledge().choices if note.mentions(x.said)]
        for reach, scope in enumerate(scopes.values()):
            for choice in (x for x in choices if REACHES.index(x.within) >= reach):
                own = note.present if choice.overrules else scope
                is_said = fits(choice.codes, draft.code) and note.says(choice.said, own)
                if is_said and not note.says(choice.unless, note.present):
                    self._apply(choice, draft)
        return draft

    def on_sides(self, note: Note, draft: Draft) -> list[Draft]:
        if not (sides := self._tables.sides(draft.code[:APPROACH])):
            return [draft]
        side = _any_side(note, [draft.clause]) or (
            "both" if sides.get("both") == draft.code[:APPROACH] else None
        )
        titles = [x for x in note.titles if x.start != draft.statement.start]
        for scope in ([draft.statement], titles, note.diagnoses[:1], note.diagnoses):
            side = side or _only_side(note, scope)
        side = side or _commonest_side(note, note.steps)
        if not side and fits(knowledge().paired, draft.code):
            side = _any_side(note, note.steps)
        draft.side = side or _commonest_side(note, note.whole)
        codes = self._tables.on_side(draft.code, draft.side) if draft.side else [draft.code]
        return [draft.with_code(x, draft.stated, draft.rivals) for x in codes]

    def further(self, note: Note, drafts: list[Draft]) -> Iterator[Draft]:
        """What is coded beside them, such as a graft that was taken from elsewhere."""
        for row in (x for x in knowledge().further if note.mentions(x.said)):
            if any(fits(row.codes, x.code) for x in drafts) and (code := self._tables.like(row.code)):
                found = [
                    Draft(
                        code,
                        x,
                        range(max(x.start - _BY_A_SIDE, own.start), x.stop),
                        own,
                        False,
                        True,
                        {APPROACH, DEVICE} - {_AXES.get(row.varies)},
                    )
                    for own in (*note.present, *note.diagnoses)
                    if note.says(row.said, [own]) and note.says(row.beside or row.said, [own])
                    for x in note.find(row.said, own)
                ]
                # A graft's side is its own, so the words that have one are best.
                yield from sorted(found, key=lambda x: not _sides(note, [x.clause]))[:1]

    def _apply(self, choice: Choice, draft: Draft) -> None:
        code, last = (
            draft.code,
            {APPROACH: choice.approach, DEVICE: choice.device, QUALIFIER: choice.qualifier},
        )
        changed = {axis: values for axis, values in {OPERATION: choice.operation, **last}.items() if values}
        if choice.code:
            draft.code = self._tables.like(choice.code) or code
        elif draft.stated.isdisjoint(changed):
            group = code[:OPERATION] + (choice.operation or code[OPERATION]) + code[PART]
            new = self._tables.nearest(group, *(values or code[axis] for axis, values in last.items()))
            kept = {axis: code[axis] for axis in draft.stated}
            if new and all(new[axis] in values for axis, values in (kept | changed).items()):
                draft.code = new
                draft.stated.update(changed)


def _sides(note: Note, scope: Iterable[range]) -> Counter[str]:
    return Counter(term.side for places in scope for term in note.terms(places) if term.side)


def _only_side(note: Note, scope: Iterable[range]) -> str | None:
    return next(iter(found)) if len(found := _sides(note, scope)) == 1 else None


def _any_side(note: Note, scope: list[range]) -> str | None:
    """Right and left are both sides."""
    return _only_side(note, scope) or ("both" if _sides(note, scope) else None)


def _commonest_side(note: Note, scope: Iterable[range]) -> str | None:
    found = _sides(note, scope)
    del found["both"]
    return next((side for side, count in found.most_common(1) if count >= _AGREEING * found.total()), None)
