"""Fits the ranker's networks."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from icd_model.compiled import Array
from icd_model.models.evidence.network import Correction, restored

PARTS = 4
_INNER = 16
_FEWEST_STEPS = 200


class Lesson(NamedTuple):
    features: Array
    """(rows, inputs)"""
    prior: Array
    """This, `target` and `weight`: (rows, outputs)."""
    target: Array
    weight: Array
    part: Array
    """For each row, the member that must not see it."""


class Schedule(NamedTuple):
    ramps: int
    hidden: int
    epochs: int
    batch: int
    dropout: float
    decay: float
    rate: float
    penalty: float
    """On the weights, in rows: the fewer the rows, the nearer the result stays to the prior."""


def fit_correction(lesson: Lesson, schedule: Schedule, seed: int, device: str) -> Correction:
    """A member for each of the PARTS, trained on the others, and a last one trained on all."""
    generator = torch.Generator().manual_seed(seed)
    network = _untrained(lesson, schedule, generator).to(device)
    features, prior, target, weight, part = (torch.from_numpy(a).to(device, torch.float32) for a in lesson)
    members = torch.arange(PARTS + 1, device=device)[:, None]
    rows, batch = len(features), min(schedule.batch, len(features))
    per_epoch = rows // batch
    steps = max(schedule.epochs * per_epoch, _FEWEST_STEPS)
    # Drawing each batch's dropout afresh would take longer than the step itself.
    masks = torch.rand(8 * batch, len(network.column), generator=generator) >= schedule.dropout
    masks = masks.to(device) / (1 - schedule.dropout)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=schedule.decay, fused=True)
    for step in range(steps):
        if step % per_epoch == 0:
            order = torch.randperm(rows, generator=generator).to(device)
        chosen = order[step % per_epoch * batch :][:batch]
        optimiser.param_groups[0]["lr"] = schedule.rate * min((step + 1) / 50, 1 - step / steps)
        logit = (
            network(network.ramps(features[chosen]) * masks[step * 97 % (7 * batch) :][:batch])
            + prior[chosen]
        )
        seen = weight[chosen] * (part[chosen] != members)[:, :, None]
        loss = functional.binary_cross_entropy_with_logits(
            logit, target[chosen].expand_as(logit), seen, reduction="sum"
        )
        size = sum(layer.square().sum() for layer in (network.first, network.second, network.third))
        optimiser.zero_grad()
        torch.autograd.backward(loss / batch + schedule.penalty / rows * size)
        optimiser.step()
        if step % 50 == 49 or step == steps - 1:
            _drop_vanishing_weights(network)
    return restored(network.state_dict())


def _untrained(lesson: Lesson, schedule: Schedule, generator: torch.Generator) -> Correction:
    sample = lesson.features[:: len(lesson.features) // 50_000 + 1]
    ramps = []
    # What never varied in training gets no ramp, and so cannot act on other data.
    for column, values in enumerate(sample.T):
        levels = np.unique(np.quantile(values, np.linspace(0, 1, schedule.ramps + 1)))
        ramps += [(column, low, 1 / (high - low)) for low, high in pairwise(levels) if high - low > 1e-4]
    network = Correction(PARTS + 1, len(ramps), schedule.hidden, _INNER, lesson.target.shape[1])
    with torch.no_grad():
        for buffer, values in zip(
            ("column", "start", "slope"), np.array(ramps).reshape(-1, 3).T, strict=True
        ):
            network.get_buffer(buffer).copy_(torch.from_numpy(values))
        network.centre.copy_(network.ramps(torch.from_numpy(sample)).mean(dim=0))
        network.first.normal_(0, 2 * max(len(ramps), 1) ** -0.5, generator=generator)
        network.second.normal_(0, schedule.hidden**-0.5, generator=generator)
        network.third.normal_(0, 0.1, generator=generator)
    return network


@torch.no_grad()
def _drop_vanishing_weights(network: Correction) -> None:
    """Processors are very slow on denormal numbers."""
    for parameter in network.parameters():
        parameter[parameter.abs() < 1e-6] = 0
