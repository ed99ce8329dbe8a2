"""Gives each procedure of a title or a sentence its root operation and its body part."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from icd_model.languages.operations import Anatomy
from icd_model.reading.procedures.composing import Composer, tissues_of
from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.families import named_drafts
from icd_model.reading.procedures.heads import Head, clauses_of, is_telling
from icd_model.reading.procedures.knowledge import verb_of
from icd_model.reading.procedures.lexicon import Term, anatomy_in
from icd_model.reading.procedures.names import Names
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import OPERATION, PART, SURGICAL, Tables, part_of

_NEAREST = 6
"""How many other statements of a kind may give a verb its body part."""
_LEADING = 3
"""How many words before a verb or a site may be about it."""
_SKIN = "H"
_RESECTION, _EXCISION, _OF_A_THING = "T", "B", ("C", "P")


class Clauses:
    def __init__(self, names: Names, tables: Tables) -> None:
        self._names, self._tables = names, tables

    def drafts(self, note: Note, statement: range, is_listed: bool) -> Iterator[Draft]:
        clauses = clauses_of(note, self._names, statement, is_listed)
        taken = {term for head, _ in clauses for term in head.terms}
        free = [x for x in note.terms(statement) if x.anatomy and x not in taken]
        free = [x for x in free if not (x.verb and note.has_at("open", x.first))]
        donors = [_donors(note, head, clause, free) for head, clause in clauses]
        free = [x for x in free if not any(x in own for own in donors)]
        named = [x.operation.codes[0] for x, _ in clauses if x.operation]
        beside = [Term("", anatomy=(Anatomy("part", part_of(x), ""),)) for x in named if x[0] == SURGICAL]
        for (head, clause), donor in zip(clauses, donors, strict=True):
            blank = Draft("", head.places, clause, statement, is_listed, head.operation is not None)
            if donor and (later := note.find("from", range(head.places.stop, clause.stop))):
                # The side that follows is the donor's.
                blank.clause, blank.statement = (range(x.start, later[0].start) for x in (clause, statement))
            own = [x for x in free if x.first in _before_an_aside(note, blank)]
            if head.operation:
                if not own and verb_of(head.terms[-1].verb).samples:
                    own = [x for x in free if x.first >= clause.stop]
                found = named_drafts(note, self._tables, head.operation, blank, head.terms, own)
                found = chain(found, self._coordinated(note, head, blank, own))
            else:
                found = self._composed(note, head.terms[0], blank, [own, free, beside])
            for draft in found:
                if (code := draft.code)[OPERATION] == _RESECTION and _takes_a_part(note, head, blank):
                    draft.code = self._tables.like(code[:OPERATION] + _EXCISION + code[PART:]) or code
                yield draft
            yield from self._harvested(note, blank, donor) if donor else ()

    def nearest(self, note: Note, title: range) -> Iterator[Draft]:
        """For a title that has no name whole and no verb, the name that it most resembles."""
        sites = [x for places in note.diagnoses[:1] for x in note.terms(places) if x.anatomy]
        terms = [x for x in note.terms(title) if x.verb or not note.has_at("filler", x.first)]
        if not note.find("technique", title) and (name := self._names.nearest(terms, sites)):
            blank = Draft("", title, title, title, is_listed=True)
            yield from named_drafts(note, self._tables, name, blank, [], sites)

    def _coordinated(self, note: Note, head: Head, blank: Draft, own: list[Term]) -> Iterator[Draft]:
        """In `resection of ileum and cecum`, a name's verb has a further body part (B3.2a)."""
        verb, *rest = head.terms
        if (
            verb_of(verb.verb).takes_out
            and not verb.anatomy
            and len(rest) == 1
            and note.is_joined(blank.words.stop)
        ):
            sites = [x for x in own if x.first == blank.words.stop + 1 and x.anatomy[0].kind == "part"]
            for codes in Composer(self._tables, note, verb, blank.clause).at_sites(sites, []):
                yield blank.with_code(codes[0], [PART], codes[1:])

    def _harvested(self, note: Note, blank: Draft, donors: list[Term]) -> Iterator[Draft]:
        """A graft that is taken from another site has its own code (B3.9)."""
        clause = range(max(donors[0].first - _LEADING, blank.statement.start), donors[-1].past)
        composer = Composer(self._tables, note, Term("", "harvest"), clause)
        for codes in composer.at_sites(donors, tissues_of(anatomy_in(donors)) or [_SKIN]):
            yield replace(blank.with_code(codes[0], [PART]), clause=clause, is_named=False)

    def _composed(self, note: Note, verb: Term, blank: Draft, near: list[list[Term]]) -> Iterator[Draft]:
        """`near` has the anatomy of its clause, of its statement, and of the operations beside it."""
        own, free, beside = near
        reasons = note.diagnoses[:1] if blank.is_listed and len(note.titles) == 1 else []
        clause = _before_an_aside(note, blank) if verb_of(verb.verb).takes_out else blank.clause
        composer = Composer(self._tables, note, verb, clause, reasons)
        others = self._elsewhere(note, verb, blank, composer)
        elsewhere = [] if others is None else [free, *map(note.terms, others)]
        tissues = tissues_of(anatomy_in([verb, *own]))
        tissues = tissues or tissues_of(anatomy_in(x for terms in elsewhere[:2] for x in terms))
        if found := composer.at_sites([verb, *own], tissues):
            yield from (blank.with_code(x[0], [PART], x[1:]) for x in found)
        elif usual := composer.usual():
            yield blank.with_code(usual[0])
        elif not (beside and verb_of(verb.verb).subordinate and not verb.anatomy):
            has_object = any(x.beside and x.operations in _OF_A_THING for x in composer.actions[:1])
            said = [x for x in note.terms(blank.clause) if not x.anatomy] + own
            for terms in [*elsewhere, beside] if elsewhere else ():
                if not has_object and (name := self._names.completed(verb, said + terms)):
                    yield from named_drafts(note, self._tables, name, blank, [verb], terms)
                    return
                if found := composer.at_sites(terms, tissues):
                    # That a whole organ went is never taken for granted.
                    for site in found if blank.is_listed else found[:1]:
                        codes = sorted(site, key=lambda x: x[OPERATION] == _RESECTION and not verb.anatomy)
                        yield blank.with_code(codes[0], rivals=codes[1:])
                    return

    def _elsewhere(self, note: Note, verb: Term, blank: Draft, composer: Composer) -> list[range] | None:
        """The statements that may give a verb its body part. None if it must have its own."""
        if not blank.is_listed:
            others = [*note.diagnoses[:2], *note.before(blank.statement, _NEAREST)]
            is_vouched = note.find(
                "done", range(max(verb.first - _LEADING, blank.statement.start), verb.past)
            )
            is_own = is_vouched and not verb_of(verb.verb).subordinate and not note.titles
            return others if is_telling(verb) else note.diagnoses[:1] if is_own else None
        if verb_of(verb.verb).only_listed and not verb.anatomy:
            return None
        is_alone = len(note.titles) == 1 and not note.is_joined(blank.clause.start)
        is_common = all(x.named_part for x in composer.actions[:1]) and not verb.anatomy
        return None if is_common and not is_alone else [*note.diagnoses[:_NEAREST], *note.titles[:_NEAREST]]


