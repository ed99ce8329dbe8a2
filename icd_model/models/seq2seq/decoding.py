"""Greedy decoding, constrained to known codes that the sequence does not have yet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from icd_model.models.batching import by_length
from icd_model.models.seq2seq.network import END, Network
from icd_model.models.seq2seq.subwords import Source, Subwords

_TEXTS_AT_ONCE = 64


class Decoded(NamedTuple):
    sequence: list[int]
    """The codes given, by index."""
    scores: NDArray[np.float64]
    """(C,): each code's probability at the step that gave it, or else at its best step."""
    steps: NDArray[np.intp]
    """(C,): that step."""
    attention: NDArray[np.float64]
    """(steps, words)."""


def decode(
    network: Network, subwords: Subwords, texts: Sequence[Sequence[str]], longest: int
) -> Iterator[tuple[int, Decoded]]:
    """Each text's index and at most `longest` codes. Figures are rounded, so padding leaves no trace."""
    network.eval()
    device = network.decoder.own.device.type
    for group in by_length([len(text) for text in texts], _TEXTS_AT_ONCE):
        source = subwords.source([texts[index] for index in group], device)
        given, probabilities, attention = _greedy(network, source, longest)
        for row, index in enumerate(group):
            outputs = given[row].tolist()
            sequence = [output - 1 for output in outputs[: [*outputs, END].index(END)]]
            seen = probabilities[row, : len(sequence) + 1, 1:]
            steps = seen.argmax(axis=0)
            steps[sequence] = range(len(sequence))
            scores = seen[steps, np.arange(len(steps))]
            yield index, Decoded(sequence, scores, steps, attention[row, :, : len(texts[index])])


@torch.no_grad()
def _greedy(
    network: Network, source: Source, longest: int
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64]]:
    """The outputs (B, T), their probabilities (B, T, C + 1) and the attention (B, T, n)."""
    memory = network.encoder(source)
    state = memory.summary
    given = torch.full((len(source.words), 1), END, device=state.device)
    probabilities, attentions = [], []
    for _ in range(longest):
        logits, attention, state = network.decoder(given[:, -1:], memory, state)
        allowed = logits[:, 0].scatter(1, given, -torch.inf)
        allowed[:, END] = logits[:, 0, END]
        probabilities.append(allowed.double().softmax(dim=1).round(decimals=6))
        attentions.append(attention[:, 0].double().round(decimals=6))
        given = torch.cat([given, probabilities[-1].argmax(dim=1, keepdim=True)], dim=1)
        if (given[:, 1:] == END).any(dim=1).all():
            break
    return (
        given[:, 1:].cpu().numpy(),
        torch.stack(probabilities, dim=1).cpu().numpy(),
        torch.stack(attentions, dim=1).cpu().numpy(),
    )
