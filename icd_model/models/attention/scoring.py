"""Every code's logit for each text, in bounded memory."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor

from icd_model.models.attention.batches import Batcher
from icd_model.models.attention.network import Network
from icd_model.models.attention.vectors import Text
from icd_model.models.batching import by_length

_TEXTS_AT_ONCE = 8
_CODES_AT_ONCE = 1024


@torch.no_grad()
def logits_of(
    network: Network, batcher: Batcher, texts: Sequence[Text], codes: Tensor
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Each text's index and its logits, shortest text first, rounded so that padding leaves no trace."""
    network.eval()
    for group in by_length([len(text) for text in texts], _TEXTS_AT_ONCE):
        batch = batcher.batch([texts[index] for index in group])
        logits = torch.cat([network(batch, part) for part in torch.split(codes, _CODES_AT_ONCE)], dim=1)
        yield from zip(group, logits.double().cpu().numpy().round(5), strict=True)


def ranked(logits: NDArray[np.float64], top: int, threshold: float = np.inf) -> list[tuple[int, float]]:
    """The places and scores of the `top` codes and of all that reach the threshold, best first."""
    scores = expit(logits).round(6)
    # By logit, since scores near 0 and 1 are equal once rounded.
    order = np.argsort(-logits, kind="stable")[: max(top, np.count_nonzero(scores >= threshold))]
    return list(zip(order.tolist(), scores[order].tolist(), strict=True))
