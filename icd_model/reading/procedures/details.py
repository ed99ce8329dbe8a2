"""Chooses a procedure's side, approach, device and qualifier from the words around it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import Choice, fits, knowledge
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import APPROACH, DEVICE, OPERATION, QUALIFIER, Tables

_REACHES = ("clause", "title", "note", "report")
_AGREEING, _BY_A_SIDE = 0.65, 3


class Detailer:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def choose(self, note: Note, draft: Draft) -> None:
        """The nearest words settle each axis."""
        scopes = ([draft.clause], [draft.statement], [*note.titles, *note.steps], note.whole)
        said = [x for x in knowledge().choices if note.says(x.said, note.whole)]
        for reach, scope in enumerate(scopes):
            for choice in said:
                own = scopes[2] if choice.overrules else scope
                if (
                    _REACHES.index(choice.within) >= reach
                    and fits(choice.codes, draft.code)
                    and note.says(choice.said, own)
                    and not (choice.unless and note.says(choice.unless, scopes[2]))
                ):
                    self._apply(choice, draft)

    def on_sides(self, note: Note, draft: Draft) -> list[Draft]:
        sides = self._tables.sides(draft.code[:APPROACH])
        if not sides:
            return [draft]
        side = _side_in(note, [draft.clause])
        if not side and sides.get("both") == draft.code[:APPROACH]:
            side = "both"
        for scope in ([draft.statement], note.titles, note.diagnoses[:1], note.diagnoses):
            side = side or _side_in(note, scope, is_own=False)
        side = side or _commonest_side(note, note.steps)
        if not side and fits(knowledge().paired, draft.code):
            side = _side_in(note, note.steps)
        draft.side = side or _commonest_side(note, note.whole)
        return (
            [draft.with_code(x) for x in self._tables.on_side(draft.code, draft.side)]
            if draft.side
            else [draft]
        )

    def further(self, note: Note, draft: Draft) -> Iterator[Draft]:
        for row in knowledge().further:
            if fits(row.codes, draft.code) and (code := self._tables.like(row.code)):
                scope = [x for x in (*note.titles, *note.steps, *note.diagnoses) if note.says(row.said, [x])]
                scope = [x for x in scope if not row.beside or note.says(row.beside, [x])]
                found = [
                    (x, range(max(x.start - _BY_A_SIDE, own.start), x.stop), own)
                    for own in scope
                    for x in note.find(row.said, own)
                ]
                # A graft's side is its own, so the words that have one are best.
                for words, clause, statement in sorted(found, key=lambda x: not _sides(note, [x[1]]))[:1]:
                    yield Draft(code, words, clause, statement, False, True, {DEVICE})

    def _apply(self, choice: Choice, draft: Draft) -> None:
        code, axes = (
            draft.code,
            {APPROACH: choice.approach, DEVICE: choice.device, QUALIFIER: choice.qualifier},
        )
        changed = {axis: values for axis, values in {OPERATION: choice.operation, **axes}.items() if values}
        if choice.code:
            draft.code = self._tables.like(choice.code) or code
        elif draft.stated.isdisjoint(changed):
            group = code[:OPERATION] + (choice.operation or code[OPERATION]) + code[OPERATION + 1]
            new = self._tables.nearest(group, *(values or code[axis] for axis, values in axes.items()))
            kept = {axis: code[axis] for axis in draft.stated}
            if new and all(new[axis] in values for axis, values in (kept | changed).items()):
                draft.code = new
                draft.stated.update(changed)


def _sides(note: Note, scope: Iterable[range]) -> Counter[str]:
    return Counter(term.side for places in scope for term in note.terms(places) if term.side)


def _side_in(note: Note, scope: Iterable[range], is_own: bool = True) -> str | None:
    """In a procedure's own words, right and left are both sides. Elsewhere they settle nothing."""
    found = _sides(note, scope)
    return next(iter(found)) if len(found) == 1 else "both" if found and is_own else None


def _commonest_side(note: Note, scope: Iterable[range]) -> str | None:
    found = _sides(note, scope)
    del found["both"]
    return next((side for side, count in found.most_common(1) if count >= _AGREEING * found.total()), None)
