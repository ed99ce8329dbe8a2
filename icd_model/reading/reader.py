"""What every reader gives, and the words that they all look for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from icd_model.languages.folders import folded_phrases
from icd_model.languages.vocabulary import drugs_of
from icd_model.languages.wording import wording_of
from icd_model.reading.facts import drugs_in, figures_in
from icd_model.reading.mentions import read_mentions
from icd_model.reading.report_text import ReportText
from icd_model.records.findings import Finding
from icd_model.records.results import RankedCode, Setting
from icd_model.text.analysis import Analysis
from icd_model.text.phrases import PhraseFinder


class Reading(NamedTuple):
    report: ReportText
    findings: list[Finding]
    facts: list[Finding]
    """The drugs and the figures, which only a rule can give a code."""
    suggested: list[RankedCode]
    """The model's ranking."""


class MentionReader:
    def __init__(self, language: str) -> None:
        markers = wording_of(language).markers.items()
        self._markers = PhraseFinder(
            (x, marker) for marker, listed in markers for x in folded_phrases(listed)
        )
        self._drugs = PhraseFinder(drugs_of(language).items())

    def read(
        self, analysis: Analysis, ranked: Sequence[list[RankedCode]], setting: Setting
    ) -> Iterator[tuple[int, Reading]]:
        """For each passage that is a report."""
        markers, drugs = self._markers.find(analysis), self._drugs.find(analysis)
        for number, (passage, codes) in enumerate(zip(analysis.passages, ranked, strict=True)):
            if passage.line is None:
                report = ReportText(analysis, number, markers.get(number, ()))
                findings = read_mentions(report, codes, setting)
                facts = [*drugs_in(report, drugs.get(number, ())), *figures_in(report)]
                yield number, Reading(report, findings, facts, report.contexts.apply(codes))
