"""CDC's conversion table: each new code, and the codes that were used in its place before."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path

from icd_model.codes.code_set import CodeSet
from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import WITH_SEVENTH, parse_code
from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.tables import open_tables
from icd_model.formats.options import DEFAULT_READING

_RANGE = re.compile(r"([A-Za-z]\d[\w.]+)(?:-([A-Za-z]\d[\w.]+))?")


def read_conversions(path: Path, code_set: CodeSet, account: InputAccount | None = None) -> dict[str, str]:
    """For `CodeSet.conversions`. A code that is still complete in the table stays itself."""
    successors: dict[str, list[str]] = defaultdict(list)
    with open_tables([path], DEFAULT_READING, account) as tables:
        for _, cells in (row for table in tables for row in table.rows(with_header=True)):
            filled = [cell for cell in cells if cell.strip()]
            if len(filled) > 1 and (new := parse_code(filled[0], code_set.system)):
                for written in (x for ends in _RANGE.findall(filled[-1]) for x in ends):
                    if old := parse_code(written, code_set.system):
                        successors[old].append(new)
    if not successors:
        raise UserError(
            f"{path.name} is no conversion table. Its rows need a new code first, and the old one last."
        )
    hierarchy = Hierarchy(code_set)

    def current(code: str, passed: frozenset[str]) -> list[str]:
        if code in code_set and code not in hierarchy.children:
            return [code]
        later = (new for new in successors.get(code, ()) if new not in passed)
        return [leaf for new in later for leaf in current(new, passed | {code})]

    conversions = {}
    for old in successors:
        if (found := current(old, frozenset())) and found != [old]:
            plain = hierarchy.unspecified(old)
            conversions[old] = plain if plain in found else min(found, key=partial(_particularity, old))
    return conversions


def _particularity(old: str, new: str) -> tuple[bool, bool, bool, bool, str]:
    """Least for the same category and encounter, then for an ending that means unspecified or other."""
    other_encounter = len(new) == len(old) == WITH_SEVENTH and new[-1] != old[-1]
    return new[:3] != old[:3], other_encounter, new[-1] != "9", new[-1] != "8", new
