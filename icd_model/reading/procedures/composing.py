"""Builds a code from a verb and a body part, for an operation that the vocabulary does not name."""

from collections.abc import Iterable, Iterator, Sequence

from icd_model.languages.operations import Anatomy
from icd_model.reading.procedures.knowledge import Action, fits, knowledge, verb_of
from icd_model.reading.procedures.lexicon import Term, anatomy_in
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import PART, Tables

_LAYERS = "JH"
"""Of several layers the deepest is coded (B3.5), so the fat comes after other tissues, and the skin last."""
_HINTS = {"of_skin": "H", "of_depth": "J"}
"""Groups of words that suggest a tissue without naming one."""


def tissues_of(anatomy: Iterable[Anatomy]) -> list[str]:
    """As body systems."""
    return [system for row in anatomy if row.kind == "tissue" for system in row.parts.split()]


class Composer:
    """For one verb in its clause."""

    def __init__(
        self, tables: Tables, note: Note, verb: Term, clause: range, reasons: Sequence[range] = ()
    ) -> None:
        """Where the clause does not say what the verb acts on, the diagnoses in `reasons` may."""
        self._tables, self._note, self._reasons, every = tables, note, reasons, verb_of(verb.verb).actions
        self._is_only_sense, self._own_tissues = len(every) == 1, tissues_of(verb.anatomy)
        self.actions = [x for x in every if not x.beside or note.says(x.beside, [clause])]
        if not (anatomy_in(note.terms(clause)) or any(x.beside for x in self.actions)):
            self.actions = [x for x in every if not x.beside or note.says(x.beside, reasons)]
        self._hints = [y for scope in (reasons, [clause]) for x, y in _HINTS.items() if note.says(x, scope)]

    def usual(self) -> list[str]:
        """The code of a verb that needs no body part."""
        return [code for x in self.actions if x.part for code in self._rows(x, x.part)]

    def at_sites(self, terms: Sequence[Term], tissues: Sequence[str]) -> list[list[str]]:
        """A title may give only the region of a body part that the diagnosis names."""
        found = self._at_each(terms, tissues)
        if found and all(x.kind != "part" for x in anatomy_in(terms)):
            diagnosed = (y for x in self._reasons for y in self._at_each(self._note.terms(x), tissues))
            return [x for x in diagnosed if x[0][:PART] == found[0][0][:PART]] or found
        return found

    def _at_each(self, terms: Sequence[Term], tissues: Sequence[str]) -> list[list[str]]:
        """The codes for each body part of a list (B3.2a). A region counts only if no part is named."""
        for kind in ("part", "region"):
            found, last = list[list[str]](), Term("")
            for term, row in ((x, y) for x in terms for y in x.anatomy if y.kind == kind):
                is_next = (
                    not found or last is term or any(map(self._note.is_joined, range(last.past, term.past)))
                )
                if is_next and (codes := self.at(row, tissues)):
                    found.append(codes)
                    last = term
            if found:
                return found
        return []

    def at(self, anatomy: Anatomy, tissues: Sequence[str] = ()) -> list[str]:
        """The likeliest first. `tissues` are the body systems that the words suggest."""
        tissues, every = sorted(tissues, key=_LAYERS.find) + self._hints, anatomy.parts.split()
        wanted = next((x for x in tissues for part in every if part[0] == x), "")
        if self._own_tissues and wanted not in self._own_tissues:
            return []
        for action in self.actions:
            # A sense for some body systems must not draw the part away from the tissue that was named.
            if action.only and wanted not in action.systems and not self._is_only_sense:
                continue
            parts = [x for x in every if not action.only or x[0] in action.systems]
            preferred = [y for x in (*tissues, *action.systems.split()) for y in parts if y[0] == x]
            if found := [
                code for part in dict.fromkeys(preferred + parts) for code in self._rows(action, part)
            ]:
                return list(dict.fromkeys(found))
        return []

    def _rows(self, action: Action, part: str) -> Iterator[str]:
        if action.code and (code := self._tables.like(action.code)):
            yield code
        parts = [part, *(x for row in knowledge().wider if fits(row.parts, part) for x in row.to.split())]
        for operation in action.operations:
            yield from next(([x] for own in parts if (x := self._row(action, operation, own))), ())

    def _row(self, action: Action, operation: str, part: str) -> str | None:
        usual = next((x.approach for x in knowledge().reached if fits(x.parts, part)), "")
        group = f"0{part[0]}{operation}{part[1]}"
        return self._tables.nearest(group, action.approach or usual, action.device, action.qualifier)
