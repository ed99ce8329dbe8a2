"""The underlying cause by WHO's steps, for an office that has no history to learn from.

>>> select_by_steps((Condition("J18.9", 1), Condition("J44.9", 2))).code
'J44.0'
"""

import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from icd_model.causes.chain import PART_II, Choice, Condition
from icd_model.codes.ranges import Ranges


class _Linkage(msgspec.Struct, frozen=True):
    code: str
    other: str = msgspec.field(name="with")
    gives: str = ""


class _Tables(msgspec.Struct, frozen=True):
    groups: dict[str, str]
    passed_over: dict[str, str]
    due_only_to: dict[str, str]
    obviously_due_to: dict[str, str]
    linkages: list[_Linkage]
    stand_ins: dict[str, str]


class _Facts(NamedTuple):
    """What the tables say of one code."""

    passed_over: str | None
    due_only_to: Ranges | None
    obviously_due_to: tuple[Ranges, ...]
    linkages: tuple[tuple[Ranges, str], ...]
    stand_in: str | None


@lru_cache(maxsize=50_000)
def select_by_steps(conditions: tuple[Condition, ...]) -> Choice:
    """For one condition or more, in the order written."""
    usable = [x for x in conditions if not _facts(x.code).passed_over]
    usable = usable or [x for x in conditions if _facts(x.code).stand_in] or list(conditions)
    code, reason = _starting_point(usable)
    last = next((x.code for x in reversed(conditions) if x.line < PART_II), code)
    if last != code and (why := _facts(last).passed_over):
        reason += f"; {last} is {why}"
    codes, seen = [x.code for x in conditions], {code}
    while (step := _next_step(code, codes)) and step.code not in seen:
        code, reason = step.code, f"{reason}; {step.reason}"
        seen.add(code)
    if stand_in := _facts(code).stand_in:
        return Choice(stand_in, f"{reason}; {code} is never an underlying cause")
    return Choice(code, reason)


def _starting_point(conditions: Sequence[Condition]) -> Choice:
    """The general principle, or else the origin of the sequence that ends in the first condition."""
    chain = [x for x in conditions if x.line < PART_II] or conditions
    lines = [[x.code for x in own] for _, own in groupby(chain, lambda x: x.line)]
    lowest = lines[-1][0]
    if len(lines) == 1:
        return Choice(lowest, f"{lowest} is the {'only' if len(conditions) == 1 else 'first'} cause given")
    if all(_can_cause(lowest, code) for line in lines[:-1] for code in line):
        return Choice(lowest, f"{lowest} explains the lines above it")
    origin = lines[0][0]
    for line in lines[1:]:
        origin = next((code for code in line if _can_cause(code, origin)), origin)
    return Choice(origin, f"{origin} starts the first acceptable sequence")


def _can_cause(cause: str, effect: str) -> bool:
    allowed = _facts(effect).due_only_to
    return allowed is None or cause in allowed


def _next_step(code: str, codes: Sequence[str]) -> Choice | None:
    facts = _facts(code)
    for ranges in facts.obviously_due_to:
        for other in codes:
            if other != code and other in ranges:
                return Choice(other, f"{code} is a consequence of {other}")
    for ranges, gives in facts.linkages:
        for other in codes:
            if other != code and other in ranges:
                linked = code[:3] + gives if gives.startswith(".") else gives or other
                return Choice(linked, f"{code} with {other} gives {linked}")
    return None


@lru_cache(maxsize=50_000)
def _facts(code: str) -> _Facts:
    tables = _tables_for(code[:2])
    return _Facts(
        next((why for why, listed in tables.passed_over.items() if code in _ranges(listed)), None),
        next((_ranges(causes) for own, causes in tables.due_only_to.items() if code in _ranges(own)), None),
        tuple(_ranges(causes) for own, causes in tables.obviously_due_to.items() if code in _ranges(own)),
        tuple((_ranges(x.other), x.gives) for x in tables.linkages if code in _ranges(x.code)),
        next((other for own, other in tables.stand_ins.items() if code in _ranges(own)), None),
    )


@cache
def _tables_for(head: str) -> _Tables:
    """Only the rows that can hold a code which starts with those two characters."""

    def fitting(rows: dict[str, str]) -> dict[str, str]:
        return {own: value for own, value in rows.items() if head in _ranges(own).heads}

    tables = _tables()
    return replace(
        tables,
        due_only_to=fitting(tables.due_only_to),
        obviously_due_to=fitting(tables.obviously_due_to),
        linkages=[x for x in tables.linkages if head in _ranges(x.code).heads],
        stand_ins=fitting(tables.stand_ins),
    )


@cache
def _ranges(listed: str) -> Ranges:
    return Ranges(_without_groups(listed))


def _without_groups(listed: str) -> str:
    return " ".join(_without_groups(_tables().groups[x[1:]]) if x[0] == "@" else x for x in listed.split())


@cache
def _tables() -> _Tables:
    return msgspec.convert(tomllib.loads((files(__package__) / "who_steps.toml").read_text("utf-8")), _Tables)
