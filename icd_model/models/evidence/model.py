"""The `evidence` model."""

from pathlib import Path
from typing import Self

import numpy as np

from icd_model.codes.code_set import CodeSet
from icd_model.models.devices import one_thread
from icd_model.models.evidence.batches import make_batch
from icd_model.models.evidence.ranking.decode import Names, assign_line, decode
from icd_model.models.evidence.ranking.ranker import make_ranker
from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.storage import Learned, load_learned, save_learned
from icd_model.models.protocol import Abilities, Loading, TrainingData
from icd_model.records.calibration import Calibration
from icd_model.records.passages import PASSAGE_KINDS
from icd_model.records.results import RankedCode
from icd_model.text.analysis import Analysis
from icd_model.text.lexicon import Lexicon


class EvidenceModel:
    Settings = EvidenceSettings
    abilities = Abilities(needs_aligned_lines=True, knows_language=True, codes_part_of_a_line=True)

    def __init__(self, learned: Learned, code_set: CodeSet, report: Calibration) -> None:
        self.report, self._learned = report, learned
        self.gains_from_gpu = learned.proposer.dense is not None
        self._lexicon = Lexicon(learned.vocabulary, learned.known)
        self._names = Names(learned.codes, code_set.describe, learned.entries)
        catalogue, everyday = learned.proposer.tables.catalogue, bool(learned.proposer.is_everyday.any())
        self._rankers = {
            kind: make_ranker(
                learned.networks.get(kind),
                catalogue,
                everyday and kind == "reports",
                learned.proposer.floor,
                learned.proposer.columns,
            )
            for kind in PASSAGE_KINDS
        }

    @classmethod
    def fit(cls, data: TrainingData, settings: EvidenceSettings) -> Self:
        from icd_model.models.evidence.training.fit import fit_model

        learned, report = fit_model(data, settings)
        return cls(learned, data.code_set, report)

    @one_thread()
    def predict(self, analysis: Analysis, top: int) -> list[list[RankedCode]]:
        self._lexicon.trim()
        passages, batch = analysis.passages, make_batch(analysis, self._lexicon)
        results: list[list[RankedCode]] = [[] for _ in passages]
        for kind, ranker in self._rankers.items():
            chosen = np.flatnonzero([passage.kind == kind for passage in passages])
            for part, query, candidates, _ in self._learned.proposer.propose(
                passages, batch, chosen, self._lexicon.words
            ):
                scored = ranker.rank(query, candidates)
                ranked = decode(query, scored, self._names, self.report.of(kind).assigned, top)
                for number, codes in zip(part.tolist(), ranked, strict=True):
                    results[number] = codes
        if "lines" in self._learned.networks:
            if self._learned.line_context:
                self._learned.line_context.rescore(passages, results)
            for passage, codes in zip(passages, results, strict=True):
                if passage.line is not None:
                    assign_line(codes, self.report.lines.assigned)
        return results

    def save(self, folder: Path) -> None:
        save_learned(folder, self._learned)

    @classmethod
    def load(cls, source: Loading, settings: EvidenceSettings) -> Self:
        learned = load_learned(source.folder, source.format_version, settings, source.device)
        if learned.codes == (listed := list(source.code_set.descriptions)):
            learned = learned._replace(codes=listed)  # One copy of each string is enough.
        return cls(learned, source.code_set, source.report)
