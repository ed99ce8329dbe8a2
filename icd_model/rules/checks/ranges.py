"""Ranges of codes, as the tabular list writes them."""

import re
from functools import lru_cache

from icd_model.codes.spelling import System, parse_code
from icd_model.errors import UserError


def bounds(listed: str) -> tuple[str, str]:
    """For `E10` or `A00-A09`, two strings between which every code under it sorts."""
    first, _, last = listed.partition("-")
    return first, f"{last or first}~"


@lru_cache(maxsize=100_000)
def covers(ranges: str, code: str) -> bool:
    """Whether a code is under any of some codes or ranges, with spaces between them."""
    return any(low <= code <= high for low, high in map(bounds, ranges.split()))


def read_ranges(written: str, where: str) -> str:
    """As `covers` takes them, from a list as people write it.

    >>> read_ranges("a15 - a19, B942; *U07.1", "The list")
    'A15-A19 B94.2 U07.1'
    """
    found = []
    for listed in re.split(r"[\s,;]+", re.sub(r"\s*[-–—]\s*(?=\S)", "-", written)):
        ends = [parse_code(end, System.WHO) or "" for end in listed.removesuffix(".-").split("-")]
        if listed and (len(ends) > 2 or not all(ends) or ends[0] > f"{ends[-1]}~"):
            raise UserError(
                where, " has something that is no code or range. Write them as in A15-A19, B94.2."
            )
        found += ["-".join(ends)] if listed else []
    return " ".join(found)
