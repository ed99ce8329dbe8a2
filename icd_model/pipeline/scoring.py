"""The first two stages: from documents to each passage's ranked codes."""

from collections.abc import Sequence

from icd_model.codes.spelling import System
from icd_model.models.completeness import DEPTH
from icd_model.models.protocol import CodingModel, MatchesPhrases
from icd_model.pipeline.batch import Batch, CodedPassage
from icd_model.reading.line_codes import keeps_codes
from icd_model.records.passages import Passage, passages_of
from icd_model.records.results import assigned_codes
from icd_model.text.analysis import Analysis, analyse
from icd_model.text.context.cues import load_cues
from icd_model.text.spellings import Spellings

_MOST_SPELLINGS = 150_000


class Analyse:
    def __init__(self, language: str, system: System) -> None:
        self._system, self._cues = system, load_cues(language, system is System.PCS)
        self._spellings = Spellings()

    def __call__(self, batch: Batch) -> None:
        """A line that came with codes is still read, as the context of any open line beside it."""
        is_open = [
            not x.lines or not all(keeps_codes(y, self._system) for y in x.lines) for x in batch.documents
        ]
        batch.analysis = self.passages([x for x in passages_of(batch.documents) if is_open[x.document]])

    def passages(self, passages: Sequence[Passage]) -> Analysis:
        """Spellings that a failure may have left half numbered are not kept."""
        spellings, self._spellings = self._spellings, Spellings()
        analysis = analyse(passages, self._cues, spellings)
        if len(spellings.forms) < _MOST_SPELLINGS:
            self._spellings = spellings
        return analysis


class Score:
    def __init__(self, model: CodingModel, reads_statements: bool) -> None:
        """The reader of statements weighs mentions by their wordings alone."""
        self._predict = model.predict
        self._for_reading = (
            model.predict_untrained
            if reads_statements and isinstance(model, MatchesPhrases)
            else model.predict
        )

    def __call__(self, batch: Batch) -> None:
        if passages := batch.analysis.passages:
            predict = self._for_reading if batch.context == "apply" else self._predict
            ranked = zip(passages, predict(batch.analysis, max(batch.top, DEPTH)), strict=True)
            batch.passages = [CodedPassage(x, codes, assigned_codes(codes)) for x, codes in ranked]
