"""The codes in a certificate's cell, which must be ICD-10's."""

import re

from icd_model.errors import Option
from icd_model.formats.columns.codes import diagnoses_in
from icd_model.formats.problems import BadRowError

_BETWEEN = re.compile(r"[*&]|\(\s*\d+(?:[.,]\d+)?\s*[^\W\d]*\s*\)")
"""What Brazil and DORIS put between codes, and an interval as in Iris's `I219(2Days)`."""
_ICD_11 = re.compile(
    r"(?:^|[,;&/*])\s*(?:[1-9A-HJ-NP-Z][A-HJ-NP-Z]\d[0-9A-HJ-NP-Z](?:\.\w\w?)?|X[A-Z]\w{0,3}\d\w{0,3})\s*(?:$|[,;&/*])"
    r"|id\.who\.int/icd/(?:entity|release/11)",
    re.IGNORECASE,
)
"""Its second character is a letter, where ICD-10 has a digit."""


def certificate_codes(cell: str) -> tuple[str, ...]:
    refuse_icd_11(cell)
    return diagnoses_in(_BETWEEN.sub(" ", cell)) if cell else ()


def is_icd_11(cell: str) -> bool:
    return bool(cell and _ICD_11.search(cell[:1000]))


def refuse_icd_11(cell: str) -> None:
    if is_icd_11(cell):
        raise BadRowError(
            "this is coded in ICD-11, and icdflow reads only ICD-10. Empty the columns of codes and URIs, or "
            "code the lines' text again with ",
            Option("recode"),
            ".",
        )
