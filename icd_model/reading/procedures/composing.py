"""Builds a code from a verb and a body part, for an operation that the vocabulary does not name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from icd_model.languages.operations import Anatomy
from icd_model.reading.procedures.knowledge import Action, fits, knowledge
from icd_model.reading.procedures.lexicon import Term
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import Tables

_LAYERS = "JH"
"""Of several layers the deepest is coded (B3.5), so the fat comes after other tissues, and the skin last."""
_HINTS = {"of_depth": "J", "of_skin": "H"}
"""Groups of words that suggest a tissue without naming one."""


def anatomy_in(terms: Iterable[Term]) -> list[Anatomy]:
    return [row for term in terms for row in term.anatomy]


def tissues_of(anatomy: Iterable[Anatomy]) -> list[str]:
    """As body systems."""
    return [system for row in anatomy if row.kind == "tissue" for system in row.parts.split()]


class Composer:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._actions = tables, defaultdict[str, list[Action]](list)
        for action in knowledge().actions:
            self._actions[action.verb].append(action)

    def codes(
        self, note: Note, verb: Term, clause: range, anatomy: Anatomy, tissues: Sequence[str]
    ) -> list[str]:
        """The likeliest first. `tissues` are the body systems that the words suggest."""
        hints = [system for group, system in _HINTS.items() if note.says(group, [clause])]
        tissues = sorted(tissues, key=_LAYERS.find) + hints
        for action in self._fitting(note, verb, clause):
            preferred = [*tissues, *action.systems.split()]
            parts = [x for x in anatomy.parts.split() if not action.only or x[0] in action.systems]
            parts.sort(key=lambda x: preferred.index(x[0]) if x[0] in preferred else len(preferred))
            # A row for some body systems must not draw the part away from the tissue that was named.
            wanted = next((x for x in tissues for part in anatomy.parts.split() if part[0] == x), None)
            if (
                wanted
                and action.only
                and wanted not in action.systems
                and len(self._actions.get(verb.verb, ())) > 1
            ):
                continue
            if found := [code for part in parts for code in self._rows(action, part)]:
                return list(dict.fromkeys(found))
        return []

    def usual(self, note: Note, verb: Term, clause: range) -> list[str]:
        """The code of a verb that needs no body part."""
        return [y for x in self._fitting(note, verb, clause) if x.part for y in self._rows(x, x.part)]

    def knows(self, verb: str) -> bool:
        return verb in self._actions

    def has_an_object(self, note: Note, verb: Term, clause: range) -> bool:
        """Whether what is removed is a thing, and no part of the body."""
        return next(
            (x.operations in {"C", "P"} and bool(x.beside) for x in self._fitting(note, verb, clause)), False
        )

    def needs_its_part(self, note: Note, verb: Term, clause: range) -> bool:
        return next((x.named_part for x in self._fitting(note, verb, clause)), True)

    def _fitting(self, note: Note, verb: Term, clause: range) -> Iterator[Action]:
        return (x for x in self._actions.get(verb.verb, ()) if not x.beside or note.says(x.beside, [clause]))

    def _rows(self, action: Action, part: str) -> Iterator[str]:
        if action.code:
            yield from filter(None, [self._tables.like(action.code)])
        wider = [x for row in knowledge().wider if fits(row.parts, part) for x in row.to.split()]
        for operation in action.operations:
            for system, own in (part, *wider):
                group = f"0{system}{operation}{own}"
                if code := self._tables.nearest(
                    group, _approach(action, system + own), action.device, action.qualifier
                ):
                    yield code
                    break


def _approach(action: Action, part: str) -> str:
    return action.approach or next((x.approach for x in knowledge().reached if fits(x.parts, part)), "0")
