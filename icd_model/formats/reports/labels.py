"""Codes kept apart from their texts: a table of ids and codes, with or without a header."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.errors import Option, UserError
from icd_model.formats.columns.cells import value_of
from icd_model.formats.columns.codes import holds_codes, labels_in
from icd_model.formats.columns.names import CODE_FAMILIES
from icd_model.formats.columns.prose import is_sentence
from icd_model.formats.input_account import UNREAD_PROSE
from icd_model.formats.io.conversion import DOCUMENT_SUFFIXES
from icd_model.formats.io.spill import Spill
from icd_model.formats.io.tables import Table
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.columns import code_columns, id_column
from icd_model.formats.reports.contents import Contents, contents_of
from icd_model.formats.reports.notes import merged
from icd_model.records.documents import Document, Label, Span

CODIESP_TYPES = {"DIAGNOSTICO": System.CM, "PROCEDIMIENTO": System.PCS}
_OFFSETS = re.compile(r"\d+ \d+(;\d+ \d+)*")
NO_DOCUMENT = "the label is for no document. Correct its id, or delete the row."

type Reader = Callable[[str, System | None], list[Label]]


class LabelRow(msgspec.Struct, array_like=True):
    where: str
    labels: list[Label]
    is_declined: bool
    """Whether its code is marked as not assigned, which unlike an empty cell is a decision."""


def is_export(table: Table) -> bool:
    """Whether it is a spreadsheet of our own results, which are never labels unless the user says so."""
    return {"reviewed", "edition", "model"} <= set(table.keys)


def is_label_table(table: Table, options: ReadOptions) -> bool:
    if _is_evidence(table) or _is_headerless(table):
        return True
    own = _own_options(table, options)
    try:
        return bool(code_columns(table, own)) and id_column(table, own) is not None
    except UserError:
        return False


def label_contents(table: Table) -> Contents:
    """The words of CodiEsp's evidence are only those of a mention."""
    return Contents() if _is_evidence(table) else contents_of(table, with_header=_is_headerless(table))


def labelled_ids(table: Table, options: ReadOptions) -> Iterator[tuple[str, str]]:
    """Each id that a table of labels has, with its place."""
    headerless, identity, _ = _layout(table, options)
    for number, cells in table.unaccounted().rows(with_header=headerless):
        with suppress(BadRowError):  # Reading the rows tells of these.
            yield table.id_in(table.padded(cells), identity), table.where(number)


def ids_meant_by(key: str) -> list[str]:
    """A label may name a file with its suffix."""
    stem, dot, suffix = key.rpartition(".")
    return [key, stem] if dot + suffix in DOCUMENT_SUFFIXES else [key]


def label_rows(
    table: Table, options: ReadOptions, read: Reader = labels_in
) -> Iterator[tuple[str, LabelRow]]:
    """Each row's id and labels."""
    with Problems() as problems:
        yield from _rows(table, options, read, problems)


def attach_labels(
    documents: Iterable[Document], tables: Iterable[Table], options: ReadOptions, complete: bool = False
) -> Iterator[Document]:
    """If the labels are `complete`, a document with none was coded, and nothing was found."""
    with Spill(LabelRow) as spill:
        with Problems() as problems:
            for table in tables:
                spill.extend(_rows(table, options, labels_in, problems))
        for document in documents:
            name = document.id.removeprefix(options.id_prefix)
            keys = (document.id, *(name + suffix for suffix in ("", *sorted(DOCUMENT_SUFFIXES))))
            rows = next(filter(None, map(spill.take, keys)), [])
            if any(row.labels or row.is_declined for row in rows) or complete:
                labels = [*(document.labels or ()), *(label for row in rows for label in row.labels)]
                if document.converted:
                    labels = [replace(label, mentions=()) for label in labels]
                else:
                    _check_offsets(rows, document)
                document = replace(document, labels=merged(labels))
            yield document
        with Problems() as problems:
            for _, rows in spill.groups():
                for row in rows:
                    problems.add(row.where, NO_DOCUMENT)


