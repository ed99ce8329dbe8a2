"""Tables with a row a certificate, whose lines have text, codes or both."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.columns.cells import is_missing, value_of
from icd_model.formats.columns.certificate_codes import certificate_codes, refuse_icd_11
from icd_model.formats.columns.certificate_names import (
    AGES,
    BIRTH_DATES,
    DEATH_DATES,
    KEYS,
    UNDERLYING_CAUSES,
    LineColumn,
    line_column,
)
from icd_model.formats.columns.circumstances import CircumstanceColumns
from icd_model.formats.columns.demographics import Written
from icd_model.formats.columns.guards import unmarked
from icd_model.formats.columns.names import Role, is_personal
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.tables import Table
from icd_model.formats.limits import checked_lines
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.labels import is_export
from icd_model.formats.reports.notes import Note, documents_from
from icd_model.formats.reports.tables import check_quotes, fitted, numbered
from icd_model.records.documents import Document, Label, Line

_NOT_RECORDED = "SIN REGISTRO"
"""Peru's empty cell."""
_BRAZILIAN_UNITS = ("min", "h", "d", "m", "y")


def has_certificate_rows(table: Table) -> bool:
    """`Cause A` alone might be anything, but beside `Cause B` or a manner of death it is a line."""
    if is_export(table):
        return False
    found = [
        own for key in table.keys if (own := line_column(key)) and own.content not in {"interval", "uri"}
    ]
    if len(found) == 1 and found[0].content == "either":
        return "manner of death" in CircumstanceColumns(table.names).uses.values()
    return bool(found)


def read_certificate_rows(
    tables: Iterable[Table], options: ReadOptions, account: InputAccount
) -> Iterator[Document]:
    numbers = count(1)
    return documents_from((_Layout(table, options).notes(numbers) for table in tables), options, account)


