"""What every reader is given and gives, and the words that they all look for."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, Protocol

from icd_model.languages.folders import folded_phrases
from icd_model.languages.vocabulary import drugs_of
from icd_model.languages.wording import Marker, wording_of
from icd_model.reading.facts import drugs_in, figures_in, stated_finder, stated_in
from icd_model.reading.naming import Naming
from icd_model.reading.report_text import ReportText
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.records.results import RankedCode, Setting
from icd_model.text.analysis import Analysis
from icd_model.text.phrases import PhraseFinder


class Reading(NamedTuple):
    report: ReportText
    findings: list[Finding]
    facts: list[Finding]
    """The drugs, devices, figures and set phrases, which only a rule can give a code."""
    suggested: list[RankedCode]
    """The model's ranking."""
    uncoded: list[Span]
    """The listed diagnoses that have no finding."""


class Reader(Protocol):
    def read(self, readings: Sequence[Reading], setting: Setting) -> None:
        """Fills the `findings` and the `uncoded` of each."""


class Preparation:
    """What is done to a batch before any reader sees it."""

    def __init__(self, naming: Naming) -> None:
        self._naming = naming
        self._markers, self._drugs, self._stated = _finders(naming.language)

    def readings(self, analysis: Analysis, ranked: Sequence[list[RankedCode]]) -> Mapping[int, Reading]:
        """For each passage that is a report, one with no findings yet."""
        markers, drugs, readings = self._markers.find(analysis), self._drugs.find(analysis), {}
        stated = self._stated.find(analysis)
        for number, (passage, codes) in enumerate(zip(analysis.passages, ranked, strict=True)):
            if passage.line is None:
                report = ReportText(analysis, number, markers.get(number, ()), self._naming)
                facts = [*drugs_in(report, drugs.get(number, ())), *figures_in(report)]
                facts += stated_in(report, stated.get(number, ()))
                readings[number] = Reading(report, [], facts, codes, [])
        return readings


@cache
def _finders(language: str) -> tuple[PhraseFinder[Marker], PhraseFinder[str], PhraseFinder[Finding]]:
    wording = wording_of(language)
    markers = ((x, marker) for marker, listed in wording.markers.items() for x in folded_phrases(listed))
    return PhraseFinder(markers), PhraseFinder(drugs_of(language).items()), stated_finder(wording)