def _donors(note: Note, head: Head, clause: range, free: list[Term]) -> list[Term]:
    """The sites that a graft comes `from`, or that stand before `bone graft`."""
    if not verb_of(head.terms[0].verb).has_a_donor:
        return []
    first = next((x.start for x in note.find("from", range(head.places.stop, clause.stop))), clause.stop)
    is_of_bone = note.says("bone_graft", [clause])
    return [x for x in free if first < x.first < clause.stop or (is_of_bone and x.past == head.places.start)]


def _takes_a_part(note: Note, head: Head, blank: Draft) -> bool:
    """In `resection of a cecal polyp`, the organ only says where something is (B3.8)."""
    plain = [x for x in head.terms if verb_of(x.verb).takes_out and not x.anatomy]
    own = range(blank.words.start, _before_an_aside(note, blank).stop)

    def is_qualified(word: Term) -> bool:
        is_apart = word.verb or word.side or note.pauses[word.first] or note.is_joined(word.first)
        return not is_apart and all(row.kind != "part" for row in word.anatomy)

    qualifies = (x.anatomy and x.past == y.first and is_qualified(y) for x, y in pairwise(note.terms(own)))
    return bool(plain) and (note.says("lesion", [own]) or (plain[0] is head.terms[0] and any(qualifies)))


def _before_an_aside(note: Note, draft: Draft) -> range:
    """Its clause, up to a word such as `for` or `via`."""
    asides = note.find("aside", range(draft.words.stop, draft.clause.stop))
    return range(draft.clause.start, asides[0].start if asides else draft.clause.stop)
