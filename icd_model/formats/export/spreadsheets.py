"""Results as CSV or XLSX that Excel shows as they were written."""

import csv
import datetime
import logging
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from icd_model.documents import Document
from icd_model.formats.export.options import Coded, ExportOptions, Rows, spelled
from icd_model.results import RankedCode, Result

log = logging.getLogger(__name__)

EXCEL_ROWS = 1_048_576
EXCEL_CELL = 32_767

type _Cell = str | int | float

_PROVENANCE = ["reviewed", "system", "edition", "model"]
_CODE_COLUMNS = ["rank", "code", "description", "score", "assigned", "context", "evidence", "warnings"]
_COLUMNS = {
    Rows.CODE: ["id", "line", *_CODE_COLUMNS, "principal", *_PROVENANCE],
    Rows.DOCUMENT: [
        "id",
        "codes",
        "descriptions",
        "scores",
        "evidence",
        "warnings",
        "principal",
        *_PROVENANCE,
    ],
}
_NARROW = {"line", "rank", "code", "score", "assigned", "context", "principal", "reviewed", "system"}
_WIDE = {"description", "descriptions", "evidence", "warnings"}
_MENTIONS = 3
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_INNER_FORMULA = re.compile(r'([,;\t\r\n]"*)(?=[=+\-@])')
_PLAIN_NUMBER = re.compile(r"0|[1-9]\d{0,10}")
_CONVERTED = re.compile(
    r"[\d\s.,:/%$€()-]*\d[\d\s.,:/%$€()-]*([eE][+-]?\d+|\s?[aApP][mM]?)?|(?i:true|false)"
    r"|(?i:(?=.*\d)(\d+[-/ ]?)?"
    r"(jan|ene|feb|mar|apr|abr|may|jun|jul|aug|ago|sep|oct|nov|dec|dic)[a-z]*[-/ ]?\d*)"
)


def write_csv(coded: Coded, path: Path, options: ExportOptions) -> None:
    # Excel splits at the list separator of its language: a semicolon wherever the decimal mark is a comma.
    delimiter = options.delimiter or ("," if options.language == "en" else ";")
    mark = "," if delimiter == ";" else "."
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(_COLUMNS[options.rows])
        for number, row in enumerate(_rows(coded, options), 2):
            writer.writerow([_inert(x) if isinstance(x, str) else str(x).replace(".", mark) for x in row])
            if number == EXCEL_ROWS + 1:
                log.warning(
                    "%s has more rows than the %s that Excel shows. For Excel, use XLSX or --assigned-only.",
                    path.name,
                    f"{EXCEL_ROWS:,}",
                )


def write_xlsx(coded: Coded, path: Path, options: ExportOptions) -> None:
    """Rows past Excel's limit go on in further sheets."""
    import xlsxwriter

    settings = {"constant_memory": True, "use_zip64": True, "tmpdir": path.parent if path.is_file() else None}
    with xlsxwriter.Workbook(path, settings) as book:
        # With no date of its own, equal results make equal files.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})

        def new_sheet() -> xlsxwriter.worksheet.Worksheet:
            count = len(book.worksheets())
            sheet = book.add_worksheet(f"Codes {count + 1}" if count else "Codes")
            sheet.freeze_panes(1, 0)
            for column, name in enumerate(_COLUMNS[options.rows]):
                sheet.set_column(column, column, 10 if name in _NARROW else 50 if name in _WIDE else 26)
                sheet.write_string(0, column, name, bold)
            return sheet

        sheet, number = new_sheet(), 0
        for row in _rows(coded, options):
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
                    # XlsxWriter would take a string in <r> tags for markup of its own.
                    sheet.write_string(number, column, f" {cell}" if cell.startswith("<r>") else cell, text)


@lru_cache(maxsize=4096)
def _inert(cell: str) -> str:
    """A tab keeps Excel from turning 007 or 3E01 into a number, and an apostrophe from running a formula."""
    # An Excel of another language splits the row at another separator, inside our cells.
    cell = _INNER_FORMULA.sub(r"\1 ", cell)
    if _FORMULA.match(cell):
        return f"'{cell}"
    if len(cell) < 40 and _CONVERTED.fullmatch(cell) and not _PLAIN_NUMBER.fullmatch(cell):
        return f"\t{cell}"
    return cell


