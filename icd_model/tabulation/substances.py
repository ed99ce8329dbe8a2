"""Drug deaths by substance, as NCHS counts them: the underlying cause says which, the T codes with what."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from icd_model.codes.ranges import covers
from icd_model.formats.deaths import Death
from icd_model.tabulation.cause_lists import Group, depths_of, groups_of

type Naming = Callable[[str, str], Sequence[str]]
"""For a code and some words, the standard names of the substances with that code which they mention."""
type Involved = frozenset[tuple[str, str]] | None
"""Each code with a name, or with none. None if it is no drug death."""

ALL = Group("", "All drug deaths", "X40-X44 X60-X64 X85 Y10-Y14")
UNSPECIFIED = Group("", "No drug specified", "")
_ANY_DRUG, _ALCOHOL = "T50.9", "T51"


class Substances:
    """The classes of a list, each followed by those of its substances that the deaths name."""

    heading = "substance"
    notes = ("A death counts under each of its substances, so the rows add up to more than all drug deaths.",)

    def __init__(self, classes: Sequence[Group], deaths: Iterable[Death], naming: Naming) -> None:
        self._classes, self._naming = classes, cache(naming)
        named: dict[int, set[tuple[str, str]]] = defaultdict(set)
        for code, name in {x for death in deaths for x in self.key_of(death) or () if x[1]}:
            named[groups_of(code, classes)[-1]].add((name, code))
        self.groups, self.depths = [ALL], [0]
        self._class_rows: list[int] = []
        self._named_rows: dict[tuple[str, str], int] = {}
        for place, (group, depth) in enumerate(zip(classes, depths_of(classes), strict=True)):
            self._class_rows.append(self._add(group, depth + 1))
            # An order by size would say something of the hidden counts.
            for name, code in sorted(named[place]):
                self._named_rows[code, name] = self._add(Group("", name, code), depth + 2)
        self._add(UNSPECIFIED, 1)

    def key_of(self, death: Death) -> Involved:
        if not covers(ALL.codes, death.cause or ""):
            return None
        listed = (x for x in death.poisons if groups_of(x.code, self._classes))
        found = {(x.code, name) for x in listed for name in self._naming(*x) or [""]}
        return frozenset(found - {(_ANY_DRUG, "")})

    def rows_of(self, key: Involved) -> list[int]:
        if key is None:
            return []
        rows = {self._class_rows[place] for code, _ in key for place in groups_of(code, self._classes)}
        rows |= {self._named_rows[pair] for pair in key if pair[1]}
        has_drug = any(not covers(_ALCOHOL, code) for code, _ in key)
        return [0, *rows, *[len(self.groups) - 1] * (not has_drug)]

    def _add(self, group: Group, depth: int) -> int:
        self.groups.append(group)
        self.depths.append(depth)
        return len(self.groups) - 1
