"""Learns an office's practice from certificates with their underlying causes."""

import random
from collections.abc import Iterator, Sequence
from statistics import fmean, median_low
from typing import NamedTuple

import torch
from msgspec.structs import replace
from scipy.optimize import minimize_scalar
from torch import Tensor

from icd_model.causes.chain import Chain
from icd_model.causes.encoding import Batch, candidates_of, vocabulary_of
from icd_model.causes.learned import LearnedSelector, by_length
from icd_model.causes.network import Network, Shape
from icd_model.causes.selector import Selector, StepSelector
from icd_model.models.protocol import Progress
from icd_model.models.thresholds import thresholds_from
from icd_model.numerics.half_precision import WidenedProducts
from icd_model.records.calibration import Thresholds

FEWEST_CERTIFICATES = 200
_MOST_HELD_OUT = 5000
_EPOCHS = 5
_STEPS = range(200, 8000)
_BATCH = 256
_RATE = 3e-3
_DECAY = 0.05
_FORGET = (0.2, 0.05)
"""How often training hides a code, and its category, so that the network copes with ones it has not seen."""


class Case(NamedTuple):
    chain: Chain
    cause: str


class Fitted(NamedTuple):
    selector: LearnedSelector | None
    """None if the history could not better WHO's steps."""
    thresholds: Thresholds | None
    figures: dict[str, float]


class _Group(NamedTuple):
    """Cases whose chains have one length."""

    batch: Batch
    listed: Tensor
    """(cases, candidates): whether each is the cause."""
    unlisted: Tensor
    """This and `share` have an item a case. It is the cause's column among the unlisted ones, or -1."""
    share: Tensor
    """The share of the epochs that take the case."""


def fit_selector(history: Sequence[Case], seed: int, device: str, progress: Progress) -> Fitted:
    """Practice drifts, so it is measured and calibrated on certificates held out of the later years."""
    if len(history) < FEWEST_CERTIFICATES:
        return Fitted(None, None, {})
    middle = median_low(case.chain.year or 0 for case in history)
    later = [place for place, case in enumerate(history) if (case.chain.year or 0) > middle]
    count = min(len(history) // 5, _MOST_HELD_OUT)
    chosen = set(random.Random(seed).sample(later if len(later) >= 2 * count else range(len(history)), count))
    held_out = [history[place] for place in sorted(chosen)]
    train = [case for place, case in enumerate(history) if place not in chosen]
    vocabulary = vocabulary_of([case.chain for case in train], [case.cause for case in train])
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        selector = LearnedSelector(vocabulary, Shape())
        _descend(selector.network.to(device), list(_groups(selector, train, middle)), device, progress)
    _calibrate(selector.network.cpu(), list(_groups(selector, held_out, middle)))
    scores, right = _tried(selector, held_out)
    figures = {
        "underlying_cause": fmean(right),
        "underlying_cause_by_steps": fmean(_tried(StepSelector(), held_out)[1]),
    }
    if figures["underlying_cause"] < figures["underlying_cause_by_steps"]:
        return Fitted(None, None, figures)
    thresholds, _ = thresholds_from(scores, right, len(right), least_accepted=0.5)
    levels = (
        replace(x, share_of_assigned=fmean(y >= x.threshold for y in scores)) for x in thresholds.acceptance
    )
    return Fitted(selector, Thresholds(0, tuple(levels)), figures)


def _groups(selector: LearnedSelector, cases: Sequence[Case], middle: int) -> Iterator[_Group]:
    columns = {code: column for column, code in enumerate(selector.vocabulary.unlisted)}
    for places in by_length([case.chain for case in cases]):
        own = [cases[place] for place in places]
        # The earlier years say less of today's practice, and a lone code says little of anything.
        share = [
            (0.5 if (chain.year or 0) <= middle < selector.vocabulary.years[1] else 1)
            * (0.25 if [x.code for x in chain.conditions] == [cause] else 1)
            for chain, cause in own
        ]
        yield _Group(
            selector.encoder.batch([case.chain for case in own]),
            torch.tensor([[code == cause for code in candidates_of(chain)] for chain, cause in own]),
            torch.tensor([columns.get(case.cause, -1) for case in own]),
            torch.tensor(share),
        )


def _descend(network: Network, groups: Sequence[_Group], device: str, progress: Progress) -> None:
    size = min(_BATCH, max(16, sum(len(group.share) for group in groups) // 50))
    steps = [step for _ in range(_EPOCHS) for step in _epoch(groups, size)]
    while len(steps) < _STEPS.start:
        steps += _epoch(groups, size)
    del steps[_STEPS.stop :]
    # Muon for the layers' matrices makes an eighth fewer errors than AdamW, however long that trains.
    matrices = {x for x in network.layers.parameters() if x.ndim == 2}
    optimisers: tuple[torch.optim.Optimizer, ...] = (
        torch.optim.Muon(
            [x for x in network.parameters() if x in matrices],
            weight_decay=_DECAY,
            adjust_lr_fn="match_rms_adamw",
        ),
        torch.optim.AdamW(
            [x for x in network.parameters() if x not in matrices],
            betas=(0.9, 0.98),
            weight_decay=_DECAY,
            fused=True,
        ),
    )
    for done, (group, rows) in enumerate(steps):
        features = group.batch.features[rows]
        draw = torch.rand(features.shape[:2])
        for column, share in enumerate(_FORGET):
            features[..., column] *= draw >= share
        logits = network(Batch(features.to(device), group.batch.categories[rows].to(device)))
        network.zero_grad()
        torch.autograd.backward(_losses(logits, group.listed[rows], group.unlisted[rows]).sum() / size)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        with WidenedProducts():
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _RATE * min((done + 1) / 100, 1 - done / len(steps))
                optimiser.step()
        if done % 20 == 0 or done == len(steps) - 1:
            progress("Learning the underlying causes", done + 1, len(steps))


def _epoch(groups: Sequence[_Group], size: int) -> list[tuple[_Group, Tensor]]:
    steps = []
    for group in groups:
        taken = torch.nonzero(torch.rand(len(group.share)) < group.share)[:, 0]
        steps += [(group, rows) for rows in torch.split(taken[torch.randperm(len(taken))], size) if len(rows)]
    return [steps[place] for place in torch.randperm(len(steps)).tolist()]


def _losses(logits: Tensor, listed: Tensor, unlisted: Tensor) -> Tensor:
    """A cause's probability is the sum over every output that stands for it."""
    named = unlisted[:, None] == torch.arange(logits.shape[1] - listed.shape[1])
    wrong = ~torch.cat([listed, named], dim=1).to(logits.device)
    return logits.logsumexp(dim=1) - logits.masked_fill(wrong, -1e4).logsumexp(dim=1)


@torch.no_grad()
def _calibrate(network: Network, groups: Sequence[_Group]) -> None:
    """Temperature scaling (Guo et al. 2017). A cause that no output stands for counts as a bounded loss."""
    logits = [network(group.batch) for group in groups]

    def loss(temperature: float) -> float:
        pairs = zip(logits, groups, strict=True)
        return sum(
            float(_losses(x / temperature, own.listed, own.unlisted).clamp(max=15).sum()) for x, own in pairs
        )

    network.temperature.fill_(minimize_scalar(loss, bounds=(0.7, 4), options={"xatol": 0.01}).x)


def _tried(selector: Selector, cases: Sequence[Case]) -> tuple[list[float], list[bool]]:
    best = [next(iter(own.items())) for own in selector.chances([case.chain for case in cases])]
    return [x for _, x in best], [code == case.cause for (code, _), case in zip(best, cases, strict=True)]
