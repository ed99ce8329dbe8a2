"""Reads in the steps of an endoscopy what was done through the scope, and where."""

from collections.abc import Iterator

from icd_model.reading.procedures.composing import Composer
from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import ThroughScope, fits, is_general, knowledge, verb_of
from icd_model.reading.procedures.lexicon import Term
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import APPROACH, DEVICE, PART, Tables, part_of, with_part
from icd_model.reading.procedures.timing import is_done

_ENDOSCOPIC, _EXCISED = "8", "0.B.8ZZ"


def through_scopes(note: Note, drafts: list[Draft], tables: Tables) -> list[Draft]:
    """What the steps place more exactly takes the place of what the title left general."""
    for row in knowledge().through_scopes:
        if first := next((x for x in drafts if fits(row.codes, x.code)), None):
            steps = note.steps if first.is_listed or note.says("theatre", note.whole) else [first.statement]
            found = list(_done(note, steps, row, tables))
            for draft in (x for x in drafts if fits(_EXCISED, x.code) and is_general(part_of(x.code))):
                if _kind(draft) not in map(_kind, found):
                    found += _at_signs(note, steps, row, draft, tables)
            kinds = set(map(_kind, found))
            drafts = [x for x in drafts if _kind(x) not in kinds] + found
    return drafts


def _kind(draft: Draft) -> str:
    return draft.code[:PART] + draft.code[APPROACH:]


def _sites(note: Note, places: range, row: ThroughScope) -> list[Term]:
    found = [x for x in note.terms(places) if not x.verb and x.anatomy and x.anatomy[0].kind == "part"]
    return [x for x in found if x.anatomy[0].parts[0] in row.systems and not note.has_at("landmark", x.first)]


def _at_signs(
    note: Note, steps: list[range], row: ThroughScope, draft: Draft, tables: Tables
) -> Iterator[Draft]:
    for sentence in (x for x in steps if note.says(row.sign, [x])):
        for site in _sites(note, sentence, row):
            if code := tables.like(with_part(draft.code, site.anatomy[0].parts.split()[0])):
                yield draft.with_code(code, {PART, APPROACH})


def _done(note: Note, steps: list[range], row: ThroughScope, tables: Tables) -> Iterator[Draft]:
    """Samples are of the sites that follow. Anything else is of the last site that was named.

    A site that the scope only passes, or that is normal, gives way to that of the diagnosis.
    """
    last: list[Term] = []
    diagnosed = [x for places in note.diagnoses[:1] for x in _sites(note, places, row)][:1]
    for sentence in steps:
        terms, sites = note.terms(sentence), _sites(note, sentence, row)
        for verb in (x for x in terms if x.verb in row.verbs.split()):
            words, composer = range(verb.first, verb.past), Composer(tables, note, verb, sentence)
            own = [x for x in sites if x.first > verb.first and verb_of(verb.verb).samples]
            own = own or [x for x in sites if x.first < verb.first][-1:] or sites[:1] or last
            codes = [y for x in own for y in composer.at(x.anatomy[0])[:1] if is_done(note, words, sentence)]
            for code in [x for x in codes if not is_general(part_of(x))] or codes:
                code = tables.like(code[:APPROACH] + _ENDOSCOPIC + code[DEVICE:]) or code
                yield Draft(code, words, sentence, sentence, is_listed=False, stated={PART, APPROACH})
        is_passed = note.says("passed", [sentence]) and not note.says("lesion", [sentence])
        last = (diagnosed if is_passed else []) or sites[-1:] or last
