"""A source as it may be kept: one file, with no names or addresses, from which a document can be removed."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec

from icd_model.documents import Document
from icd_model.formats.certificates import part_of
from icd_model.formats.corpus import opened, read_documents
from icd_model.formats.folders import codiesp_label_files, codiesp_texts, list_files
from icd_model.formats.jsonl import JSONL_SUFFIXES
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.tables import TABLE_SUFFIXES, open_tables

_REWRITTEN = ".documents.jsonl"


def storable_copy(path: Path, folder: Path, options: ReadOptions = DEFAULT_READING) -> Path:
    """Writes one file into `folder`, the same bytes for the same source, and gives its path.

    A file is copied and a folder is zipped. Certificates, whose tables can hold names and addresses, and
    sources with a separate label file are kept as the JSONL of their documents instead.
    Read the copy with `stored_options`.
    """
    name = path.resolve().name
    with opened(path) as source:
        root, files = _files(source)
        if options.labels or _holds_certificates(files, options):
            return _write_jsonl(read_documents(source, options), folder / f"{name}{_REWRITTEN}")
        if path.is_file():
            return Path(shutil.copyfile(path, folder / name))
        with ZipFile(folder / f"{name}.zip", "w") as archive:
            for file in files:
                # A bare ZipInfo carries no date, which would make equal sources differ.
                member = ZipInfo(file.relative_to(root).as_posix())
                member.compress_type = ZIP_DEFLATED
                with file.open("rb") as content, archive.open(member, "w", force_zip64=True) as copy:
                    shutil.copyfileobj(content, copy)
        return folder / f"{name}.zip"


def copy_without(
    stored: Path, document_id: str, folder: Path, options: ReadOptions = DEFAULT_READING
) -> Path | None:
    """Writes a stored copy's other documents into `folder`, as JSONL; None if there are no others.

    Editing the user's own file could leave the document in a comment, a hidden sheet or a translation.
    """
    documents = read_documents(stored, stored_options(stored, options))
    others = (document for document in documents if document.id != document_id)
    copy = _write_jsonl(others, folder / f"{stored.name.removesuffix(_REWRITTEN)}{_REWRITTEN}")
    return copy if copy.stat().st_size else None


def stored_options(stored: Path, options: ReadOptions) -> ReadOptions:
    """The options for a stored copy, given those of its source: JSONL written here needs none."""
    return DEFAULT_READING if stored.name.endswith(_REWRITTEN) else options


def _files(source: Path) -> tuple[Path, list[Path]]:
    if source.is_file():
        return source.parent, [source]
    if texts := codiesp_texts(source):
        return texts.parent, [*(texts / name for name in list_files(texts)), *codiesp_label_files(texts)]
    return source, [source / name for name in list_files(source)]


def _holds_certificates(files: list[Path], options: ReadOptions) -> bool:
    if len(files) > 1:
        files = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]
    files = [file for file in files if file.suffix.lower() not in JSONL_SUFFIXES]
    with open_tables(files, msgspec.structs.replace(options, sheet=None)) as tables:
        return any(map(part_of, tables))


def _write_jsonl(documents: Iterable[Document], path: Path) -> Path:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(document) + b"\n" for document in documents)
    return path
