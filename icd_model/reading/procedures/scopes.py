"""Reads in the steps of an endoscopy what was done through the scope, and where."""

from collections.abc import Iterator
from dataclasses import replace

from icd_model.reading.procedures.composing import Composer
from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import fits, is_general, knowledge
from icd_model.reading.procedures.lexicon import Term
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import APPROACH, PART, Tables, part_of


def through_scopes(note: Note, drafts: list[Draft], composer: Composer, tables: Tables) -> list[Draft]:
    """What the steps place more exactly takes the place of what the title left general."""
    for row in knowledge().through_scopes:
        if first := next((x for x in drafts if fits(row.codes, x.code)), None):
            steps = note.steps if first.is_listed or note.says("theatre", note.whole) else [first.statement]
            found = [
                replace(x, code=code)
                for x in _done(note, steps, row.verbs.split(), row.systems, composer)
                if (code := tables.like(f"{x.code[:APPROACH]}8{x.code[APPROACH + 1 :]}"))
            ]
            kinds = {_kind(x) for x in found}
            drafts = [x for x in drafts if _kind(x) not in kinds] + found
    return drafts


def _kind(draft: Draft) -> str:
    return draft.code[:PART] + draft.code[APPROACH:]


def _done(
    note: Note, steps: list[range], verbs: list[str], systems: str, composer: Composer
) -> Iterator[Draft]:
    """A sentence that names no site is about the last one that was named."""
    last: list[Term] = []
    for sentence in steps:
        terms = note.terms(sentence)
        sites = [
            x
            for x in terms
            if not x.verb and any(y.kind == "part" and y.parts[0] in systems for y in x.anatomy)
        ]
        for verb in (x for x in terms if x.verb in verbs and note.is_done(range(x.first, x.past), sentence)):
            own = [x for x in sites if x.first > verb.first] if verb.verb == "biopsy" else []
            own = own or [x for x in sites if x.first < verb.first][-1:] or sites[:1] or last
            codes = [y for x in own for y in composer.codes(note, verb, sentence, x.anatomy[0], [])[:1]]
            for code in [x for x in codes if not is_general(part_of(x))] or codes:
                yield Draft(
                    code, range(verb.first, verb.past), sentence, sentence, False, stated={PART, APPROACH}
                )
        last = sites[-1:] or last
