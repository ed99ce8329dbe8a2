"""Reports in tables: a row a document, a row a note, or a row a code."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from icd_model.errors import Option, UserError
from icd_model.formats.columns.cells import column_letter, is_missing, value_of
from icd_model.formats.columns.codes import labels_in
from icd_model.formats.columns.demographics import Written
from icd_model.formats.columns.names import Role, role_of
from icd_model.formats.columns.prose import is_sentence, word_count
from icd_model.formats.input_account import UNREAD_PROSE, InputAccount
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.markup import converted_text
from icd_model.formats.io.tables import Table
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.columns import Layout, layout_of, options_for
from icd_model.formats.reports.notes import Note, documents_from
from icd_model.records.documents import Document

_DIGITS = re.compile(r"\d+")
_FIRST_NUMBER = re.compile(r"\D*0*1")
_RENUMBER = (
    "Tables that each number from 1 may be of different patients. "
    "Give every stay its own id, or read one table at a time, as with ",
    Option("sheet"),
    ".",
)


def read_reports(tables: Sequence[Table], options: ReadOptions, account: InputAccount) -> Iterator[Document]:
    reading = _Reading(tables, options)
    return documents_from([*map(reading.notes, tables), reading.end()], options, account)


class _Reading:
    """Several tables, whose rows are numbered together, and whose bad rows are all told at the end."""

    def __init__(self, tables: Sequence[Table], options: ReadOptions) -> None:
        self._tables = tables
        self._options, self._numbers, self._problems = options, count(1), Problems()
        self._first_stay: tuple[Table, Note] | None = None

    def notes(self, table: Table) -> Iterator[Note]:
        layout = layout_of(table, options_for(table, self._tables, self._options))
        if layout.identity is None:
            numbered(table, self._options)
        for number in _records_above(table, layout):
            self._problems.add(table.where(number), "a report lies above the header. Move the header up.")
        names = _distinct_names(table, layout.carried)
        previous = None
        for number, cells in table.rows():
            counted = f"{self._options.id_prefix}{next(self._numbers)}"
            try:
                if _is_another_header(cells):
                    raise BadRowError(
                        "another table starts here. Put each on a sheet or in a file of its own."
                    )
                cells = fitted(table, cells, layout.texts[-1])
                note = _note(table, layout, self._options, number, cells, counted)
                is_blank = not any(text.strip() for _, text in note.sections)
                if is_blank and layout.codes and previous and (layout.identity is None or not note.id):
                    # Merged cells: the rows below a report hold only its further codes.
                    note.id, note.stay = previous.id, previous.stay
                if not note.id:
                    raise BadRowError("the id is empty. Fill it in, or delete the row.")
                self._check_stay(table, note)
            except BadRowError as problem:
                self._problems.add(table.where(number), problem)
                continue
            note.cells = {name: repaired(cells[column]) for column, name in names.items()}
            previous = note
            yield note

    def end(self) -> Iterator[Note]:
        self._problems.check()
        yield from ()

    def _check_stay(self, table: Table, note: Note) -> None:
        """Stay 1 of January is not stay 1 of February, unless the user or a patient's number says so."""
        if self._options.stay_column or not _FIRST_NUMBER.fullmatch(note.stay):
            return
        other, first = self._first_stay = self._first_stay or (table, note)
        if (
            other is not table
            and note.stay == first.stay
            and not (note.patient and note.patient == first.patient)
        ):
            raise BadRowError(f"the id is also that of {first.where}. ", *_RENUMBER)


def _is_another_header(cells: list[str]) -> bool:
    if len(cells[0]) > 60 or _DIGITS.search(cells[0]) or any(len(cell) > 60 for cell in cells):
        return False
    roles = {role_of(cell) for cell in cells}
    return Role.TEXT in roles and Role.ID in roles and not any(map(str.isdigit, cells))


