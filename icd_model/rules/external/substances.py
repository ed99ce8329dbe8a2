"""Gives each substance that poisoned its code of T36 to T65."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from icd_model.records.documents import Span
from icd_model.rules.external.terms import Kind, Term
from icd_model.rules.guidelines.drugs import drug_classes

UNNAMED_DRUG, UNNAMED_POISON = "T50.9", "T65.9"
_IN_A_LIST = (Kind.SUBSTANCE, Kind.LINK, Kind.FILLER, Kind.DRUGS, Kind.SEVERAL)


class Harm(NamedTuple):
    """An injury or a poisoning that a line names."""

    code: str
    evidence: tuple[Span, ...]
    name: str = ""
    """A substance's standard name."""
    is_late: bool = False


def substances_in(terms: Sequence[Term], is_poisoning: bool) -> Iterator[Harm]:
    """Where the certificate `is_poisoning`, a substance needs no such word of its own beside it."""
    for at, term in enumerate(terms):
        if term.has(Kind.SUBSTANCE) and _poisoned(terms, at, is_poisoning):
            yield harm_of(term)


def harm_of(substance: Term) -> Harm:
    drug_class = drug_classes()[substance.means[Kind.CLASS]]
    is_named = drug_class.who != UNNAMED_POISON
    return Harm(drug_class.who, (substance.span,), substance.means[Kind.SUBSTANCE] if is_named else "")


def unnamed_in(terms: Sequence[Term]) -> Iterator[Harm]:
    """For "drug overdose". A word such as "toxicity" is too little by itself."""
    for at, term in enumerate(terms):
        if term.has(Kind.DRUGS) and (term.has(Kind.POISONING) or _poisoned(terms, at, is_poisoning=False)):
            yield Harm(UNNAMED_DRUG, (term.span,))


def _poisoned(terms: Sequence[Term], at: int, is_poisoning: bool) -> bool:
    if terms[at].has(Kind.POISONING):
        return True
    after, following = _past_the_list(terms[at + 1 :])
    before, _ = _past_the_list(terms[:at][::-1])
    if after and after.has(Kind.POISONING):
        return True
    is_an_adjective = after is not None and not after.has(Kind.STOP, Kind.QUALIFIER) and not following
    if (after and after.has(Kind.USE)) or (before and before.has(Kind.USE) and not _is_parted(terms, at)):
        return False
    if before and before.has(Kind.POISONING):
        return not is_an_adjective
    return is_poisoning and not is_an_adjective


def _past_the_list(terms: Sequence[Term]) -> tuple[Term | None, bool]:
    """The first term that is no part of a list of substances, and whether a link stands before it."""
    inside = list(takewhile(lambda x: x.has(*_IN_A_LIST) and not x.has(Kind.POISONING, Kind.USE), terms))
    return next(iter(terms[len(inside) :]), None), bool(inside) and inside[-1].has(Kind.LINK)


def _is_parted(terms: Sequence[Term], at: int) -> bool:
    return terms[at - 1].means.get(Kind.LINK) == ","
