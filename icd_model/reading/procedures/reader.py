"""Reads an encounter's procedures: those that the report lists, and those that its story tells."""

from collections.abc import Iterable, Iterator, Sequence

from icd_model.codes.code_set import CodeSet
from icd_model.languages.operations import anatomy_of
from icd_model.languages.vocabulary import operations_of
from icd_model.reading.naming import Naming
from icd_model.reading.procedures.clauses import Clauses
from icd_model.reading.procedures.counting import counted
from icd_model.reading.procedures.details import Detailer
from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import fits, is_general, knowledge
from icd_model.reading.procedures.lexicon import Lexicon
from icd_model.reading.procedures.names import Names
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.scopes import through_scopes
from icd_model.reading.procedures.tables import APPROACH, COMPLETE, DEVICE, PART, Tables, part_of
from icd_model.reading.reader import Reading
from icd_model.records.findings import Alternative, Details, Finding, finding_of
from icd_model.records.results import Setting
from icd_model.text.context.cues import Section

_SCORES = {(True, True): 0.8, (True, False): 0.55, (False, True): 0.65, (False, False): 0.5}
"""By whether a procedure is listed, and whether it is named."""
_ALTERNATIVES, _MOST_STATEMENTS, _HEADLINE_WORDS, _OPENING_WORDS = 5, 1000, 12, 40
_OBSTETRICS, _COVERED = "1", 0.6


def has_reader(code_set: CodeSet, language: str) -> bool:
    """Procedures are read by their axes only in a language that has the words, and into complete codes."""
    return bool(anatomy_of(language)) and any(len(code) == COMPLETE for code in code_set.descriptions)


