"""Marks that keep a spreadsheet from running or converting a cell of a CSV."""

import re
from functools import lru_cache

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_SEPARATOR = r'[,;\t\r\n]"*'
"""An Excel of another language splits the row at another separator, inside our cells."""
_INNER_FORMULA = re.compile(rf"({_SEPARATOR})(?=[=+\-@])")
_TO_MARK = re.compile(rf"^(?='*{_FORMULA.pattern})|{_SEPARATOR}(?='*[=+\-@])")
_MARKED = re.compile(rf"({_SEPARATOR})'(?='*[=+\-@])")
_MARKED_START = re.compile(rf"^'(?='*{_FORMULA.pattern})")
_PLAIN_NUMBER = re.compile(r"0|[1-9]\d{0,10}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CONVERTED = re.compile(
    r"[\d\s.,:/%$€()-]*\d[\d\s.,:/%$€()-]*([eE][+-]?\d+|\s?[aApP][mM]?)?|(?i:true|false)"
    r"|(?i:(?=.*\d)(\d+[-/ ]?)?"
    r"(jan|ene|feb|mar|apr|abr|may|jun|jul|aug|ago|sep|oct|nov|dec|dic)[a-z]*[-/ ]?\d*)"
)


@lru_cache(maxsize=4096)
def inert(cell: str) -> str:
    """A tab keeps Excel from turning 007 or 3E01 into a number, and an apostrophe from running a formula."""
    cell = _INNER_FORMULA.sub(r"\1 ", cell)
    return f"'{cell}" if _FORMULA.match(cell) else f"\t{cell}" if _is_converted(cell) else cell


@lru_cache(maxsize=4096)
def marked(cell: str) -> str:
    """As `inert`, for a file that comes back: `unmarked` gives the very cell again. A date stays a date."""
    cell = _TO_MARK.sub(r"\g<0>'", cell)
    return f"\t{cell}" if _needs_tab(cell) else cell


@lru_cache(maxsize=4096)
def unmarked(cell: str) -> str:
    cell = cell.removeprefix("\t") if _needs_tab(cell) else cell
    return _MARKED_START.sub("", _MARKED.sub(r"\1", cell))


def _needs_tab(cell: str) -> bool:
    return _is_converted(bare := cell.lstrip("\t")) and not _ISO_DATE.fullmatch(bare)


def _is_converted(cell: str) -> bool:
    return len(cell) < 40 and bool(_CONVERTED.fullmatch(cell)) and not _PLAIN_NUMBER.fullmatch(cell)
