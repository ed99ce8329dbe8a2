"""The groups of causes that a table has rows for."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from icd_model.codes.ranges import covers, read_ranges
from icd_model.errors import Option, UserError
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.tables import Table, open_tables
from icd_model.formats.options import DEFAULT_READING, ReadOptions

SUBSTANCES = "substances"
LISTS = ("chapters", "european", "nchs-113", SUBSTANCES)


class Group(NamedTuple):
    key: str
    name: str
    codes: str
    """Codes and ranges, with spaces between them."""


def read_list(name: str, options: ReadOptions = DEFAULT_READING) -> list[Group]:
    """One of LISTS, or the path of a table that has a column of codes and a column of names."""
    path = Path(__file__).parent / "lists" / f"{name}.csv" if name in LISTS else Path(name)
    if not path.is_file():
        raise UserError(Option("list"), f" must be {', '.join(LISTS)}, or a file. {name} is none of them.")
    with open_tables([path], DEFAULT_READING if name in LISTS else options) as tables:
        groups = [group for table in tables[:1] for group in _groups(table)]
    if not groups:
        raise UserError(f"{path.name} has no groups. Give it a row for each, with a name and its codes.")
    return groups


def groups_of(code: str, groups: Sequence[Group]) -> list[int]:
    return [place for place, group in enumerate(groups) if covers(group.codes, code)]


def depths_of(groups: Sequence[Group]) -> list[int]:
    """For each group, how many of those that lead down to it hold all its codes."""
    above: list[Group] = []
    depths = []
    for group in groups:
        ends = group.codes.replace("-", " ").split()
        while above and not all(_reaches(above[-1].codes, end) for end in ends):
            above.pop()
        depths.append(len(above))
        above.append(group)
    return depths


def _reaches(ranges: str, end: str) -> bool:
    return covers(ranges, end) or (
        len(end) == 3 and covers(ranges, f"{end}.0") and covers(ranges, f"{end}.9")
    )


def _groups(table: Table) -> list[Group]:
    columns = range(len(table.header))
    values = [table.values(column) or [table.header[column]] for column in columns]
    shares = [sum(map(_holds_ranges, own)) for own in values]
    codes = max(columns, key=shares.__getitem__)
    worded = [x for x in columns if x != codes and 2 * sum(map(_is_name, values[x])) > len(values[x])]
    if not shares[codes] or not worded:
        raise UserError(f"{table.name} needs a column of names and a column of codes, such as A15-A19, B90.")
    key = next((column for column in range(worded[0]) if column != codes), None)
    groups = []
    has_header = not _holds_ranges(table.header[codes])
    named = len(table.header) if has_header else max(codes, *worded) + 1
    for number, cells in table.rows(with_header=not has_header):
        cells = table.padded(cells)
        # The ranges of a CSV that was typed by hand spill over into cells with no heading.
        listed = ",".join([cells[codes], *cells[named:]])
        if not (ranges := read_ranges(listed, table.where(number))):
            raise UserError(f"{table.where(number)} has no codes. Fill them in, or delete the row.")
        groups.append(
            Group("" if key is None else cells[key].strip(), repaired(cells[worded[0]]).strip(), ranges)
        )
    return groups


def _holds_ranges(cell: str) -> bool:
    with suppress(UserError):
        return bool(read_ranges(cell, ""))
    return False


def _is_name(cell: str) -> bool:
    return sum(map(str.isalpha, cell)) > 2 and not set(cell.strip()) <= set("IVX")
