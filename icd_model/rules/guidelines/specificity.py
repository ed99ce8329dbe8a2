"""Takes the code with the site, side, stage or complication that the words around a mention give."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from icd_model.codes.guidelines import guidelines, is_symptom, others_for
from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.ranges import covers
from icd_model.codes.spelling import System
from icd_model.reading.naming import Naming, Stems
from icd_model.reading.report_text import BEST_MENTIONS
from icd_model.records.documents import Span
from icd_model.records.findings import Finding, finding_of
from icd_model.rules.edits import Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case, are_near, share_words
from icd_model.text.tokeniser import CLAUSE, SENTENCE

type _Choice = tuple[str, Stems, Stems]
"""A code, with the stems that it adds and those that it lacks."""

NEAR = 8
_REACHES = ((CLAUSE, 1), (CLAUSE, NEAR), (SENTENCE, NEAR))
_NEARLY = 0.4
_PRIMARY_CANCERS, _SECONDARY_CANCERS = "C00-C76", "C77-C79"


class _Said(NamedTuple):
    around: Stems
    own: Stems
    """Less the words of other findings: `cerebral edema` says nothing of a tumour's site."""
    literal: Stems


def specific(case: Case) -> Iterator[Edit]:
    return _specifier(case.naming).edits(case)


@lru_cache(maxsize=4)
def _specifier(naming: Naming) -> "Specifier":
    return Specifier(naming.hierarchy, naming)


def _own(case: Case, code: Finding) -> list[Span]:
    return [
        x
        for other in case.assigned()
        if other.code[:3] != code.code[:3]
        for x in other.evidence[:BEST_MENTIONS]
    ]


