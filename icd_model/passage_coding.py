"""From passages to their codes: the model's scores, then the guidelines, then the site's own rules."""

from collections.abc import Sequence
from dataclasses import dataclass

from icd_model.artifact import TrainedModel
from icd_model.codes.spelling import System
from icd_model.documents import Span
from icd_model.models.completeness import DEPTH, chance_of
from icd_model.models.kinds import FOR_COMPARISON
from icd_model.passages import Passage
from icd_model.results import ContextMode, RankedCode, Setting
from icd_model.rules.context import Contexts
from icd_model.rules.guidelines.rulebook import Rulebook
from icd_model.rules.line_causes import LineCauses, add_cause, is_apart
from icd_model.rules.local import LocalRules
from icd_model.text.analysis import Analysis, analyse
from icd_model.text.context.cues import load_cues
from icd_model.text.spellings import Spellings

_MOST_SPELLINGS = 150_000
_UNMEASURED = 0.5
"""The most chance of a code set that guidelines have changed, since training measured the model's own."""


@dataclass
class CodedPassage:
    codes: list[RankedCode]
    chance: float | None
    """That the assigned codes are wholly right."""
    uncoded: Sequence[Span] = ()


class PassageCoder:
    def __init__(self, trained: TrainedModel) -> None:
        self._model, self._manifest = trained.model, trained.manifest
        language = trained.manifest.language
        self._cues = load_cues(language, trained.manifest.system is System.PCS)
        self._spellings = Spellings()
        practice = trained.manifest.practice
        self._rulebook = Rulebook(trained.code_set, language, practice) if practice.rules else None
        self._lines = LineCauses(language) if trained.manifest.system is not System.PCS else None

    def code(
        self,
        passages: Sequence[Passage],
        top: int,
        context: ContextMode,
        guidelines: Setting | None,
        rules: LocalRules | None,
    ) -> list[CodedPassage]:
        if not passages:
            return []
        analysis = self._analyse(passages)
        ranked = self._model.predict(analysis, max(top, DEPTH))
        own = [_assigned(codes) for codes in ranked]
        ranked = [self._decided(analysis, n, codes, context, guidelines) for n, codes in enumerate(ranked)]
        manifest, uncoded = (
            self._manifest,
            [self._uncoded(*pair) for pair in zip(passages, ranked, strict=True)],
        )
        if manifest.certificates.several_a_line and manifest.kind not in FOR_COMPARISON:
            for number in self._add_causes(passages, ranked, uncoded, context):
                uncoded[number] = self._uncoded(passages[number], ranked[number])
        found = []
        for number, (passage, codes) in enumerate(zip(passages, ranked, strict=True)):
            most = 1.0 if _assigned(codes) == own[number] else _UNMEASURED
            if rules:
                codes = rules.apply(analysis, number, codes, context == "apply")
                uncoded[number] = self._uncoded(passage, codes, rules.ignored(analysis, number))
            coded = CodedPassage(codes, self._chance(passage, codes, most), uncoded[number])
            if passage.line is not None:
                for code in codes:
                    code.line = passage.line
            if top < DEPTH:
                least = self._manifest.report.of(passage.kind).assigned
                coded.codes = [
                    x for n, x in enumerate(codes) if n < top or x.assigned or x.score >= least > 0
                ]
            found.append(coded)
        return found

    def _analyse(self, passages: Sequence[Passage]) -> Analysis:
        """Spellings that a failure may have left half numbered are not kept."""
        spellings, self._spellings = self._spellings, Spellings()
        analysis = analyse(passages, self._cues, spellings)
        if len(spellings.forms) < _MOST_SPELLINGS:
            self._spellings = spellings
        return analysis

    def _decided(
        self,
        analysis: Analysis,
        number: int,
        codes: list[RankedCode],
        context: ContextMode,
        guidelines: Setting | None,
    ) -> list[RankedCode]:
        passage = analysis.passages[number]
        if context == "apply" and self._rulebook and passage.line is None:
            codes = self._rulebook.decide(analysis, number, codes, guidelines)
        elif context == "apply" and (passage.line is None or analysis.scopes_of(number)):
            codes = Contexts(passage.text, analysis.scopes_of(number), analysis.sections_of(number)).apply(
                codes
            )
        if self._lines and passage.line is not None:
            self._lines.abstain(passage.text, codes)
        return codes

    def _uncoded(
        self, passage: Passage, codes: Sequence[RankedCode], ignored: Sequence[Span] = ()
    ) -> list[Span]:
        return (
            self._lines.unexplained(passage.text, codes, ignored)
            if self._lines and passage.line is not None
            else []
        )

    def _add_causes(
        self,
        passages: Sequence[Passage],
        ranked: Sequence[list[RankedCode]],
        uncoded: Sequence[list[Span]],
        context: ContextMode,
    ) -> set[int]:
        """Codes alone the words that no code explains, and gives the lines that gained a code by it."""
        parts = [
            (at, x)
            for at, own in enumerate(uncoded)
            for x in own
            if is_apart(passages[at].text, x, ranked[at])
        ]
        gained = set()
        if parts:
            alone = [
                passages[at]._replace(document=n, text=passages[at].text[span.start : span.end])
                for n, (at, span) in enumerate(parts)
            ]
            analysis = self._analyse(alone)
            for number, found in enumerate(self._model.predict(analysis, 0)):
                at, span = parts[number]
                if add_cause(ranked[at], self._decided(analysis, number, found, context, None), span):
                    gained.add(at)
        return gained

    def _chance(self, passage: Passage, codes: Sequence[RankedCode], most: float) -> float | None:
        if passage.line is not None and not passage.text.strip():
            return 1.0
        if (completeness := self._manifest.report.of(passage.kind).completeness) is None:
            return None
        scores = [(code.score, code.assigned) for code in codes if code.assigned or not code.reason]
        return min(chance_of(completeness, scores, len(passage.text)), most)


def _assigned(codes: Sequence[RankedCode]) -> set[str]:
    return {code.code for code in codes if code.assigned}
