"""Puts warnings on a document's assigned codes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from icd_model.codes.code_set import CodeSet
from icd_model.documents import Document
from icd_model.results import CodeWarning, RankedCode
from icd_model.rules.checks.edition import edition_warning
from icd_model.rules.checks.patient import rules_for
from icd_model.rules.checks.ranges import Ranges, covers, heads_of


class _Facts(NamedTuple):
    """What holds for a code in any document."""

    warnings: tuple[CodeWarning, ...]
    excluded: Ranges
    heads: frozenset[str]


def excluded_by(code: str, code_set: CodeSet) -> str:
    """The ranges in its Excludes1 notes. One that holds the code itself sets apart conditions, not codes."""
    ranges = (x for length in range(3, len(code) + 1) for x in code_set.excludes1.get(code[:length], ()))
    return " ".join(x for x in ranges if not covers(x, code))


class Checker:
    def __init__(self, code_set: CodeSet) -> None:
        self._code_set = code_set
        self._children = code_set.children()
        self._facts, self._rules = cache(self._find_facts), cache(partial(rules_for, system=code_set.system))

    def check(self, document: Document, assigned: Sequence[RankedCode]) -> None:
        clashes = self._excludes1_clashes(assigned) if self._code_set.excludes1 else {}
        is_described = document.sex is not None or document.age is not None
        for code in assigned:
            warnings = self._facts(code.code).warnings
            if is_described and (rules := self._rules(code.code)):
                warnings += tuple(filter(None, (rule.clash(code.code, document) for rule in rules)))
            if code.code in clashes:
                others = tuple(sorted(clashes[code.code]))
                message = (
                    f"An Excludes1 note bars {code.code} with {', '.join(others)}, "
                    "unless the conditions are unrelated."
                )
                warnings += (CodeWarning("excludes1", message, others),)
            code.warnings = warnings

    def _excludes1_clashes(self, assigned: Sequence[RankedCode]) -> Mapping[str, set[str]]:
        by_head, clashes = defaultdict(set), defaultdict(set)
        for code in assigned:
            by_head[code.code[:2]].add(code.code)
        held = set(by_head)
        for code in assigned:
            _, excluded, heads = self._facts(code.code)
            for head in heads & held:
                for other in by_head[head]:
                    if other != code.code and other in excluded:
                        clashes[code.code].add(other)
                        clashes[other].add(code.code)
        return clashes

    def _find_facts(self, code: str) -> _Facts:
        warning = edition_warning(code, self._code_set, self._children)
        excluded = excluded_by(code, self._code_set)
        return _Facts((warning,) if warning else (), Ranges(excluded), heads_of(excluded))
