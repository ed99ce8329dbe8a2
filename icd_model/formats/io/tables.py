"""CSV, TSV and XLSX as one kind of table, whose header is found below any title."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, zip_longest
from pathlib import Path

from icd_model.errors import Option, UserError
from icd_model.formats.columns.cells import (
    WHOLE_DECIMAL,
    column_letter,
    id_in,
    is_missing,
    is_totals_row,
    lettered_column,
)
from icd_model.formats.columns.codes import holds_codes
from icd_model.formats.columns.names import Role, name_key, role_of
from icd_model.formats.columns.prose import is_sentence
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.conversion import refuse_binary
from icd_model.formats.io.decoding import read_lines, repaired
from icd_model.formats.io.delimited import DELIMITERS, OpenQuoteError, Row, split_rows
from icd_model.formats.io.headers import HEADER_DEPTH, Samples, filled, find_start
from icd_model.formats.io.workbooks import open_sheets
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import storable

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES}

_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2**18


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    title: str | None
    """Of a sheet."""
    header: list[str]
    """In a table that has none, the first row of data."""
    header_number: int
    is_headless: bool
    """Whether the first row is known to be data. The columns are then called by their letters."""
    delimiter: str | None
    """None for a sheet, whose cells cannot run into each other."""
    sample: list[list[str]]
    """The first rows below the header."""
    read: Callable[[], Iterator[Row]]
    above: list[Row]
    """The rows above the header."""
    account: InputAccount

    def rows(self, with_header: bool = False) -> Iterator[Row]:
        """The rows that hold a record. A sheet's are padded to the header's width."""
        with_header |= self.is_headless
        first = self.header_number + (not with_header)
        self._account_for_start()
        for number, cells in self.read():
            # Files that were joined end to end repeat their header.
            if number < first or (cells == self.header and not with_header):
                continue
            if is_totals_row(cells):
                self.account.leave_out("rows of totals", self.where(number))
            else:
                yield number, cells if self.delimiter else self.padded(cells)

    def unaccounted(self) -> "Table":
        """For a look at the rows that is not yet their reading."""
        return replace(self, account=InputAccount())

    def padded(self, cells: list[str]) -> list[str]:
        return cells + [""] * (len(self.header) - len(cells))

    def id_in(self, cells: Sequence[str], column: int) -> str:
        return id_in(cells, column, column in self._decimal)

    def where(self, number: int) -> str:
        return f"{storable(self.name)}, row {number}"

    @cached_property
    def names(self) -> list[str]:
        """The header, with any garbled accents put right."""
        if self.is_headless:
            return [f"column {column_letter(column)}" for column in range(len(self.header))]
        return [repaired(name[:200]) for name in self.header]

    @cached_property
    def keys(self) -> list[str]:
        return [name_key(name) for name in self.names]

    @cached_property
    def roles(self) -> list[Role | None]:
        return [role_of(name) for name in self.names]

    @cached_property
    def unnamed(self) -> list[int]:
        return [column for column, name in enumerate(self.names) if not name]

    @cached_property
    def ends_with_delimiter(self) -> bool:
        """Whether the rows, unlike the header, close their last cell with the delimiter."""
        return all(len(row) > len(self.header) and not row[-1].strip() for row in self.sample)

    def has(self, name: str) -> bool:
        return name_key(name) in self.keys

    def find(self, *keys: str) -> int | None:
        """The column of the first of these `name_key`s that the table has."""
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def meant_by(self, name: str) -> int | None:
        """The column with this name or, failing that, with this letter."""
        if name in self.header and not self.is_headless:
            return self.header.index(name)
        if (found := self.find(name_key(name))) is not None:
            return found
        column = lettered_column(name)
        return column if column is not None and column < len(self.header) else None

    def all_meant_by(self, names: str) -> list[int | None]:
        """For one name, or several with commas between them."""
        return [self.meant_by(name) for name in self._split(names)]

    def named(self, name: str, option: str) -> int:
        """The column that the user named."""
        if (found := self.meant_by(name.strip())) is None:
            raise self.unclear(f"has no column {name!r}", "Check ", Option(option))
        return found

    def all_named(self, names: str, option: str) -> list[int]:
        return [self.named(name, option) for name in self._split(names)]

    def with_role(self, *roles: Role) -> list[int]:
        return [column for column, role in enumerate(self.roles) if role in roles]

    def values(self, column: int) -> list[str]:
        """Some of a column's filled cells: the sample's, or else the first ones further down."""
        return self._values[column] or self._later_values.get(column, [])

    def has_codes(self, column: int) -> bool:
        """Whether half of a column's filled cells, or more, hold codes."""
        values = self.values(column)
        return 2 * sum(map(holds_codes, values)) >= len(values)

    def account_for(
        self, uses: Mapping[int, str], others: Mapping[int, str], has_header: bool = True
    ) -> None:
        """Records what each column is used as, or what becomes of it otherwise."""
        for column, name in enumerate(self.names):
            shown = (
                " ".join(name.split())
                if has_header and 0 < len(name) <= 60
                else f"column {column_letter(column)}"
            )
            if column in uses:
                self.account.add("columns_used", f"{shown} ({uses[column]})")
            elif name or self._values[column]:
                self.account.add(
                    "columns_unused", f"{shown} ({others[column]})" if column in others else shown
                )

    def set_aside(self, why: str) -> None:
        self.account.add("files_unused" if self.delimiter else "sheets_unused", f"{self.name} ({why})")

    def unclear(self, problem: str, *remedy: str) -> UserError:
        """The first row may be a patient's, so none of it is quoted."""
        if sum(role in {Role.ID, Role.STAY, Role.TEXT, Role.CODES, Role.LAYOUT} for role in self.roles):
            return UserError(f"{self.name} {problem}. ", *remedy, ".")
        letters = ("such as ", Option("id_column"), " A and ", Option("text_column"), " B")
        advice = (
            ". If it has no header row, add one, such as id,text, or give the columns' letters, ",
            *letters,
        )
        return UserError(f"{self.name} {problem}. ", *remedy, *advice, ".")

    def _split(self, names: str) -> list[str]:
        return [name.strip() for name in ([names] if self.has(names) else names.split(","))]

    def _account_for_start(self) -> None:
        name = storable(self.name)
        if self.delimiter is None:
            self.account.add("sheets_used", name)
        if any(filled(cells) >= filled(self.header) for _, cells in self.above):
            self.account.add(
                "notes", f"{name}: the rows above row {self.header_number} were taken for a title."
            )
        for number, cells in self.above:
            if not cells[0].startswith("sep="):
                self.account.leave_out("rows above a table, taken for its title", self.where(number))

    @cached_property
    def _values(self) -> list[list[str]]:
        columns = zip_longest(self.header, *self.sample, fillvalue="")
        return [[cell for cell in cells[1:] if not is_missing(cell)] for cells in columns]

    @cached_property
    def _decimal(self) -> set[int]:
        """The columns of whole numbers that are all written with a point, as pandas does beside a gap."""
        columns = zip(self.header, self._values, strict=False)
        return {
            column
            for column, (first, below) in enumerate(columns)
            if all(WHOLE_DECIMAL.fullmatch(cell.strip()) for cell in below or [first])
        }

    @cached_property
    def _later_values(self) -> dict[int, list[str]]:
        """A column of rare secondary codes can be empty for thousands of rows."""
        wanted = [column for column, name in enumerate(self.names) if name and not self._values[column]]
        found: dict[int, list[str]] = {}
        for number, cells in self.read() if wanted else ():
            if number > self.header_number and any(cells[wanted[0] :]) and cells != self.header:
                for column in wanted:
                    if (
                        column < len(cells)
                        and not is_missing(cells[column])
                        and len(found.get(column, ())) < 20
                    ):
                        found.setdefault(column, []).append(cells[column])
        return found


