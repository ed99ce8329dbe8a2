"""Finds which of the guidelines' rules a site's labels follow."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.labels import codes_of
from icd_model.models.protocol import CodingModel, TrainingData
from icd_model.reading.axes import Axes
from icd_model.reading.mentions import MentionReader
from icd_model.reading.naming import Naming
from icd_model.reading.reader import Preparation, Reading
from icd_model.records.documents import Document
from icd_model.records.passages import passages_of
from icd_model.records.practice import Record
from icd_model.records.results import Setting, assigned_codes
from icd_model.rules.guidelines.case import Case, Rule
from icd_model.rules.guidelines.rulebook import RULES
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues

MEASURED = 2000
"""The most reports on which the rules are tried."""
_CONTRADICTING = 3
"""How many rules the labels must clearly go against, to be of another practice."""


class Trial(NamedTuple):
    """Of the rules, on labelled reports."""

    reports: Sequence[Document]
    records: dict[str, Record]
    given: list[set[str]]
    """Each report's codes, under the rules that were kept."""


def every_rule() -> dict[str, Record]:
    return {rule.name: Record() for rule in RULES}


def tried_on_mentions(data: TrainingData, model: CodingModel, setting: Setting) -> Trial:
    """A model that does not cross-validate is measured on what it learned from."""
    numbers, system = list(data.held_out)[:MEASURED], data.code_set.system
    documents = [data.train[x] for x in numbers] or [x for x in data.train if not x.lines][:MEASURED]
    analysis = analyse(passages_of(documents), load_cues(data.language, system is System.PCS))
    codes = [data.held_out[x] for x in numbers] or (model.predict(analysis, 0) if documents else [])
    axes = Axes(Naming(Hierarchy(data.code_set), data.language))
    assigned = [[x for x in own if x.assigned] for own in codes]
    readings = list(Preparation(axes.naming).readings(analysis, assigned).values())
    MentionReader().read(readings, setting)
    return try_rules(documents, readings, axes, setting)


def try_rules(
    reports: Sequence[Document], readings: Sequence[Reading], axes: Axes, setting: Setting
) -> Trial:
    """Tries each rule after those that were kept."""

    def cases(rules: Iterable[Rule]) -> Sequence[Case]:
        copies = [x._replace(findings=[replace(y) for y in x.findings]) for x in readings]
        fresh = [Case(x, axes, setting) for x in copies]
        for rule in rules:
            for case in fresh:
                case.findings.apply(rule.edits(case))
        return fresh

    records: dict[Rule, Record] = {}
    current = cases([])
    for rule in RULES:
        record = records[rule] = Record()
        for case, document in zip(current, reports, strict=True):
            before, gold = assigned_codes(case.findings.all), codes_of(document)
            case.findings.apply(rule.edits(case))
            after = assigned_codes(case.findings.all)
            record.added_right += len((after - before) & gold)
            record.added_wrong += len(after - before - gold)
            record.dropped_right += len((before - after) & gold)
            record.dropped_wrong += len(before - after - gold)
        if not record.is_followed:
            current = cases(x for x, own in records.items() if own.is_followed)
    given = [assigned_codes(x.findings.all) for x in current]
    return Trial(reports, {rule.name: record for rule, record in records.items()}, given)


def contradicted(records: Mapping[str, Record]) -> list[str]:
    """The rules that the labels go against, if they are of another practice than the guidelines'.

    A site that only leaves out optional codes, such as long-term drugs, is not.
    """
    against = [name for name, x in records.items() if x.is_refuted and x.dropped_right]
    return against if len(against) >= _CONTRADICTING else []
