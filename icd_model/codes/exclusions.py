"""The codes that a code's Excludes1 notes bar."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from icd_model.codes.code_set import CodeSet
from icd_model.codes.ranges import Ranges, ranges_of


class Exclusions:
    def __init__(self, code_set: CodeSet) -> None:
        self._notes = code_set.excludes1
        self._barred = cache(self._find_barred)

    def clashes(self, codes: Iterable[str]) -> Mapping[str, set[str]]:
        """For each code that has any, the others that it bars or is barred by."""
        if not self._notes:
            return {}
        by_head, clashes = defaultdict(set), defaultdict(set)
        for code in (own := set(codes)):
            by_head[code[:2]].add(code)
        held = set(by_head)
        for code in own:
            barred = self._barred(code)
            for head in barred.heads & held:
                for other in by_head[head]:
                    if other in barred:
                        clashes[code].add(other)
                        clashes[other].add(code)
        return clashes

    def _find_barred(self, code: str) -> Ranges:
        """A note that holds the code itself sets apart conditions, not codes."""
        listed = (x for length in range(3, len(code) + 1) for x in self._notes.get(code[:length], ()))
        return ranges_of(" ".join(x for x in listed if code not in ranges_of(x)))
