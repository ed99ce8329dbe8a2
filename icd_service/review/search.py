"""Finds codes by their characters or their words."""

import heapq
from dataclasses import dataclass
from functools import lru_cache

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import parse_code
from icd_model.text.folding import fold_phrase
from icd_service.coders.artifacts import code_set_of

_SHOWN = 30


@dataclass(frozen=True)
class Match:
    code: str
    description: str
    note: str = ""


class CodeSearch:
    def __init__(self, code_set: CodeSet) -> None:
        self._code_set = code_set
        self._parents = set(code_set.children())
        self._bare = [(code.replace(".", ""), code) for code in code_set.descriptions]
        self._wordings = [
            (f" {fold_phrase(wording)}", code)
            for code, description in code_set.descriptions.items()
            for wording in (description, *code_set.synonyms.get(code, ()))
        ]

    def find(self, query: str) -> list[Match]:
        """Codes that start with the query, then those with all its words: complete and short ones first."""
        asked = fold_phrase(query).split()
        if not asked:
            return []
        start = "".join(asked).upper()
        codes = [code for bare, code in self._bare if bare.startswith(start)][:_SHOWN]
        # A national extension is a code, if the table has its category.
        typed = parse_code(query, self._code_set.system)
        if not codes and typed and self._code_set.describe(typed):
            codes = [typed]
        found = self._wordings
        for word in sorted(set(asked), key=len, reverse=True):
            opening = f" {word}"
            found = [entry for entry in found if opening in entry[0]]
        best = heapq.nsmallest(_SHOWN, found, key=lambda entry: (entry[1] in self._parents, len(entry[0])))
        codes += [code for _, code in best]
        return [self._match(code) for code in dict.fromkeys(codes)][:_SHOWN]

    def _match(self, code: str) -> Match:
        note = "Not in this edition" if code not in self._code_set else "Category" * (code in self._parents)
        return Match(code, self._code_set.describe(code), note)


@lru_cache(maxsize=8)
def search_of(prefix: str) -> CodeSearch:
    """The search over the code set of the model version stored at `prefix`."""
    return CodeSearch(code_set_of(prefix))
