"""Reports in tables: a row a document, or a row a code."""

import logging
import re
from collections.abc import Iterable, Iterator

import msgspec

from icd_model.documents import Document, Label
from icd_model.errors import Option, UserError
from icd_model.formats.columns.codes import labels_in
from icd_model.formats.columns.demographics import Conventions, parse_age, parse_year
from icd_model.formats.columns.names import Role
from icd_model.formats.io.spill import Spill
from icd_model.formats.io.tables import Table
from icd_model.formats.limits import checked_text
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.columns import code_columns, id_column, text_column
from icd_model.formats.reports.labels import merged

log = logging.getLogger(__name__)

_TOTAL = re.compile(r"(totale?s?|összesen|итого|всего)\b", re.IGNORECASE)


class _Report(msgspec.Struct, array_like=True):
    where: str
    text: str
    labels: list[Label]
    may_repeat: bool
    """Whether the table has codes, and so may give a document one row for each."""
    sex: str
    age: str
    date: str


def read_reports(tables: Iterable[Table], options: ReadOptions) -> Iterator[Document]:
    conventions = Conventions(options.language)
    with Spill(_Report) as spill:
        for table in tables:
            spill.extend(_rows(table, options, conventions, len(spill)))
        _check_ids(spill.repeated())
        for key, rows in spill.groups():
            first = _with_text(rows)
            yield Document(
                key,
                first.text,
                sex=conventions.sex(first.sex),
                age=parse_age(first.age),
                date=conventions.date(first.date),
                year=parse_year(first.date),
                labels=merged(label for row in rows for label in row.labels) or None,
            )


def _with_text(rows: list[_Report]) -> _Report:
    return next((row for row in rows if row.text.strip()), rows[0])


def _check_ids(repeated: Iterable[list[_Report]]) -> None:
    with Problems() as problems:
        for rows in repeated:
            first = _with_text(rows)
            for row in rows:
                if row is not first and not (row.may_repeat and row.text.strip() in {"", first.text.strip()}):
                    problems.add(
                        row.where,
                        BadRowError(
                            f"the id is also that of {first.where}. Change it, or check ",
                            Option("id_column"),
                            ".",
                        ),
                    )


def _rows(
    table: Table, options: ReadOptions, conventions: Conventions, before: int
) -> Iterator[tuple[str, _Report]]:
    text = text_column(table, options)
    identity = id_column(table, options, text)
    if identity is None and options.needs_ids:
        raise UserError(
            f"{table.name} has no ids, and its row numbers are the ids of other documents in the dataset. "
            "Add a column of ids, or use a new dataset."
        )
    codes = {
        column: system
        for column, system in code_columns(table, options).items()
        if column not in {text, identity}
    }
    wanted = {} if options.ignore_labels else codes
    details = [table.with_role(Role.SEX), table.with_role(Role.AGE), _dates(table)]
    previous = ""
    with Problems() as problems:
        for count, (number, cells) in enumerate(table.rows(), before + 1):
            where = table.where(number)
            if cells == table.header:
                continue  # Files joined end to end repeat their header.
            try:
                cells = _fitted(table, cells, text)
                key = str(count) if identity is None else cells[identity].strip()
                if not cells[text].strip():
                    if _TOTAL.match(key):
                        log.warning("%s is a row of totals, and was left out.", where)
                        continue
                    if codes and previous and (identity is None or not key):
                        key = previous  # Merged cells: the rows below a report hold only its further codes.
                if not key:
                    raise BadRowError("the id is empty. Fill it in, or delete the row.")
                labels = [x for column, system in wanted.items() for x in labels_in(cells[column], system)]
            except BadRowError as problem:
                problems.add(where, problem)
                continue
            sex, age, date = (cells[columns[0]][:40] if columns else "" for columns in details)
            conventions.observe(sex, date)
            previous = key
            yield key, _Report(where, checked_text(cells[text], where), labels, bool(codes), sex, age, date)


def _dates(table: Table) -> list[int]:
    """The last first: of admission and discharge, the report belongs to the discharge."""
    return table.with_role(Role.DATE)[::-1] + table.with_role(Role.YEAR)


def _fitted(table: Table, cells: list[str], text: int) -> list[str]:
    """A row of another width means that a text was cut at an unquoted separator or line break."""
    width = len(table.header)
    if table.delimiter is None or len(cells) == width:
        return cells
    if len(cells) > width:
        fits = not any(map(str.strip, cells[width:])) and (text == width - 1 or not cells[width - 1].strip())
        fits = fits or (table.ends_with_delimiter and len(cells) == width + 1 and not cells[-1].strip())
    else:
        fits = not any(table.header[len(cells) :])
    if not fits:
        raise BadRowError(
            f"the row does not have the header's {width} cells. "
            "Add the missing ones, or quote the text that holds a separator or a line break."
        )
    return table.padded(cells)
