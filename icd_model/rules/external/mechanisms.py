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
    found = [
        (table[name].vague, source, list(table).index(name), name)
        for source, terms in enumerate((described, written))
        for name in _widest_in(terms, is_description=not source)
        if is_violent or not source or not table[name].vague
    ]
    if not found:
        return None
    widest, terms = min(found)[-1], [*described, *written]
    if widest == "transport":
        return "run_over" if victim_of(terms)[0] == "pedestrian" else widest
    details = named(terms, Kind.MECHANISM)
    return next((x for x in table if x in details and table[x].kind_of == widest), widest)


def _widest_in(terms: Sequence[Term], is_description: bool) -> set[str]:
    names = {name for name in named(terms, Kind.MECHANISM) if knowledge().widest(name) == name}
    vehicles = [x for x in named(terms, Kind.VEHICLE) if knowledge().vehicles[x].victim]
    is_travelling = any(term.has(Kind.VICTIM) for term in terms) or (
        bool(vehicles)
        and (
            any(term.has(Kind.TRAFFIC) for term in terms)
            or (
                is_description
                and names <= {"fall", "blunt"}
                and not any(x.has(Kind.SUBSTANCE) for x in terms)
            )
        )
    )
    return names | {"transport"} if is_travelling else names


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
