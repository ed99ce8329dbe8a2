"""Fits the network, and keeps its best epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from icd_model.metrics.ranking import DEPTH, average_precision
from icd_model.models.attention.batches import Batcher
from icd_model.models.attention.network import Network
from icd_model.models.attention.scoring import logits_of, ranked
from icd_model.models.attention.settings import AttentionSettings
from icd_model.models.attention.vectors import Text
from icd_model.models.batching import shuffled_by_length
from icd_model.models.epochs import keep_best_epoch
from icd_model.models.protocol import Progress


@dataclass(frozen=True)
class Split:
    texts: Sequence[Text]
    gold: Sequence[Sequence[str]]


class Trainer:
    def __init__(
        self, network: Network, batcher: Batcher, codes: Sequence[str], settings: AttentionSettings
    ) -> None:
        self._network = network
        self._batcher = batcher
        self._codes = codes
        self._columns = {code: column for column, code in enumerate(codes)}
        self._settings = settings
        self._mixed = batcher.device == "cuda"
        self._scaler = torch.GradScaler(batcher.device, enabled=self._mixed)
        layers = [*network.ngrams.parameters(), *network.codes.parameters()]
        self._optimisers = (
            torch.optim.Adam(layers, settings.rate, fused=True),
            torch.optim.SparseAdam([network.words], settings.rate),
        )

    def fit(self, train: Split, held_out: Split, progress: Progress) -> dict[str, float]:
        """Leaves the network at its best epoch, and gives that epoch and its MAP."""
        settings = self._settings
        gold = [[self._columns[code] for code in codes] for codes in train.gold]
        positives = sum(map(len, gold))
        weight = max(1, len(gold) * len(self._codes) / positives - 1) if settings.loss == "weighted" else 1
        judged = self._judged_codes(train, held_out)

        def run_epoch(epoch: int) -> None:
            groups = shuffled_by_length([len(text) for text in train.texts], settings.batch)
            for done, group in enumerate(groups, 1):
                self._step([train.texts[at] for at in group], [gold[at] for at in group], weight)
                progress(f"Epoch {epoch}", done, len(groups))

        epoch, reached = keep_best_epoch(
            self._network, run_epoch, lambda: self._map(held_out, judged), settings.epochs, settings.patience
        )
        return {"best_epoch": epoch, "best_epoch_map": round(reached, 4)}

    def _step(self, texts: Sequence[Text], gold: Sequence[Sequence[int]], positive_weight: float) -> None:
        device = self._batcher.device
        targets = torch.zeros(len(texts), len(self._codes))
        for row, columns in enumerate(gold):
            targets[row, list(columns)] = 1
        codes, stands_for = self._sample_codes(targets.any(dim=0))
        self._network.train()
        with torch.autocast(device, enabled=self._mixed):
            logits = self._network(self._batcher.batch(texts), codes.to(device))
        loss = binary_cross_entropy_with_logits(
            logits.float(),
            targets[:, codes].to(device),
            weight=stands_for.to(device),
            pos_weight=torch.tensor(float(positive_weight), device=device),
        )
        torch.autograd.backward(self._scaler.scale(loss))
        for optimiser in self._optimisers:
            self._scaler.step(optimiser)
            optimiser.zero_grad()
        self._scaler.update()

    def _sample_codes(self, is_gold: Tensor) -> tuple[Tensor, Tensor]:
        """The step's codes, and the weights that make their loss an unbiased estimate of all codes'."""
        count, limit = len(is_gold), self._settings.codes_per_step
        if count <= limit:
            return torch.arange(count), torch.ones(count)
        gold, others = is_gold.nonzero()[:, 0], (~is_gold).nonzero()[:, 0]
        sample = others[torch.randperm(len(others))[:limit]]
        weights = torch.cat([torch.ones(len(gold)), torch.ones(len(sample)) * len(others) / len(sample)])
        return torch.cat([gold, sample]), weights * len(weights) / count

    def _judged_codes(self, train: Split, held_out: Split) -> list[int]:
        """The codes ranked to compare epochs: of a large table, only those that label some text."""
        if len(self._codes) <= self._settings.codes_per_step:
            return list(range(len(self._codes)))
        used = {code for codes in (*train.gold, *held_out.gold) for code in codes}
        return [column for column, code in enumerate(self._codes) if code in used]

    def _map(self, held_out: Split, judged: Sequence[int]) -> float:
        codes = torch.tensor(judged, device=self._batcher.device)
        precisions = []
        for index, logits in logits_of(self._network, self._batcher, held_out.texts, codes):
            ranking = [self._codes[judged[at]] for at, _ in ranked(logits, DEPTH)]
            precisions.append(average_precision(ranking, set(held_out.gold[index])))
        return fmean(precisions)
