"""Gradient descent for the ranker's networks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.nn import functional

from icd_model.models.evidence.ranking.network import STEPS, Network, Ramps, ramp_heights
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Indexes,
    Matrix,
)

PARTS = 4
_INNER = 16
_FEWEST_STEPS = 200


class TrainingRows(NamedTuple):
    features: Matrix
    """(rows, inputs)"""
    prior: Matrix
    """This, `target` and `weight`: (rows, outputs)."""
    target: Flags | Matrix
    weight: Matrix
    part: Indexes | None
    """For each row, the member that must not see it. With None there is only the last."""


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


class _Members(nn.Module):
    """Networks that are trained side by side on the same rows.

    centred ramps (rows, ramps) -> (members, rows, outputs)
    """

    def __init__(self, members: int, sizes: tuple[int, int, int, int], generator: torch.Generator) -> None:
        super().__init__()
        spreads = (2 * max(sizes[0], 1) ** -0.5, sizes[1] ** -0.5, 0.1)
        self.weights = nn.ParameterList(
            torch.randn(members, *sizes[layer : layer + 2], generator=generator) * spread
            for layer, spread in enumerate(spreads)
        )
        self.biases = nn.ParameterList(torch.zeros(members, 1, size) for size in sizes[1:])

    def forward(self, ramps: Tensor) -> Tensor:
        values = ramps.expand(len(self.weights[0]), -1, -1)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = torch.baddbmm(bias, values.relu() if layer else values, weight)
        return values

    def finished(self, member: int, ramps: Ramps, centre: Floats) -> Network:
        first, second, third = (weight[member].detach().cpu().double().numpy() for weight in self.weights)
        biases = [bias[member, 0].detach().cpu().double().numpy() for bias in self.biases]
        # Single precision holds whole numbers up to 2**24; half of that is left for the rounding.
        unit = np.abs(first).sum(axis=0) * STEPS / 2**23 + 1e-12
        whole = np.round(first / unit).astype(np.float32)
        return Network(
            ramps, whole, unit / STEPS, biases[0] - centre @ first, second, biases[1], third, biases[2]
        )


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@_one_torch_thread()
def fit_networks(data: TrainingRows, schedule: Schedule, seed: int, device: str) -> list[Network]:
    """A network for each of the PARTS, trained on the others, and a last one trained on all."""
    generator = torch.Generator().manual_seed(seed)
    ramps = _ramps(data.features[:: len(data.features) // 50_000 + 1], schedule.ramps)
    heights = ramp_heights(data.features, ramps)
    centre = heights.mean(axis=0, dtype=np.float64) / STEPS
    heights /= STEPS
    heights -= centre.astype(np.float32)
    count, unseen = (1, np.full(len(heights), -1)) if data.part is None else (PARTS + 1, data.part)
    inputs, prior, target, weight, part = (
        torch.as_tensor(array, dtype=torch.float32, device=device) for array in (heights, *data[1:4], unseen)
    )
    network = _Members(count, (len(centre), schedule.hidden, _INNER, target.shape[1]), generator).to(device)
    members = torch.arange(count, device=device)[:, None]
    rows, batch = len(inputs), min(schedule.batch, len(inputs))
    per_epoch = rows // batch
    steps = max(schedule.epochs * per_epoch, _FEWEST_STEPS)
    # Drawing each batch's dropout afresh would take longer than the step itself.
    masks = torch.rand(8 * batch, len(centre), generator=generator) >= schedule.dropout
    masks = masks.to(device) / (1 - schedule.dropout)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=schedule.decay, fused=True)
    for step in range(steps):
        if step % per_epoch == 0:
            order = torch.randperm(rows, generator=generator).to(device)
        chosen = order[step % per_epoch * batch :][:batch]
        optimiser.param_groups[0]["lr"] = schedule.rate * min((step + 1) / 50, 1 - step / steps)
        logit = network(inputs[chosen] * masks[step * 97 % (7 * batch) :][:batch]) + prior[chosen]
        seen = weight[chosen] * (part[chosen] != members)[:, :, None]
        loss = functional.binary_cross_entropy_with_logits(
            logit, target[chosen].expand_as(logit), seen, reduction="sum"
        )
        size = sum(layer.square().sum() for layer in network.weights)
        optimiser.zero_grad()
        torch.autograd.backward(loss / batch + schedule.penalty / rows * size)
        optimiser.step()
        if step % 50 == 49 or step == steps - 1:
            _drop_vanishing_weights(network)
    return [network.finished(member, ramps, centre) for member in range(count)]


def averaged(members: Sequence[Network]) -> Network:
    """One wide network that gives the mean of their outputs."""
    ramps, first, unit, first_bias, second, second_bias, third, third_bias = zip(*members, strict=True)
    return Network(
        ramps[0], np.hstack(first), np.hstack(unit), np.hstack(first_bias), block_diag(*second),
        np.hstack(second_bias), np.vstack(third) / len(members), np.mean(third_bias, axis=0),
    )  # fmt: skip


def _ramps(sample: Matrix, most: int) -> Ramps:
    """Between quantiles. What never varied in training gets no ramp, and so cannot act on other data."""
    found = []
    for column, values in enumerate(sample.T):
        levels = np.unique(np.quantile(values, np.linspace(0, 1, most + 1)))
        found += [(column, low, STEPS / (high - low)) for low, high in pairwise(levels) if high - low > 1e-4]
    columns, starts, slopes = np.array(found, np.float32).reshape(-1, 3).T.copy()
    return Ramps(columns.astype(np.uint32), starts, slopes)


@torch.no_grad()
def _drop_vanishing_weights(network: _Members) -> None:
    """Processors are very slow on denormal numbers."""
    for parameter in network.parameters():
        parameter[parameter.abs() < 1e-6] = 0
