"""A procedure's code as seven choices, each with the other values that the table allows."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from icd_model.codes.code_set import CodeSet
from icd_service.coders.artifacts import code_set_of
from icd_service.review.procedures.sections import section_of
from icd_service.review.procedures.title_words import APPROACH, OPERATION, TitleWords

_LENGTH = 7


@dataclass(frozen=True)
class Axis:
    name: str
    character: str
    """Empty where an incomplete code stops short of it."""
    words: str
    """Empty if the table's titles do not tell."""


@dataclass(frozen=True)
class Value:
    character: str
    words: str
    code: str
    """The complete code that has this value, and as much of the rest as the table allows."""
    description: str


@dataclass(frozen=True)
class Choosing:
    given: list[Axis]
    code: str
    """The given code, or the nearest complete one."""
    axes: list[Axis]
    values: list[Value]
    """Those of one axis that may follow the characters before it."""


class ProcedureAxes:
    def __init__(self, code_set: CodeSet, language: str) -> None:
        self._titles = {code: title for code, title in code_set.descriptions.items() if len(code) == _LENGTH}
        self._words = TitleWords(self._titles, language)
        following: dict[str, dict[str, None]] = defaultdict(dict)
        for code in self._titles:
            for place in range(_LENGTH):
                following[code[:place]][code[place]] = None
        self._following = {start: "".join(characters) for start, characters in following.items()}

    def of(self, code: str) -> list[Axis]:
        """For any code, even one that is incomplete or that the table lacks."""
        nearest = self._nearest(code)
        words = self._all_words(nearest if nearest.startswith(code) else code)
        return [
            Axis(name, code[place : place + 1], words[place] if place < len(code) else "")
            for place, name in enumerate(("Section", *section_of(code).axes))
        ]

    def choosing(self, given: str, place: int) -> Choosing:
        code = self._nearest(given)
        allowed = self._following.get(code[:place], "")
        others = (self._nearest(code[:place] + x + code[place + 1 :]) for x in allowed)
        values = [Value(x[place], self._all_words(x)[place], x, self._titles[x]) for x in others]
        return Choosing(self.of(given), code, self.of(code or given), values)

    def _nearest(self, code: str) -> str:
        """The complete code that keeps each character in turn if it can. Empty if the table has none."""
        found = ""
        while allowed := self._following.get(found):
            found += next(x for x in (*code[len(found) : len(found) + 1], "Z", allowed[0]) if x in allowed)
        return found

    def _all_words(self, code: str) -> list[str]:
        section, code = section_of(code), code.ljust(_LENGTH)
        official = {
            0: section.name,
            1: section.systems.get(code[1], ""),
            OPERATION: section.operations.get(code[OPERATION], ""),
            APPROACH: section.approaches.get(code[APPROACH], ""),
        }
        words = official | (self._words.of(code) if code in self._titles else {})
        return [words.get(place) or "None" * (code[place] == "Z") for place in range(_LENGTH)]


@lru_cache(maxsize=8)
def axes_of(prefix: str, language: str) -> ProcedureAxes:
    """For the model version stored at `prefix`."""
    return ProcedureAxes(code_set_of(prefix), language)
