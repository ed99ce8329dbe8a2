"""Fits the encoder-decoder by teacher forcing."""

from collections.abc import Sequence

import torch
from torch.nn.functional import cross_entropy

from icd_model.models.batching import shuffled_by_length
from icd_model.models.protocol import Progress
from icd_model.models.seq2seq.network import END, Network
from icd_model.models.seq2seq.settings import Seq2SeqSettings
from icd_model.models.seq2seq.subwords import Subwords

_PADDING = -1


class Trainer:
    def __init__(
        self,
        network: Network,
        subwords: Subwords,
        pairs: Sequence[tuple[Sequence[str], Sequence[int]]],
        settings: Seq2SeqSettings,
        progress: Progress,
    ) -> None:
        self._network = network
        self._subwords = subwords
        self._pairs = pairs
        self._batch = settings.batch
        self._progress = progress
        table = network.encoder.subwords.weight
        self._dense = [parameter for parameter in network.parameters() if parameter is not table]
        self._optimisers = (
            torch.optim.Adam(self._dense, settings.rate, fused=True),
            torch.optim.SparseAdam([table], settings.rate),
        )

    def run_epoch(self, epoch: int) -> None:
        self._network.train()
        groups = shuffled_by_length([len(text) for text, _ in self._pairs], self._batch)
        for done, group in enumerate(groups, 1):
            self._step([self._pairs[at] for at in group])
            self._progress(f"Epoch {epoch}", done, len(groups))

    def _step(self, pairs: Sequence[tuple[Sequence[str], Sequence[int]]]) -> None:
        device = self._network.decoder.own.device.type
        longest = max(len(codes) for _, codes in pairs)
        rows = [
            [END, *(code + 1 for code in codes), END, *[_PADDING] * (longest - len(codes))]
            for _, codes in pairs
        ]
        outputs = torch.tensor(rows, device=device)
        memory = self._network.encoder(self._subwords.source([text for text, _ in pairs], device))
        logits, _, _ = self._network.decoder(outputs[:, :-1].clamp(min=END), memory, memory.summary)
        loss = cross_entropy(logits.flatten(0, 1), outputs[:, 1:].flatten(), ignore_index=_PADDING)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._dense, 1.0)
        for optimiser in self._optimisers:
            optimiser.step()
            optimiser.zero_grad()
