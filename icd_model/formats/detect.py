"""Documents from a file or folder, whose layout is recognised. Each part is used, listed or refused."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from icd_model.errors import Option, UserError
from icd_model.formats.certificates.assemble import read_certificates
from icd_model.formats.certificates.tables import Part, part_of
from icd_model.formats.columns.names import Role
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.archives import unpacked
from icd_model.formats.io.conversion import DOCUMENT_SUFFIXES
from icd_model.formats.io.recognising import format_of_file
from icd_model.formats.io.tables import TABLE_SUFFIXES, Table, check_exists, open_tables
from icd_model.formats.options import DEFAULT_READING, ReadOptions, year_range
from icd_model.formats.reports.columns import has_text
from icd_model.formats.reports.folders import (
    beside_codiesp,
    codiesp_texts,
    innermost,
    list_files,
    read_codiesp,
    read_files,
    unreadable,
)
from icd_model.formats.reports.hospital.filing import History
from icd_model.formats.reports.jsonl import JSONL_SUFFIXES, is_run
from icd_model.formats.reports.records import read_records
from icd_model.formats.reports.sorting import Sorter, Stored
from icd_model.records.documents import Document, without_line_codes

_ABOUT_THE_FOLDER = re.compile(r"(?i)(readme|leeme|léeme|lisezmoi|licen[cs]e)(\.md)?|.*\.(conf|xslt?)")
_WITH_LINES = {Part.LINES, Part.ROWS}
_NO_READER = {
    *(".doc", ".odt", ".ods", ".xls", ".xlsb", ".ppt", ".pptx", ".mdb", ".accdb", ".xml", ".parquet"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".dcm", ".gz", ".7z", ".rar", ".tar"),
}


def read_documents(
    path: Path,
    options: ReadOptions = DEFAULT_READING,
    account: InputAccount | None = None,
    stored: Stored | None = None,
    history: History | None = None,
) -> Iterator[Document]:
    """The documents in input order. The account, and mistakes such as a label for no document, come last.

    With a `history`, a stay that has no note is given too, and an input of messages may give nothing.
    """
    account = account or InputAccount()
    years, before = year_range(options.years) if options.years else None, account.documents
    label_files = [Path(options.labels)] if options.labels and not options.ignore_labels else []
    with opened(path) as source, open_tables(label_files, replace(options, sheet=None), account) as labels:
        if label_files and not labels:
            raise UserError(
                f"{options.labels} is empty. Give ", Option("labels"), " a file of ids and codes."
            )
        sorter = Sorter(labels, options, account, stored)
        for number, document in enumerate(_read(source, sorter, history), 1):
            where = f"document {number}"
            if history and document.stay and not document.text and history.has(document.id):
                yield document
                continue
            if years is not None and document.year not in years:
                account.leave_out(
                    "documents of other years" if document.year else "documents with no year", where
                )
                continue
            account.count(document, where)
            if (
                options.ignore_labels
                and not options.recode
                and any(x.codes and x.text for x in document.lines)
            ):
                account.add(
                    "notes", "Lines that came with codes keep them. To code those too, ask to recode."
                )
            yield without_line_codes(document) if options.recode else document
    if account.documents == before and not (history and history.is_fed):
        dated = f" of the years {options.years}" if years else ""
        others = "; ".join(x.what for x in account.left_out if not years)
        raise UserError(
            f"{path.name or path} holds no documents{dated}{f', only {others}' * bool(others)}. "
            "Check that it is the right one."
        )


@contextmanager
def opened(path: Path) -> Iterator[Path]:
    """The file or folder to read: a zip is unpacked, and a folder that only wraps another is entered."""
    check_exists(path)
    if path.is_dir():
        yield innermost(path)
    elif path.suffix.lower() == ".zip":
        with unpacked(path) as folder:
            yield innermost(folder)
    elif path.suffix.lower() in _NO_READER and not format_of_file(path):
        raise unreadable(path.name)
    else:
        yield path


def _read(path: Path, sorter: Sorter, history: History | None) -> Iterator[Document]:
    options, account = sorter.options, sorter.account
    if path.is_dir():
        if texts := codiesp_texts(path):
            for name in beside_codiesp(path, texts):
                account.add("files_unused", f"{name} (beside a CodiEsp split)")
            yield from sorter.labelled(read_codiesp(texts, options, account))
        else:
            yield from _read_folder(path, sorter, history)
    elif (its := format_of_file(path)) or path.suffix.lower() in JSONL_SUFFIXES:
        yield from sorter.labelled(read_records({path: its}, options, account, history))
    elif path.suffix.lower() in DOCUMENT_SUFFIXES and not _is_saved_table(path, options):
        yield from sorter.labelled(read_files(path.parent, [path.name], options, account))
    else:
        with open_tables([path], options, account) as tables:
            yield from _read_tables(tables, sorter, options, account)


def _read_folder(folder: Path, sorter: Sorter, history: History | None) -> Iterator[Document]:
    options, account = sorter.options, sorter.account
    names = _by_kind(folder, options, account)
    texts, records = names["document"], {folder / x: format_of_file(folder / x) for x in names["records"]}
    with open_tables([folder / name for name in names["table"]], options, account) as tables:
        if not texts and not records:
            yield from _read_tables(tables, sorter, options, account)
            return
        if certificates := [table for table in tables if part_of(table) in _WITH_LINES]:
            raise UserError(
                f"{certificates[0].name} holds certificates, and {[*texts, *names['records']][0]} does not. "
                "Give them apart."
            )
        sources = {"a file": read_files(folder, texts, options, account)} if texts else {}
        sources |= {"a record or a stay": read_records(records, options, account, history)} if records else {}
        yield from sorter.read(sources, tables)


def _by_kind(folder: Path, options: ReadOptions, account: InputAccount) -> dict[str, list[str]]:
    """The names of a folder's documents, tables and files of JSON records."""
    found: dict[str, list[str]] = defaultdict(list)
    for name in list_files(folder):
        path = folder / name
        suffix = path.suffix.lower()
        if _ABOUT_THE_FOLDER.fullmatch(path.name):
            account.add("files_unused", name)
        elif suffix in JSONL_SUFFIXES and is_run(path):
            account.add("files_unused", f"{name} (an earlier export)")
        elif suffix in JSONL_SUFFIXES or format_of_file(path):
            found["records"].append(name)
        elif suffix in TABLE_SUFFIXES or (
            suffix == ".txt" and _is_saved_table(path, options, in_folder=True)
        ):
            if not (options.labels and path.resolve() == Path(options.labels).resolve()):
                found["table"].append(name)
        elif suffix in DOCUMENT_SUFFIXES:
            found["document"].append(name)
        elif suffix != ".ann":
            raise unreadable(name)
        elif not any(path.with_suffix(own).is_file() for own in (".txt", ".TXT")):
            raise UserError(f"{name} annotates a .txt file that is not beside it. Add that, or take it out.")
    return found


