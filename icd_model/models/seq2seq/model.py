"""`seq2seq` behind the model protocol."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray

from icd_model.codes.code_set import CodeSet
from icd_model.errors import UserError
from icd_model.models.epochs import keep_best_epoch
from icd_model.models.examples import Example, examples, hold_out
from icd_model.models.protocol import Abilities, Loading, TrainingData
from icd_model.models.seq2seq.decoding import Decoded, decode
from icd_model.models.seq2seq.network import Network
from icd_model.models.seq2seq.settings import Seq2SeqSettings
from icd_model.models.seq2seq.subwords import Subwords, commonest_pieces
from icd_model.models.seq2seq.training import Trainer
from icd_model.models.thresholds import best_first, report_on
from icd_model.models.weights import read_network, write_network
from icd_model.records.calibration import Calibration, unmeasured
from icd_model.records.documents import Span
from icd_model.records.passages import Passage, is_aligned
from icd_model.records.results import RankedCode
from icd_model.text.analysis import Analysis
from icd_model.text.tokeniser import folded_words

_NEAR_PEAK = 0.3
_CLAUSE_END = re.compile(r"[.,;:?()\n]")


class _Names(msgspec.Struct, frozen=True):
    pieces: list[str]
    codes: list[str]
    longest: int
    """The most codes that a training text had."""
    encoder: str = "ngrams"


class Seq2SeqModel:
    Settings = Seq2SeqSettings
    abilities = Abilities(needs_aligned_lines=True)
    gains_from_gpu = True

    def __init__(self, network: Network, names: _Names, code_set: CodeSet, report: Calibration) -> None:
        self._network = network
        self._names = names
        self._subwords = Subwords(names.pieces, names.encoder)
        self._code_set = code_set
        self.report = report

    @classmethod
    def fit(cls, data: TrainingData, settings: Seq2SeqSettings) -> Self:
        train, held_out = _examples(data)
        codes = sorted({code for example in (*train, *held_out) for code in example.codes} & set(data.codes))
        train += [
            Example(data.code_set.descriptions[code], (code,)) for code in codes if code in data.code_set
        ]
        columns = {code: column for column, code in enumerate(codes)}
        texts = folded_words([example.text for example in train])
        pairs = [(text, [columns[code] for code in x.codes]) for text, x in zip(texts, train, strict=True)]
        pieces = commonest_pieces((text for text, _ in pairs), settings.subwords, settings.encoder)
        names = _Names(pieces, codes, max(len(gold) for _, gold in pairs), settings.encoder)
        with torch.random.fork_rng():
            torch.manual_seed(data.seed)
            network = Network(len(pieces), codes, settings).to(data.device)
            model = cls(network, names, data.code_set, unmeasured(0.0))
            trainer = Trainer(network, model._subwords, pairs, settings, data.progress)
            epoch, _ = keep_best_epoch(
                network,
                trainer.run_epoch,
                lambda: model._report(held_out).figures.get("f1", 0.0),
                settings.epochs,
                settings.patience,
            )
        network.double()
        report = model._report(held_out)
        model.report = replace(report, figures={**report.figures, "best_epoch": epoch})
        return model

    def _report(self, held_out: Sequence[Example]) -> Calibration:
        texts = folded_words([example.text for example in held_out])
        given = {
            index: [(self._names.codes[at], decoded.scores[at]) for at in decoded.sequence]
            for index, decoded in decode(self._network, self._subwords, texts, self._names.longest)
        }
        return report_on((given[index] for index in range(len(texts))), held_out)

    def predict(self, analysis: Analysis, top: int) -> list[list[RankedCode]]:
        folded = analysis.words()
        results: list[list[RankedCode]] = [[] for _ in folded]
        for index, decoded in decode(self._network, self._subwords, folded, self._names.longest):
            if folded[index]:
                results[index] = self._ranked(
                    decoded, analysis.passages[index], analysis.tokens.spans(index), top
                )
        return results

    def _ranked(
        self, decoded: Decoded, passage: Passage, spans: Sequence[Span], top: int
    ) -> list[RankedCode]:
        scores, text = decoded.scores, passage.text
        assigned = [at for at in decoded.sequence if scores[at] >= self.report.of(passage.kind).assigned]
        assigned.sort(key=lambda at: -scores[at])
        others = [at for at in best_first(scores, top).tolist() if at not in assigned]
        peaks = [_around_peak(row, text, spans) for row in decoded.attention[: len(decoded.sequence) + 1]]
        ranked = []
        for at in [*assigned, *others][: max(top, len(assigned))]:
            code, peak = self._names.codes[at], (peaks[decoded.steps[at]],)
            description = self._code_set.describe(code)
            ranked.append(RankedCode(code, description, float(scores[at]), at in assigned, evidence=peak))
        return ranked

    def save(self, folder: Path) -> None:
        write_network(folder, self._network, self._names)

    @classmethod
    def load(cls, source: Loading, settings: Seq2SeqSettings) -> Self:
        weights, names = read_network(source.folder, _Names)
        network = Network(len(names.pieces), names.codes, settings)
        network.load_state_dict(weights)
        return cls(network.double().to(source.device), names, source.code_set, source.report)


def _examples(data: TrainingData) -> tuple[list[Example], Sequence[Example]]:
    """What to learn from, and what to choose the epoch and the threshold on."""
    labelled = examples(data.train)
    terms = [Example(term.text, term.codes) for term in data.dictionary]
    if not any(example.codes for example in (*labelled, *terms)):
        raise UserError("The seq2seq model needs a labelled corpus or a --dictionary.")
    # It reads a line at a time, so raw certificates cannot judge it.
    dev = examples(document for document in data.dev if is_aligned(document) or not document.lines)
    train, held_out = hold_out(labelled or terms, dev, data.seed)
    return [*train, *(terms if labelled else ())], held_out


def _around_peak(weights: NDArray[np.float64], text: str, spans: Sequence[Span]) -> Span:
    """The word at the attention's peak, with its neighbours in the clause that get much of it too."""

    def joined(left: int) -> bool:
        return not _CLAUSE_END.search(text, spans[left].end, spans[left + 1].start)

    first = last = int(weights.argmax())
    near = weights > _NEAR_PEAK * weights[first]
    while first > 0 and near[first - 1] and joined(first - 1):
        first -= 1
    while last + 1 < len(weights) and near[last + 1] and joined(last):
        last += 1
    return Span(spans[first].start, spans[last].end)
