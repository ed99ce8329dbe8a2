"""Chains as the arrays that the network reads."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from icd_model.causes.chain import PART_II, Chain
from icd_model.causes.circumstances import choose

_AGES = np.array([0.02, 0.08, 1, 5, 15, 25, 35, 45, 55, 65, 75, 85])
_PLACES = 4
_LEAST_SEEN = 2


class Vocabulary(msgspec.Struct, frozen=True):
    """The names of the network's rows."""

    features: list[str]
    unlisted: list[str]
    """The causes that the history gives to certificates that do not list them."""
    years: tuple[int, int]


class Batch(NamedTuple):
    """Chains of one length. A token stands for the person, for WHO's choice, and for each condition."""

    features: Tensor
    """(chains, tokens, features): rows of the embedding, of which 0 adds nothing."""
    categories: Tensor
    """(chains, tokens): the number of the token's category among those of `unlisted`, or their count."""


def vocabulary_of(chains: Sequence[Chain], causes: Iterable[str]) -> Vocabulary:
    codes = Counter(code for chain in chains for code in candidates_of(chain))
    parts: Counter[str] = Counter()
    for code, count in codes.items():
        parts.update(dict.fromkeys(_parts(code), count))
    years = [chain.year for chain in chains if chain.year] or [0]
    span = min(years), max(years)
    others = {name for chain in chains for names in _settings(chain, span) for name in names}
    unlisted = {
        cause for chain, cause in zip(chains, causes, strict=True) if cause not in candidates_of(chain)
    }
    known = others | {name for name, count in parts.items() if count >= _LEAST_SEEN}
    return Vocabulary(["", *sorted(known - {""})], sorted(unlisted), span)


def candidates_of(chain: Chain) -> tuple[str, ...]:
    """The codes that the tokens after the first stand for."""
    return choose(chain).code, *[condition.code for condition in chain.conditions]


class Encoder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._years = vocabulary.years
        self._rows = {name: row for row, name in enumerate(vocabulary.features)}
        self._categories = {x: n for n, x in enumerate(sorted({code[:3] for code in vocabulary.unlisted}))}
        self.unlisted_categories = torch.tensor([self._categories[x[:3]] for x in vocabulary.unlisted]).long()
        self._of_code = cache(self._code_row)
        self._of_names = cache(self._named_rows)

    def batch(self, chains: Sequence[Chain]) -> Batch:
        cells: list[int] = []
        for chain in chains:
            for code, names in zip(("", *candidates_of(chain)), _settings(chain, self._years), strict=True):
                cells += self._of_code(code)
                cells += self._of_names(names)
        table = torch.from_numpy(np.array(cells).reshape(len(chains), len(chains[0].conditions) + 2, -1))
        return Batch(table[..., 1:], table[..., 0])

    def _code_row(self, code: str) -> list[int]:
        return [self._categories.get(code[:3], len(self._categories)), *self._named_rows(_parts(code))]

    def _named_rows(self, names: tuple[str, ...]) -> list[int]:
        return [self._rows.get(name, 0) for name in names]


def _parts(code: str) -> tuple[str, ...]:
    """A rare code borrows from its category, its tens, its letter, and codes that end as it does."""
    if not code:
        return ("",) * 5
    return f"={code[:5]}", code[:3], code[:2], code[0], f"{code[:2]}_{code[3:5]}"


def _settings(chain: Chain, years: tuple[int, int]) -> list[tuple[str, ...]]:
    """What each token holds besides its code."""
    year = min(max(chain.year or years[1], years[0]), years[1])
    age = None if chain.age is None else _age_group(chain.age)
    manner = f"manner {chain.manner}" if chain.manner else ""
    found = [_person(chain.sex, age, year), ("steps", manner, "pregnant" * chain.pregnant, _era(year))]
    chosen = choose(chain).code
    used = sorted({condition.line for condition in chain.conditions if condition.line < PART_II})
    place, previous = 0, None
    for code, line in chain.conditions:
        place, previous = min(place + 1, _PLACES) if line == previous else 1, line
        below = len(used) - 1 - used.index(line) if line < PART_II else None
        found.append(_condition(min(line, PART_II), below, place, code == chosen, year))
    return found


@cache
def _age_group(age: float) -> int:
    return int(_AGES.searchsorted(age, "right"))


@cache
def _person(sex: str | None, age: int | None, year: int) -> tuple[str, ...]:
    return f"sex {sex}", f"age {age}", f"year {year}", _era(year)


@cache
def _condition(line: int, below: int | None, place: int, is_chosen: bool, year: int) -> tuple[str, ...]:
    return f"line {line}", f"below {below}, place {place}", "chosen" * is_chosen, _era(year)


def _era(year: int) -> str:
    return f"era {year // 5}"
