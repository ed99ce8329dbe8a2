"""Finds a code of WHO's current ICD-10 in a national table, which may be older, or pad its codes.

>>> from icd_model.codes.code_set import build_code_set
>>> from icd_model.codes.spelling import System
>>> table = build_code_set(System.WHO, "BNO-10", {"I48.H0": "a", "N18.00": "b", "N18.90": "c"})
>>> [WhoEdition(table, table.children()).code_for(x) for x in ("N18.9", "N18.5", "I48.9")]
['N18.90', 'N18.00', 'I48.H0']
"""

from collections.abc import Mapping, Sequence

from icd_model.codes.code_set import CodeSet

_BEFORE = {
    "C79.9": "C80", "C90.3": "C90.2", "D47.4": "D47.1", "G21.4": "G21.8", "I27.2": "I27.0",
    "K35.2": "K35.0", "K35.3": "K35.0", "K35.8": "K35.9", "K43.6": "K43.0", "M72.6": "M72.5",
    "N18.5": "N18.0", "O14.2": "O14.1", "P91.6": "P91.8", "R26.3": "R26.8", "R57.2": "A41.9",
}  # fmt: skip
"""Codes that WHO's updates added, and where their conditions were until then. Model-labelled."""
_PADDED_LENGTH = len("I10.H0")


class WhoEdition:
    def __init__(self, code_set: CodeSet, children: Mapping[str, Sequence[str]]) -> None:
        self._code_set, self._children = code_set, children
        self._is_padded = all(x in children or len(x) == _PADDED_LENGTH for x in code_set.descriptions)

    def code_for(self, code: str) -> str:
        """The code itself if the table has no better one for it."""
        table, category = self._code_set, code[:3]
        if code not in table and category in self._children and _BEFORE.get(code, "") in table:
            code = _BEFORE[code]
        # Hungary's BNO-10 gives every code five characters: a 0 at the end, and an H for a missing fourth.
        padded = (f"{code}0", f"{code[:3]}.H0") if self._is_padded else ()
        return next((x for x in padded if x in table), code)
