"""The codes in a cell, however they are separated."""

import re
from functools import lru_cache

from icd_model.codes.spelling import System, parse_code
from icd_model.documents import Label
from icd_model.errors import Option
from icd_model.formats.problems import BadRowError

_MISSING = {"", "null", "na", "n/a", "nan", "none", "-", "–", "—"}
_CATEGORY = r"\b([A-Za-z]\d[0-9A-Za-z])"
_LOOSE_DOT = re.compile(_CATEGORY + r"(?:,(?=\d\w{0,2}\b|\d\w\w[A-Za-z]\b)|\s*\.\s*(?=\d))")
_DESCRIBED = re.compile(r"^\s*(\S+?)(?:\s+[-–]\s+|:\s+)[^\W\d]{2}[^\d]*$")
_ASIDE = re.compile(r"\([^()]*[^\W\d]{3}[^()]*\)")
_SEPARATORS = re.compile(r"""[\s,/†‡+()\[\]'"]+""")
# A procedure starts with a section. Few have only letters, and those do not read like FEVER or DATE.
_PROCEDURE = re.compile(r"(?=.*[0-9]|.*Z$|.[^AE](..|.{5})$)[0-9BCDFGHX]")
_ONLY_DIAGNOSIS = re.compile(r"[A-Z]\d\d$|[A-Z]\d\w\.", re.IGNORECASE)
# Shapes that no diagnosis has, even mistyped: 1219 for I219 must stay an error.
_ONLY_PROCEDURE = re.compile(
    r"0|\d\d?[A-W]|[BCDFGHX][A-W]\d|(\d(?=.*[A-Z])|[A-Z](?=[A-Z]|.{4}Z|.*Z$)).{6}$", re.IGNORECASE
)


def is_missing(cell: str) -> bool:
    return len(cell) < 20 and cell.strip().lower() in _MISSING


def is_code(written: str) -> bool:
    """Whether it has the shape of a diagnosis or of a procedure."""
    if len(written) > 20:
        return False
    procedure = parse_code(written, System.PCS)
    return bool(parse_code(written, System.CM) or (procedure and _PROCEDURE.match(procedure)))


def holds_codes(cell: str) -> bool:
    try:
        return bool(split_codes(cell))
    except BadRowError:
        return False


def split_codes(cell: str) -> tuple[str, ...]:
    """`I21,9; E11.9 (diabetes)` gives `I21.9` and `E11.9`. The spelling is otherwise the user's."""
    return _split_short(cell) if len(cell) < 20 else _split(cell)


def _split(cell: str) -> tuple[str, ...]:
    if is_missing(cell):
        return ()
    codes = []
    for piece in re.split(r"[;|\r\n]", cell):
        bare = _LOOSE_DOT.sub(r"\1.", _DESCRIBED.sub(r"\1", _ASIDE.sub(" ", piece[:10_000])))
        codes += [code for code in _SEPARATORS.split(bare) if code.strip("*!.-")]
    for code in codes:
        if not is_code(code):
            # The cell may hold clinical text, which no message repeats.
            shown = repr(code) if len(code) <= 10 and any(map(str.isdigit, code)) else "a value"
            raise BadRowError(
                f"{shown} is not an ICD-10 code. Correct it, or check ", Option("codes_column"), "."
            )
    return tuple(codes)


_split_short = lru_cache(maxsize=50_000)(_split)


def labels_in(cell: str, system: System | None = None) -> list[Label]:
    return [Label(code, system or evident_system(code)) for code in split_codes(cell)]


def evident_system(code: str) -> System | None:
    """The family that a code's shape alone proves, so that one column can hold both."""
    if _ONLY_DIAGNOSIS.match(code):
        return System.CM
    return System.PCS if len(code) in {4, 7} and "." not in code and _ONLY_PROCEDURE.match(code) else None