@contextmanager
def open_tables(
    paths: Iterable[Path], options: ReadOptions, account: InputAccount | None = None
) -> Iterator[list[Table]]:
    """A table for each file, or each sheet, that is not empty."""
    account = account or InputAccount()
    with ExitStack() as stack:
        tables = []
        for path in paths:
            check_exists(path)
            if path.suffix.lower() in WORKBOOK_SUFFIXES:
                sheets = stack.enter_context(open_sheets(path, options.sheet, account))
                for title, read in sheets.items():
                    sample = list(islice(read(), _SAMPLE_ROWS))
                    tables.append(
                        _table(f"{path.name}, sheet {title}", title, {None: sample}, options, read, account)
                    )
            else:
                tables.append(_delimited(path, options, account))
        yield [table for table in tables if table]


def check_exists(path: Path) -> None:
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    if not path.is_file() and not path.is_dir():
        raise UserError(f"{path} is a pipe or a device, which can be read only once. Save it to a file.")


def _delimited(path: Path, options: ReadOptions, account: InputAccount) -> Table | None:
    with path.open("rb") as file:
        refuse_binary(path.name, file.read(8))
    lines, size = [], 0
    for line in read_lines(path, options):
        lines.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(lines) > HEADER_DEPTH:
            break
    samples: dict[str | None, list[Row]] = {}
    for delimiter in DELIMITERS:
        rows = samples[delimiter] = []
        with suppress(OpenQuoteError):
            rows.extend(islice(split_rows(lines, delimiter, path.name), _SAMPLE_ROWS))

    def read() -> Iterator[Row]:
        assert table and table.delimiter
        return split_rows(read_lines(path, options), table.delimiter, path.name)

    table = _table(path.name, None, samples, options, read, account)
    return table


def _table(
    name: str,
    title: str | None,
    samples: Samples,
    options: ReadOptions,
    read: Callable[[], Iterator[Row]],
    account: InputAccount,
) -> Table | None:
    samples = {delimiter: rows for delimiter, rows in samples.items() if rows}
    if not samples:
        return None
    delimiter, titles, is_headless = find_start(samples, options)
    rows = samples[delimiter]
    (number, header), *below = rows[titles:]
    sample = [row for _, row in below if row != header and not is_totals_row(row)]
    if is_headless:
        sample.insert(0, header)
    names = [cell.strip() for cell in header]
    if delimiter is None:
        # A sheet's rows end at their last cell, so the first may be shorter than the table is wide.
        used = (
            x for row in sample for x in range(len(names), len(row)) if is_headless or is_sentence(row[x])
        )
        names += [""] * (max(used, default=0) + 1 - len(names))
    return Table(name, title, names, number, is_headless, delimiter, sample, read, rows[:titles], account)
