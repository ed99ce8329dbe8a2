"""Hides small counts, and as many others as it takes that no subtraction gives them back."""

from collections.abc import Hashable, Iterable, Sequence

from icd_model.tabulation.counts import Rows

type Sums = list[tuple[int, list[int]]]
"""Each row that holds others, with the largest of those."""


def sums_in[Key: Hashable](classification: Rows[Key], causes: Iterable[Key]) -> Sums:
    """Found from the causes that occur, so any list serves. Rows with equal causes form a chain."""
    members: list[set[Key]] = [set() for _ in classification.groups]
    for cause in set(causes):
        for row in classification.rows_of(cause):
            members[row].add(cause)
    order = sorted((row for row, own in enumerate(members) if own), key=lambda row: -len(members[row]))
    sums = []
    for place, whole in enumerate(order):
        left, parts = set(members[whole]), []
        for row in order[place + 1 :]:
            if members[row] <= left:
                left -= members[row]
                parts.append(row)
        if parts:
            sums.append((whole, parts))
    return sums


def hidden_rows(counts: Sequence[int], sums: Sums, below: int) -> set[int]:
    """Counts from 1 up to `below`, and the smallest other in any sum that would have just one unknown."""
    hidden = {row for row, number in enumerate(counts) if 0 < number < below}
    while True:
        before = len(hidden)
        for whole, parts in sums:
            rest = counts[whole] - sum(counts[row] for row in parts)
            unknown = sum(row in hidden for row in (whole, *parts))
            # What the parts leave of the whole has no row: if it is small it must stay unknown too.
            if unknown + (0 < rest < below) == 1 and rest < below:
                shown = [row for row in (*parts, whole) if row not in hidden and counts[row]]
                hidden.update(sorted(shown, key=counts.__getitem__)[:1])
        if len(hidden) == before:
            return hidden
