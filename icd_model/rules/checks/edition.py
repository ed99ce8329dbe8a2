"""Codes that an edition lacks, or holds only as a heading."""

from collections.abc import Mapping, Sequence

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import WITH_SEVENTH, System
from icd_model.records.documents import Document
from icd_model.records.results import CodeWarning

_NAMED = 6
_RELATED = 40
"""A four-character procedure group can have hundreds of children."""


def is_in_edition(code: str, code_set: CodeSet) -> bool:
    """WHO's tables list the place of an external cause once, and not under each category."""
    has_place = code_set.system is System.WHO and len(code) == len("W19.0") and "W00" <= code[:3] <= "Y34"
    return code in code_set or (has_place and code[-1].isdigit() and code[:3] in code_set)


def edition_warning(
    code: str, code_set: CodeSet, children: Mapping[str, Sequence[str]]
) -> CodeWarning | None:
    if not is_in_edition(code, code_set):
        message = f"{code} comes from the labels or the dictionary; the edition {code_set.edition} lacks it."
        return CodeWarning("not-in-edition", message)
    if not (choices := _choices(code, code_set.system, children)):
        return None
    named = ", ".join(choices[:_NAMED]) + (f" and {len(choices) - _NAMED} more" if choices[_NAMED:] else "")
    related = tuple(choices[:_RELATED])
    if code_set.system is System.CM and all(len(choice) == WITH_SEVENTH for choice in choices):
        return CodeWarning("seventh-character", f"{code} needs a seventh character: {named}.", related)
    aim = "complete" if code_set.system is System.WHO else "billable"
    return CodeWarning("not-billable", f"{code} needs more characters to be {aim}: {named}.", related)


def _choices(code: str, system: System, children: Mapping[str, Sequence[str]]) -> list[str]:
    """The code's children, looking through ICD-10-CM's placeholder X, which is no choice."""
    found = []
    for child in children.get(code, ()):
        placeholder = system is System.CM and child.endswith("X") and child in children
        found += _choices(child, system, children) if placeholder else [child]
    return found


def edition_notes(document: Document, code_set: CodeSet) -> tuple[str, ...]:
    if not code_set.valid or not document.date or code_set.valid[0] <= document.date <= code_set.valid[1]:
        return ()
    first, last = code_set.valid
    return (
        f"The document's date is outside the edition {code_set.edition}, which is for {first} to {last}.",
    )