def _records_above(table: Table, layout: Layout) -> Iterator[int]:
    """Sorting a sheet can leave its header among the records."""
    if layout.identity is None:
        return
    shapes = {_DIGITS.sub("0", value.strip()) for value in table.values(layout.identity)}
    for number, cells in table.above:
        cells = table.padded(cells)
        shape = _DIGITS.sub("0", cells[layout.identity].strip())
        is_id = shape in shapes or shape == "0" or (not shapes and "0" in shape)
        if is_id and (any(word_count(cells[x]) > 1 for x in layout.texts) or any(map(is_sentence, cells))):
            yield number


def numbered(table: Table, options: ReadOptions) -> None:
    """For a table with no ids, whose rows' numbers are to stand in."""
    if options.needs_ids:
        raise UserError(
            f"{table.name} has no ids, and its row numbers are the ids of other documents in "
            "the dataset. Add a column of ids, or use a new dataset."
        )
    table.account.add("notes", f"{table.name} has no ids, so its rows were numbered.")


def _note(
    table: Table, layout: Layout, options: ReadOptions, number: int, cells: list[str], counted: str
) -> Note:
    where = table.where(number)
    key, stay = ("" if x is None else table.id_in(cells, x) for x in (layout.identity, layout.stay))
    patient = "" if layout.patient is None else value_of(cells, layout.patient).strip()
    written = [value_of(cells, column) for column in layout.texts]
    if layout.identity is not None and table.delimiter and any("\n" in text for text in written):
        check_quotes(table, cells, layout.identity)
    if len(written) > 1:
        written = ["" if is_missing(text) else text for text in written]
    read = [converted_text(text, where).entered(table.account, where) for text in written]
    texts = [x.text for x in read]
    kind = repaired(cells[layout.kind].strip()[:60]) if layout.kind is not None and len(texts) == 1 else ""
    wanted = {} if options.ignore_labels else layout.codes
    labels = [x for column, system in wanted.items() for x in labels_in(value_of(cells, column), system)]
    principal = labels_in(cells[layout.principal]) if layout.principal is not None and labels else []
    unnamed = [cells[x] for x in table.unnamed if x not in layout.texts] + cells[len(table.header) :]
    if any(map(str.strip, unnamed)):
        table.account.misread("cells in a column with no name", where)
    if any(is_sentence(cells[column]) for column in layout.unread):
        table.account.leave_out(UNREAD_PROSE, where)
    return Note(
        where,
        counted if layout.identity is None else key,
        [
            (kind or table.names[column] or f"column {column_letter(column)}", text)
            for column, text in zip(layout.texts, texts, strict=True)
        ],
        texts != written,
        labels or None,
        Written(*("" if column is None else repaired(cells[column][:40]) for column in layout.details)),
        {},
        "" if is_missing(stay) or stay == "0" else stay,
        patient,
        bool(layout.codes),
        primary_cause=principal[0].code if principal else None,
        scanned=any(x.scanned for x in read),
    )


def check_quotes(table: Table, cells: list[str], identity: int) -> None:
    """A quote that opens one report and ends a later one makes the rows between into a single cell."""
    assert table.delimiter
    rows = [line.split(table.delimiter) for line in table.delimiter.join(cells).split("\n") if line.strip()]
    if len(rows) < 2 or any(len(row) < len(table.header) for row in rows):
        return
    shapes = {_DIGITS.sub("0", row[identity].strip()) for row in rows}
    # With commas between the cells, `12,5 mg` also starts like a row.
    is_decimal = table.delimiter == "," and any(
        "".join(row[identity + 1 :])[:1].isdigit() for row in rows[1:]
    )
    if len(shapes) == 1 and "0" in shapes.pop() and not is_decimal:
        raise BadRowError(
            "a quote opens a cell that swallows the rows below it. Double or remove that quote."
        )


def _distinct_names(table: Table, columns: list[int]) -> dict[int, str]:
    first = {table.names[column]: column for column in reversed(columns)}
    return {x: table.names[x] + f" ({column_letter(x)})" * (first[table.names[x]] != x) for x in columns}


def fitted(table: Table, cells: list[str], text: int) -> list[str]:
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
