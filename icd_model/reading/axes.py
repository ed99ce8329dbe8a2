"""Builds a code along the axes of its category: the few named ways in which the titles under it differ."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from icd_model.codes.guidelines import guidelines, others_for
from icd_model.codes.ranges import covers
from icd_model.codes.spelling import System
from icd_model.languages.folders import folded_phrases
from icd_model.languages.folding import fold_phrase
from icd_model.languages.vocabulary import commonness
from icd_model.languages.wording import Marker
from icd_model.reading.naming import NOTHING, Naming, Stems

_MOST_CHOICES = 7


class Variant(NamedTuple):
    """The complete codes, but for their encounter, that differ only in their side or in what is implied."""

    codes: tuple[str, ...]
    """The plainest first."""
    stems: Stems
    either: list[Stems]
    """Groups of its stems of which any one is enough."""
    has_sides: bool = False


class Choice(NamedTuple):
    """A variant beside the code that a wording gave, with counts of the stems in which they differ."""

    variant: Variant
    is_own: bool
    """Whether it is that code, or lies below it."""
    added: Stems
    said: int
    """Of those added, how many the statement has. Likewise the next two."""
    said_elsewhere: int
    unsaid: int
    lost: Stems


class _Category(NamedTuple):
    variants: dict[str, Variant]
    """By each of their codes."""
    by_stem: dict[str, list[Variant]]


class Axes:
    def __init__(self, naming: Naming) -> None:
        self.naming, self._hierarchy = naming, naming.hierarchy
        self._category, self._below = cache(self._find_category), cache(self._variants_below)
        self.missing = cache(self._missing)

    def choices(
        self,
        code: str,
        said: Stems,
        elsewhere: Stems = NOTHING,
        widely: bool = True,
        also: Iterable[str] = (),
    ) -> list[Choice]:
        """First the code's own best completion, then the others of its category that the words suggest.

        The variants of the codes in `also` are among them whatever the words are.
        """
        code = self._hierarchy.without_encounter(code)
        named, own = self.naming.named(code), self._below(code)
        known = named | said
        completions = [self._choice(x, code, named, known, said, elsewhere) for x in own]
        best = min(completions, key=self._cost) if len(own) > 1 else completions[0]
        if not widely:
            return [best]
        by_stem = self._category(others_for(guidelines().sited, code) or self._head(code)).by_stem
        others = {x.codes: x for stem in (said | elsewhere) - named for x in by_stem.get(stem, ())}
        others.pop(best.variant.codes, None)
        found = (self._choice(x, code, named, known, said, elsewhere) for x in others.values())
        likely = [
            x for x in found if x.unsaid <= x.said + 1 and (x.said or not (x.unsaid or len(x.lost) > 1))
        ]
        given = (
            self._choice(x, code, named, known, said, elsewhere) for x in map(self.variant_of, also) if x
        )
        return [best, *sorted(likely, key=self._cost)[:_MOST_CHOICES], *given]

    def variant_of(self, code: str) -> Variant | None:
        """None for a code that is not complete."""
        return self._category(self._head(code)).variants.get(self._hierarchy.without_encounter(code))

    def on_side(self, variant: Variant, side: str | None, near: str) -> list[str]:
        """Its code for a side, or for none. With no code for both sides it gives two."""
        sides = (
            [side]
            if side != "both" or "both" in map(self.naming.side_of, variant.codes)
            else ["right", "left"]
        )
        common = commonness()
        found = (
            max(
                variant.codes,
                key=lambda x: (
                    self._fit(x, own),
                    x == near,
                    common.get(x, 0),
                    _shared_start(x, near) * (len(near) > 3),
                ),
            )
            for own in sides
        )
        return list(dict.fromkeys(found))

    def with_encounter(self, code: str, markers: Collection[Marker]) -> str:
        if not self._hierarchy.has_encounters(code):
            return code
        called = (row.character for row in guidelines().encounters.rows if row.marker in markers)
        return next(code + x for x in (*called, "A", "D") if code + x in self._hierarchy.code_set)

    def _fit(self, code: str, side: str | None) -> int:
        return 2 if (own := self.naming.side_of(code)) == side else int(own is None)

    def _missing(self, code: str) -> tuple[str, ...]:
        """The details that its title leaves unspecified, and that another code of its category gives."""
        if (variant := self.variant_of(code)) is None or len(self._category(self._head(code)).variants) < 2:
            return ()
        naming, found = self.naming, []
        title = fold_phrase(self._hierarchy.code_set.describe(self._hierarchy.without_encounter(code)))
        if not naming.side_of(code) and "right" in map(naming.side_of, variant.codes):
            found.append("side")
        left = -naming.plainness(code)[1] - len(found)
        found += [name for name, pattern in self._unspecified.items() if pattern.search(title)][
            : max(left, 0)
        ]
        return tuple(found or ["type"] * (left > 0))

    @cached_property
    def _unspecified(self) -> dict[str, re.Pattern[str]]:
        listed = self.naming.wording.missing.items()
        return {name: re.compile(rf"\b(?:{'|'.join(folded_phrases(x))})\b") for name, x in listed}

    def _choice(
        self, variant: Variant, code: str, named: Stems, known: Stems, said: Stems, elsewhere: Stems
    ) -> Choice:
        added = variant.stems - named
        unsaid = added - known
        for group in variant.either if unsaid else ():
            if not group.isdisjoint(known):
                unsaid -= group
        found = unsaid & elsewhere
        for group in variant.either if found else ():
            if not group.isdisjoint(found):
                unsaid -= group
        is_own = any(x.startswith(code) for x in variant.codes)
        lost = NOTHING if is_own else named - variant.stems
        return Choice(variant, is_own, added, len(added & said), len(found), len(unsaid - found), lost)

    def _cost(self, choice: Choice) -> tuple[float, int, int, str]:
        gain = choice.said + 0.2 * choice.said_elsewhere - 1.5 * choice.unsaid - 0.6 * len(choice.lost)
        return -gain, *self.naming.plainness(choice.variant.codes[0])

    def _head(self, code: str) -> str:
        return code[: 4 if self._hierarchy.code_set.system is System.PCS else 3]

    def _variants_below(self, code: str) -> list[Variant]:
        """A code that the table lacks, such as a site's own, stands alone."""
        variants = self._category(self._head(code)).variants
        found = {own.codes: own for end in self._hierarchy.ends(code) if (own := variants.get(end))}
        return list(found.values()) or [Variant((code,), self.naming.named(code), [])]

    def _find_category(self, group: str) -> _Category:
        """For a category, or a range of them."""
        naming, alike = self.naming, defaultdict(list)
        heads = (
            [x for x in self._hierarchy.code_set.descriptions if len(x) == 3 and covers(group, x)]
            if "-" in group
            else [group]
        )
        for code in (end for head in heads for end in self._hierarchy.ends(head)):
            alike[code[:3], naming.named(code), naming.is_other(code)].append(code)
        self._join_sides(alike)
        found = _Category({}, defaultdict(list))
        for (_, stems, _), codes in alike.items():
            codes.sort(key=naming.plainness)
            variant = Variant(
                tuple(codes), stems, naming.alternatives(codes[0]), any(map(naming.side_of, codes))
            )
            found.variants.update(dict.fromkeys(codes, variant))
            for stem in stems:
                found.by_stem[stem].append(variant)
        return found

    def _join_sides(self, alike: dict[tuple[str, Stems, bool], list[str]]) -> None:
        """Titles drop words along with the side: `right ear` and `left ear`, but `bilateral`.

        A word that is only there to carry the side is no part of what the code names.
        """
        side_of, keys = self.naming.side_of, {code: key for key, codes in alike.items() for code in codes}
        rights = [x for x in keys if side_of(x) == "right"]
        for code, key in [(x, key) for x, key in keys.items() if rights and side_of(x) == "both"]:
            near = (keys[x] for x in rights if sum(map(str.__ne__, x, code)) == 1)
            host = next((x for x in near if x in alike and key[1] < x[1] and len(x[1] - key[1]) < 3), None)
            if not host or "both" in map(side_of, alike[host]) or "right" in map(side_of, alike[key]):
                continue
            if {*map(side_of, alike[key])} == {"both"}:
                alike[key] += alike.pop(host)
            else:
                alike[key].remove(code)
                alike[host].append(code)


def _shared_start(first: str, second: str) -> int:
    return next((at for at, (x, y) in enumerate(zip(first, second, strict=False)) if x != y), len(second))
