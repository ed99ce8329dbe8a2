"""The rows of an XLSX workbook, every cell as text."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

from icd_model.errors import UserError
from icd_model.formats.columns.cells import UNCALCULATED
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.archives import DAMAGE, check_archive, damaged
from icd_model.formats.io.delimited import Row

# SyntaxError is the base of both XML parsers' errors.
_UNREADABLE = (*DAMAGE, KeyError, IndexError, ValueError, TypeError, SyntaxError)
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_TEXT = re.compile(rb"<(?:\w+:)?t(?:ext)?[ >]")
_BESIDE_CELLS = {
    "text boxes": (re.compile(r"xl/drawings/\w+\.xml"), _TEXT),
    "comments on cells": (re.compile(r"xl/(threadedC|c)omments"), _TEXT),
    "pictures or embedded files": (re.compile(r"xl/(media|embeddings)/"), re.compile(rb".")),
}
"""The parts of the archive that hold each, and what shows that one is not empty."""
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")


@contextmanager
def open_sheets(
    path: Path, only: str | None, account: InputAccount
) -> Iterator[dict[str, Callable[[], Iterator[Row]]]]:
    """The visible sheets, or those named, each with a way to read it from the top."""
    check_archive(path, path.name, path.stat().st_size)
    with path.open("rb") as file, path.open("rb") as again:
        sheets = _load(file, path, values=True)
        chosen = _named(sheets, only, path) if only else [x for x in sheets if x.sheet_state == "visible"]
        for sheet in sheets:
            if sheet not in chosen:
                why = "not asked for" if only else "hidden"
                account.add("sheets_unused", f"{path.name}, sheet {sheet.title} ({why})")
        for what in _beside_cells(path):
            account.leave_out(f"workbooks with {what}, which are not read", path.name)
        has_formulas, never_calculated = _survey(path)
        formulas = {sheet.title: sheet for sheet in _load(again, path, values=False)} if has_formulas else {}
        yield {x.title: partial(_rows, x, formulas.get(x.title), never_calculated, path) for x in chosen}


def _load(file: BinaryIO, path: Path, values: bool) -> list[Any]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            sheets: list[Any] = openpyxl.load_workbook(file, read_only=True, data_only=values).worksheets
    except (*_UNREADABLE, OSError):
        raise damaged(path.name) from None
    for sheet in sheets:
        # Some programs declare too small a size, and the rows past it would be lost.
        sheet.reset_dimensions()
    return sheets


def _named(sheets: list[Any], names: str, path: Path) -> list[Any]:
    by_title = {sheet.title.casefold(): sheet for sheet in sheets}
    wanted = [names] if names.casefold() in by_title else [name.strip() for name in names.split(",")]
    if missing := [name for name in wanted if name.casefold() not in by_title]:
        titles = ", ".join(sheet.title for sheet in sheets)
        raise UserError(f"{path.name} has no sheet {missing[0]!r}. Its sheets are: {titles}.")
    return [by_title[name.casefold()] for name in wanted]


def _beside_cells(path: Path) -> list[str]:
    """What the workbook shows outside its cells, where a report may have been pasted."""
    try:
        with ZipFile(path) as archive:
            return [
                what
                for what, (part, mark) in _BESIDE_CELLS.items()
                if any(part.match(name) and _holds(archive, name, mark) for name in archive.namelist())
            ]
    except _UNREADABLE:
        raise damaged(path.name) from None


def _holds(archive: ZipFile, name: str, mark: re.Pattern[bytes]) -> bool:
    with archive.open(name) as part:
        return any(map(mark.search, iter(partial(part.read, 2**20), b"")))


def _survey(path: Path) -> tuple[bool, bool]:
    """Whether any cell has a formula, and whether the workbook says that its results are placeholders."""
    try:
        with ZipFile(path) as archive:
            if any("worksheets/" in name and _holds(archive, name, _FORMULA) for name in archive.namelist()):
                return True, b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    except _UNREADABLE:
        raise damaged(path.name) from None
    return False, False


def _rows(sheet: Any, formulas: Any, never_calculated: bool, path: Path) -> Iterator[Row]:
    try:
        sources = formulas.iter_rows() if formulas else repeat(())
        for number, (row, written) in enumerate(zip(sheet.iter_rows(), sources, strict=False), 1):
            cells = [_text(cell) for cell in row]
            for column, (cell, source) in enumerate(zip(row, written, strict=False)):
                is_blank = cell.value is None or (never_calculated and cell.value == 0)
                if source.data_type == "f" and cell.data_type == "n" and is_blank:
                    cells[column] = UNCALCULATED
            if any(map(str.strip, cells)):
                yield number, cells
    except _UNREADABLE:
        raise damaged(path.name) from None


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
