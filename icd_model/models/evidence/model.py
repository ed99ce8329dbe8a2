"""The `evidence` model."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.models.devices import one_thread
from icd_model.models.evidence.batches import make_batch
from icd_model.models.evidence.phrase_matches import phrase_matches
from icd_model.models.evidence.ranking.decode import Names, assign_line, decode
from icd_model.models.evidence.ranking.ranker import Ranker, make_ranker
from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.storage import Learned, load_learned, save_learned
from icd_model.models.protocol import Abilities, Loading, PhraseMatches, TrainingData
from icd_model.models.usage import Usage
from icd_model.numerics.arrays import owners_of
from icd_model.records.calibration import Calibration, unmeasured
from icd_model.records.passages import PASSAGE_KINDS, PassageKind
from icd_model.records.results import RankedCode
from icd_model.text.analysis import Analysis
from icd_model.text.lexicon import Lexicon


class EvidenceModel:
    Settings = EvidenceSettings
    abilities = Abilities(
        needs_aligned_lines=True, knows_language=True, codes_part_of_a_line=True, matches_phrases=True
    )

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
        self._untrained = make_ranker(
            None, catalogue, everyday, learned.proposer.floor, learned.proposer.columns
        )

    @classmethod
    def fit(cls, data: TrainingData, settings: EvidenceSettings) -> Self:
        from icd_model.models.evidence.training.fit import fit_model

        learned, report = fit_model(data, settings)
        return cls(learned, data.code_set, report)

    def predict(self, analysis: Analysis, top: int) -> list[list[RankedCode]]:
        return self._predict(analysis, top, self._rankers, self.report)

    def predict_untrained(self, analysis: Analysis, top: int) -> list[list[RankedCode]]:
        report = replace(self.report, reports=unmeasured(0.5).reports)
        return self._predict(analysis, top, self._rankers | {"reports": self._untrained}, report)

    @one_thread()
    def match_phrases(self, analysis: Analysis) -> PhraseMatches:
        batch, every = make_batch(analysis, self._lexicon), np.arange(len(analysis.passages))
        proposals = self._learned.proposer.propose(analysis.passages, batch, every, self._lexicon.words)
        return phrase_matches(proposals, self._learned.codes, self.usage.weights)

    @cached_property
    def usage(self) -> Usage:
        learned, index = self._learned, self._learned.proposer.tables.entries
        code = index.code[owners_of(index.starts)]
        return Usage(learned.vocabulary.stems, learned.codes, index.stem, code, index.weight)

    @one_thread()
    def _predict(
        self, analysis: Analysis, top: int, rankers: Mapping[PassageKind, Ranker], report: Calibration
    ) -> list[list[RankedCode]]:
        self._lexicon.trim()
        passages, batch = analysis.passages, make_batch(analysis, self._lexicon)
        results: list[list[RankedCode]] = [[] for _ in passages]
        for kind, ranker in rankers.items():
            chosen = np.flatnonzero([passage.kind == kind for passage in passages])
            for part, query, candidates, _ in self._learned.proposer.propose(
                passages, batch, chosen, self._lexicon.words
            ):
                scored = ranker.rank(query, candidates)
                ranked = decode(query, scored, self._names, report.of(kind).assigned, top)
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
