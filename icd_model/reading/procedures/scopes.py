"""Reads in the steps of an endoscopy what was done through the scope, and where."""

from collections.abc import Iterator

from icd_model.reading.procedures.composing import Composer
from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import ThroughScope, fits, is_general, knowledge, verb_of
from icd_model.reading.procedures.lexicon import Term
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import APPROACH, DEVICE, PART, Tables, part_of
from icd_model.reading.procedures.timing import is_done

_ENDOSCOPIC = "8"


def through_scopes(note: Note, drafts: list[Draft], tables: Tables) -> list[Draft]:
    """What the steps place more exactly takes the place of what the title left general."""
    for row in knowledge().through_scopes:
        if first := next((x for x in drafts if fits(row.codes, x.code)), None):
            steps = note.steps if first.is_listed or note.says("theatre", note.whole) else [first.statement]
            found = list(_done(note, steps, row, tables))
            kinds = set(map(_kind, found))
            drafts = [x for x in drafts if _kind(x) not in kinds] + found
    return drafts


def _kind(draft: Draft) -> str:
    return draft.code[:PART] + draft.code[APPROACH:]


def _done(note: Note, steps: list[range], row: ThroughScope, tables: Tables) -> Iterator[Draft]:
    """Samples are of the sites that follow. Anything else is of the last site that was named."""
    last: list[Term] = []
    for sentence in steps:
        terms = note.terms(sentence)
        sites = [x for x in terms if not x.verb and x.anatomy and x.anatomy[0].kind == "part"]
        sites = [x for x in sites if x.anatomy[0].parts[0] in row.systems]
        for verb in (x for x in terms if x.verb in row.verbs.split()):
            words, composer = range(verb.first, verb.past), Composer(tables, note, verb, sentence)
            own = [x for x in sites if x.first > verb.first and verb_of(verb.verb).samples]
            own = own or [x for x in sites if x.first < verb.first][-1:] or sites[:1] or last
            codes = [y for x in own for y in composer.at(x.anatomy[0])[:1] if is_done(note, words, sentence)]
            for code in [x for x in codes if not is_general(part_of(x))] or codes:
                code = tables.like(code[:APPROACH] + _ENDOSCOPIC + code[DEVICE:]) or code
                yield Draft(code, words, sentence, sentence, is_listed=False, stated={PART, APPROACH})
        last = sites[-1:] or last
