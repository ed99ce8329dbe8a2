"""One spelling for each code, however people type it."""

import re
from enum import StrEnum

from icd_model.errors import UserError


class System(StrEnum):
    CM = "cm"
    PCS = "pcs"
    WHO = "who"


WITH_SEVENTH = len("S72.001A")
_DECORATION = re.compile(r"[\s.,†‡*+!]|-+\s*$")
_DIAGNOSIS = re.compile(r"[A-Z][0-9A-Z]{2}[0-9A-Z]{0,4}")
_PROCEDURE = re.compile(r"[0-9A-HJ-NP-Z]{3,7}")
_NAMES = {System.CM: "ICD-10-CM", System.PCS: "ICD-10-PCS", System.WHO: "ICD-10"}


def parse_code(written: str, system: System) -> str | None:
    """The code upper-case and dotted (` i21,9†` gives `I21.9`), or None if it has no code's shape."""
    bare = _DECORATION.sub("", written).upper()
    if system is System.PCS:
        return bare if _PROCEDURE.fullmatch(bare) else None
    # The second character is a digit in every category but ICD-10-CM's QA0.
    if _DIAGNOSIS.fullmatch(bare) and (bare[1].isdigit() or bare.startswith("QA0")):
        # Brazil, Peru and England pad a three-character code with X.
        return bare[:3] if bare[3:] in {"", "X"} else f"{bare[:3]}.{bare[3:]}"
    return None


def normalise_code(written: str, system: System, where: str) -> str:
    """As `parse_code`, but a malformed code is an error that says `where` it stands."""
    code = parse_code(written, system)
    if code is None:
        raise UserError(f"{where}: a value is not an {_NAMES[system]} code. Correct it, or check --system.")
    return code


def parent_of(code: str) -> str | None:
    """The code one character shorter, down to the three-character category."""
    return code[:-1].rstrip(".") if len(code) > 3 else None
