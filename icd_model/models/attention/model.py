"""`attention` behind the model protocol."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
import torch
from msgspec.structs import replace
from torch import Tensor

from icd_model.codes.code_set import CodeSet
from icd_model.errors import UserError
from icd_model.models.attention.batches import Batcher
from icd_model.models.attention.network import Network
from icd_model.models.attention.peaks import peak_spans
from icd_model.models.attention.scoring import logits_of, ranked
from icd_model.models.attention.settings import AttentionSettings
from icd_model.models.attention.training import Split, Trainer
from icd_model.models.attention.vectors import Text, pretrained_vectors
from icd_model.models.descriptions import distinct_codes
from icd_model.models.examples import Example, examples, hold_out
from icd_model.models.protocol import Abilities, Loading, TrainingData
from icd_model.models.thresholds import report_on
from icd_model.models.weights import read_network, write_network
from icd_model.records.calibration import Calibration
from icd_model.records.results import DEFAULT_TOP, RankedCode
from icd_model.text.analysis import Analysis
from icd_model.text.tokeniser import folded_words


class _Names(msgspec.Struct, frozen=True):
    words: list[str]
    codes: list[str]


class AttentionModel:
    Settings = AttentionSettings
    abilities = Abilities()
    gains_from_gpu = True

    def __init__(
        self,
        network: Network,
        names: _Names,
        settings: AttentionSettings,
        code_set: CodeSet,
        report: Calibration,
    ) -> None:
        # In double precision, what a batch or the number of threads changes is lost when scores are rounded.
        network.ngrams.double()
        network.codes.double()
        self._network = network
        self._names = names
        self._floor = settings.threshold
        self._code_set = code_set
        self._batcher = _batcher(network, names)
        self.report = report

    @classmethod
    def fit(cls, data: TrainingData, settings: AttentionSettings) -> Self:
        train, held_out = hold_out(examples(data.train), examples(data.dev), data.seed)
        train = [*train, *(Example(term.text, term.codes) for term in data.dictionary)]
        if not held_out or not any(example.codes for example in train):
            raise UserError("The attention model needs a labelled corpus. Give one, or use --model evidence.")
        learned, judged = _split(train), _split(held_out)
        codes = distinct_codes(data)
        descriptions = folded_words([data.code_set.describe(code) or code for code in codes])
        with torch.random.fork_rng():
            torch.manual_seed(data.seed)
            data.progress("Word vectors", 0, 1)
            unlabelled = folded_words(data.unlabelled)
            vocabulary, vectors = pretrained_vectors(
                [*learned.texts, *descriptions], unlabelled, settings, data.device
            )
            data.progress("Word vectors", 1, 1)
            names = _Names(vocabulary, codes)
            network = Network(vectors, _means(descriptions, vocabulary, vectors), settings).to(data.device)
            batcher = _batcher(network, names)
            figures = Trainer(network, batcher, codes, settings).fit(learned, judged, data.progress)
        rankings = {}
        every_code = torch.arange(len(codes), device=data.device)
        for index, logits in logits_of(network, batcher, judged.texts, every_code):
            rankings[index] = [(codes[at], score) for at, score in ranked(logits, DEFAULT_TOP)]
            data.progress("Threshold", len(rankings), len(held_out))
        report = report_on((rankings[index] for index in range(len(held_out))), held_out)
        return cls(network, names, settings, data.code_set, replace(report, figures=report.figures | figures))

    def predict(self, analysis: Analysis, top: int) -> list[list[RankedCode]]:
        folded = analysis.words()
        codes = torch.arange(len(self._names.codes), device=self._batcher.device)
        results: list[list[RankedCode]] = [[] for _ in folded]
        for index, logits in logits_of(self._network, self._batcher, folded, codes):
            threshold = self.report.of(analysis.passages[index].kind).assigned
            best = [pair for pair in ranked(logits, top, threshold) if pair[1] >= self._floor]
            if not folded[index]:
                continue
            spans = analysis.tokens.spans(index)
            batch = self._batcher.batch([folded[index]])
            assigned = sum(score >= threshold for _, score in best)
            mentions = peak_spans(self._network, batch, spans, [at for at, _ in best], assigned)
            for rank, ((at, score), found) in enumerate(zip(best, mentions, strict=True)):
                code = self._names.codes[at]
                description = self._code_set.describe(code)
                results[index].append(RankedCode(code, description, score, rank < assigned, evidence=found))
        return results

    def save(self, folder: Path) -> None:
        write_network(folder, self._network, self._names)

    @classmethod
    def load(cls, source: Loading, settings: AttentionSettings) -> Self:
        weights, names = read_network(source.folder, _Names)
        network = Network(weights["words"], weights["descriptions"], settings)
        network.load_state_dict(weights)
        return cls(network.to(source.device), names, settings, source.code_set, source.report)


def _split(found: Sequence[Example]) -> Split:
    return Split(folded_words([example.text for example in found]), [example.codes for example in found])


def _batcher(network: Network, names: _Names) -> Batcher:
    rows = {word: row for row, word in enumerate(names.words)}
    return Batcher(rows, network.words.shape[1], network.ngrams.window, network.words.device.type)


def _means(descriptions: Sequence[Text], vocabulary: Sequence[str], vectors: Tensor) -> Tensor:
    """L1: the mean of each description's pretrained vectors."""
    rows = {word: row for row, word in enumerate(vocabulary)}
    ids = torch.tensor([rows[word] for description in descriptions for word in description], dtype=torch.long)
    offsets = torch.tensor([0, *map(len, descriptions[:-1])]).cumsum(dim=0)
    return torch.nn.functional.embedding_bag(ids, vectors, offsets, mode="mean")