class Specifier:
    def __init__(self, hierarchy: Hierarchy, naming: Naming) -> None:
        self._hierarchy, self._naming = hierarchy, naming
        self._by_stem, self._choice = cache(self._relatives_by_stem), cache(self._find_choice)

    def edits(self, case: Case) -> Iterator[Edit]:
        for code in [x for x in case.assigned() if x in case.as_read]:
            if code.assigned and (plainer := self._plainer(case, code)):
                yield Replace(code, plainer, f"a plainer reading than {code.code}")
                code = next((x for x in case.assigned(plainer)), code)
            if code.assigned:
                yield from self._specify(case, code)

    def _plainer(self, case: Case, code: Finding) -> str | None:
        """A side alone does not make `other specified arthritis, right knee` the better reading."""
        naming = self._naming
        if not naming.is_other(code.code) or naming.named(code.code).isdisjoint(naming.sides):
            return None
        rivals = [
            finding_of(x)
            for x in case.suggested
            if x.code != code.code and x.score >= _NEARLY and share_words(finding_of(x), code)
        ]
        if any(x.assigned and not is_symptom(x.code) for x in rivals):
            return None
        for rival in rivals:
            own, theirs = (naming.said(case.report.around(x.evidence[0], SENTENCE, 0)) for x in (code, rival))
            is_free = not (rival.assigned or rival.reason) and rival.context == code.context
            if is_free and not naming.is_other(rival.code) and own <= theirs | naming.said(naming.sides):
                return rival.code
        return None

    def _specify(self, case: Case, code: Finding) -> Iterator[Edit]:
        if not self._siblings(code.code):
            return
        naming, spans = self._naming, [mention.span for mention in case.report.mentions(code)[:BEST_MENTIONS]]
        said = [self._said(case, code, span) for span in spans]
        passed = (naming.named(x.code) for x in case.passed_over() if naming.refines(x.code, code.code))
        said += [_Said(stems, stems, stems) for stems in passed]
        sides = self._sides_of(case, code, spans)
        found = [self._best(case, code, said, side) for side in sides]
        if naming.sides and naming.sides[2] in sides[0] - naming.named(found[0] or code.code):
            found = [self._best(case, code, said, frozenset([side])) for side in naming.sides[:2]]
        for wanted in filter(None, found):
            taken = self._taken(case, code, wanted)
            yield Replace(code, wanted, f"more specific than {code.code}")
            for other in taken:
                if other.code != wanted and not covers(case.called_for(wanted), other.code):
                    yield Drop(other, f"part of {wanted}")

    def _said(self, case: Case, code: Finding, span: Span) -> _Said:
        naming = self._naming
        around, own = (case.report.around(span, SENTENCE, NEAR, x) for x in ((), _own(case, code)))
        found = naming.said(around), naming.said(own), frozenset(map(naming.stem, around))
        return _Said._make(stems.difference(naming.sides) for stems in found)

    def _best(self, case: Case, code: Finding, said: list[_Said], side: Stems) -> str | None:
        naming, supported = self._naming, set()
        for around, own, literal in set(said) or [_Said(side, side, side)]:
            stems, known = around | side, around | side | naming.named(code.code)
            for choice, added, lost in self._choices(code.code, stems):
                if lost.isdisjoint(own) and lost.isdisjoint(side):
                    either = (pair for pair in naming.alternatives(choice) if pair & added & stems)
                    if added <= known.union(*either):
                        support = -len(added & (literal | side)), -len(added & side), -len(added & stems)
                        is_far = choice[:6] != code.code[:6]
                        supported.add((support, len(lost), is_far, *naming.plainness(choice)))
        return next((x[-1] for x in sorted(supported) if self._is_free(case, code, x[-1])), None)

    def _is_free(self, case: Case, code: Finding, choice: str) -> bool:
        """Two findings may share a site. Otherwise a choice takes another's words whole or not at all."""
        known = self._naming.named(choice) | self._naming.named(code.code)
        is_site = not self._naming.named(choice).isdisjoint(self._naming.sides)
        return all(
            (not covers(_PRIMARY_CANCERS, other.code) or other.code in guidelines().vague)
            and (is_site or all(stems & known for stems in words))
            for other, words in self._lenders(case, code, choice)
        )

    def _taken(self, case: Case, code: Finding, choice: str) -> list[Finding]:
        known = self._naming.named(choice) | self._naming.named(code.code)
        return [
            other
            for other, words in self._lenders(case, code, choice)
            if other.code in guidelines().complications and all(stems & known for stems in words)
        ]

    def _lenders(self, case: Case, code: Finding, choice: str) -> list[tuple[Finding, list[Stems]]]:
        """The findings beside a code whose words add to it, each with the meanings of its other words."""
        naming, found = self._naming, []
        added = (naming.named(choice) - naming.named(code.code)).difference(naming.sides)
        for span in code.evidence[:1] if added else ():
            own = case.report.around(span, SENTENCE, 0)
            lent = added - naming.said(case.report.around(span, SENTENCE, NEAR, _own(case, code)))
            for other in case.assigned():
                near = (x for x in other.evidence if are_near(x, span) and other.code[:3] != code.code[:3])
                if mention := next(near, None):
                    theirs = (x for x in case.report.around(mention, SENTENCE, 0) if x not in own)
                    words = [naming.meanings(y) for x in theirs for y in naming.written_out(x)]
                    words = [stems for stems in words if stems and stems.isdisjoint(naming.sides)]
                    if any(stems & lent for stems in words):
                        found.append((other, words))
        return found

    def _sides_of(self, case: Case, code: Finding, spans: list[Span]) -> list[Stems]:
        """The side nearest to the best mention, or else the only one that the report gives its site."""
        naming, sides, own = self._naming, self._naming.sides, self._naming.named(code.code)
        if self._siblings(code.code).keys().isdisjoint(sides):
            return [own.intersection(sides)]
        # A cancer's side says nothing of where it has spread.
        for pause, reach in _REACHES[: 1 if covers(_SECONDARY_CANCERS, code.code) else None] if spans else ():
            given = naming.said(case.report.around(spans[0], pause, reach)).intersection(sides)
            if len(given) > 1:
                given = (
                    given & naming.said(case.report.around(spans[0], pause, reach, _own(case, code))) or given
                )
            if given:
                return [frozenset([side]) for side in sides if side in given]
        if not own.isdisjoint(sides):
            return [own.intersection(sides)]
        words = case.report.words[0]
        beside = {
            naming.stem(word)
            for word in naming.side_words
            for at in case.report.places.get(word, ())
            if not own.isdisjoint(map(naming.stem, words[max(at - 1, 0) : at + 2]))
        }
        return [frozenset(beside if len(beside) == 1 else ())]

    def _choices(self, code: str, stems: Stems) -> Iterator[_Choice]:
        """The siblings that add any of the stems."""
        by_stem = self._siblings(code)
        siblings = {x for stem in stems - self._naming.named(code) for x in by_stem.get(stem, ())}
        return (
            x for sibling in siblings if (x := self._choice(code, sibling)) and not x[1].isdisjoint(stems)
        )

    def _find_choice(self, code: str, sibling: str) -> _Choice | None:
        naming = self._naming
        own, (other, unspecified, _), is_residual = (
            naming.named(code),
            naming.plainness(code),
            code[3:5] == ".9",
        )
        added = naming.named(sibling) - own
        if sibling[:-1] == code and not added.isdisjoint(naming.sides):
            added -= naming.regions(sibling)  # `Left upper limb` only gives a carpal tunnel its side.
        lost = own - naming.regions(code) - naming.suggested(naming.named(sibling))
        # An everyday name may stand for a word that the text lacks, so only a close sibling may lose it.
        is_close = is_residual or sibling[:5] == code[:5] or len(added.difference(naming.sides)) > 1
        if len(lost) > (len(own) - (not unspecified)) // 2 * is_close:
            return None
        is_vaguer = naming.plainness(sibling)[0] > other or (
            sibling[:5] == f"{code[:3]}.9" and not is_residual
        )
        return None if is_vaguer or sibling in guidelines().vague else (sibling, added, lost)

    def _siblings(self, code: str) -> dict[str, list[str]]:
        """The codes of its category, or those of every site if it is the code for none."""
        if self._hierarchy.code_set.system is System.PCS:
            return self._by_stem(code[:4])
        return self._by_stem(others_for(guidelines().sited, code) or code[:3])

    @cached_property
    def _categories(self) -> list[str]:
        return [code for code in self._hierarchy.code_set.descriptions if len(code) == 3]

    def _relatives_by_stem(self, group: str) -> dict[str, list[str]]:
        """For a category, or a range of them. A code that stands alone has none."""
        hierarchy, found = self._hierarchy, defaultdict(list)
        categories = [x for x in self._categories if covers(group, x)] if "-" in group else []
        for code in (end for category in categories or [group] for end in hierarchy.ends(category)):
            for stem in self._naming.named(code) if code != group else ():
                found[stem].append(code)
        return found
