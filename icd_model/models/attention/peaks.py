"""Evidence: the words under each code's attention peaks."""

import math
from collections import defaultdict
from collections.abc import Sequence

import torch

from icd_model.models.attention.batches import Batch
from icd_model.models.attention.network import Network
from icd_model.records.documents import Span

_MENTION = math.log(0.25)
"""An n-gram with this share of the peak's attention is another mention."""
_TELLING = 0.3
"""A word at an n-gram's edge stays if it has this share of the best word's likeness to the description."""


@torch.no_grad()
def peak_spans(
    network: Network, batch: Batch, words: Sequence[Span], codes: Sequence[int], assigned: int
) -> list[tuple[Span, ...]]:
    """For a batch of one text, each code's strongest mention, and all for the first `assigned` codes."""
    columns = torch.tensor(codes, dtype=torch.long, device=batch.ids.device)
    margins = (torch.arange(len(codes), device=columns.device) < assigned)[:, None] * _MENTION
    found: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for start, block in zip(network.block_starts(batch), network.affinities(batch, columns), strict=True):
        affinity = block[0].round(decimals=5)
        near = affinity >= affinity.amax(dim=1, keepdim=True) + margins
        for (row, at), strength in zip(near.nonzero().tolist(), affinity[near].tolist(), strict=True):
            found[row].append((-strength, start + at))
    distinct, places = torch.unique(batch.ids[0], return_inverse=True)
    likeness = (network.queries(columns) @ network.embed(distinct, batch.unknown).T).cpu().numpy().round(5)
    word_columns = places[: len(words)].cpu().numpy()
    mentions = []
    for row in range(len(codes)):
        peaks = sorted(found[row])
        spans, taken = [], set[int]()
        for weakness, at in peaks if row < assigned else peaks[:1]:
            if peaks[0][0] - weakness < _MENTION:
                break
            first, last = _telling(likeness[row, word_columns[at : at + network.ngrams.window]].tolist())
            if taken.isdisjoint(covered := range(at + first, at + last + 1)):
                taken.update(covered)
                spans.append(Span(words[at + first].start, words[at + last].end))
        mentions.append(tuple(spans))
    return mentions


def _telling(likeness: Sequence[float]) -> tuple[int, int]:
    """The first and last word that matter: in "sin fiebre", the cue must stay outside the mention."""
    best = max(likeness)
    kept = [at for at, value in enumerate(likeness) if value >= min(best, _TELLING * best)]
    return kept[0], kept[-1]
