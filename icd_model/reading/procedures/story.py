"""Finds the procedures that a report does not list: in its story, its first line or only their steps."""

from collections.abc import Iterator

from icd_model.reading.procedures.clauses import Clauses
from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.heads import is_telling
from icd_model.reading.procedures.knowledge import fits, is_general, knowledge
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import PART, SURGICAL, Tables, part_of
from icd_model.reading.procedures.timing import is_done
from icd_model.records.results import Setting
from icd_model.text.context.cues import Section

MOST_STATEMENTS = 1000
_HEADLINE_WORDS, _OPENING_WORDS, _BESIDE_A_BARE_NAME = 12, 40, 3
_OBSTETRICS = "1"


def headline(note: Note, clauses: Clauses) -> list[Draft]:
    """A report with no heading for its procedure may open with the name of one."""
    for places, section, _ in [] if note.titles else note.sentences[:1]:
        is_open = section in {Section.NARRATIVE, Section.FINDINGS} and not note.find("story", places)
        if is_open and len(places) <= _HEADLINE_WORDS:
            found = clauses.drafts(note, places, is_listed=True)
            return [x for x in found if x.is_named and is_done(note, x.words, places)]
    return []


def with_story(
    note: Note, listed: list[Draft], clauses: Clauses, tables: Tables, setting: Setting
) -> list[Draft]:
    """The story of an operation only tells how its title was done. That of a stay may have more."""
    drafts = listed.copy()
    if not listed or any(x.section is Section.COURSE for x in note.story):
        for draft in _told(note, clauses, setting):
            if not any(_is_told_again(draft, x) for x in drafts):
                drafts.append(draft)
    if implied := _implied(note, [x for x in drafts if not _is_guessed(x)], tables):
        drafts = [*(x for x in drafts if not _is_guessed(x)), implied]
    if note.says("newborn", [range(_OPENING_WORDS)]):
        return [x for x in drafts if x.is_listed or not x.code.startswith(_OBSTETRICS)]
    return drafts


def _told(note: Note, clauses: Clauses, setting: Setting) -> Iterator[Draft]:
    """A hospital names what it did with no verb. Elsewhere some word must say that it was done."""
    is_operation = note.says("theatre", note.whole)
    for places, section, _ in note.story[:MOST_STATEMENTS]:
        is_sure = section is Section.STEPS or note.says("done", [places])
        for draft in clauses.drafts(note, places, is_listed=False):
            is_plain = draft.is_named or any(map(is_telling, note.terms(draft.words)))
            # A name by itself among the opening words is one of the patient's antecedents.
            is_opening = section is not Section.COURSE and places.start <= _OPENING_WORDS
            is_past = is_opening and len(places) <= len(draft.words) + _BESIDE_A_BARE_NAME
            is_vouched = is_sure or (is_plain and (is_operation or (setting == "inpatient" and not is_past)))
            is_minor = fits(knowledge().only_if_listed, draft.code) and not fits(
                knowledge().even_if_told, draft.code
            )
            if is_vouched and not is_minor and is_done(note, draft.words, places):
                yield draft


def _implied(note: Note, drafts: list[Draft], tables: Tables) -> Draft | None:
    for row in knowledge().implied:
        groups, code = row.said.split(), tables.like(row.code)
        is_said = all(note.says(group, note.steps) for group in groups)
        if code and is_said and not any(fits(row.unless, x.code) for x in drafts):
            words, sentence = next((x, own) for own in note.steps for x in note.find(groups[0], own))
            if is_done(note, words, sentence):
                return Draft(code, words, sentence, sentence, is_listed=False)
    return None


def _is_guessed(draft: Draft) -> bool:
    """Whether its body part came from another statement."""
    return not (draft.is_named or draft.is_listed or PART in draft.stated)


def _is_told_again(told: Draft, known: Draft) -> bool:
    is_alike = told.code[:PART] == known.code[:PART]
    if known.is_listed:
        return is_alike or (
            told.code[0] == known.code[0] == SURGICAL and part_of(told.code) == part_of(known.code)
        )
    return (
        is_alike
        and told.statement != known.statement
        and (_is_guessed(told) or is_general(part_of(told.code)))
    )
