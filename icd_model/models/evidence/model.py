"""The `evidence` model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
import numpy as np

from icd_model.codes.code_set import CodeSet
from icd_model.documents import Document
from icd_model.models.evidence.answers import Names, rank
from icd_model.models.evidence.batches import chunks, make_batch, passages_of, select
from icd_model.models.evidence.calibration import PRIOR_THRESHOLD, report_out_of_fold
from icd_model.models.evidence.fitting import found_right, plan_folds, run_trials
from icd_model.models.evidence.knowledge import SEARCHES, Knowledge, Search, propose
from icd_model.models.evidence.learning import learn
from icd_model.models.evidence.ranker import Ranker, judge
from icd_model.models.evidence.rehearsal import fit_ranker
from icd_model.models.evidence.storage import load_arrays, save_arrays
from icd_model.models.protocol import Loading, Report, TrainingData
from icd_model.results import RankedCode
from icd_model.text.lexicon import Lexicon, Vocabulary

_FILE = "words.json"
_KINDS = {False: "reports", True: "lines"}
_FEWEST_RIGHT = 40
"""With fewer labels among the candidates, the prior ranks alone."""


class _Words(msgspec.Struct, frozen=True):
    vocabulary: Vocabulary
    codes: list[str]
    entries: list[str]
    search: Search
    thresholds: dict[str, float]
    """For each kind of passage that has a trained ranker."""


class EvidenceModel:
    class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
        folds: Annotated[int, msgspec.Meta(ge=2, le=50)] = 8
        search: Literal["fast", "wide"] = "fast"

    def __init__(
        self,
        words: _Words,
        code_set: CodeSet,
        knowledge: Knowledge,
        rankers: dict[str, Ranker],
        report: Report,
        device: str,
    ) -> None:
        self.report, self._device = report, device
        self._words, self._knowledge, self._rankers = words, knowledge, rankers
        self._lexicon = Lexicon(words.vocabulary)
        self._names = Names(words.codes, [code_set.describe(code) for code in words.codes], words.entries)

    @classmethod
    def fit(cls, data: TrainingData, settings: Settings) -> Self:
        data.progress("Reading terms and descriptions", 0, 1)
        plan = plan_folds(data, settings.folds)
        data.progress("Reading terms and descriptions", 1, 1)
        rankers, reports, search = {}, {}, SEARCHES[settings.search]
        for is_line, trials in run_trials(plan, data, search).items():
            if found_right(plan, trials) >= _FEWEST_RIGHT:
                kind = _KINDS[is_line]
                data.progress(f"Training the ranker for {kind}", 0, 1)
                rankers[kind], outcome = fit_ranker(plan.corpus, trials, data.seed, data.device)
                reports[kind] = report_out_of_fold(plan, trials, outcome)
                data.progress(f"Training the ranker for {kind}", 1, 1)
        data.progress("Learning from every document", 0, 1)
        knowledge, entries = learn(plan.corpus, plan.taught, search)
        data.progress("Learning from every document", 1, 1)
        thresholds = {kind: report.threshold for kind, report in reports.items()}
        words = _Words(plan.corpus.lexicon.vocabulary, list(data.codes), entries.tolist(), search, thresholds)
        commonest = _KINDS[bool(2 * plan.is_line.sum() > len(plan.is_line))]
        return cls(
            words,
            data.code_set,
            knowledge,
            rankers,
            reports.get(commonest, Report(PRIOR_THRESHOLD)),
            data.device,
        )

    def predict(self, documents: Sequence[Document], top: int) -> list[list[RankedCode]]:
        self._lexicon.trim()
        passages = passages_of(documents)
        batch = make_batch(passages, self._lexicon)
        is_line = np.array([passage.line is not None for passage in passages], bool)
        results: list[list[RankedCode]] = [[] for _ in documents]
        for wanted, kind in _KINDS.items():
            ranker = self._rankers.get(kind)
            threshold = self._words.thresholds.get(kind, PRIOR_THRESHOLD)
            for part in chunks(batch, np.flatnonzero(is_line == wanted)):
                own, chosen = select(batch, part), [passages[number] for number in part.tolist()]
                judged, score = judge(
                    ranker,
                    propose(self._knowledge, own, self._words.search)[0],
                    self._knowledge.catalogue,
                    self._device,
                )
                lines = [passage.line for passage in chosen]
                ranked = rank(judged, score, own.tokens, lines, self._names, threshold, top)
                for passage, codes in zip(chosen, ranked, strict=True):
                    results[passage.document] += codes
        return results

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(self._words))
        save_arrays(folder, self._knowledge, self._rankers)

    @classmethod
    def load(cls, source: Loading, settings: Settings) -> Self:
        words = msgspec.json.decode((source.folder / _FILE).read_bytes(), type=_Words)
        knowledge, rankers = load_arrays(source.folder, list(words.thresholds))
        return cls(words, source.code_set, knowledge, rankers, source.report, source.device)
