"""Documents from a file or folder, whose layout is recognised."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from icd_model.documents import Document
from icd_model.errors import Option, UserError
from icd_model.formats.certificates.assemble import read_certificates
from icd_model.formats.certificates.tables import Part, part_of
from icd_model.formats.columns.names import Role
from icd_model.formats.io.archives import unpacked
from icd_model.formats.io.decoding import refuse_binary
from icd_model.formats.io.spill import Spill
from icd_model.formats.io.tables import TABLE_SUFFIXES, Table, check_exists, open_tables
from icd_model.formats.options import DEFAULT_READING, ReadOptions, year_range
from icd_model.formats.reports.columns import has_text, text_candidates
from icd_model.formats.reports.folders import (
    codiesp_texts,
    innermost,
    list_files,
    read_codiesp,
    read_texts,
)
from icd_model.formats.reports.jsonl import JSONL_SUFFIXES, is_run, read_jsonl
from icd_model.formats.reports.labels import attach_labels, is_export, is_label_table
from icd_model.formats.reports.tables import read_reports

log = logging.getLogger(__name__)

INPUT_SUFFIXES = sorted({".txt", ".zip", *JSONL_SUFFIXES, *TABLE_SUFFIXES})
_COMPANIONS = {".ann", ".conf", ".md"}


def read_documents(path: Path, options: ReadOptions = DEFAULT_READING) -> Iterator[Document]:
    """The documents in input order. Some mistakes, such as a label for no document, show only at the end."""
    years = year_range(options.years) if options.years else None
    kept = undated = 0
    label_files = [Path(options.labels)] if options.labels and not options.ignore_labels else []
    with opened(path) as source, open_tables(label_files, options) as labels:
        if label_files and not labels:
            raise UserError(
                f"{options.labels} is empty. Give ", Option("labels"), " a file of ids and codes."
            )
        for document in _read(source, labels, options):
            undated += document.year is None
            if years is None or document.year in years:
                kept += 1
                yield document
    if not kept:
        dated = f" of the years {options.years}" if years else ""
        raise UserError(f"{path.name or path} holds no documents{dated}. Check that it is the right one.")
    if years and undated:
        log.warning("%d documents of %s have no year, and were left out.", undated, path.name)


@contextmanager
def opened(path: Path) -> Iterator[Path]:
    """The file or folder to read: a zip is unpacked, and a folder that only wraps another is entered."""
    check_exists(path)
    if path.is_dir():
        yield innermost(path)
    elif path.suffix.lower() == ".zip":
        with unpacked(path) as folder:
            yield innermost(folder)
    else:
        refuse_binary(path.name)
        yield path


def _read(path: Path, labels: list[Table], options: ReadOptions) -> Iterator[Document]:
    if path.is_dir():
        if texts := codiesp_texts(path):
            yield from _labelled(read_codiesp(texts, options), labels, options)
        else:
            yield from _read_folder(path, labels, options)
    elif path.suffix.lower() in JSONL_SUFFIXES:
        yield from _labelled(read_jsonl(path, options), labels, options)
    else:
        with open_tables([path], options) as tables:
            if path.suffix.lower() == ".txt" and not any(_is_saved_table(table, options) for table in tables):
                yield from _labelled(read_texts(path.parent, [path.name], options), labels, options)
            else:
                yield from _read_tables(tables, labels, options)


def _read_folder(folder: Path, labels: list[Table], options: ReadOptions) -> Iterator[Document]:
    texts, files, records, unused = [], [], [], []
    for name in list_files(folder):
        refuse_binary(name)
        suffix = Path(name).suffix.lower()
        if is_table_file(folder / name, options):
            if not (options.labels and (folder / name).resolve() == Path(options.labels).resolve()):
                files.append(folder / name)
        elif suffix == ".txt":
            texts.append(name)
        elif suffix in JSONL_SUFFIXES and not is_run(folder / name):
            records.append(folder / name)
        elif suffix not in _COMPANIONS:
            unused.append(name)
    _note_unused(unused)
    with open_tables(files, options) as tables:
        if any(part_of(table) is Part.LINES for table in tables):
            _note_unused([*texts, *(path.name for path in records)])
            yield from _read_tables(tables, labels, options)
        elif texts or records:
            sources = [read_jsonl(path, options) for path in records]
            if reports := [table for table in tables if has_text(table, options)]:
                sources.append(read_reports(reports, options))
            documents = read_texts(folder, texts, options)
            if sources:
                documents = _distinct(chain(documents, *sources), folder)
            others = [table for table in tables if table not in reports]
            yield from _labelled(documents, labels or _label_tables(others, options), options)
        else:
            yield from _read_tables(tables, labels, options)


def _read_tables(tables: list[Table], labels: list[Table], options: ReadOptions) -> Iterator[Document]:
    """The sheets of a workbook, or the tables of a folder, each in the part that its columns give it."""
    parts = {part_of(table) for table in tables}
    if Part.LINES in parts:
        _note_unused([table.name for table in tables if not part_of(table)])
        certificates = read_certificates([table for table in tables + labels if part_of(table)], options)
        return _labelled(certificates, [table for table in labels if not part_of(table)], options)
    if tables and None not in parts:
        raise UserError(
            f"{tables[0].name} has no certificate text. Give its folder, with CausesBrutes or MedCod."
        )
    reports = [table for table in tables if has_text(table, options)]
    reports = reports or [table for table in tables if text_candidates(table, options)][:1] or tables[:1]
    others = [table for table in tables if table not in reports]
    labels = labels or _label_tables(others, options)
    # With labels apart, the column that the user named is theirs.
    own = replace(options, codes_column=None) if labels else options
    return _labelled(read_reports(reports, own), labels, options)


def is_table_file(path: Path, options: ReadOptions) -> bool:
    """Access saves Iris's tables as .txt, and an Ident table must never be taken for a report."""
    if path.suffix.lower() == ".txt" and re.search("medcod|ident|causes", path.name, re.IGNORECASE):
        with open_tables([path], options) as tables:
            return any(map(part_of, tables))
    return path.suffix.lower() in TABLE_SUFFIXES


def _is_saved_table(table: Table, options: ReadOptions) -> bool:
    """Whether a .txt file is a table, as Excel saves `Unicode Text`."""
    if part_of(table) or options.text_column:
        return True
    is_regular = 2 * sum(len(row) == len(table.header) for row in table.sample) > len(table.sample)
    return (
        is_regular and bool(table.with_role(Role.ID, Role.PATIENT, Role.CODES)) and has_text(table, options)
    )


def _label_tables(tables: list[Table], options: ReadOptions) -> list[Table]:
    found = [table for table in tables if is_label_table(table, options) and not is_export(table)]
    _note_unused([table.name for table in tables if table not in found])
    return found


def _labelled(documents: Iterator[Document], tables: list[Table], options: ReadOptions) -> Iterator[Document]:
    return attach_labels(documents, tables, options) if tables and not options.ignore_labels else documents


def _distinct(documents: Iterable[Document], folder: Path) -> Iterator[Document]:
    with Spill(bool) as seen:
        for document in documents:
            if seen.take(document.id):
                raise UserError(f"Two files in {folder.name} have the id {document.id[:40]}. Change one.")
            seen.extend([(document.id, True)])
            yield document


def _note_unused(names: Sequence[str]) -> None:
    if names:
        more = f" and {len(names) - 10} more" if len(names) > 10 else ""
        log.warning("Left out, as neither documents nor labels: %s%s.", "; ".join(names[:10]), more)
