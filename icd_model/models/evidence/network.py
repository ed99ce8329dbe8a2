"""The ranker's network."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from icd_model.compiled import Array, compiled

STEPS = 127
"""The height of a ramp."""


class Ramps(NamedTuple):
    """Each input is read through ramps that rise in whole steps over a part of its range in training.

    Outside that range it has no further effect.
    """

    column: Array
    start: Array
    slope: Array


class Correction(NamedTuple):
    """A trained network, which gives log odds to add to a prior's.

    A row's result must not depend on its batch, but the order of a matrix product's sums does. So the
    wide first layer has whole weights, whose sums are exact, and the others run in double precision.
    """

    ramps: Ramps
    first: Array
    unit: Array
    """What a whole weight is worth, for each hidden unit."""
    first_bias: Array
    second: Array
    second_bias: Array
    third: Array
    third_bias: Array


class Members(nn.Module):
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

    def finished(self, member: int, ramps: Ramps, centre: Array) -> Correction:
        first, second, third = (weight[member].detach().cpu().double().numpy() for weight in self.weights)
        biases = [bias[member, 0].detach().cpu().double().numpy() for bias in self.biases]
        # Single precision holds whole numbers up to 2**24; half of that is left for the rounding.
        unit = np.abs(first).sum(axis=0) * STEPS / 2**23 + 1e-12
        whole = np.round(first / unit).astype(np.float32)
        return Correction(
            ramps, whole, unit / STEPS, biases[0] - centre @ first, second, biases[1], third, biases[2]
        )


@compiled
def climb(features: Array, ramps: Ramps) -> Array:
    """(rows, inputs) -> (rows, ramps)"""
    out = np.empty((len(features), len(ramps.column)), np.float32)
    column, start, slope = ramps
    for row in range(len(features)):
        for ramp in range(len(column)):
            out[row, ramp] = features[row, column[ramp]]
        for ramp in range(len(column)):
            height = np.floor((out[row, ramp] - start[ramp]) * slope[ramp] + np.float32(0.5))
            out[row, ramp] = min(max(height, np.float32(0)), np.float32(STEPS))
    return out


@torch.inference_mode()
def correct(network: Correction, features: Array, device: str) -> Array:
    """(rows, inputs) -> (rows, outputs)"""
    arrays = (climb(features, network.ramps), *network[1:])
    ramps, first, unit, first_bias, second, second_bias, third, third_bias = (
        torch.as_tensor(array, device=device) for array in arrays
    )
    hidden = torch.addcmul(first_bias, (ramps @ first).double(), unit).relu_()
    result: Array = third_bias.addmm(second_bias.addmm(hidden, second).relu_(), third).float().cpu().numpy()
    return result
