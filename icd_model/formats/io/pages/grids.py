"""A table as lines of text, with bars between its cells.

>>> print(*table_lines([["", "Yes", "No"], ["Gout", "", "X"]]), sep="\\n")
| Yes | No
Gout | | X
>>> print(*table_lines([["Family history", "Diagnoses"], ["Gout", "Asthma"]]), sep="\\n")
Family history
Gout
Diagnoses
Asthma
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from icd_model.languages.forms import answer, section_titled

_ABOUT_ANOTHER_TIME_OR_PERSON = {"family", "past", "social", "allergies", "medications"}


def table_lines(rows: list[list[str]]) -> Iterator[str]:
    rows = [row for row in rows if any(row)]
    if len(rows) > 1 and (starts := [at for at, row in enumerate(rows) if _heads_columns(row)]):
        yield from _by_row(rows[: starts[0]])
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
            yield from _by_column(rows[start:end])
    else:
        yield from _by_row(rows)


def is_answers(row: Sequence[str]) -> bool:
    """Whether it is the header of a grid of ticks."""
    return len(row) > 1 and {True, False} <= set(map(answer, row))


def _heads_columns(row: list[str]) -> bool:
    """Whether the table only sets sections side by side, which a row would mix."""
    cells = list(filter(None, row))
    if len(cells) < 2 or not all(kinds := list(map(section_titled, cells))):
        return False
    return all(cell.endswith(":") for cell in cells) or not _ABOUT_ANOTHER_TIME_OR_PERSON.isdisjoint(kinds)


def _by_column(rows: list[list[str]]) -> Iterator[str]:
    """Up to a row that spans the columns."""
    end = next((at for at, row in enumerate(rows) if len(row) < len(rows[0])), len(rows))
    for column in zip_longest(*rows[:end]):
        yield from filter(None, column)
    yield from _by_row(rows[end:])


def _by_row(rows: list[list[str]]) -> Iterator[str]:
    answers: list[int] = []
    marks = {row[-1] for row in rows[1:]}
    has_one_column = "" in marks and len(marks) == 2 and len(max(marks)) == 1 and answer(rows[0][-1])
    for row in rows:
        if is_header := is_answers(row) or bool(has_one_column and row is rows[0]):
            answers = [at for at, cell in enumerate(row) if answer(cell) is not None]
        if answers and len(row) > answers[-1] and (is_header or all(len(row[at]) < 4 for at in answers)):
            # In a grid of ticks, an empty cell is an answer too.
            yield " | ".join(" ".join(cell.split()) for cell in row).replace("|  ", "| ").strip()
        else:
            yield _row([cell for cell in row if cell])


def _row(cells: list[str]) -> str:
    """A cell of several lines, or with a heading of its own, starts a line."""
    pieces = [cells[0]]
    for before, cell in pairwise(cells):
        label, colon, _ = cell.partition(":")
        is_long, was_long = "\n" in cell, "\n" in before
        if was_long and before[-1].isalpha() and cell[0].islower() and is_long:
            gap = " "
        elif (colon and section_titled(label)) or (was_long and answer(cell) is None and len(cell) > 3):
            gap = "\n"
        elif before.endswith(":"):
            gap = "\n" if is_long else " "
        else:
            gap = " |\n" if is_long else " | "
        pieces += [gap, cell]
    return "".join(pieces)