class _Layout:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self._table, self._options = table, options
        self._lines: dict[int, dict[str, int]] = {}
        named = [(column, found) for column, key in enumerate(table.keys) if (found := line_column(key))]
        for column, found in sorted(named, key=lambda pair: pair[1].content == "either"):
            self._add(column, found)
        self._lines = dict(sorted(self._lines.items()))
        self._fields = {
            "id": self._column(options.id_column, "id_column", KEYS, Role.ID),
            "underlying cause": self._column(
                options.primary_cause_column, "primary_cause_column", UNDERLYING_CAUSES
            ),
            "sex": self._column(None, "", (), Role.SEX),
            "age": self._column(None, "", ("age", *AGES), Role.AGE),
            "unit of the age": table.find("tiempoedad"),
            "date": self._column(None, "", DEATH_DATES, Role.DATE, Role.YEAR),
            "birth date, for the age only": self._column(None, "", BIRTH_DATES, Role.BIRTH),
        }
        self._circumstances = CircumstanceColumns(table.names)
        self._dropped = {
            column: "personal, dropped"
            for column, name in enumerate(table.names)
            if is_personal(name) or column == self._fields["birth date, for the age only"]
        }
        kept = [x for x, name in enumerate(table.names) if name and x not in self._dropped]
        self._is_ours = table.has("CodingStatus")
        self._kept = {unmarked(table.names[column]): column for column in kept}
        if len(self._kept) < len(kept):
            raise UserError(f"{table.name} has two columns of one name. Rename one.")

    def notes(self, numbers: Iterator[int]) -> Iterator[Note]:
        table, identity = self._table, self._fields["id"]
        uses = {column: use for use, column in self._fields.items() if column is not None}
        uses |= {x: f"{use} of line {line}" for line, own in self._lines.items() for use, x in own.items()}
        uses |= self._circumstances.uses
        table.account_for(uses, dict.fromkeys(self._kept.values(), "kept for export") | self._dropped)
        if identity is None:
            numbered(table, self._options)
        with Problems() as problems:
            for number, cells in table.rows():
                counted = f"{self._options.id_prefix}{next(numbers)}"
                try:
                    cells = fitted(table, cells, -1)
                    if identity is not None and table.delimiter and "\n" in "".join(cells):
                        check_quotes(table, cells, identity)
                    cells = list(map(unmarked, cells)) if self._is_ours else cells
                    yield self._note(table.where(number), cells, counted)
                except BadRowError as problem:
                    problems.add(table.where(number), problem)

    def _note(self, where: str, cells: list[str], counted: str) -> Note:
        key, cause, sex, age, unit, date, birth = [_cell(cells, x).strip() for x in self._fields.values()]
        if self._fields["id"] is not None and not key:
            raise BadRowError("the certificate's id is empty. Fill it in, or delete the row.")
        if "idade" in self._table.keys and "linhaa" in self._table.keys:
            age, date, birth = (re.sub(r"[.,]0+$", "", x) for x in (age, date, birth))
            age, date, birth = _brazilian_age(age), _brazilian_date(date), _brazilian_date(birth)
        written = [(number, _cell(cells, own.get("text"))) for number, own in self._lines.items()]
        lines = [line for number, text in written if (line := self._line(number, text, cells))]
        labels = [Label(code, System.WHO, line=line.number) for line in lines for code in line.codes]
        if labels and not all(line.codes for line in lines):
            lines = [
                line if line.codes else Line(line.number, line.text, line.interval, pending=True)
                for line in lines
            ]
        causes = () if self._options.ignore_labels else certificate_codes(cause)
        if len(causes) > 1:
            raise BadRowError("the underlying cause is more than one code. Keep one.")
        return Note(
            where,
            key or counted,
            [("", "\n".join(line.text for line in lines))],
            any(repaired(text) != text for _, text in written if text),
            labels if labels and not self._options.ignore_labels else None,
            Written(sex[:40], f"{age} {unit}".strip()[:40] if age else "", date[:40], birth[:40]),
            {name: repaired(cells[column]) for name, column in self._kept.items()},
            lines=checked_lines(tuple(lines) or (Line(1, ""),), where),
            primary_cause=causes[0] if causes else None,
            circumstances=self._circumstances.read(
                {x: repaired(_cell(cells, x)) for x in self._circumstances.uses}, self._table.account, where
            ),
        )

    def _line(self, number: int, text: str, cells: list[str]) -> Line | None:
        columns = self._lines[number]
        is_unread = self._options.recode and self._options.ignore_labels and text.strip()
        codes = () if is_unread else certificate_codes(_cell(cells, columns.get("codes")))
        if not codes and not is_unread:
            refuse_icd_11(_cell(cells, columns.get("uri")))
        if not codes and not text.strip():
            return None
        return Line(
            number, repaired(text), _cell(cells, columns.get("interval")).strip() or None, codes=codes
        )

    def _add(self, column: int, found: LineColumn) -> None:
        content: str = found.content
        if content == "either":
            content = "codes" if self._table.values(column) and self._table.has_codes(column) else "text"
            if content in self._lines.get(found.line, ()):
                return  # An earlier export has added a column that takes its place.
        if self._lines.setdefault(found.line, {}).setdefault(content, column) != column:
            raise UserError(
                f"{self._table.name} has two columns for the {content} of one line. Take one out."
            )

    def _column(self, given: str | None, option: str, keys: tuple[str, ...], *roles: Role) -> int | None:
        if given:
            return self._table.named(given, option)
        by_role = (column for role in roles for column in self._table.with_role(role))
        return next(by_role, None) if (found := self._table.find(*keys)) is None else found


def _cell(cells: list[str], column: int | None) -> str:
    if column is None or not cells[column]:
        return ""
    return "" if is_missing(cell := value_of(cells, column)) or cell == _NOT_RECORDED else cell


def _brazilian_age(cell: str) -> str:
    """SIM's first digit is the unit: 465 is 65 years, 302 is two months, and 501 is 101 years."""
    if not cell.isascii() or not cell.isdigit() or cell in {"000", "999"}:
        return "" if cell.isdigit() else cell
    unit, amount = divmod(int(cell[:4]), 100)
    return f"{amount + 100}" if unit == 5 else f"{amount} {_BRAZILIAN_UNITS[unit]}" if unit < 5 else ""


def _brazilian_date(cell: str) -> str:
    """Day, month and year, run together. A spreadsheet drops the first zero."""
    return re.sub(r"^(\d\d)(\d\d)(\d{4})$", r"\3-\2-\1", cell.zfill(8)) if len(cell) in {7, 8} else cell
