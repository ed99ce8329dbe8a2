"""Death certificates in CLEF's aligned and raw layouts, and in Iris's tables."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import msgspec

from icd_model.codes.spelling import System
from icd_model.documents import Document, Label, Line, Sex
from icd_model.errors import UserError
from icd_model.formats.code_cells import is_missing, split_codes
from icd_model.formats.column_names import Role
from icd_model.formats.demographics import parse_age, parse_date, sex_key, sexes
from icd_model.formats.limits import checked_text
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.spill import Spill
from icd_model.formats.tables import Table

log = logging.getLogger(__name__)

IRIS_KEY = "certificatekey"
_KEYS = ("docid", IRIS_KEY)
_TEXTS = ("rawtext", "textline")
_PRIMARY_CAUSES = ("primcausecode", "primarycause", "primcause", "uccode")
_ANSWERS = {"causerank", "standardtext", "icd10", "codeline"}
_PERSONAL = {"name", "address", "firstname", "lastname", "surname"}


class Part(Enum):
    LINES = auto()
    GOLD = auto()
    IDENT = auto()


class _Row(msgspec.Struct, array_like=True, gc=False):
    """A row of any part. What its table lacks is empty."""

    table: int
    number: int
    year: int | None
    sex: str
    age: float | None
    primary_cause: str | None
    codes: tuple[str, ...]
    standard_text: str | None
    line: int
    cells: list[str]


def part_of(table: Table) -> Part | None:
    """Which part of a set of certificates a table is, if any."""
    if table.find(*_KEYS) is None:
        return None
    if table.find("lineid", "linenb") is not None:
        if table.find(*_TEXTS) is not None:
            return Part.LINES
        return Part.GOLD if "icd10" in table.keys else None
    if table.find("yearcoded", IRIS_KEY, *_PRIMARY_CAUSES) is not None or "ident" in table.name.lower():
        return None if table.with_role(Role.TEXT) or table.find(*_TEXTS) is not None else Part.IDENT
    return None


def read_certificates(tables: Sequence[Table], options: ReadOptions) -> Iterator[Document]:
    """Gold with no table of lines gives certificates with no text, which serve for scoring."""
    reader = _Reader([_Layout(table) for table in tables], options)
    with Spill(_Row) as lines, Spill(_Row) as gold, Spill(_Row) as ident:
        spills = {Part.LINES: lines, Part.GOLD: gold, Part.IDENT: ident}
        for index, table in enumerate(tables):
            if (part := part_of(table)) and not (part is Part.GOLD and options.ignore_labels):
                spills[part].extend(reader.rows(index, part))
        has_lines = any(part_of(table) is Part.LINES for table in tables)
        meanings = sexes(reader.sex_keys, options.language)
        with Problems() as problems:
            for key, rows in (lines if has_lines else gold).groups():
                parts = (rows, gold.take(key)) if has_lines else ([], rows)
                about = ident.take(key)
                years = dict.fromkeys(row.year for row in rows if row.year)
                if len(years) < 2:
                    yield reader.certificate(key, *parts, about, meanings, problems)
                    continue
                # Offices that number their certificates afresh each year.
                for year in dict.fromkeys(row.year for row in rows):
                    own = [[row for row in part if row.year == year] for part in parts]
                    details = [row for row in about if row.year in {year, None}]
                    yield reader.certificate(f"{key}/{year}", own[0], own[1], details, meanings, problems)
        if has_lines and len(gold):
            log.warning("%d gold rows are for certificates that have no text, and were left out.", len(gold))


class _Layout:
    """Where a table keeps each thing."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.is_iris = IRIS_KEY in table.keys
        self.text = table.find(*_TEXTS)
        self.interval = table.find("intervaltext", "intervalline")
        self.measure = [column for key in ("inttype", "intvalue") if (column := table.find(key)) is not None]
        self.kept = [
            (column, name, key in _ANSWERS)
            for column, (name, key) in enumerate(zip(table.header, table.keys, strict=True))
            if name and key not in _PERSONAL
        ]
        if len({name for _, name, _ in self.kept}) < len(self.kept):
            raise UserError(f"{table.name} has two columns of one name. Rename one.")
        self.personal = [column for column, key in enumerate(table.keys) if key in _PERSONAL]

    def fitted(self, cells: list[str], text: int | None) -> list[str]:
        """French files leave semicolons in the text unquoted, so extra cells belong to it."""
        extra = len(cells) - len(self.table.header)
        if extra < 0:
            if text is not None and len(cells) <= text:
                raise BadRowError("the row ends before its text. Complete it, or delete it.")
            return self.table.padded(cells)
        if extra and self.table.delimiter:
            if all(len(row) > len(self.table.header) and not row[-1] for row in self.table.sample):
                return self._joined(cells[:-1], text, extra - 1)
            return self._joined(cells, text, extra)
        return cells

    def _joined(self, cells: list[str], text: int | None, extra: int) -> list[str]:
        if extra and (text is None or self.personal):
            raise BadRowError("there are more cells than columns. Quote the cell that holds the separator.")
        if text is not None:
            cells[text : text + extra + 1] = [
                (self.table.delimiter or "").join(cells[text : text + extra + 1])
            ]
        return cells

    def line(self, row: _Row) -> Line:
        cells = row.cells
        interval = " ".join(cells[column].strip() for column in self.measure if not is_missing(cells[column]))
        if self.interval is not None and not is_missing(cells[self.interval]):
            interval = cells[self.interval].strip()
        own = {name: "" if is_answer else cells[column] for column, name, is_answer in self.kept}
        return Line(row.line, self.text_of(row), interval or None, own)

    def text_of(self, row: _Row) -> str:
        text = "" if self.text is None else row.cells[self.text]
        return "" if text == "NULL" else text


