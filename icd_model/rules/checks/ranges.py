"""Ranges of codes, as the tabular list writes them."""

from functools import lru_cache


def bounds(listed: str) -> tuple[str, str]:
    """For `E10` or `A00-A09`, two strings between which every code under it sorts."""
    first, _, last = listed.partition("-")
    return first, f"{last or first}~"


@lru_cache(maxsize=100_000)
def covers(ranges: str, code: str) -> bool:
    """Whether a code is under any of some codes or ranges, with spaces between them."""
    return any(low <= code <= high for low, high in map(bounds, ranges.split()))