def _rows(coded: Coded, options: ExportOptions) -> Iterator[list[_Cell]]:
    rows_of = _code_rows if options.rows is Rows.CODE else _document_row
    for document, results in coded:
        for row in rows_of(document, results, options):
            yield [_within_limit(x) if isinstance(x, str) and len(x) > EXCEL_CELL // 2 else x for x in row]


def _code_rows(
    document: Document, results: Sequence[Result], options: ExportOptions
) -> Iterator[list[_Cell]]:
    """A document, or a certificate's line, that has no code still has a row."""
    numbers: list[int | None] = [line.number for line in document.lines]
    for index, line in enumerate(numbers or [None]):
        start: list[_Cell] = [document.id, "" if line is None else line]
        # A reviewer may add a code to the certificate as a whole.
        wanted = {line} if index else {line, None}
        rows = [
            [*start, rank, *_code_cells(document, code, options), *provenance]
            for result, provenance in ((result, _provenance([result])) for result in results)
            for rank, code in enumerate((code for code in result.codes if code.line in wanted), 1)
        ]
        yield from rows or [[*start, *[""] * len(_CODE_COLUMNS), "", *_provenance(results)]]


def _code_cells(document: Document, code: RankedCode, options: ExportOptions) -> list[_Cell]:
    return [
        _code(document, code, options),
        code.description,
        round(code.score, 4),
        _yes(code.assigned),
        code.context,
        _evidence(document, code, _MENTIONS),
        _warnings(code),
        "yes" if code.principal else "",
    ]


def _document_row(
    document: Document, results: Sequence[Result], options: ExportOptions
) -> Iterator[list[_Cell]]:
    """The assigned codes, with their descriptions, scores and best evidence in the same order."""
    codes = [code for result in results for code in result.codes if code.assigned]
    yield [
        document.id,
        " | ".join(_code(document, code, options) for code in codes),
        " | ".join(code.description for code in codes),
        round(codes[0].score, 2) if len(codes) == 1 else " | ".join(f"{code.score:.2f}" for code in codes),
        " | ".join(_evidence(document, code, 1) for code in codes),
        " | ".join(f"{code.code}: {notes}" for code in codes if (notes := _notes(code))),
        next((_code(document, code, options) for code in codes if code.principal), ""),
        *_provenance(results),
    ]


def _code(document: Document, code: RankedCode, options: ExportOptions) -> str:
    return spelled(code.code, options) if document.lines else code.code


def _evidence(document: Document, code: RankedCode, most: int) -> str:
    text = next((line.text for line in document.lines if line.number == code.line), document.text)
    mentions = (" ".join(text[span.start : span.end].split()) for span in code.evidence[:most])
    return " | ".join(dict.fromkeys(mentions))


def _warnings(code: RankedCode) -> str:
    return " ".join(warning.message for warning in code.warnings)


def _notes(code: RankedCode) -> str:
    return _warnings(code) if code.context == "affirmed" else f"{code.context}. {_warnings(code)}".strip()


def _provenance(results: Sequence[Result]) -> list[str]:
    return [
        _yes(bool(results) and all(result.reviewed for result in results)),
        " | ".join(result.system or "" for result in results),
        " | ".join(result.edition or "" for result in results),
        " | ".join(result.model for result in results),
    ]


def _yes(answer: bool) -> str:
    return "yes" if answer else "no"


def _within_limit(cell: str) -> str:
    """Excel counts UTF-16 units, and would cut the cell without saying so."""
    units = cell.encode("utf-16-le")
    if len(units) // 2 < EXCEL_CELL:
        return cell
    kept = units[: 2 * (EXCEL_CELL - 100)].decode("utf-16-le", "ignore")
    return f"{kept} [cut at Excel's limit: {len(cell) - len(kept)} more characters are in the JSONL export]"
