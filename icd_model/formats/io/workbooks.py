"""The rows of an XLSX workbook, every cell as text."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from icd_model.errors import UserError
from icd_model.formats.io.archives import DAMAGE, check_archive, damaged
from icd_model.formats.io.delimited import Row

# SyntaxError is the base of both XML parsers' errors.
_UNREADABLE = (*DAMAGE, KeyError, IndexError, ValueError, TypeError, SyntaxError)
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")


@contextmanager
def open_sheets(path: Path, only: str | None) -> Iterator[dict[str, Callable[[], Iterator[Row]]]]:
    """The visible sheets, or the one named, each with a way to read it from the top."""
    import openpyxl

    check_archive(path)
    with path.open("rb") as file:
        try:
            with warnings.catch_warnings(action="ignore"):
                sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        except (*_UNREADABLE, OSError):
            raise damaged(path) from None
        if only is None:
            chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        elif not (chosen := [sheet for sheet in sheets if sheet.title.casefold() == only.casefold()]):
            titles = ", ".join(sheet.title for sheet in sheets)
            raise UserError(f"{path.name} has no sheet {only!r}. Its sheets are: {titles}.")
        yield {sheet.title: partial(_rows, sheet, path) for sheet in chosen}


def _rows(sheet: Any, path: Path) -> Iterator[Row]:
    # Some programs declare too small a size, and the rows past it would be lost.
    sheet.reset_dimensions()
    try:
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_text(cell) for cell in row]
            if any(map(str.strip, cells)):
                yield number, cells
    except _UNREADABLE:
        raise damaged(path) from None


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and value == int(value):
        # The format `000` shows 7 as 007, and what the user sees is the id.
        shown = cell.number_format or ""
        return str(int(value)).zfill(0 if shown.strip("0") else len(shown))
    return str(value)
