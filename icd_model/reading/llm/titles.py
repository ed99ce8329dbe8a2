"""The codes of the table among which a language model may choose for a finding."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property, lru_cache

from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import parse_code

_MOST, _NEAR, _ENOUGH_NEAR, _SHORTEST = 12, 6, 4, 3


class Titles:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy, self._code_set = hierarchy, hierarchy.code_set
        self._near = lru_cache(maxsize=5000)(self._find_near)

    def spelled(self, written: str) -> str:
        """What the model wrote as a code, in the table's edition and depth if it can be. It may be empty."""
        code = parse_code(written, self._code_set.system) or ""
        code = self._code_set.conversions.get(code, code)
        ancestors = (code[:x] for x in range(len(code), _SHORTEST - 1, -1))
        return next(filter(self.is_complete, ancestors), code)

    def is_complete(self, code: str) -> bool:
        return code in self._code_set and code not in self._hierarchy.children

    def offered(self, own: str, suggested: Iterable[str]) -> dict[str, str]:
        """Its own code and the nearest to it, and the product's. Their order does not tell which is which."""
        others = [x for code in suggested for x in self._near(code)[:1]]
        codes = dict.fromkeys((*self._near(own)[:1], *others[:2], *self._near(own), *others))
        return {code: self._code_set.describe(code) for code in sorted(list(codes)[:_MOST])}

    @cached_property
    def _codes(self) -> list[str]:
        return sorted(self._code_set.descriptions)

    def _find_near(self, code: str) -> list[str]:
        """The complete codes that differ least from one, itself first. They keep its encounter."""
        found: list[str] = []
        for length in range(len(code), _SHORTEST - 1, -1):
            first, past = (bisect_left(self._codes, code[:length] + x) for x in ("", "~"))
            found = [x for x in self._codes[first:past] if self.is_complete(x)]
            encounter = code[-1] if code[-1].isalpha() and len(code) > _SHORTEST + 2 else "A"
            found = [
                x for x in found if self._hierarchy.without_encounter(x) in {x, x.removesuffix(encounter)}
            ]
            if len(found) >= _ENOUGH_NEAR:
                break

        def distance(other: str) -> tuple[int, bool]:
            """Of equally near codes, the unspecified ones come first."""
            differences = sum(map(str.__ne__, code, other)) + abs(len(code) - len(other))
            return differences, not other.rstrip("AX").endswith(("9", "0", "Z"))

        return sorted(found, key=distance)[:_NEAR]
