"""Fits the ranker's networks."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from icd_model.compiled import Array
from icd_model.models.evidence.ranker import Correction


class Lesson(NamedTuple):
    features: Array
    """(rows, inputs)"""
    prior: Array
    """This and `target`: (rows, outputs)."""
    target: Array
    weight: Array
    """(members, rows, outputs). 0 hides a row from a member."""


class Schedule(NamedTuple):
    hidden: int
    epochs: int
    batch: int
    decay: float
    """The weight penalty, in rows: the fewer the rows, the nearer the result stays to the prior."""


def fit_correction(lesson: Lesson, schedule: Schedule, seed: int, device: str) -> Correction:
    generator = torch.Generator().manual_seed(seed)
    (rows, inputs), members = lesson.features.shape, len(lesson.weight)
    network = Correction(members, inputs, schedule.hidden, lesson.target.shape[1])
    shift, spread = (
        lesson.features.mean(axis=0, dtype=np.float64),
        lesson.features.std(axis=0, dtype=np.float64),
    )
    # What never varied in training can teach nothing, and must not act on other data.
    scale = np.where(spread > 1e-4, 1 / (spread + 0.1), 0)
    standard = (lesson.features - shift.astype(np.float32)) * scale.astype(np.float32)
    with torch.no_grad():
        network.first.normal_(0, 0.7 * inputs**-0.5, generator=generator)
    network.to(device)
    features, prior, target, weight = (
        torch.from_numpy(array).to(device, torch.float32) for array in (standard, *lesson[1:])
    )
    batch = min(schedule.batch, rows)
    per_epoch = rows // batch
    steps = max(schedule.epochs * per_epoch, 300)
    optimiser = torch.optim.Adam(
        [
            {"params": [network.first, network.second], "weight_decay": schedule.decay / rows},
            {"params": [network.first_bias, network.second_bias]},
        ],
        fused=True,
    )
    for step in range(steps):
        if step % per_epoch == 0:
            order = torch.randperm(rows, generator=generator).to(device)
        chosen = order[step % per_epoch * batch :][:batch]
        for group in optimiser.param_groups:
            group["lr"] = 0.006 * min((step + 1) / 30, 1 - step / steps)
        logit = network(features[chosen]) + prior[chosen]
        loss = functional.binary_cross_entropy_with_logits(
            logit, target[chosen].expand_as(logit), weight[:, chosen], reduction="sum"
        )
        optimiser.zero_grad()
        torch.autograd.backward(loss / batch)
        optimiser.step()
    with torch.no_grad():
        # The penalty leaves vanishing weights, and processors are slow on denormal numbers.
        for parameter in network.parameters():
            parameter[parameter.abs() < 1e-7] = 0
    network.shift.copy_(torch.from_numpy(shift))
    network.scale.copy_(torch.from_numpy(scale))
    return network.double()
