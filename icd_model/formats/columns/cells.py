"""Cells that hold no value, and rows that hold no record."""

import re
from collections.abc import Sequence

from icd_model.formats.problems import BadRowError
from icd_model.languages.folding import fold

UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula that was saved without its result."""

_MISSING = {"", "null", "na", "n/a", "nan", "none", "-", "–", "—"}
_ERROR = re.compile(
    r"#(N/[AD]|NV|Н/Д|HI[AÁ]NYZIK|[¡¿]?(DIV/0|ДЕЛ/0|[^\W\d_]{3,14})\s?[!?])|#{4,}|Err:\d{3}", re.IGNORECASE
)
_TOTAL = re.compile(
    r"(?:(?:grand|gran|sub|sous|mind)[ -]?)?"
    r"(?:total[ei]?s?|totaux|suma|somme|somma|sum|osszesen|vegosszeg|итого|всего)"
    r"(?: (?:general|generale|complessivo|de|des|di|of|number))*"
    r"(?: [^\W\d]+(?= ?:)"
    r"| (?:rows|records|documents|reports|cases|registros|documentos|informes|casos|filas))?"
    r"(?: ?[:=]? ?\d[\d.,]*(?: [^\W\d]+)?| ?:)?"
)
WHOLE_DECIMAL = re.compile(r"\d+\.0+")
_EXPONENT = re.compile(r"([1-9])(?:[.,](\d+))?[Ee]\+(\d\d?)")
_LONGEST_SHOWN = 11
"""Excel saves a number of more digits as 1.23457E+11."""
_COUNT = re.compile(r"[\d\s.,%]*|\d[\d.,]* [^\W\d]+|#UNCALCULATED!")


def is_missing(cell: str) -> bool:
    return len(cell) < 20 and cell.strip().lower() in _MISSING


def column_letter(column: int) -> str:
    """As a spreadsheet names it."""
    rest, last = divmod(column, 26)
    return (column_letter(rest - 1) if rest else "") + chr(ord("A") + last)


def lettered_column(name: str) -> int | None:
    """The column that a spreadsheet calls `B` or `AC`."""
    if not re.fullmatch("[A-Za-z]{1,2}", name):
        return None
    return sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(name.upper()[::-1])) - 1


def value_of(cells: Sequence[str], column: int) -> str:
    """The cell, unless a spreadsheet put an error in the place of its value."""
    cell = cells[column]
    if len(cell) < 20 and cell[:1] in "#E" and _ERROR.fullmatch(cell.strip()):
        what = (
            "a formula that was never calculated" if cell == UNCALCULATED else "a spreadsheet's error value"
        )
        raise BadRowError(
            f"the cell in column {column_letter(column)} holds {what}. Recalculate or mend it, and save."
        )
    return cell


def id_in(cells: Sequence[str], column: int, is_decimal: bool) -> str:
    """As it was before a program took it for a number. In a column that `is_decimal`, 101.0 is 101."""
    cell = value_of(cells, column).strip()
    if "+" in cell and (match := _EXPONENT.fullmatch(cell)):
        digits, length = match[1] + (match[2] or ""), int(match[3]) + 1
        if len(digits) < length > _LONGEST_SHOWN:
            raise BadRowError(
                f"a spreadsheet has rounded the id in column {column_letter(column)}. "
                "Save the file again from its source, with that column as text."
            )
        return cell if digits[length:].strip("0") else digits[:length].ljust(length, "0")
    return cell.partition(".")[0] if is_decimal and WHOLE_DECIMAL.fullmatch(cell) else cell


def is_totals_row(cells: Sequence[str]) -> bool:
    """`Total;25` is one, but `Total hip replacement` and `Total;Pneumonia` are not."""
    for column, cell in enumerate(cells):
        if cell and not cell.isspace():
            is_total = (
                len(cell) < 50 and not cell[0].isdigit() and _TOTAL.fullmatch(" ".join(fold(cell).split()))
            )
            return bool(is_total) and all(_COUNT.fullmatch(other) for other in cells[column + 1 :])
    return False


def unguarded(key: str) -> str:
    """The id without the apostrophe that our CSV puts before what Excel would run."""
    return key[1:] if key.startswith(("'=", "'+", "'-", "'@")) else key
