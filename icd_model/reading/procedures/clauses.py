"""Finds the procedures of one title or sentence, each with its root operation and its body part."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from icd_model.languages.operations import Anatomy
from icd_model.reading.procedures.composing import Composer, anatomy_in, tissues_of
from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import fits, knowledge
from icd_model.reading.procedures.lexicon import Term
from icd_model.reading.procedures.names import Match, Names, Operation
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import OPERATION, PART, QUALIFIER, Tables, part_of, with_part

_BETWEEN = {True: 5, False: 2}
"""How many other terms may stand within a name, in a title and in a story."""
_STORY_REACH, _NEAREST = 7, 6
_THINGS, _HANDLING = ("frame", "nail", "stent"), ("remove", "explant")
_SAMPLING = ("biopsy", "brush", "wash")
"""The verbs that stand in a list before their one site."""


class _Head(NamedTuple):
    """A named operation, or a verb."""

    terms: tuple[Term, ...]
    operation: Operation | None = None

    @property
    def places(self) -> range:
        return range(self.terms[0].first, self.terms[-1].past)


class Clauses:
    def __init__(self, names: Names, tables: Tables) -> None:
        self._names, self._tables, self.composer = names, tables, Composer(tables)

    def drafts(self, note: Note, statement: range, is_listed: bool) -> Iterator[Draft]:
        heads = self._heads(note, statement, is_listed)
        edges = [statement.start, *(_edge(note, *pair) for pair in pairwise(heads)), statement.stop]
        taken = {term for head in heads for term in head.terms}
        named = [y for x in heads if x.operation for y in x.operation.codes[:1] if y[0] == "0"]
        beside = [Term("", anatomy=(Anatomy("part", part_of(x), ""),)) for x in named]
        for head, (first, past) in zip(heads, pairwise(edges), strict=False):
            own = head.places
            if not is_listed:
                first, past = max(first, own.start - 4), min(past, own.stop + _STORY_REACH)
            clause = range(min(first, own.start), max(past, own.stop))
            blank = Draft("", own, clause, statement, is_listed, head.operation is not None)
            free = [x for x in note.terms(statement) if x not in taken and x.anatomy]
            if head.operation:
                own_parts = _own(note, blank, free) or [
                    x for x in free if x.first >= clause.stop and head.terms[-1].verb in _SAMPLING
                ]
                found = self._named(note, head, head.operation, blank, own_parts)
            else:
                found = self._composed(note, head.terms[0], blank, free, beside)
            for draft in found:
                if draft.code[OPERATION] == "T" and _takes_a_part(note, head, blank):
                    draft.code = (
                        self._tables.like(f"{draft.code[:OPERATION]}B{draft.code[PART:]}") or draft.code
                    )
                yield draft

    def _heads(self, note: Note, statement: range, is_listed: bool) -> list[_Head]:
        def is_allowed(match: Match, between: Sequence[Term]) -> bool:
            operation, first = match.operation, match.terms[0].first
            if operation.is_short and not note.text[note.starts[first] : note.ends[first]].isupper():
                return False
            if len(match.terms) == 1 and note.find(
                "thing", range(match.terms[0].past, match.terms[0].past + 1)
            ):
                return False
            if len(between) > _BETWEEN[is_listed] or any(x.verb and not operation.is_joined for x in between):
                return False
            if len(match.terms) == 2 and all(x.verb or x.anatomy for x in match.terms):
                # A verb and a region are no name where the statement has a more exact body part.
                is_region = any(x.kind == "region" for x in anatomy_in(match.terms))
                rivals = [x for x in terms if x not in match.terms and not x.verb] if is_region else between
                if any(x.kind == "part" for x in anatomy_in(rivals)):
                    return False
            gaps = (at for x, y in pairwise(match.terms) for at in range(x.past, y.first + 1))
            return operation.is_joined or not any(note.is_joined(at) for at in gaps)

        terms = note.terms(statement)
        heads = [_Head(x.terms, x.operation) for x in self._names.find(terms, note.keys, is_allowed)]
        taken, narrated = {term for head in heads for term in head.terms}, knowledge().narrated.split()
        for at, term in enumerate(terms):
            # In `removal of external fixator`, the second verb is a thing.
            is_thing = term.verb in _THINGS and any(
                x.verb in _HANDLING for x in terms[max(at - 3, 0) : at + 2]
            )
            is_verb = (
                self.composer.knows(term.verb)
                and not is_thing
                and term not in taken
                and (is_listed or term.verb in narrated or term.anatomy)
            )
            if is_verb and not (
                term.verb == "incise" and (not is_listed or note.find("open", range(term.first, term.past)))
            ):
                heads.append(_Head((term,)))
        return sorted(heads, key=lambda x: x.terms[0].first)

    def _named(
        self, note: Note, head: _Head, operation: Operation, blank: Draft, free: list[Term]
    ) -> Iterator[Draft]:
        in_name = {part for row in anatomy_in(head.terms) for part in row.parts.split()}
        for usual in operation.codes:
            if not (code := self._tables.like(usual)):
                continue
            family = next(
                (
                    x
                    for x in knowledge().families
                    if code[0] == "0" and code[OPERATION] != "1" and fits(x.parts, part_of(code))
                ),
                None,
            )
            codes = []
            if family and all(fits(family.general, x) for x in in_name if fits(family.parts, x)):
                codes = self._in_family(code, family.parts, anatomy_in(free))
                if not codes and family.general and fits(family.general, part_of(code)):
                    told = anatomy_in(x for own in note.diagnoses[:1] for x in note.terms(own))
                    codes = self._in_family(code, family.parts, told)[:1]
                codes = [x for x in codes if not fits(family.general, part_of(x))] or codes
                is_list = any(note.is_joined(at) for at in range(head.places.stop, blank.clause.stop))
                codes = codes if is_list else codes[:1]
            for own in codes or [code]:
                # Words about one of several codes need not be about the others.
                stated = (
                    {QUALIFIER}
                    if len(operation.codes) > 1 and own[QUALIFIER] == "Z" and own[OPERATION] == "B"
                    else set()
                )
                yield _drafted(blank, [own], stated)

    def _in_family(self, code: str, family: str, anatomy: Iterable[Anatomy]) -> list[str]:
        found = []
        for row in sorted(anatomy, key=lambda x: x.kind == "region"):
            own = (
                self._tables.like(with_part(code, x))
                for x in row.parts.split()
                if len(x) > 1 and fits(family, x)
            )
            if (first := next(filter(None, own), None)) and (row.kind == "part" or not found):
                found.append(first)
        return list(dict.fromkeys(found))

    def _composed(
        self, note: Note, verb: Term, blank: Draft, free: list[Term], beside: list[Term]
    ) -> Iterator[Draft]:
        """`beside` has the body parts of the named operations of its statement, which are the last resort."""
        own, clause = [verb, *_own(note, blank, free)], blank.clause
        elsewhere = self._elsewhere(note, verb, blank, free)
        tissues = tissues_of(anatomy_in(own)) or tissues_of(anatomy_in(x for y in elsewhere[:2] for x in y))
        if found := self._sites(note, verb, clause, own, tissues):
            yield from (_drafted(blank, codes, {PART}) for codes in found)
        elif usual := self.composer.usual(note, verb, clause):
            yield _drafted(blank, usual, set())
        elif not (beside and verb.verb in knowledge().subordinate.split() and not verb.anatomy):
            for terms in [*elsewhere, beside * (bool(elsewhere) or note.says("stent", [clause]))]:
                operation = self._names.completed(verb, [*note.terms(clause), *terms])
                if operation and not self.composer.has_an_object(note, verb, clause):
                    yield from self._named(note, _Head((verb,)), operation, blank, terms)
                    return
                if found := self._sites(note, verb, clause, terms, tissues):
                    # A whole organ is never taken for granted.
                    yield _drafted(
                        blank, sorted(found[0], key=lambda x: x[OPERATION] == "T" and not verb.anatomy), set()
                    )
                    return

    def _elsewhere(self, note: Note, verb: Term, blank: Draft, free: list[Term]) -> list[list[Term]]:
        """The statements that may give a verb its body part, the likeliest first."""
        if blank.is_listed:
            is_alone = len(note.titles) == 1 and not note.is_joined(blank.clause.start)
            if self.composer.needs_its_part(note, verb, blank.clause) and not (is_alone or verb.anatomy):
                return []
            others = [*note.diagnoses[:_NEAREST], *note.titles[:_NEAREST]]
        elif note.is_telling(verb, blank.statement):
            others = [*note.diagnoses[:2], *note.before(blank.statement, _NEAREST)]
        else:
            return []
        return [free, *map(note.terms, others)]

    def _sites(
        self, note: Note, verb: Term, clause: range, terms: list[Term], tissues: list[str]
    ) -> list[list[str]]:
        """The codes for each body part of a list (B3.2a). A region counts only if no part is named."""
        for kind in ("part", "region"):
            found: list[list[str]] = []
            last: Term | None = None
            for term in terms:
                for row in (x for x in term.anatomy if x.kind == kind):
                    is_further = last in {None, term} or any(
                        map(note.is_joined, range(last.past, term.first + 1))
                    )  # type: ignore[union-attr]
                    if is_further and (codes := self.composer.codes(note, verb, clause, row, tissues)):
                        found.append(codes)
                        last = term
            if found:
                return found
        return []


def _takes_a_part(note: Note, head: _Head, blank: Draft) -> bool:
    """In `resection of a cecal polyp` the organ only says where something is, so it is no Resection (B3.8)."""
    if not any(x.verb == "remove" and not x.anatomy for x in head.terms) or not (
        own := _own_places(note, blank)
    ):
        return False
    terms = note.terms(own)
    things = (
        y for x, y in pairwise(terms)
        if x.anatomy and x.past == y.first and not (y.verb or y.side or note.pauses[y.first] or note.is_joined(y.first))
        and not any(row.kind == "part" for row in y.anatomy)
    )  # fmt: skip
    return note.says("lesion", [range(blank.words.start, own.stop)]) or (
        any(things) and head.terms[0].verb == "remove"
    )


def _drafted(blank: Draft, codes: list[str], stated: set[int]) -> Draft:
    return replace(blank, code=codes[0], rivals=tuple(codes[1:]), stated=stated)


def _edge(note: Note, first: _Head, second: _Head) -> int:
    """Where one's clause gives way to the other's."""
    between = range(first.places.stop, second.places.start + 1)
    return next(
        (at for at in reversed(between) if note.is_joined(at) or note.pauses[at]), second.places.start
    )


def _own_places(note: Note, draft: Draft) -> range:
    """Its clause, up to a word such as `for` or `via`."""
    asides = note.find("aside", range(draft.words.stop, draft.clause.stop))
    return range(draft.clause.start, asides[0].start if asides else draft.clause.stop)


def _own(note: Note, draft: Draft, terms: Iterable[Term]) -> list[Term]:
    places = _own_places(note, draft)
    return [x for x in terms if x.first in places]
