"""Bad rows, gathered so that one message names them all."""

import re
from collections.abc import Sequence
from itertools import groupby

from icd_model.errors import UserError

_IN_FULL = 5
_MOST = 5000
_SHORTEST_RANGE = 10
_NUMBERED = re.compile(r"(.*, (?:row|line|item)) (\d+)", re.DOTALL)


class BadRowError(UserError):
    """What is wrong with a row and how to mend it, raised where the row's number is not known."""


class Problems:
    """A block that ends in an error if any problem was added. It stops early when there are thousands."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, ...], list[str]] = {}
        self._count = 0

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        if kind is None:
            self.check()

    def add(self, where: str, problem: str | BadRowError) -> None:
        if self._count == _MOST:
            raise self._error(" More rows are bad.")
        self._places.setdefault((problem,) if isinstance(problem, str) else problem.args, []).append(where)
        self._count += 1

    def check(self) -> None:
        if self._count:
            raise self._error("")

    def _error(self, ending: str) -> UserError:
        # A problem that names another row is worded anew for each, and is told once.
        kinds: dict[str, list[tuple[str, ...]]] = {}
        for problem in self._places:
            kinds.setdefault(re.sub(r"\d+", "", "".join(problem)), []).append(problem)
        parts: list[str] = []
        for first, *alike in kinds.values():
            parts += [f"{' ' * bool(parts)}{_listed(self._places[first])}: ", *first]
            if alike:
                parts.append(
                    f" Likewise: {_listed([x for problem in alike for x in self._places[problem]])}."
                )
        return UserError(*parts, ending)


def _listed(places: Sequence[str]) -> str:
    """Many places are written as `a.csv, rows 2, 5, 10-80`."""
    if len(places) <= _IN_FULL:
        return "; ".join(places)
    numbers: dict[str, set[int]] = {}
    for place in places:
        match = _NUMBERED.fullmatch(place)
        numbers.setdefault(match[1] if match else place, set()).update([int(match[2])] if match else [])
    return "; ".join(
        f"{start}{'s' * (len(own) > 1)} {_ranges(sorted(own))}".rstrip() for start, own in numbers.items()
    )


def _ranges(numbers: Sequence[int]) -> str:
    runs = ([x for _, x in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(
        f"{run[0]}-{run[-1]}" if len(run) >= _SHORTEST_RANGE else ", ".join(map(str, run)) for run in runs
    )


def storable(file_name: str) -> str:
    """A file's name need not be valid text, which everything that stores it demands."""
    return file_name.encode(errors="replace").decode().replace("\0", "?")
