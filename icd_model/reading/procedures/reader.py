"""Reads an encounter's procedures: those that the report lists, and those that its story tells."""

from collections.abc import Iterator, Sequence

from icd_model.codes.code_set import CodeSet
from icd_model.languages.operations import anatomy_of
from icd_model.languages.vocabulary import operations_of
from icd_model.reading.naming import Naming
from icd_model.reading.procedures.clauses import Clauses
from icd_model.reading.procedures.counting import counted
from icd_model.reading.procedures.details import Detailer
from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.findings import finding_from
from icd_model.reading.procedures.lexicon import Lexicon
from icd_model.reading.procedures.names import Names
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.scopes import through_scopes
from icd_model.reading.procedures.story import MOST_STATEMENTS, headline, with_story
from icd_model.reading.procedures.tables import COMPLETE, Tables
from icd_model.reading.procedures.timing import is_done, is_withheld
from icd_model.reading.reader import Reading
from icd_model.records.findings import Finding, finding_of
from icd_model.records.results import Setting

_COVERED = 0.6
"""The share of a title that a wording of the model's must match."""


def has_reader(code_set: CodeSet, language: str) -> bool:
    """Procedures are read by their axes only in a language that has the words, and into complete codes."""
    return bool(anatomy_of(language)) and any(len(code) == COMPLETE for code in code_set.descriptions)


class ProcedureReader:
    def __init__(self, naming: Naming) -> None:
        code_set = naming.hierarchy.code_set
        self._lexicon = Lexicon(naming.language, naming.sides, naming.function_words)
        own = [(text, (code,)) for code, listed in code_set.synonyms.items() for text in listed]
        names = Names([*code_set.operations.items(), *own, *operations_of(naming.language)], self._lexicon)
        self._tables = Tables(naming)
        self._clauses, self._detailer = Clauses(names, self._tables), Detailer(self._tables)

    def read(self, readings: Sequence[Reading], setting: Setting) -> None:
        for reading in readings:
            note, found = Note(reading.report, self._lexicon), dict[str, Finding]()
            listed = list(self._listed(note, reading)) or headline(note, self._clauses)
            for draft in self._completed(
                note, with_story(note, listed, self._clauses, self._tables, setting)
            ):
                if own := found.get(draft.code):
                    own.evidence = tuple(dict.fromkeys((*own.evidence, note.span(draft.words))))
                else:
                    found[draft.code] = finding_from(note, draft, self._tables)
            reading.findings[:0] = found.values()
            reading.findings.extend(_set_aside(reading))

    def _listed(self, note: Note, reading: Reading) -> Iterator[Draft]:
        for title in note.titles[:MOST_STATEMENTS]:
            found = (
                list(self._clauses.drafts(note, title, True))
                or list(self._clauses.nearest(note, title))
                or self._suggested(note, title, reading)
            )
            for draft in found:
                if is_withheld(note, draft) or (note.is_bare and not is_done(note, draft.words, title)):
                    reading.findings.append(self._withheld(note, draft))
                else:
                    yield draft
            if not found and _wants_a_code(note, title):
                reading.uncoded.append(note.span(title))

    def _suggested(self, note: Note, title: range, reading: Reading) -> list[Draft]:
        """The model's code for a title that it matches almost whole, as by an entry of the official index."""
        span = note.span(title)
        for found in (x for x in reading.suggested if x.assigned):
            covered = sum(x.end - x.start for x in found.evidence if x.overlaps(span))
            if covered >= _COVERED * (span.end - span.start) and (code := self._tables.like(found.code)):
                return [Draft(code, title, title, title, is_listed=True)]
        return []

    def _completed(self, note: Note, drafts: list[Draft]) -> list[Draft]:
        detailer, tables = self._detailer, self._tables
        drafts = through_scopes(note, [detailer.chosen(note, x) for x in drafts], tables)
        drafts = [x for draft in drafts for x in counted(note, draft, tables)]
        drafts += [detailer.chosen(note, x) for x in detailer.further(note, drafts)]
        return [x for draft in drafts for x in detailer.on_sides(note, draft)]

    def _withheld(self, note: Note, draft: Draft) -> Finding:
        finding = finding_from(note, draft, self._tables)
        mention = note.report.contexts.mention(finding.evidence[0])
        finding.assigned, finding.context, finding.cue = False, mention.context, mention.cue
        finding.reason, finding.alternatives = "not done in this encounter", ()
        return finding


def _wants_a_code(note: Note, title: range) -> bool:
    is_spoken = any(note.words[at].isalpha() and note.starts[at] not in note.report.denied for at in title)
    is_excused = note.is_bare or note.has_at("none", title.start) or note.find("technique", title)
    return is_spoken and not is_excused


def _set_aside(reading: Reading) -> list[Finding]:
    """What the model assigns by its wordings alone, and the reader has not found."""
    read = {x.code for x in reading.findings}
    found = [finding_of(x) for x in reading.suggested if x.assigned and x.code not in read]
    for finding in reading.report.contexts.apply(found):
        if finding.assigned:
            finding.assigned, finding.reason = False, "not read as a procedure of this encounter"
    return found
