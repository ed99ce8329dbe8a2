"""CSV, TSV and XLSX as one kind of table, whose header is found below any title."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest
from pathlib import Path

from icd_model.codes.spelling import System, parse_code
from icd_model.errors import Option, UserError
from icd_model.formats.columns.cells import column_letter, is_missing, is_totals_row
from icd_model.formats.columns.codes import evident_system, holds_codes, is_code
from icd_model.formats.columns.names import Role, name_key, role_of
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.conversion import refuse_binary
from icd_model.formats.io.decoding import read_lines, repaired
from icd_model.formats.io.delimited import DELIMITERS, OpenQuoteError, Row, split_rows
from icd_model.formats.io.workbooks import open_sheets
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import storable

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES}

_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2**18
_HEADER_DEPTH = 30


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    header: list[str]
    """In a table that has none, the first row of data."""
    header_number: int
    delimiter: str | None
    """None for a sheet, whose cells cannot run into each other."""
    sample: list[list[str]]
    """The first rows below the header."""
    read: Callable[[], Iterator[Row]]
    hides_rows: bool
    """Whether a row above the header is as full as it, and so might be data."""
    account: InputAccount

    def rows(self, with_header: bool = False) -> Iterator[Row]:
        """The rows that hold a record. A sheet's are padded to the header's width."""
        first, name = self.header_number + (not with_header), storable(self.name)
        if self.delimiter is None:
            self.account.add("sheets_used", name)
        if self.hides_rows:
            self.account.add(
                "notes", f"{name}: the rows above row {self.header_number} were taken for a title."
            )
        for number, cells in self.read():
            # Files that were joined end to end repeat their header.
            if number < first or (cells == self.header and not with_header):
                continue
            if is_totals_row(cells):
                self.account.leave_out("rows of totals", self.where(number))
            else:
                yield number, cells if self.delimiter else self.padded(cells)

    def padded(self, cells: list[str]) -> list[str]:
        return cells + [""] * (len(self.header) - len(cells))

    def where(self, number: int) -> str:
        return f"{storable(self.name)}, row {number}"

    @cached_property
    def names(self) -> list[str]:
        """The header, with any garbled accents put right."""
        return [repaired(name[:200]) for name in self.header]

    @cached_property
    def keys(self) -> list[str]:
        return [name_key(name) for name in self.names]

    @cached_property
    def roles(self) -> list[Role | None]:
        return [role_of(name) for name in self.names]

    @cached_property
    def unnamed(self) -> list[int]:
        return [column for column, name in enumerate(self.header) if not name]

    @cached_property
    def ends_with_delimiter(self) -> bool:
        """Whether the rows, unlike the header, close their last cell with the delimiter."""
        return all(len(row) > len(self.header) and not row[-1].strip() for row in self.sample)

    def has(self, name: str) -> bool:
        return name_key(name) in self.keys

    def find(self, *keys: str) -> int | None:
        """The column of the first of these `name_key`s that the table has."""
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def named(self, name: str, option: str) -> int:
        """The column that the user named."""
        found = self.header.index(name) if name in self.header else self.find(name_key(name))
        if found is None:
            raise self.unclear(f"has no column {name!r}", "Check ", Option(option))
        return found

    def all_named(self, names: str, option: str) -> list[int]:
        """For one name, or several with commas between them."""
        return [
            self.named(name.strip(), option) for name in ([names] if self.has(names) else names.split(","))
        ]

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
        return UserError(
            f"{self.name} {problem}. ", *remedy, ". If it has no header row, add one, such as id,text."
        )

    @cached_property
    def _values(self) -> list[list[str]]:
        columns = zip_longest(self.header, *self.sample, fillvalue="")
        return [[cell for cell in cells[1:] if not is_missing(cell)] for cells in columns]

    @cached_property
    def _later_values(self) -> dict[int, list[str]]:
        """A column of rare secondary codes can be empty for thousands of rows."""
        wanted = [column for column, name in enumerate(self.header) if name and not self._values[column]]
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
                        _table(f"{path.name}, sheet {title}", {None: sample}, options, read, account)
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
        if size > _SAMPLE_CHARACTERS and len(lines) > _HEADER_DEPTH:
            break
    samples: dict[str | None, list[Row]] = {}
    for delimiter in DELIMITERS:
        rows = samples[delimiter] = []
        with suppress(OpenQuoteError):
            rows.extend(islice(split_rows(lines, delimiter, path.name), _SAMPLE_ROWS))

    def read() -> Iterator[Row]:
        assert table and table.delimiter
        return split_rows(read_lines(path, options), table.delimiter, path.name)

    table = _table(path.name, samples, options, read, account)
    return table


def _table(
    name: str,
    samples: dict[str | None, list[Row]],
    options: ReadOptions,
    read: Callable[[], Iterator[Row]],
    account: InputAccount,
) -> Table | None:
    samples = {delimiter: rows for delimiter, rows in samples.items() if rows}
    if not samples:
        return None
    delimiter, index = _named_header(samples, options) or _first_full_row(samples)
    (number, header), *below = samples[delimiter][index:]
    hides_rows = any(_filled(cells) >= _filled(header) for _, cells in samples[delimiter][:index])
    names = [cell.strip() for cell in header]
    return Table(
        name,
        names,
        number,
        delimiter,
        [row for _, row in below if row != header and not is_totals_row(row)],
        read,
        hides_rows,
        account,
    )


def _named_header(
    samples: dict[str | None, list[Row]], options: ReadOptions
) -> tuple[str | None, int] | None:
    """The row with most known names, two unless it heads a list, and if possible as wide as those below."""
    given = [
        options.id_column,
        options.stay_column,
        *f"{options.text_column or ''},{options.codes_column or ''}".split(","),
    ]
    keys = {name_key(name) for name in given if name}
    best, found = (False, 0, 0), None
    for delimiter, rows in samples.items():
        for index, (_, cells) in enumerate(rows[:_HEADER_DEPTH]):
            if any(map(_is_data, cells)):
                break
            known = sum(1 for cell in cells if role_of(cell) or (keys and name_key(cell[:100]) in keys))
            below = rows[index + 1 :]
            fits = delimiter is None or 2 * sum(len(row) >= len(cells) for _, row in below) >= len(below)
            is_list = list(map(name_key, cells[:2])) == [options.id_column] and all(
                len(row) == 1 for _, row in below
            )
            if (known >= 2 or is_list) and (merit := (fits, known, -index)) > best:
                best, found = merit, (delimiter, index)
    return found


def _first_full_row(samples: dict[str | None, list[Row]]) -> tuple[str | None, int]:
    """The delimiter that splits most rows, and the first row that is more than a title."""

    def share_split(delimiter: str | None) -> float:
        return sum(len(cells) > 1 for _, cells in samples[delimiter]) / len(samples[delimiter])

    delimiter = max(samples, key=share_split)
    rows = samples[delimiter][:_HEADER_DEPTH]
    if delimiter and len(rows[0][1]) == 1 and role_of(rows[0][1][0]) is Role.TEXT and delimiter in ",|":
        # One column of texts, whose commas separate nothing.
        return min(samples, key=share_split), 0
    return delimiter, next((index for index, (_, cells) in enumerate(rows) if _is_full(cells)), 0)


def _is_full(cells: Sequence[str]) -> bool:
    return _filled(cells) > 1 or any(map(_is_data, cells))


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _is_data(cell: str) -> bool:
    """No header lies below a code. A title's year or serial number has a procedure's shape, and is none."""
    written = cell.strip()
    if not is_code(written) or written.replace(",", "").replace(".", "").isdigit():
        return False
    return bool(parse_code(written, System.CM) or evident_system(written))
