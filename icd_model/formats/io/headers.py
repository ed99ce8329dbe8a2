"""Where a table's header is, and whether it has one."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from icd_model.codes.spelling import System, parse_code
from icd_model.formats.columns.cells import lettered_column
from icd_model.formats.columns.codes import evident_system, is_code
from icd_model.formats.columns.names import Role, name_key, role_of
from icd_model.formats.columns.prose import is_sentence
from icd_model.formats.io.delimited import Row
from icd_model.formats.options import ReadOptions

HEADER_DEPTH = 30
_TEXTS = {Role.TEXT, Role.NOTE, Role.DIAGNOSES, Role.DESCRIPTION}

type Samples = Mapping[str | None, list[Row]]
"""The first rows, as each delimiter splits them. A sheet has no delimiter."""


class Start(NamedTuple):
    delimiter: str | None
    titles: int
    """How many rows lie above the table."""
    is_headless: bool
    """Whether its first row is known to be a record."""


def find_start(samples: Samples, options: ReadOptions) -> Start:
    written = (options.id_column, options.stay_column, options.text_column, options.codes_column)
    given = {name_key(name) for names in written if names for name in (names, *names.split(","))}
    if named := _named_header(samples, given, options):
        return Start(*named, False)
    delimiter, titles = _first_full_row(samples, given)
    first, *below = (cells for _, cells in samples[delimiter][titles:])
    return Start(delimiter, titles, not _is_header(first, below, given))


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _named_header(samples: Samples, given: set[str], options: ReadOptions) -> tuple[str | None, int] | None:
    """The row with most known names, two unless it heads a list, and if possible as wide as those below."""
    best, found = (False, 0, 0), None
    for delimiter, rows in samples.items():
        for index, (_, cells) in enumerate(rows[:HEADER_DEPTH]):
            if any(map(_is_data, cells)):
                break
            known = sum(1 for cell in cells if role_of(cell) or (given and name_key(cell[:100]) in given))
            below = rows[index + 1 :]
            fits = delimiter is None or 2 * sum(len(row) >= len(cells) for _, row in below) >= len(below)
            is_list = list(map(name_key, cells[:2])) == [options.id_column] and all(
                len(row) == 1 for _, row in below
            )
            # `1001, Admission, Discharge summary` starts a record, though two of its cells are names.
            is_record = known >= 2 and _is_numbered(cells[:1]) and any(map(is_sentence, cells))
            if (known >= 2 or is_list) and not is_record and (merit := (fits, known, -index)) > best:
                best, found = merit, (delimiter, index)
    return found


def _first_full_row(samples: Samples, given: set[str]) -> tuple[str | None, int]:
    """The delimiter that splits most rows, and the first row that is more than a title."""

    def share_split(delimiter: str | None) -> float:
        return sum(len(cells) > 1 for _, cells in samples[delimiter]) / len(samples[delimiter])

    delimiter = max(samples, key=share_split)
    rows = samples[delimiter][:HEADER_DEPTH]
    if delimiter and _is_one_column(rows, delimiter, given == {"a"}):
        return min(samples, key=share_split), 0
    full = (index for index, (_, cells) in enumerate(rows) if filled(cells) > 1 or any(map(_is_data, cells)))
    return delimiter, next(full, 0)


def _is_one_column(rows: Sequence[Row], delimiter: str, is_said: bool) -> bool:
    """Whether it is a list of texts, whose commas separate nothing. The user may have said it is column A."""
    first, *below = (cells for _, cells in rows)
    is_ragged = len({len(cells) for cells in below}) > 1
    if is_said:
        return any(len(cells) != len(first) for cells in below) or all(x[:1] == " " for x in first[1:])
    role = role_of(first[0]) if len(first) == 1 else None
    return (role is Role.TEXT and delimiter in ",|") or (is_ragged and role in _TEXTS)


def _is_header(first: Sequence[str], below: Sequence[Sequence[str]], given: set[str]) -> bool:
    """For a row with few known names. In doubt, a user who gives columns by letter has no header."""
    letters = {name for name in given if lettered_column(name) is not None and name != "id"}
    keys = {name_key(cell[:100]) for cell in first}
    if keys & (given - letters):
        return True
    if any(map(is_sentence, first)):
        return False
    if not letters:
        return True
    heads_numbers = any(
        cell.strip() and below and all(_is_numbered(row[column : column + 1]) for row in below)
        for column, cell in enumerate(first)
    )
    return not _is_numbered(first) and bool(keys & letters or heads_numbers or any(map(role_of, first)))


def _is_numbered(cells: Sequence[str]) -> bool:
    return any(re.search(r"\d", cell) and not role_of(cell) for cell in cells)


def _is_data(cell: str) -> bool:
    """No header lies below a code. A title's year or serial number has a procedure's shape, and is none."""
    written = cell.strip()
    if not is_code(written) or written.replace(",", "").replace(".", "").isdigit():
        return False
    return bool(parse_code(written, System.CM) or evident_system(written))