class ProcedureReader:
    def __init__(self, naming: Naming) -> None:
        self._lexicon = Lexicon(naming.language, naming.sides, naming.function_words)
        self._tables, self._describe = Tables(naming), naming.hierarchy.code_set.describe
        code_set = naming.hierarchy.code_set
        own = [(x, (code,)) for code, listed in code_set.synonyms.items() for x in listed]
        names = Names([*code_set.operations.items(), *own, *operations_of(naming.language)], self._lexicon)
        self._clauses = Clauses(names, self._tables)
        self._detailer = Detailer(self._tables)

    def read(self, readings: Sequence[Reading], setting: Setting) -> None:
        for reading in readings:
            note = Note(reading.report, self._lexicon)
            drafts = self._listed(note, reading) or self._headline(note)
            if not drafts or any(x.section is Section.COURSE for x in note.story):
                for draft in self._told(note, setting):
                    drafts += [] if any(_is_same(draft, x) for x in drafts) else [draft]
            drafts += self._implied(note, drafts)
            if note.says("newborn", [range(_OPENING_WORDS)]):
                drafts = [x for x in drafts if x.is_listed or not x.code.startswith(_OBSTETRICS)]
            reading.findings.extend(self._findings(note, self._completed(note, drafts)))
            reading.findings.extend(_set_aside(reading))

    def _listed(self, note: Note, reading: Reading) -> list[Draft]:
        drafts = []
        for title in note.titles[:_MOST_STATEMENTS]:
            found = list(self._clauses.drafts(note, title, is_listed=True)) or self._suggested(
                note, title, reading
            )
            for draft in found:
                if note.is_withheld(draft.words, draft.clause):
                    reading.findings.append(self._withheld(note, draft))
                else:
                    drafts.append(draft)
            if not found and note.wants_a_code(title):
                reading.uncoded.append(note.span(title))
        return drafts

    def _suggested(self, note: Note, title: range, reading: Reading) -> list[Draft]:
        """The model's code for a title that it matches almost whole, as by an entry of the official index."""
        span = note.span(title)
        for found in (x for x in reading.suggested if x.assigned):
            covered = sum(
                min(x.end, span.end) - max(x.start, span.start) for x in found.evidence if x.overlaps(span)
            )
            if covered >= _COVERED * (span.end - span.start) and (code := self._tables.like(found.code)):
                return [Draft(code, title, title, title, is_listed=True)]
        return []

    def _told(self, note: Note, setting: Setting) -> Iterator[Draft]:
        """A hospital names what it did with no verb. Elsewhere some word must say that it was done."""
        is_operation = note.says("theatre", note.whole)
        for places, section in note.story[:_MOST_STATEMENTS]:
            is_sure = note.says("done", [places]) or section is Section.STEPS
            for draft in self._clauses.drafts(note, places, is_listed=False):
                is_plain = draft.is_named or any(note.is_telling(x, places) for x in note.terms(draft.words))
                # A name by itself among the opening words is one of the patient's antecedents.
                is_plain &= (
                    is_operation or places.start > _OPENING_WORDS or len(places) > len(draft.words) + 3
                )
                is_vouched = is_sure or (is_plain and (is_operation or setting == "inpatient"))
                if (
                    is_vouched
                    and not fits(knowledge().only_if_listed, draft.code)
                    and note.is_done(draft.words, places)
                ):
                    yield draft

    def _implied(self, note: Note, drafts: list[Draft]) -> list[Draft]:
        for row in () if note.titles else knowledge().implied:
            groups, code = row.said.split(), self._tables.like(row.code)
            is_said = all(note.says(group, note.steps) for group in groups)
            if code and is_said and not any(fits(row.unless, x.code) for x in drafts):
                words, sentence = next((x, own) for own in note.steps for x in note.find(groups[0], own))
                if note.is_done(words, sentence):
                    return [Draft(code, words, sentence, sentence, is_listed=False)]
        return []

    def _headline(self, note: Note) -> list[Draft]:
        """A report with no heading for its procedure may open with the name of one."""
        first = note.sentences[0].places if note.sentences and not note.titles else range(0)
        if not 0 < len(first) <= _HEADLINE_WORDS or note.find("telling", first):
            return []
        found = self._clauses.drafts(note, first, is_listed=True)
        is_open = note.sentences[0].section in {Section.NARRATIVE, Section.FINDINGS}
        return [x for x in found if is_open and x.is_named and note.is_done(x.words, first)]

    def _completed(self, note: Note, drafts: list[Draft]) -> list[Draft]:
        detailer = self._detailer
        for draft in drafts:
            detailer.choose(note, draft)
        drafts = through_scopes(note, drafts, self._clauses.composer, self._tables)
        drafts = [x for draft in drafts for x in counted(note, draft, self._tables)]
        further = [x for draft in drafts for x in detailer.further(note, draft)]
        for draft in further:
            detailer.choose(note, draft)
        drafts += further
        return [x for draft in drafts for x in detailer.on_sides(note, draft)]

    def _findings(self, note: Note, drafts: Iterable[Draft]) -> list[Finding]:
        """Each code once, with every place that tells of it."""
        found: dict[str, Finding] = {}
        for draft in drafts:
            if own := found.get(draft.code):
                own.evidence = tuple(dict.fromkeys((*own.evidence, note.span(draft.words))))
            else:
                found[draft.code] = self._finding(note, draft)
        return list(found.values())

    def _withheld(self, note: Note, draft: Draft) -> Finding:
        finding = self._finding(note, draft)
        mention = note.report.contexts.mention(finding.evidence[0])
        finding.assigned, finding.context, finding.cue = False, mention.context, mention.cue
        finding.reason = "not done in this encounter"
        return finding

    def _finding(self, note: Note, draft: Draft) -> Finding:
        code, missing = draft.code, self._missing(draft)
        score = round(_SCORES[draft.is_listed, draft.is_named] - 0.1 * ("side" in missing), 2)
        others = list(dict.fromkeys(x for x in self._rivals(draft, missing) if x != code))[:_ALTERNATIVES]
        return Finding(
            code, self._describe(code), score, (note.span(draft.words),),
            role="listed" if draft.is_listed else "treated", details=Details(side=draft.side),
            words=note.written(draft.clause), missing=missing, is_built=True,
            alternatives=tuple(Alternative(x, self._describe(x), round((1 - score) / (n + 2), 4)) for n, x in enumerate(others)),
        )  # fmt: skip

    def _missing(self, draft: Draft) -> tuple[str, ...]:
        """The axes that have their usual value, where the table has others and the report gives none."""
        code, tables = draft.code, self._tables
        if code[0] != "0":
            return ()
        is_open = {x: x not in draft.stated and len(tables.values(code, x)) > 1 for x in (APPROACH, DEVICE)}
        found = {
            "side": draft.side is None and bool(tables.sides(code[:APPROACH])),
            "approach": is_open[APPROACH] and code[APPROACH] in "04",
            "device": is_open[DEVICE] and code[DEVICE] != "Z" and code[2] in "GRU1",
        }
        return tuple(name for name, is_missing in found.items() if is_missing)

    def _rivals(self, draft: Draft, missing: tuple[str, ...]) -> Iterator[str]:
        """First those that differ in what is missing."""
        code, tables = draft.code, self._tables
        for side in ("left", "right", "both") if "side" in missing else ():
            yield from tables.on_side(code, side)
        near = [x for x in tables.rows(code[:APPROACH]) if sum(map(str.__ne__, x, code)) == 1]
        for name, axis in (("approach", APPROACH), ("device", DEVICE)):
            yield from [x for x in near if name in missing and x[axis] != code[axis]][:3]
        for rival in draft.rivals[:2]:
            yield from tables.on_side(rival, draft.side) if draft.side else [rival]
        yield from near


def _set_aside(reading: Reading) -> list[Finding]:
    """What the model assigns by its wordings alone, and the reader has not found."""
    read = {x.code for x in reading.findings}
    found = [finding_of(x) for x in reading.suggested if x.assigned and x.code not in read]
    for finding in reading.report.contexts.apply(found):
        if finding.assigned:
            finding.assigned, finding.reason = False, "not read as a procedure of this encounter"
    return found


def _is_same(told: Draft, known: Draft) -> bool:
    """Whether a story only tells again of a procedure, perhaps less exactly."""
    is_alike = told.code[:PART] == known.code[:PART]
    if known.is_listed:
        return is_alike or (
            told.code[0] == known.code[0] == "0" and part_of(told.code) == part_of(known.code)
        )
    is_vaguer = not (told.is_named or PART in told.stated) or is_general(part_of(told.code))
    return is_alike and told.statement != known.statement and is_vaguer
