"""An edition of a classification: its codes, their descriptions and their parents."""

import datetime
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import msgspec

from icd_model.codes.spelling import System, parent_of


class AlphabeticIndex(msgspec.Struct, frozen=True):
    """What the official English files say of the codes, in whichever edition they are."""

    entries: list[tuple[str, str]] = []
    """A code and a wording, whose optional words are in brackets."""
    equivalents: list[tuple[str, str]] = []
    """A word, and the words that the index refers it to."""
    titles: dict[str, str] = {}
    """English descriptions of procedures, which set beside the user's show how the words translate."""


class CodeSet(msgspec.Struct, frozen=True):
    system: System
    edition: str
    descriptions: dict[str, str]
    """Every code in its normal spelling, sorted, parents included."""
    synonyms: dict[str, tuple[str, ...]] = {}
    """Inclusion terms and other wordings from the table."""
    excludes1: dict[str, tuple[str, ...]] = {}
    """For a code and all below it, the codes or ranges (`A00-A09`) never reported with it."""

    code_first: dict[str, tuple[str, ...]] = {}
    """This and the next are in the same form."""
    use_additional: dict[str, tuple[str, ...]] = {}
    valid: tuple[datetime.date, datetime.date] | None = None
    """The edition's first and last day, if they are known."""
    conversions: dict[str, str] = {}
    """For a code of an earlier edition, the one that has taken its place."""
    plain: dict[str, bool] | None = None
    """Where a `.9` does not tell whether a code adds nothing. A model keeps it, to load faster."""
    operations: dict[str, tuple[str, ...]] = {}
    """A site's own names for procedures, with their codes, which the reader takes before the package's."""
    index: AlphabeticIndex | None = None
    """For training. A model does not keep it."""

    def __contains__(self, code: str) -> bool:
        return code in self.descriptions

    def describe(self, code: str) -> str:
        """The code's description; a national extension takes its nearest listed ancestor's."""
        if (own := self.descriptions.get(code)) is not None:
            return own
        return "" if (parent := _parent(code, self.system)) is None else self.describe(parent)

    def children(self) -> Mapping[str, list[str]]:
        """The direct children of each code that has any. It remembers what it has found: keep it."""
        return _Children(self)


class _Children(Mapping[str, list[str]]):
    def __init__(self, code_set: CodeSet) -> None:
        self._codes, self._system = sorted(code_set.descriptions), code_set.system
        self._of = lru_cache(maxsize=len(self._codes))(self._find)

    def __getitem__(self, code: str) -> list[str]:
        if found := self._of(code):
            return found
        raise KeyError(code)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(filter(None, (_parent(code, self._system) for code in self._codes))))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _find(self, code: str) -> list[str]:
        below = self._codes[bisect_left(self._codes, code) : bisect_left(self._codes, f"{code}~")]
        return [other for other in below if _parent(other, self._system) == code]


def build_code_set(
    system: System,
    edition: str,
    rows: Mapping[str, str],
    synonyms: Mapping[str, tuple[str, ...]] | None = None,
    excludes1: Mapping[str, tuple[str, ...]] | None = None,
) -> CodeSet:
    """A code set from a table's rows, with the parents that the table omits or leaves undescribed."""
    descriptions = dict(rows)
    below: dict[str, list[str]] = defaultdict(list)
    for length in range(max(map(len, rows), default=0), 2, -1):
        for code in sorted({c for c in (*descriptions, *below) if len(c) == length}):
            if not descriptions.get(code):
                descriptions[code] = _shared_wording([descriptions[child] for child in below.get(code, ())])
            if (parent := _parent(code, system)) is not None:
                below[parent].append(code)
    return CodeSet(
        system, edition, dict(sorted(descriptions.items())), dict(synonyms or {}), dict(excludes1 or {})
    )


def _parent(code: str, system: System) -> str | None:
    if system is System.PCS:
        # A procedure's last three axes are independent of each other, so only the first four form a group.
        return code[:4] if len(code) > 4 else None
    return parent_of(code)


def _shared_wording(children: Sequence[str]) -> str:
    """The words that most children have, in the order of the child with fewest others."""
    worded = [child for child in children if child]
    if not worded:
        return ""
    words = [child.lower().replace(",", " ").split() for child in worded]
    counts = Counter(word for child in words for word in set(child))
    shared = {word for word, count in counts.items() if count > len(worded) / 2}
    model = min(zip(worded, words, strict=True), key=lambda c: (-len(shared & set(c[1])), len(c[1])))[0]
    clauses: list[str] = []
    for clause in filter(str.strip, model.split(", ")):
        kept = [word for word in clause.split() if word.lower() in shared]
        if not clauses and kept[:1] != clause.split()[:1]:
            kept.insert(0, clause.split()[0])  # Without its first word, a description names nothing.
        complete = len(kept) == len(clause.split())
        while not complete and kept and len(kept[-1]) <= 3 and kept[-1].islower():
            kept.pop()
        if kept and (complete or not clauses):
            clauses.append(" ".join(kept))
    wording = ", ".join(clauses) or model
    return wording[0].upper() + wording[1:]
