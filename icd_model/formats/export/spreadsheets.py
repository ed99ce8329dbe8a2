"""Results as CSV or XLSX that Excel shows as they were written."""

import csv
import datetime
import logging
from collections.abc import Iterator
from pathlib import Path

from icd_model.formats.columns.guards import inert
from icd_model.formats.export.options import Coded, ExportOptions
from icd_model.formats.export.rows import Row, table_of

log = logging.getLogger(__name__)

EXCEL_ROWS = 1_048_576
EXCEL_CELL = 32_767

_NARROW = {
    "line",
    "rank",
    "code",
    "score",
    "assigned",
    "context",
    "principal",
    "reviewed",
    "system",
    "procedure",
}
_WIDE = {"description", "descriptions", "evidence", "warnings", "cause", "finding", "findings", "uncoded"}


def write_csv(coded: Coded, path: Path, options: ExportOptions) -> None:
    write_csv_table(*table_of(coded, options), path, options)


def write_xlsx(coded: Coded, path: Path, options: ExportOptions) -> None:
    write_xlsx_table(*table_of(coded, options), path, "Codes")


def write_csv_table(header: list[str], rows: Iterator[Row], path: Path, options: ExportOptions) -> None:
    # Excel splits at the list separator of its language: a semicolon wherever the decimal mark is a comma.
    delimiter = options.delimiter or ("," if options.language == "en" else ";")
    mark = "," if delimiter == ";" else "."
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(inert, header))
        for number, row in enumerate(_rows(rows), 2):
            writer.writerow([inert(x) if isinstance(x, str) else str(x).replace(".", mark) for x in row])
            if number == EXCEL_ROWS + 1:
                log.warning(
                    "%s has more rows than the %s that Excel shows. For Excel, use XLSX.",
                    path.name,
                    f"{EXCEL_ROWS:,}",
                )


def write_xlsx_table(header: list[str], rows: Iterator[Row], path: Path, title: str) -> None:
    """Rows past Excel's limit go on in further sheets."""
    import xlsxwriter

    settings = {"constant_memory": True, "use_zip64": True, "tmpdir": path.parent if path.is_file() else None}
    with xlsxwriter.Workbook(path, settings) as book:
        # With no date of its own, equal results make equal files.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})

        def new_sheet() -> xlsxwriter.worksheet.Worksheet:
            count = len(book.worksheets())
            sheet = book.add_worksheet(f"{title} {count + 1}" if count else title)
            sheet.freeze_panes(1, 0)
            for column, name in enumerate(header):
                sheet.set_column(
                    column, column, 12 if name.partition("_")[0] in _NARROW else 50 if name in _WIDE else 26
                )
                sheet.write_string(0, column, _unmarked(name), bold)
            return sheet

        sheet, number = new_sheet(), 0
        for row in _rows(rows):
            number += 1
            if number == EXCEL_ROWS:
                sheet, number = new_sheet(), 1
                log.warning(
                    "%s is past Excel's limit of rows, and goes on in the sheet %s.", path.name, sheet.name
                )
            for column, cell in enumerate(row):
                if not isinstance(cell, str):
                    sheet.write_number(number, column, cell)
                elif cell:
                    sheet.write_string(number, column, _unmarked(cell), text)


def _unmarked(cell: str) -> str:
    """XlsxWriter would take a string in <r> tags for markup of its own."""
    return f" {cell}" if cell.startswith("<r>") else cell


def _rows(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        yield [_within_limit(x) if isinstance(x, str) and len(x) > EXCEL_CELL // 2 else x for x in row]


def _within_limit(cell: str) -> str:
    """Excel counts UTF-16 units, and would cut the cell without saying so."""
    units = cell.encode("utf-16-le")
    if len(units) // 2 < EXCEL_CELL:
        return cell
    kept = units[: 2 * (EXCEL_CELL - 100)].decode("utf-16-le", "ignore")
    return f"{kept} [cut at Excel's limit: {len(cell) - len(kept)} more characters are in the JSONL export]"
