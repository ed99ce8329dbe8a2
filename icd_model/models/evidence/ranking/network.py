"""A small perceptron over piecewise-linear encodings of its inputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icd_model.errors import UserError
from icd_model.numerics.arrays import (
    Floats,
    Matrix,
)
from icd_model.numerics.compiled import compiled

STEPS = 127
"""The height of a ramp."""
_CACHED_ROWS = 512


class Ramps(NamedTuple):
    """Each input is read through ramps that rise in whole steps over a part of its range in training.

    Outside that range it has no further effect.
    """

    column: NDArray[np.uint32]
    start: Floats
    slope: Floats


class Network(NamedTuple):
    """A trained network, which gives log odds to add to a prior's.

    A row's result must not depend on its batch, but the order of a matrix product's sums does. So the
    wide first layer has whole weights, whose sums are exact, and the others add in a fixed order.
    """

    ramps: Ramps
    first: Matrix
    unit: Floats
    """What a whole weight is worth, for each hidden unit."""
    first_bias: Floats
    second: Matrix
    second_bias: Floats
    third: Matrix
    third_bias: Floats


@compiled
def ramp_heights(features: Matrix, ramps: Ramps) -> Matrix:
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


def forward(network: Network, features: Matrix) -> Matrix:
    """(rows, inputs) -> (rows, outputs)"""
    out = np.empty((len(features), len(network.third_bias)), np.float32)
    for start in range(0, len(features), _CACHED_ROWS):
        rows = slice(start, start + _CACHED_ROWS)
        sums = network.first.T @ ramp_heights(features[rows], network.ramps).T
        inner = _layer(sums, network.unit, network.first_bias, network.second)
        out[rows] = (
            _layer(inner, np.ones(len(inner)), network.second_bias, network.third).T + network.third_bias
        )
    return out


@compiled
def _layer(sums: Matrix, unit: Floats, bias: Floats, weights: Matrix) -> Matrix:
    """(inputs, rows) -> (outputs, rows). Each row's terms are added in the same order."""
    out, values = np.zeros((weights.shape[1], sums.shape[1]), np.float32), np.empty(sums.shape[1], np.float32)
    for at in range(len(sums)):
        own, scale, shift = sums[at], np.float32(unit[at]), np.float32(bias[at])
        for row in range(len(values)):
            values[row] = max(own[row] * scale + shift, np.float32(0))
        for output in range(len(out)):
            total, weight = out[output], np.float32(weights[at, output])
            for row in range(len(values)):
                total[row] += weight * values[row]
    return out


def reading_from(network: Network, saved: Sequence[str], columns: Sequence[str]) -> Network:
    """A network that was trained on the `saved` columns, made to find them by name among `columns`."""
    return network._replace(
        ramps=network.ramps._replace(column=places_of(network.ramps.column, saved, columns))
    )


def places_of(read: NDArray[np.uint32], saved: Sequence[str], columns: Sequence[str]) -> NDArray[np.uint32]:
    """Where some places among the `saved` columns are among `columns`."""
    places = {name: place for place, name in enumerate(columns)}
    wanted = [saved[column] for column in read.ravel().tolist()]
    if unknown := [name for name in wanted if name not in places]:
        raise UserError(
            f"The model needs the feature {unknown[0]}, which is not known here. Upgrade icdflow."
        )
    return np.array([places[name] for name in wanted], np.uint32).reshape(read.shape)
