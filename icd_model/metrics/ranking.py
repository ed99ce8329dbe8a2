"""The quality of one ranking."""

from collections.abc import Sequence

DEPTH = 1000


def average_precision[Code](ranking: Sequence[Code], gold: set[Code]) -> float:
    """As trectools computes it: the first of duplicates counts, and no gold gives 0."""
    distinct = list(dict.fromkeys(ranking))[:DEPTH]
    ranks = [rank for rank, code in enumerate(distinct, 1) if code in gold]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(gold) if gold else 0.0
