"""Candidates found out of fold, which the ranker learns from.

A passage's own terms always match it, so a ranker that saw them would learn that every term is right.
"""

from typing import NamedTuple

import numpy as np

from icd_model.arrays import Flags, Indexes, Integers, Matrix
from icd_model.models.evidence.retrieval.candidates import Candidates, Query
from icd_model.models.evidence.training.fit_index import fit_proposer
from icd_model.models.evidence.training.folds import Plan
from icd_model.models.evidence.training.gold import labels_of, placement
from icd_model.models.evidence.training.screening import entry_columns
from icd_model.models.protocol import Progress
from icd_model.passages import PassageKind

_ENOUGH_CANDIDATES = 600_000


class Trial(NamedTuple):
    """Candidates for passages that the index behind them had not seen."""

    passages: Indexes
    query: Query
    found: Candidates
    right: Flags
    placement: Integers
    entries: Matrix | None
    """For reports, the `entry_columns` of each candidate."""


def run_trials(plan: Plan, progress: Progress) -> dict[PassageKind, list[Trial]]:
    """For each kind of passage that there is, fold by fold until there are enough."""
    corpus, folds = plan.corpus, np.unique(plan.fold)
    trials: dict[PassageKind, list[Trial]] = {
        "lines" if is_line else "reports": [] for is_line in np.unique(plan.is_line)
    }
    for done, number in enumerate(folds):
        progress("Matching out of fold", done, len(folds))
        wanting = [kind for kind, own in trials.items() if _size(own) < _ENOUGH_CANDIDATES]
        if wanting:
            proposer = fit_proposer(corpus, plan.taught & (plan.fold != number))[0]
        for kind in wanting:
            held_out = np.flatnonzero((plan.fold == number) & (plan.is_line == (kind == "lines")))
            for part, query, found, _ in proposer.propose(corpus.passages, corpus.batch, held_out):
                label = labels_of(corpus.gold, part[found.passage], found.code)
                placed = placement(corpus.gold, label, found, query.batch.tokens)
                entries = entry_columns(proposer.tables, found.entry) if kind == "reports" else None
                trials[kind].append(Trial(part, query, found, label >= 0, placed, entries))
                if _size(trials[kind]) >= 1.5 * _ENOUGH_CANDIDATES:
                    break
    progress("Matching out of fold", len(folds), len(folds))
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
