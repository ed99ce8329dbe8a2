"""Puts warnings on a document's assigned codes."""

from collections.abc import Sequence
from functools import cache, partial

from icd_model.codes.hierarchy import Hierarchy
from icd_model.records.documents import Document
from icd_model.records.results import CodeWarning, RankedCode
from icd_model.rules.checks.edition import edition_warning
from icd_model.rules.checks.patient import rules_for


class Checker:
    def __init__(self, hierarchy: Hierarchy) -> None:
        code_set, self._exclusions = hierarchy.code_set, hierarchy.exclusions
        self._edition = cache(partial(edition_warning, code_set=code_set, children=hierarchy.children))
        self._rules = cache(partial(rules_for, system=code_set.system))

    def check(self, document: Document, assigned: Sequence[RankedCode]) -> None:
        clashes = self._exclusions.clashes(code.code for code in assigned)
        is_described = document.sex is not None or document.age is not None
        for code in assigned:
            warnings: tuple[CodeWarning, ...] = (own,) if (own := self._edition(code.code)) else ()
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
