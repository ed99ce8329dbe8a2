"""The tables of CLEF's aligned and raw layouts and of Iris, row by row."""

import re
from collections.abc import Iterator
from enum import Enum, auto

import msgspec

from icd_model.documents import Line
from icd_model.errors import UserError
from icd_model.formats.columns.codes import is_missing, split_codes
from icd_model.formats.columns.demographics import Conventions
from icd_model.formats.columns.names import Role
from icd_model.formats.io.tables import Table
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems

_IRIS_KEY = "certificatekey"
_KEYS = ("docid", _IRIS_KEY)
_NUMBERS = ("lineid", "linenb")
_TEXTS = ("rawtext", "textline")
_PRIMARY_CAUSES = ("primcausecode", "primarycause", "primcause", "uccode")
_ANSWERS = {"causerank", "standardtext", "icd10", "codeline"}
_PERSONAL = {"name", "address", "firstname", "lastname", "surname"}
_LINE_NUMBER = re.compile(r"(\d{1,8})(?:[.,]0+)?")
_CAUSE_RANK = re.compile(r"\s*(\d+-\d+|NULL)?\s*")


class Part(Enum):
    LINES = auto()
    GOLD = auto()
    IDENT = auto()


def part_of(table: Table) -> Part | None:
    """Which part of a set of certificates a table is, if any."""
    if table.find(*_KEYS) is None:
        return None
    has_text = table.find(*_TEXTS) is not None
    if table.find(*_NUMBERS) is not None:
        if has_text:
            return Part.LINES
        if "icd10" in table.keys:
            return Part.GOLD
    if _IRIS_KEY in table.keys:
        return Part.IDENT
    is_ident = table.find("yearcoded", *_PRIMARY_CAUSES) is not None or "ident" in table.name.lower()
    return Part.IDENT if is_ident and not has_text and not table.with_role(Role.TEXT) else None


class Row(msgspec.Struct, array_like=True, gc=False):
    """A row of any part. What its table lacks is empty."""

    table: int
    number: int
    year: str
    sex: str
    age: str
    primary_cause: str | None
    codes: tuple[str, ...]
    standard_text: str | None
    line: int
    cells: list[str]


class CertificateTable:
    def __init__(self, table: Table, part: Part) -> None:
        self.table = table
        self.part = part
        self.is_iris = _IRIS_KEY in table.keys
        self.has_codes = False
        """Known once the rows have been read."""
        self._text = table.find(*_TEXTS)
        self._standard = table.find("standardtext")
        self._rank = table.find("causerank")
        self._interval = table.find("intervaltext", "intervalline")
        self._measure = [column for key in ("inttype", "intvalue") if (column := table.find(key)) is not None]
        self._personal = [column for column, key in enumerate(table.keys) if key in _PERSONAL]
        self._kept = [
            (column, name, key in _ANSWERS)
            for column, (name, key) in enumerate(zip(table.header, table.keys, strict=True))
            if name and key not in _PERSONAL
        ]
        if len({name for _, name, _ in self._kept}) < len(self._kept):
            raise UserError(f"{table.name} has two columns of one name. Rename one.")

    def rows(self, index: int, options: ReadOptions, conventions: Conventions) -> Iterator[tuple[str, Row]]:
        """Each row with its certificate's id. `index` is this table's among those that are read together."""
        columns = self._columns(options)
        with Problems() as problems:
            for number, cells in self.table.rows():
                if cells == self.table.header:
                    continue
                try:
                    cells = self._fitted(cells)
                    key, year, sex, age, cause, codes, standard, line = [
                        "" if column is None else cells[column].strip() for column in columns
                    ]
                    if not key:
                        raise BadRowError("the certificate's id is empty. Fill it in, or delete the row.")
                    found = split_codes(codes)
                    line_number = self._line_number(line) if self.part is Part.LINES else 0
                except BadRowError as problem:
                    problems.add(self.table.where(number), problem)
                    continue
                for column in self._personal:
                    cells[column] = ""
                self.has_codes |= bool(found)
                conventions.observe(sex, year)
                details = year, sex, age, _filled(cause), found, _filled(standard), line_number
                yield key, Row(index, number, *details, cells if self.part is Part.LINES else [])

    def line(self, row: Row) -> Line:
        cells = row.cells
        interval = " ".join(
            cells[column].strip() for column in self._measure if not is_missing(cells[column])
        )
        if self._interval is not None and not is_missing(cells[self._interval]):
            interval = cells[self._interval].strip()
        own = {name: "" if is_answer else cells[column] for column, name, is_answer in self._kept}
        return Line(row.line, self.text(row), interval or None, own)

    def text(self, row: Row) -> str:
        text = "" if self._text is None else row.cells[self._text]
        return "" if text.strip() == "NULL" else text

    def _columns(self, options: ReadOptions) -> list[int | None]:
        table = self.table
        primary = table.find(*_PRIMARY_CAUSES)
        if (named := options.primary_cause_column) and (self.part is Part.IDENT or table.has(named)):
            primary = table.named(named)
        return [
            table.find(*_KEYS),
            table.find("yearcoded", "datedeath"),
            next(iter(table.with_role(Role.SEX)), None),
            next(iter(table.with_role(Role.AGE)), None),
            primary,
            None if options.ignore_labels or self.part is Part.IDENT else table.find("icd10", "codeline"),
            self._standard,
            table.find(*_NUMBERS),
        ]

    def _line_number(self, cell: str) -> int:
        if not (match := _LINE_NUMBER.fullmatch(cell)):
            raise BadRowError("the line number is not a whole number. Correct it.")
        return int(match[1]) + self.is_iris

    def _fitted(self, cells: list[str]) -> list[str]:
        """French files leave semicolons in the text unquoted, so extra cells belong to it."""
        width = len(self.table.header)
        if len(cells) < width:
            if self._text is not None and len(cells) <= self._text:
                raise BadRowError("the row ends before its text. Complete it, or delete it.")
            return self.table.padded(cells)
        extra = len(cells) - width - (self.table.ends_with_delimiter and not cells[-1])
        if extra <= 0 or self.table.delimiter is None:
            return cells
        free = self._standard if self._text is None else self._text
        if free is None or self._personal:
            raise BadRowError("there are more cells than columns. Quote the cell that holds the separator.")
        in_text = extra
        if self._rank is not None and self._standard is not None and free < self._rank < self._standard:
            # The standard text may have some of them. Where the rank has got to tells how many.
            ranks = {count: cells[self._rank + count] for count in range(extra, -1, -1)}
            fitting = [count for count, cell in ranks.items() if _CAUSE_RANK.fullmatch(cell)]
            in_text = next((count for count in fitting if "-" in ranks[count]), extra)
            self._join(cells, self._standard + in_text, extra - in_text)
        self._join(cells, free, in_text)
        return cells

    def _join(self, cells: list[str], column: int, extra: int) -> None:
        cells[column : column + extra + 1] = [
            (self.table.delimiter or "").join(cells[column : column + extra + 1])
        ]


def _filled(cell: str) -> str | None:
    return None if is_missing(cell) else cell