def _read_tables(
    tables: list[Table], sorter: Sorter, options: ReadOptions, account: InputAccount
) -> Iterator[Document]:
    """The sheets of a workbook, or the tables of a folder, each in the part that its columns give it."""
    parts = {part_of(table) for table in tables}
    if parts & _WITH_LINES:
        certificates = read_certificates([x for x in tables + sorter.labels if part_of(x)], options, account)
        others, labels = ([x for x in own if not part_of(x)] for own in (tables, sorter.labels))
        return dataclasses.replace(sorter, labels=labels).read(
            {"a certificate": certificates}, others, takes_reports=False
        )
    if tables and None not in parts:
        raise UserError(
            f"{tables[0].name} has no certificate text. Give its folder, with CausesBrutes or MedCod."
        )
    return sorter.read({}, tables)


def _is_saved_table(path: Path, options: ReadOptions, in_folder: bool = False) -> bool:
    """Whether a .txt file is a table, as Excel saves `Unicode Text` and Access saves Iris's tables."""
    with path.open("rb") as file:
        start = file.read(2048)
    first_line = start.partition(b"\n")[0]
    # Opening each of a folder's reports as a table would take longer than coding it.
    is_likely = not in_folder or (len(first_line) < 600 and re.search(rb"[\t;|]", first_line) is not None)
    is_likely = is_likely or re.search("medcod|ident|causes", path.name, re.IGNORECASE) is not None
    if (
        path.suffix.lower() != ".txt"
        or not is_likely
        or start.startswith((b"%PDF", b"PK\x03\x04", b"{\\rtf"))
    ):
        return False
    with open_tables([path], options) as tables:
        for table in tables:
            is_regular = 2 * sum(len(row) == len(table.header) for row in table.sample) > len(table.sample)
            is_keyed = bool(table.with_role(Role.ID, Role.STAY, Role.PATIENT, Role.CODES))
            is_named = bool(table.with_role(Role.TEXT, Role.NOTE)) and has_text(table, options)
            is_named |= table.delimiter == "\t" and {Role.ID, Role.CODES} <= set(table.roles)
            if (
                part_of(table)
                or (options.text_column and not in_folder)
                or (is_regular and is_keyed and is_named)
            ):
                return True
    return False