def _layout(table: Table, options: ReadOptions) -> tuple[bool, int, dict[int, System | None]]:
    """Whether the first row is data, and the columns of the id and of the codes."""
    is_given = table.is_headless and None not in table.all_meant_by(options.codes_column or "")
    if _is_evidence(table) or (_is_headerless(table) and not is_given):
        return True, 0, dict.fromkeys(range(1, len(table.header)), _codiesp_system(table))
    own = _own_options(table, options)
    columns, identity = code_columns(table, own), id_column(table, own)
    if identity is None or not columns:
        remedy = "Give ", Option("id_column"), " and ", Option("codes_column")
        raise table.unclear("needs a column of ids and one of codes", *remedy)
    return False, identity, columns


def _rows(
    table: Table, options: ReadOptions, read: Reader, problems: Problems
) -> Iterator[tuple[str, LabelRow]]:
    headerless, identity, columns = _layout(table, options)
    evidence, assigned = _is_evidence(table), table.find("assigned")
    table.account_for({identity: "id", **dict.fromkeys(columns, "labels")}, {}, not headerless)
    has_labels = False
    for number, cells in table.rows(with_header=headerless):
        cells, where = table.padded(cells), table.where(number)
        try:
            if not (key := table.id_in(cells, identity)):
                raise BadRowError("the id is empty. Fill it in, or delete the row.")
            if is_declined := assigned is not None and cells[assigned].strip().lower() == "no":
                labels = []
            elif evidence:
                labels = _evidence(cells)
            else:
                labels = [
                    x for column, system in columns.items() for x in read(value_of(cells, column), system)
                ]
                labels += read(_overflow(table, cells, max(columns)), None)
        except BadRowError as problem:
            problems.add(where, problem)
            continue
        if any(is_sentence(cell) for column, cell in enumerate(cells) if column not in columns):
            table.account.leave_out(UNREAD_PROSE, where)
        has_labels |= bool(labels)
        yield key, LabelRow(where, labels, is_declined)
    if not has_labels:
        table.set_aside("no codes")


def parse_offsets(written: str) -> tuple[Span, ...]:
    """`3 8;12 20`, as CodiEsp and brat write the pieces of a mention."""
    if not _OFFSETS.fullmatch(written.strip()):
        raise BadRowError("the offsets are not of the form `start end;start end`. Correct them.")
    return tuple(Span(*map(int, piece.split())) for piece in written.split(";"))


def _evidence(cells: list[str]) -> list[Label]:
    if (system := CODIESP_TYPES.get(cells[1].strip().upper())) is None:
        raise BadRowError("the type is neither DIAGNOSTICO nor PROCEDIMIENTO. Correct it.")
    mention = parse_offsets(cells[4])
    return [replace(label, mentions=(mention,)) for label in labels_in(cells[2], system)]


def _overflow(table: Table, cells: list[str], last_column: int) -> str:
    """Codes that ran on past the last column, because their separator is also the file's."""
    extra = " ".join(cells[len(table.header) :])
    if extra.strip() and last_column != len(table.header) - 1:
        raise BadRowError("there are more cells than columns. Quote the cell that holds the separator.")
    return extra


def _check_offsets(rows: list[LabelRow], document: Document) -> None:
    for row in rows:
        if any(span.end > len(document.text) for x in row.labels for spans in x.mentions for span in spans):
            raise UserError(f"{row.where}: the offsets lie outside the document. Check that it is unchanged.")


def _own_options(table: Table, options: ReadOptions) -> ReadOptions:
    """The id column that the user named may be only the corpus's."""
    own = replace(options, stay_column=None)
    is_own = options.id_column and (table.has(options.id_column) or table.is_headless)
    return own if is_own else replace(own, id_column=None)


def _is_evidence(table: Table) -> bool:
    return len(table.header) >= 5 and table.header[1].upper() in CODIESP_TYPES


def _is_headerless(table: Table) -> bool:
    filled = [cell for cell in table.header[1:] if cell]
    if not filled:
        return False
    if _codiesp_system(table) and not table.with_role(*CODE_FAMILIES):
        return True
    return all(map(holds_codes, filled)) or (table.header[0][-1:].isdigit() and table.has_codes(1))


def _codiesp_system(table: Table) -> System | None:
    match = re.fullmatch(r"(?:train|dev|test)([DP])", Path(table.name).stem)
    return {"D": System.CM, "P": System.PCS}[match[1]] if match else None
