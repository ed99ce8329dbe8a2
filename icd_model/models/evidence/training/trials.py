"""Candidates found out of fold, which the ranker learns from.

A passage's own terms always match it, so a ranker that saw them would learn that every term is right.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np

from icd_model.models.devices import cores
from icd_model.models.evidence.propose import Proposer
from icd_model.models.evidence.retrieval.candidates import Candidates, Query
from icd_model.models.evidence.training.folds import Plan
from icd_model.models.evidence.training.gold import labels_of, placement
from icd_model.models.protocol import Progress
from icd_model.numerics.arrays import Flags, Indexes, Integers, Strings
from icd_model.records.passages import PassageKind

_ENOUGH_CANDIDATES, _MOST_CANDIDATES = 600_000, 900_000
_MOST_A_TOKEN = 8
_MOST_AT_ONCE = 4
"""Each fold under way holds an index of its own."""

type Fit = Callable[[Flags], tuple[Proposer, Strings]]
"""Learns from the passages that are marked."""


class Trial(NamedTuple):
    """Candidates for passages that the index behind them had not seen."""

    passages: Indexes
    query: Query
    found: Candidates
    right: Flags
    placement: Integers


def run_trials(plan: Plan, fit: Fit, pool: Executor, progress: Progress) -> dict[PassageKind, list[Trial]]:
    """For each kind of passage that there is, fold by fold until there are enough.

    The number of cores changes only how many folds are begun ahead, and never which are used.
    """
    folds, ahead = np.unique(plan.fold).tolist(), deque[Future[dict[PassageKind, list[Trial]]]]()
    trials: dict[PassageKind, list[Trial]] = {
        "lines" if is_line else "reports": [] for is_line in np.unique(plan.is_line[plan.tried])
    }
    unbegun = iter(folds)
    for done in range(len(folds)):
        progress("Matching out of fold", done, len(folds))
        if not (wanting := [kind for kind, own in trials.items() if _size(own) < _ENOUGH_CANDIDATES]):
            break
        fewest = min(_size(trials[kind]) for kind in wanting)
        a_fold = fewest / done if fewest else _MOST_A_TOKEN * len(plan.corpus.supported) / len(folds) + 1
        likely = ceil((_ENOUGH_CANDIDATES - fewest) / a_fold)
        begun = islice(unbegun, max(min(likely, cores(), _MOST_AT_ONCE) - len(ahead), 0))
        ahead.extend(pool.submit(_fold_trials, plan, fit, number, wanting) for number in begun)
        found = ahead.popleft().result()
        for kind in wanting:
            for trial in found[kind]:
                if _size(trials[kind]) < _MOST_CANDIDATES:
                    trials[kind].append(trial)
    progress("Matching out of fold", len(folds), len(folds))
    return trials


def _fold_trials(
    plan: Plan, fit: Fit, number: int, kinds: list[PassageKind]
) -> dict[PassageKind, list[Trial]]:
    corpus, trials = plan.corpus, {kind: list[Trial]() for kind in kinds}
    proposer = fit(plan.taught & (plan.fold != number))[0]
    for kind, own in trials.items():
        held_out = np.flatnonzero((plan.fold == number) & plan.tried & (plan.is_line == (kind == "lines")))
        for part, query, found, _ in proposer.propose(
            corpus.passages, corpus.batch, held_out, corpus.lexicon.words
        ):
            label = labels_of(corpus.gold, part[found.passage], found.code)
            placed = placement(corpus.gold, label, found, query.batch.tokens)
            own.append(Trial(part, query, found, label >= 0, placed))
            if _size(own) >= _MOST_CANDIDATES:
                break
    return trials


def found_right(plan: Plan, trials: list[Trial]) -> int:
    """How many of the user's own labels and terms were among the candidates."""
    found = set()
    for trial in trials:
        passage = trial.passages[trial.found.passage]
        right = trial.right & plan.taught[passage]
        found |= set(zip(passage[right].tolist(), trial.found.code[right].tolist(), strict=True))
    return len(found)


def _size(trials: list[Trial]) -> int:
    return sum(len(trial.right) for trial in trials)
