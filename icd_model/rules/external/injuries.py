"""Gives each injury the code of its nature and site."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from icd_model.records.documents import Span
from icd_model.rules.external.knowledge import knowledge, sites
from icd_model.rules.external.substances import Harm
from icd_model.rules.external.terms import Kind, Term, named

_MODIFIERS = (Kind.FILLER, Kind.QUALIFIER, Kind.SEVERAL, Kind.LATE)


def injuries_in(terms: Sequence[Term], is_violent: bool) -> Iterator[Harm]:
    """Unless the death `is_violent`, a word that is also said of disease names no injury."""
    groups = defaultdict[int, list[Term]](list)
    heads = {at: _head(terms, at) for at, term in enumerate(terms) if term.has(Kind.NATURE)}
    for at, term in enumerate(terms):
        place = at if at in heads else _nature_of(terms, at) if term.has(Kind.SITE) else None
        if place is not None:
            groups[heads[place]].append(term)
    for at, own in groups.items():
        nature = min(named(own, Kind.NATURE), key=lambda x: x == "injury")
        is_placed = any(term.has(Kind.SITE) for term in own)
        is_compound = nature == "injury" and not is_placed and at > 0 and not terms[at - 1].means
        if is_violent or not (is_compound or nature in knowledge().doubtful_natures):
            yield from _coded(nature, own, _around(terms, own))


def _coded(nature: str, own: Sequence[Term], around: Sequence[Term]) -> Iterator[Harm]:
    is_late, is_several = (any(term.has(kind) for term in around) for kind in (Kind.LATE, Kind.SEVERAL))
    places = {term.means[Kind.SITE]: term for term in own if term.has(Kind.SITE)}
    if "cord" in places or (nature == "injury" and "spine" in places):
        nature = "cord" if nature != "fracture" else nature
        places = {site: term for site, term in places.items() if site != "cord"} or places
    wider = {other for site in places for other in _within(site)[1:]}
    words = tuple(term.span for term in own if term.has(Kind.NATURE))
    for site in [site for site in places if site not in wider] or ["unstated"]:
        spans = [*words, *(x.span for x in own if x.means.get(Kind.SITE) in {"cord", *_within(site)})]
        chain = _within((is_several and sites()[site]["several"]) or site)
        code = next((sites()[x][nature] for x in chain if sites()[x][nature]), sites()[chain[0]]["injury"])
        yield Harm(code, _evidence(spans, is_alone=len(places.keys() - wider) < 2), is_late=is_late)


def _evidence(spans: Sequence[Span], is_alone: bool) -> tuple[Span, ...]:
    """Of several injuries that share a noun, each has its own site first."""
    if is_alone:
        return (Span(min(x.start for x in spans), max(x.end for x in spans)),)
    return tuple(dict.fromkeys(reversed(spans)))


def _within(site: str) -> list[str]:
    """The site, and each wider one."""
    return [site, *_within(sites()[site]["within"])] if site else []


def _head(terms: Sequence[Term], at: int) -> int:
    """The first of the words for one nature, as in "gunshot wound" and "penetrating head injury"."""
    for before in range(at - 1, -1, -1):
        if terms[before].has(Kind.NATURE):
            natures = {terms[x].means[Kind.NATURE] for x in (before, at)}
            is_one = len(natures - {"injury"}) < 2 and (
                terms[at].means[Kind.NATURE] != "fracture" or before == at - 1
            )
            return _head(terms, before) if is_one else at
        if not terms[before].has(Kind.SITE, Kind.FILLER) and not {"(", ")"} & set(
            terms[before].means.values()
        ):
            break
    return at


def _nature_of(terms: Sequence[Term], at: int) -> int | None:
    """The nature that a site belongs to: one that it stands directly beside, or else that of its list."""
    before, after = _nearest(terms, at, -1), _nearest(terms, at, 1)
    if after and not after[1]:
        return after[0]
    following = next((x for x in terms[at + 1 :] if not x.has(Kind.SITE, Kind.FILLER)), None)
    if before and (not before[1] or following is None or following.means):
        return before[0]
    return after[0] if after else None


def _nearest(terms: Sequence[Term], at: int, step: int) -> tuple[int, bool] | None:
    """The next nature in a list of sites, and whether a link stands before it."""
    is_linked = False
    for other in range(at + step, len(terms) if step > 0 else -1, step):
        term = terms[other]
        if term.has(Kind.NATURE):
            return other, is_linked
        if term.has(Kind.LINK):
            is_linked |= term.means[Kind.LINK] != "("
        elif not term.has(Kind.SITE, Kind.MECHANISM, *_MODIFIERS) and term.means.get(Kind.STOP) != ")":
            break
    return None


def _around(terms: Sequence[Term], own: Sequence[Term]) -> Sequence[Term]:
    """An injury's terms, with the words that qualify it on either side."""
    first, last = terms.index(own[0]), terms.index(own[-1])
    while first and terms[first - 1].has(Kind.MECHANISM, *_MODIFIERS):
        first -= 1
    while last + 1 < len(terms) and terms[last + 1].has(*_MODIFIERS):
        last += 1
    return terms[first : last + 1]
