"""Chooses a death's mechanism from its words, or from its substances."""

from collections.abc import Iterable, Sequence
from functools import cache

from icd_model.codes.ranges import covers
from icd_model.rules.external.knowledge import knowledge
from icd_model.rules.external.terms import Kind, Term, named
from icd_model.rules.external.transport import victim_of

DRUGS = "T36-T50"
_MANNERS = ("accident", "suicide", "homicide", "undetermined")


def mechanism_of(described: Sequence[Term], written: Sequence[Term], is_violent: bool) -> str | None:
    """The description goes first, unless it is vague. Vague words need a death that `is_violent`."""
    table = knowledge().mechanisms
    has_substance = any(term.has(Kind.SUBSTANCE) for term in (*described, *written))
    found = [
        (table[name].vague, source, list(table).index(name), name)
        for source, terms in enumerate((described, written))
        for name in _widest_in(terms, trusts_vehicle=not source and not has_substance)
        if is_violent or not source or not table[name].vague
    ]
    if not found:
        return None
    widest, terms = min(found)[-1], [*described, *written]
    if widest == "transport":
        return "run_over" if victim_of(terms)[0] == "pedestrian" else widest
    details = named(terms, Kind.MECHANISM)
    return next((x for x in table if x in details and table[x].kind_of == widest), widest)


def _widest_in(terms: Sequence[Term], trusts_vehicle: bool) -> set[str]:
    """Unless it `trusts_vehicle`, a vehicle needs a role or an event beside it."""
    names = {name for name in named(terms, Kind.MECHANISM) if knowledge().widest(name) == name}
    has_vehicle = any(knowledge().vehicles[name].victim for name in named(terms, Kind.VEHICLE))
    is_moving = bool(named(terms, Kind.TRAFFIC)) or (trusts_vehicle and names <= {"blunt"})
    return names | {"transport"} if named(terms, Kind.VICTIM) or (has_vehicle and is_moving) else names


def poisoning_by(substances: Iterable[str]) -> str | None:
    """The mechanism for the codes of some substances."""
    table = knowledge().mechanisms
    found = {
        next(x for x in table if covers(table[x].substances, code)): code
        for code in substances
        if covers("T36-T65", code) and code != "T65"
    }
    if sum(covers(DRUGS, code) for code in found.values()) > 1:
        return "other_drugs"
    return next((name for name in table if name in found), None)


@cache
def mechanism_with(code: str) -> tuple[str, str] | None:
    """The mechanism of an external cause's code, and the manner that the code says."""
    table = knowledge().mechanisms
    for name in sorted(table, key=lambda x: table[x].vague):
        for manner in _MANNERS:
            if getattr(table[name], manner)[:3] == code[:3]:
                return name, manner
    return next(((name, "accident") for name, own in table.items() if covers(own.covers, code)), None)
