"""The tables of CLEF's aligned and raw layouts and of Iris, row by row."""

import re
from collections.abc import Iterator
from enum import Enum, auto

import msgspec

from icd_model.errors import UserError
from icd_model.formats.certificates.rows import has_certificate_rows
from icd_model.formats.columns.cells import is_missing, value_of
from icd_model.formats.columns.certificate_codes import certificate_codes, refuse_icd_11
from icd_model.formats.columns.circumstances import CircumstanceColumns
from icd_model.formats.columns.demographics import Conventions, Written
from icd_model.formats.columns.names import Role, is_personal
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.tables import Table
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.records.documents import Circumstances, Line
from icd_model.records.results import STATUSES

_IRIS_KEY = "certificatekey"
_KEYS = ("docid", _IRIS_KEY)
_NUMBERS = ("lineid", "linenb")
_TEXTS = ("rawtext", "textline")
_PRIMARY_CAUSES = ("primcausecode", "primarycause", "primcause", "uccode")
_ANSWERS = {"causerank", "standardtext", "icd10"}
_LINE_NUMBER = re.compile(r"(\d{1,8})(?:[.,]0+)?")
_CAUSE_RANK = re.compile(r"\s*(\d+-\d+|NULL)?\s*")


class Part(Enum):
    LINES = auto()
    GOLD = auto()
    IDENT = auto()
    ROWS = auto()
    """Whole certificates, a row each."""


def part_of(table: Table) -> Part | None:
    """Which part of a set of certificates a table is, if any."""
    if has_certificate_rows(table):
        return Part.ROWS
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
    written: Written
    primary_cause: str | None
    codes: tuple[str, ...]
    standard_text: str | None
    line: int
    is_final: bool
    """Whether Iris has coded the whole certificate."""
    circumstances: Circumstances | None
    cells: list[str]


class CertificateTable:
    def __init__(self, table: Table, part: Part, options: ReadOptions) -> None:
        self.table, self.part, self._options = table, part, options
        self.conventions = Conventions(options.language, table.account)
        self.is_iris = _IRIS_KEY in table.keys
        self.has_codes = False
        """Known once the rows have been read."""
        self._text = table.find(*_TEXTS)
        self._standard = table.find("standardtext")
        self._rank = table.find("causerank")
        self._interval = table.find("intervaltext", "intervalline")
        self._measure = [column for key in ("inttype", "intvalue") if (column := table.find(key)) is not None]
        self._circumstances = CircumstanceColumns(table.names)
        self._personal = [column for column, name in enumerate(table.names) if is_personal(name)]
        ours = [
            x
            for x, key in enumerate(table.keys)
            if key.endswith("status") and set(table.values(x)) & set(STATUSES)
        ]
        self._kept = [
            (column, name, key in _ANSWERS)
            for column, (name, key) in enumerate(zip(table.names, table.keys, strict=True))
            if name and column not in {*self._personal, *ours}
        ]
        if len({name for _, name, _ in self._kept}) < len(self._kept):
            raise UserError(f"{table.name} has two columns of one name. Rename one.")

    def rows(self, index: int) -> Iterator[tuple[str, Row]]:
        """Each row with its certificate's id. `index` is this table's among those that are read together."""
        columns = self._columns()
        uses = {
            column: use for use, column in columns.items() if column is not None
        } | self._circumstances.uses
        others = {column: "kept for export" for column, _, _ in self._kept if self.part is Part.LINES}
        self.table.account_for(uses, others | dict.fromkeys(self._personal, "personal, dropped"))
        with Problems() as problems:
            for number, cells in self.table.rows():
                try:
                    cells = self._fitted(cells)
                    key, sex, age, date, birth, cause, codes, standard, line, status, _ = [
                        "" if column is None else value_of(cells, column).strip()
                        for column in columns.values()
                    ]
                    if not key:
                        raise BadRowError("the certificate's id is empty. Fill it in, or delete the row.")
                    found = certificate_codes(codes)
                    refuse_icd_11("" if self._options.ignore_labels else cause)
                    line_number = self._line_number(line) if self.part is Part.LINES else 0
                    said = {x: repaired(value_of(cells, x)) for x in self._circumstances.uses}
                    circumstances = (
                        self._circumstances.read(said, self.table.account, self.table.where(number))
                        if said
                        else None
                    )
                except BadRowError as problem:
                    problems.add(self.table.where(number), problem)
                    continue
                for column in self._personal:
                    cells[column] = ""
                self.has_codes |= bool(found)
                self.conventions.observe(written := Written(sex, age, date, birth))
                details = (
                    _filled(cause),
                    found,
                    _filled(repaired(standard)),
                    line_number,
                    status.lower() == "final",
                    circumstances,
                )
                yield key, Row(index, number, written, *details, cells if self.part is Part.LINES else [])

    def line(self, row: Row) -> Line:
        cells = row.cells
        interval = " ".join(
            cells[column].strip() for column in self._measure if not is_missing(cells[column])
        )
        if self._interval is not None and not is_missing(cells[self._interval]):
            interval = cells[self._interval].strip()
        own = {name: "" if is_answer else cells[column] for column, name, is_answer in self._kept}
        return Line(row.line, repaired(self.text(row)), interval or None, own)

    def text(self, row: Row) -> str:
        text = "" if self._text is None else row.cells[self._text]
        return "" if text.strip() == "NULL" else text

    def _columns(self) -> dict[str, int | None]:
        """By what each is used for."""
        table, options = self.table, self._options
        primary = table.find(*_PRIMARY_CAUSES)
        if (named := options.primary_cause_column) and (self.part is Part.IDENT or table.has(named)):
            primary = table.named(named, "primary_cause_column")
        has_codes = self.part is not Part.IDENT and not (
            options.ignore_labels and options.recode and not self.is_iris
        )
        return {
            "id": table.find(*_KEYS),
            "sex": next(iter(table.with_role(Role.SEX)), None),
            "age": next(iter(table.with_role(Role.AGE)), None),
            "date": table.find("yearcoded", "datedeath"),
            "birth date": table.find("datebirth"),
            "primary cause": primary,
            "codes": table.find("icd10", "codeline") if has_codes else None,
            "standard text": self._standard,
            "line": table.find(*_NUMBERS),
            "status": table.find("status") if self.part is Part.IDENT else None,
            "text": self._text,
        }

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
