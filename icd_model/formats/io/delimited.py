"""The rows of a CSV or TSV file."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain

from icd_model.errors import UserError
from icd_model.formats.columns.names import role_of
from icd_model.formats.limits import ROW_CHARACTERS, too_long

type Row = tuple[int, list[str]]
"""The number that a spreadsheet would show, and the cells."""

DELIMITERS = "\t;,|"


def split_rows(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Row]:
    """The rows that are not blank. A quote that encloses no whole cell (`"Café au lait" spots`) is text."""
    csv.field_size_limit(ROW_CHARACTERS)
    remaining = iter(lines)
    is_spaced = None
    for number, line in enumerate(remaining, 1):
        cells = line.rstrip("\r\n").split(delimiter)
        if is_spaced is None and len(cells) > 1:
            # In a file that is typed as `id, text`, the space belongs to the separator.
            is_spaced = (
                all(cell.startswith(" ") for cell in cells[1:]) and sum(map(bool, map(role_of, cells))) > 1
            )
        if is_spaced:
            cells[1:] = [cell.lstrip(" ") for cell in cells[1:]]
        if '"' in line:
            whole = chain([line], remaining)
            reader = csv.reader(whole, delimiter=delimiter, strict=True, skipinitialspace=bool(is_spaced))
            try:
                cells = next(reader)
            except csv.Error as error:
                if "limit" in str(error):
                    raise too_long(f"{name}, row {number}") from None
                if reader.line_num > 1 or "end of data" in str(error):
                    raise OpenQuoteError(
                        f"{name}, row {number}: a quote opens a cell and none closes it. Close or remove it."
                    ) from None
        if any(map(str.strip, cells)):
            yield number, cells


class OpenQuoteError(UserError):
    """Expected while trying a delimiter on a file's first lines, and the user's mistake after that."""
