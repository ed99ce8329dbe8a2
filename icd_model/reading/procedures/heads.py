"""Finds what heads each clause of a statement: a named operation, or a verb."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from icd_model.reading.procedures.knowledge import knowledge, verb_of
from icd_model.reading.procedures.lexicon import Term, anatomy_in
from icd_model.reading.procedures.names import Match, Names, Operation
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import DEVICE, QUALIFIER

_BETWEEN_IN_A_TITLE, _BETWEEN_IN_A_STORY = 5, 1
"""How many other terms may stand within a name."""
_NEAREST = 3
_STORY_BEFORE, _STORY_AFTER = 4, 7
"""How many words around it belong to a procedure, in a story."""


class Head(NamedTuple):
    terms: tuple[Term, ...]
    operation: Operation | None = None

    @property
    def places(self) -> range:
        return range(self.terms[0].first, self.terms[-1].past)


def clauses_of(note: Note, names: Names, statement: range, is_listed: bool) -> list[tuple[Head, range]]:
    terms = note.terms(statement)
    matches = names.find(terms, note.keys, partial(_is_a_name, note, terms, is_listed))
    taken = {term for x in matches for term in x.terms}
    heads = [Head(x.terms, x.operation) for x in matches]
    heads += [
        Head((x,)) for at, x in enumerate(terms) if x not in taken and _acts(note, statement, at, is_listed)
    ]
    heads.sort(key=lambda x: x.places.start)
    edges, found = [statement.start, *(_edge(note, *x) for x in pairwise(heads)), statement.stop], []
    for head, (first, past) in zip(heads, pairwise(edges), strict=False):
        own = head.places
        if not is_listed:
            first, past = max(first, own.start - _STORY_BEFORE), min(past, own.stop + _STORY_AFTER)
        found.append((head, range(min(first, own.start), max(past, own.stop))))
    return found


def is_telling(term: Term) -> bool:
    """Whether it is a verb, or a compound such as `-ectomy`, that can only be a procedure."""
    return bool(term.verb and term.anatomy) or verb_of(term.verb).telling


def _is_a_name(
    note: Note, terms: Sequence[Term], is_listed: bool, match: Match, between: Sequence[Term]
) -> bool:
    operation, own = match
    most = _BETWEEN_IN_A_TITLE if is_listed and not operation.is_shortened else _BETWEEN_IN_A_STORY
    if operation.is_shortened and (not is_listed or _is_an_object(note, terms, own)):
        return False
    is_a_device = operation.codes[0][DEVICE:QUALIFIER] != "Z" and not any(x.verb for x in own)
    if is_a_device and any(verb_of(x.verb).takes_out for x in _verbs_over(note, terms, own)):
        return False
    written = note.written(places := range(own[0].first, own[-1].past))
    if operation.is_short and ("," in written or not written[:2].isupper()):
        return False
    has_a_donor = any(verb_of(x.verb).has_a_donor for x in own) and note.find("from", places)
    if has_a_donor or any(note.has_at("without", x.first) for x in between):
        return False
    if len(between) > most or (
        note.has_at("thing", own[-1].past) and (len(own) == 1 or not any(x.verb for x in own))
    ):
        return False
    if len(own) == 2 and all(bool(x.verb) != bool(x.anatomy) for x in own):
        # A verb and a region are no name where the statement has a more exact body part.
        rivals = [x for x in terms if x not in own and not x.verb] if _has(own, "region") else between
        if _has(rivals, "part"):
            return False
    gaps = [at for x, y in pairwise(own) for at in range(x.past, y.first + 1)]
    if sum(bool(x.side) for x in own) > 1 and sum(bool(note.pauses[at]) for at in gaps) > 1:
        return False
    return operation.is_joined or not (any(x.verb for x in between) or any(map(note.is_joined, gaps)))


def _is_an_object(note: Note, terms: Sequence[Term], own: Sequence[Term]) -> bool:
    """Whether another verb, or a word such as `via`, governs the words."""
    is_aside = note.find("aside", range(_opening(note, terms, own), own[0].first))
    return bool(is_aside) or any(not note.has_at("filler", x.first) for x in _verbs_over(note, terms, own))


def _verbs_over(note: Note, terms: Sequence[Term], own: Sequence[Term]) -> list[Term]:
    past = own[-1].past
    phrase = range(_opening(note, terms, own), past + (past < len(note.words) and not note.pauses[past]))
    return [x for x in terms if x.first in phrase and x.verb and not x.anatomy and x not in own]


def _opening(note: Note, terms: Sequence[Term], own: Sequence[Term]) -> int:
    """The first word of their phrase, after any joiner."""
    first = own[0].first
    while first > terms[0].first and not (note.pauses[first] or note.is_joined(first)):
        first -= 1
    return first + note.has_at("joiner", first)


def _has(terms: Iterable[Term], kind: str) -> bool:
    return any(row.kind == kind for row in anatomy_in(terms))


def _acts(note: Note, statement: range, at: int, is_listed: bool) -> bool:
    """A word for the approach does not, and nor does a device that is being taken out."""
    terms = note.terms(statement)
    term = terms[at]
    if term.verb not in knowledge().verbs or (term.anatomy and note.has_at("open", term.first)):
        return False
    verb = verb_of(term.verb)
    is_a_means = (
        is_listed
        and not term.anatomy
        and note.find("means", range(_opening(note, terms, [term]), term.first))
    )
    if is_a_means or (verb.joins and len(term.anatomy) > 1):
        return False
    if verb.is_a_thing and any(verb_of(x.verb).takes_out for x in terms[max(at - 3, 0) : at + 2]):
        return False
    if is_listed or term.anatomy:
        return is_listed or not verb.only_listed
    near = [statement, *note.diagnoses[:_NEAREST], *note.before(statement, _NEAREST)]
    return verb.narrated and (not verb.needs or any(note.says(x, near) for x in verb.needs.split()))


def _edge(note: Note, first: Head, second: Head) -> int:
    """Where one's clause gives way to the other's. A second side opens the second."""
    start, after = first.places.start, first.places.stop
    beside = range(max(start - _STORY_BEFORE, 0), start), range(after, min(after + 2, second.places.start))
    if note.is_joined(after) and all(any(x.side for x in note.terms(own)) for own in beside):
        return after
    between = reversed(range(first.places.stop, second.places.start + 1))
    return next((at for at in between if note.is_joined(at) or note.pauses[at]), second.places.start)
