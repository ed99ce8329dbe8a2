"""Finds named operations among a statement's terms, in any order and with other words between them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import log
from typing import NamedTuple

from icd_model.languages.folding import fold_phrase
from icd_model.reading.procedures.lexicon import Lexicon, Term

_RARE, _SHARED = 25, 0.62
"""In how many names a rare word may stand, and how much of a name a title must have to resemble it."""


class Operation(NamedTuple):
    codes: tuple[str, ...]
    """The usual ones."""
    keys: tuple[str, ...]
    words: list[str]
    is_joined: bool
    """Whether its name has a word such as `with`."""
    is_short: bool
    """Whether its name is an abbreviation, which counts only in capitals."""
    is_exact: bool
    """Whether it is one term, an abbreviation or only verbs, and so counts only word for word."""
    is_shortened: bool = False
    """Whether a word such as `placement` is left out of its name, as a title may do."""


class Match(NamedTuple):
    operation: Operation
    terms: tuple[Term, ...]
    """In the report's order."""


class Names:
    def __init__(self, names: Iterable[tuple[str, tuple[str, ...]]], lexicon: Lexicon) -> None:
        """Of two names that are alike, the first is taken."""
        operations, shortened = [], []
        for name, codes in names:
            words = lexicon.keys(fold_phrase(name).split())
            if terms := lexicon.terms(words):
                groups = {(group, places.start) for group, places in lexicon.groups(words)}
                is_joined = any(group == "joiner" for group, _ in groups)
                operations.append(
                    Operation(codes, _keys(terms), words, is_joined, _is_short(name), _is_exact(terms, name))
                )
                rest = [x for x in terms if ("filler", x.first) not in groups]
                if len(rest) < len(terms) and _can_stand_alone(rest, name):
                    own = words[rest[0].first : rest[-1].past]
                    is_short = len(rest) == 1 and any(map(_is_short, name.split()))
                    shortened.append(
                        Operation(codes, _keys(rest), own, is_joined, is_short, _is_exact(rest, name), True)
                    )
        operations += shortened
        counts = Counter(key for x in operations for key in x.keys)
        self._by_rarest: dict[str, list[Operation]] = defaultdict(list)
        self._by_rare: dict[str, list[Operation]] = defaultdict(list)
        self._weights = {key: log(len(operations) / count) for key, count in counts.items()}
        for operation in operations:
            self._by_rarest[min(operation.keys, key=counts.__getitem__)].append(operation)
            for key in (x for x in operation.keys if counts[x] <= _RARE and not operation.is_exact):
                self._by_rare[key].append(operation)

    def find(
        self, terms: Sequence[Term], keys: list[str], is_allowed: Callable[[Match, Sequence[Term]], bool]
    ) -> list[Match]:
        """The longest and closest first, each term used once. `is_allowed` sees the terms between."""

        def merit(match: Match) -> tuple[int, ...]:
            own, first, past = match.operation, match.terms[0].first, match.terms[-1].past
            return -len(match.terms), own.is_shortened, -len({*own.words} & {*keys[first:past]}), past - first

        def is_whole(match: Match) -> bool:
            own, first = match.operation, match.terms[0].first
            return not own.is_exact or keys[first : first + len(own.words)] == own.words

        kept, taken = [], set[Term]()
        matches = (x for x, between in self._matches(terms) if is_whole(x) and is_allowed(x, between))
        for match in sorted(matches, key=merit):
            if taken.isdisjoint(match.terms):
                kept.append(match)
                taken.update(match.terms)
        return sorted(kept, key=lambda x: x.terms[0].first)

    def completed(self, verb: Term, terms: Sequence[Term]) -> Operation | None:
        """The longest name that has a verb, and its other terms among those of another statement."""
        keys = {verb.key, *(x.key for x in terms if not x.verb)}
        named = (x for key in sorted(keys) for x in self._by_rarest.get(key, ()))
        found = [x for x in named if not x.is_exact and verb.key in x.keys and keys.issuperset(x.keys)]
        return max((x for x in found if not x.is_shortened), key=lambda x: len(x.keys), default=None)

    def nearest(self, title: Sequence[Term], sites: Sequence[Term]) -> Operation | None:
        """The name that shares a rare word with a title, and has the least that it and the sites lack."""
        keys = {x.key for x in (*title, *sites)}

        def share(name: Operation) -> float:
            return sum(self._weights[x] for x in name.keys if x in keys) / sum(
                map(self._weights.__getitem__, name.keys)
            )

        words = [x.key for x in title if not (x.anatomy or x.side or x.verb)]
        least = 1 if len(words) == 1 else 2
        found = (x for key in words for x in self._by_rare.get(key, ()) if len(keys & {*x.keys}) >= least)
        return max((x for x in found if share(x) >= _SHARED and not x.is_shortened), key=share, default=None)

    def _matches(self, terms: Sequence[Term]) -> Iterator[tuple[Match, list[Term]]]:
        places = defaultdict(list)
        for at, term in enumerate(terms):
            places[term.key].append(at)
        for anchor, term in enumerate(terms):
            for operation in self._by_rarest.get(term.key, ()):
                if all(key in places for key in operation.keys):
                    own = sorted(min(places[x], key=lambda at: abs(at - anchor)) for x in operation.keys)
                    between = [terms[at] for at in range(own[0], own[-1]) if at not in own]
                    yield Match(operation, tuple(terms[at] for at in own)), between


def _keys(terms: Iterable[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(x.key for x in terms))


def _is_short(name: str) -> bool:
    return name.isupper() and len(name) < 5


def _is_exact(terms: Sequence[Term], name: str) -> bool:
    return (
        len(_keys(terms)) == 1 or _is_short(name) or all(x.side or (x.verb and not x.anatomy) for x in terms)
    )


def _can_stand_alone(rest: Sequence[Term], name: str) -> bool:
    """Anatomy alone names no operation, and one word does only if it is a proper name."""
    return not all(x.anatomy or x.side for x in rest) and (
        len(rest) > 1 or (len(rest[0].key) > 2 and not name.islower())
    )
