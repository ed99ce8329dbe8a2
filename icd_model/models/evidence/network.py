"""The ranker's network."""

import torch
from torch import Tensor, nn

from icd_model.compiled import Array


class Correction(nn.Module):
    """Small networks side by side, each giving log odds to add to a prior's.

    Each input is read through one or more ramps, which rise from 0 to 1 over a part of its range in
    training. Outside that range it has no further effect.

    features (rows, inputs) -> (members, rows, outputs)
    """

    column: Tensor
    start: Tensor
    slope: Tensor
    centre: Tensor

    def __init__(self, members: int, ramps: int, hidden: int, inner: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("column", torch.zeros(ramps, dtype=torch.int64))
        for name in ("start", "slope", "centre"):
            self.register_buffer(name, torch.zeros(ramps))
        self.first = nn.Parameter(torch.zeros(members, ramps, hidden))
        self.first_bias = nn.Parameter(torch.zeros(members, 1, hidden))
        self.second = nn.Parameter(torch.zeros(members, hidden, inner))
        self.second_bias = nn.Parameter(torch.zeros(members, 1, inner))
        self.third = nn.Parameter(torch.zeros(members, inner, outputs))
        self.third_bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def ramps(self, features: Tensor) -> Tensor:
        """(rows, inputs) -> (rows, ramps)"""
        return features[:, self.column].sub_(self.start).mul_(self.slope).clamp_(0, 1).sub_(self.centre)

    def forward(self, ramps: Tensor) -> Tensor:
        hidden = torch.baddbmm(self.first_bias, ramps.expand(len(self.first), -1, -1), self.first).relu_()
        hidden = torch.baddbmm(self.second_bias, hidden, self.second).relu_()
        return torch.baddbmm(self.third_bias, hidden, self.third)

    @torch.inference_mode()
    def apply_to(self, features: Array) -> Array:
        """Summed in double precision and then rounded, so that a row's result is the same in any batch."""
        ramps = self.ramps(torch.from_numpy(features).to(self.first.device))
        result: Array = self(ramps.double()).float().cpu().numpy()
        return result


def restored(state: dict[str, Tensor]) -> Correction:
    """A network for prediction, from its `state_dict`."""
    members, ramps, hidden = state["first"].shape
    network = Correction(members, ramps, hidden, *state["third"].shape[1:])
    network.load_state_dict(state)
    for parameter in network.parameters():
        parameter.data = parameter.data.double()
    return network.to(state["first"].device)


def last_member(network: Correction) -> Correction:
    return restored(dict(network.named_buffers()) | {name: p[-1:] for name, p in network.named_parameters()})