@dataclass
class _Reader:
    layouts: list[_Layout]
    options: ReadOptions
    sex_keys: set[str] = field(default_factory=set)
    coded: set[int] = field(default_factory=set)
    """The CLEF tables in which some row has a code: a certificate with none was then coded too."""

    def rows(self, index: int, part: Part) -> Iterator[tuple[str, _Row]]:
        layout = self.layouts[index]
        table = layout.table
        primary = table.find(*_PRIMARY_CAUSES)
        if self.options.primary_cause_column and part is Part.IDENT:
            primary = table.named(self.options.primary_cause_column)
        columns = [
            table.find(*_KEYS),
            table.find("yearcoded", "datedeath"),
            next(iter(table.with_role(Role.SEX)), None),
            next(iter(table.with_role(Role.AGE)), None),
            primary,
            None if self.options.ignore_labels or part is Part.IDENT else table.find("icd10", "codeline"),
            table.find("standardtext"),
            table.find("lineid", "linenb"),
        ]
        free_text = table.find(*_TEXTS, "standardtext")
        with Problems() as problems:
            for number, cells in table.rows():
                if cells == table.header:
                    continue
                try:
                    cells = layout.fitted(cells, free_text)
                    key, year, sex, age, cause, codes, standard, line = [
                        "" if column is None else cells[column].strip() for column in columns
                    ]
                    if not key or (part is Part.LINES and not (line.isdecimal() and len(line) < 9)):
                        raise BadRowError(
                            "the certificate's id or line number is missing or malformed. Correct it."
                        )
                    for column in layout.personal:
                        cells[column] = ""
                    row = _Row(
                        index,
                        number,
                        parse_date(year, None)[1],
                        sex_key(sex),
                        parse_age(age),
                        None if is_missing(cause) else cause,
                        split_codes(codes),
                        None if is_missing(standard) else standard,
                        int(line) + layout.is_iris if part is Part.LINES else 0,
                        cells if part is Part.LINES else [],
                    )
                except BadRowError as problem:
                    problems.add(table.where(number), problem)
                    continue
                if row.codes and not layout.is_iris:
                    self.coded.add(index)
                if len(self.sex_keys) < 100:
                    self.sex_keys.add(row.sex)
                yield key, row

    def certificate(
        self,
        key: str,
        rows: list[_Row],
        gold: list[_Row],
        ident: list[_Row],
        meanings: dict[str, Sex],
        problems: Problems,
    ) -> Document:
        lines: dict[int, Line] = {}
        labels = [Label(code, System.WHO, (), None, row.standard_text) for row in gold for code in row.codes]
        for row in rows:
            layout = self.layouts[row.table]
            if row.line not in lines:
                lines[row.line] = layout.line(row)
            elif layout.is_iris or layout.text_of(row).strip() not in {"", lines[row.line].text.strip()}:
                problem = "an earlier row has this certificate and line number. Change one of them."
                problems.add(layout.table.where(row.number), problem)
            if not gold:
                labels += [Label(code, System.WHO, (), row.line, row.standard_text) for code in row.codes]
        every = [*rows, *gold, *ident]
        is_coded = bool(labels or gold) or every[0].table in self.coded
        return Document(
            key,
            checked_text("\n".join(line.text for line in lines.values()), f"Certificate {key[:40]}"),
            tuple(lines.values()),
            sex=next((meanings[row.sex] for row in every if row.sex in meanings), None),
            age=next((row.age for row in every if row.age is not None), None),
            year=next((row.year for row in every if row.year), None),
            labels=tuple(labels) if is_coded else None,
            primary_cause=next((row.primary_cause for row in every if row.primary_cause), None),
        )
