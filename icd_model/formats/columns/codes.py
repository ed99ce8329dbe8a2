"""The codes in a cell, however they are separated."""

import re
from functools import lru_cache

from icd_model.codes.spelling import System, parse_code
from icd_model.errors import Option
from icd_model.formats.columns.cells import is_missing
from icd_model.formats.problems import BadRowError
from icd_model.records.documents import Label

_CATEGORY = r"\b([A-Za-z]\d[0-9A-Za-z]|QA0)"
_LOOSE_DOT = re.compile(_CATEGORY + r"(?:,(?=\d\w{0,2}\b|\d\w\w[A-Za-z]\b)|\s*\.\s*(?=\d))")
_DOTTED = re.compile(r"[A-Z]\d\w\.\w{1,4}")
_DESCRIBABLE = re.compile(r"[A-Z]\d|0|\w*\d\w*[A-Z]|[A-Z]{2}\w?\d", re.IGNORECASE)
"""A code that words may follow. `2024 review` starts with a procedure's shape, and is none."""
_NAMED_FIRST = re.compile(r"\s*[^\W\d]{3}[^()\[\]]{0,150}[(\[]([A-Z]\d\w(?:\.\w{1,4})?|0\w{6})[)\]]\s*")
_NEXT_CODE = re.compile(r"(?:,\s*|\s(?:and|y|et?|és|и|/)\s+)(?=[A-Z]\d\d|0\w{6}\b)")
_ASIDE = re.compile(r"\([^()]*[^\W\d]{3}[^()]*\)")
_SEPARATORS = re.compile(r"""[\s,:/†‡+()\[\]'"]+""")
# A procedure starts with a section. Few have only letters, and those do not read like FEVER or DATE.
_PROCEDURE = re.compile(r"(?=.*[0-9]|.*Z$|.[^AE](..|.{5})$)[0-9BCDFGHX]")
_ONLY_DIAGNOSIS = re.compile(r"[A-Z]\d\dX?$|[A-Z]\d\w\.|QA0", re.IGNORECASE)
# Shapes that no diagnosis has, even mistyped: 1219 for I219 must stay an error.
_ONLY_PROCEDURE = re.compile(
    r"0|\d\d?[A-W]|[BCDFGHX][A-W]\d|(\d(?=.*[A-Z])|[A-Z](?=[A-Z]|.{4}Z|.*Z$)).{6}$", re.IGNORECASE
)
_DIAGNOSIS = re.compile(r"([A-Z]\d[\dAB]|QA0)(\.[^IO]+)?|Y93\.I\d?")
"""In normal spelling. I and O after the first letter are slips for 1 and 0, except in one activity."""
_UNMARKED_PROCEDURE = re.compile(
    r"(?=.*[A-Z])(0|10|2[WY]|3[0CE]|4[AB]|[56]A|7W|8[CE]|9W|[BCDFGHX]...)\w*|302[3-8]|10[29][0-2]",
    re.IGNORECASE,
)
"""A section and a body system that exist. `110` and `080` are I10 and O80, mistyped."""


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
        piece = piece[:10_000]
        if named := _NAMED_FIRST.fullmatch(piece):
            piece = named[1]
        for part in _NEXT_CODE.split(_LOOSE_DOT.sub(r"\1.", _ASIDE.sub(" ", piece))):
            codes += _leading_codes([word for word in _SEPARATORS.split(part) if word.strip("*!.-–—")])
    return tuple(codes)


def _leading_codes(words: list[str]) -> list[str]:
    """The codes, less any description that follows them: in `D51.9 Vitamin B12 deficiency`, B12 is none."""
    count = next((at for at, word in enumerate(words) if not is_code(word)), len(words))
    # A description's first word can have a procedure's shape, as CKD has.
    while count > 1 and words[count - 1].isalpha() and _ONLY_DIAGNOSIS.match(words[0]):
        count -= 1
    rest = words[count:]
    if rest and not (
        count and _DESCRIBABLE.match(words[0]) and rest[0].replace("-", "").rstrip(".").isalpha()
    ):
        raise _malformed()
    return words[:count] + [word.rstrip(".") for word in rest if _DOTTED.fullmatch(word.rstrip("."))]


_split_short = lru_cache(maxsize=50_000)(_split)


def labels_in(cell: str, system: System | None = None) -> list[Label]:
    """A code that no model could learn is refused here, where its row is known."""
    return [Label(code, _system_of(code, system)) for code in split_codes(cell)]


def answers_in(cell: str, system: System | None = None) -> list[Label]:
    """For a run, in which a code that does not exist is only a wrong answer."""
    return [Label(code, system or evident_system(code)) for code in split_codes(cell)]


def diagnoses_in(cell: str) -> tuple[str, ...]:
    return tuple([code for code in split_codes(cell) if _system_of(code, System.WHO)])


@lru_cache(maxsize=50_000)
def _system_of(code: str, given: System | None) -> System | None:
    """None for a code such as B030, which fits both families."""
    is_diagnosis = _DIAGNOSIS.fullmatch(parse_code(code, System.CM) or "")
    if given:
        if not (parse_code(code, given) if given is System.PCS else is_diagnosis):
            raise _malformed()
        return given
    if (evident := evident_system(code)) is not System.PCS and is_diagnosis:
        return evident or (None if parse_code(code, System.PCS) else System.CM)
    if not (evident is System.PCS or _UNMARKED_PROCEDURE.fullmatch(code)) or not parse_code(code, System.PCS):
        raise _malformed()
    return System.PCS


def _malformed() -> BadRowError:
    return BadRowError("a value is not an ICD-10 code. Correct it, or check ", Option("codes_column"), ".")


def is_surely_coded(cell: str) -> bool:
    """Whether its codes could be nothing else, such as a count, a year or a short word."""
    return holds_codes(cell) and all(
        _DESCRIBABLE.match(code) and not code.isdigit() for code in split_codes(cell)
    )


def evident_system(code: str) -> System | None:
    """The family that a code's shape alone proves, so that one column can hold both."""
    if _ONLY_DIAGNOSIS.match(code) or (code[1:2].isdigit() and not _PROCEDURE.match(code.upper())):
        return System.CM
    return System.PCS if len(code) in {4, 7} and "." not in code and _ONLY_PROCEDURE.match(code) else None
