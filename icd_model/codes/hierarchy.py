"""Moves up and down a table, to bring a code of another edition or another depth into it.

>>> from icd_model.codes.code_set import build_code_set
>>> rows = {"N18.3": "Stage 3", "R51.0": "Orthostatic headache", "R51.9": "Headache, unspecified"}
>>> hierarchy = Hierarchy(build_code_set(System.CM, "example", rows))
>>> hierarchy.listed("N18.31"), hierarchy.unspecified("R51"), hierarchy.listed("I10")
('N18.3', 'R51.9', None)
"""

from functools import cache

from icd_model.codes.code_set import CodeSet
from icd_model.codes.exclusions import Exclusions
from icd_model.codes.spelling import WITH_SEVENTH, System, parent_of
from icd_model.codes.tabular_list import installed_tabular_list
from icd_model.codes.who_editions import WhoEdition


class Hierarchy:
    def __init__(self, code_set: CodeSet) -> None:
        self.code_set = code_set
        self.children = code_set.children()
        self.listed = cache(self._listed)
        self._who_edition = WhoEdition(code_set, self.children)
        self.exclusions = Exclusions(code_set)

    def leaves(self, code: str) -> list[str]:
        below = self.children.get(code)
        return [leaf for child in below for leaf in self.leaves(child)] if below else [code]

    def ends(self, code: str) -> list[str]:
        """The complete codes below one, but for their encounter."""
        below = [] if self.has_encounters(code) else self.children.get(code, [])
        return [end for child in below for end in self.ends(child)] or [code]

    def has_encounters(self, code: str) -> bool:
        return len(code) == WITH_SEVENTH - 1 and f"{code}D" in self.code_set and "." in code

    def without_encounter(self, code: str) -> str:
        return code[:-1] if self.has_encounters(code[:-1]) else code

    def unspecified(self, code: str) -> str | None:
        """The code itself if it has no children, or else the one below it that adds nothing to it."""
        while below := self.children.get(code):
            if not (found := [child for child in below if self._adds_nothing(child)]):
                return None
            code = found[-1]
        return code

    def _listed(self, code: str) -> str | None:
        """The code if the table has it, or the one that stands for it where the table stops short."""
        code = self.code_set.conversions.get(code, code)
        if self.code_set.system is System.WHO:
            code = self._who_edition.code_for(code)
        if code in self.code_set:
            return code
        if self.code_set.system is System.PCS:
            return code[:4] if code[:4] in self.code_set else None
        current = parent_of(code)
        while current and current not in self.code_set:
            current = parent_of(current)
        return current and self.unspecified(current)

    def _adds_nothing(self, code: str) -> bool:
        plain = self.code_set.plain
        return (plain_codes(self.code_set.system) if plain is None else plain).get(code, code.endswith(".9"))


@cache
def plain_codes(system: System) -> dict[str, bool]:
    """For `CodeSet.plain`."""
    known = installed_tabular_list().unspecified if system is System.CM else {}
    return {code: is_plain for code, is_plain in known.items() if is_plain != code.endswith(".9")}
