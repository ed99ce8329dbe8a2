"""A source as it may be kept: one file, with no names or addresses."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec

from icd_model.documents import Document
from icd_model.formats.certificates.tables import part_of
from icd_model.formats.detect import is_table_file, opened, read_documents
from icd_model.formats.io.tables import open_tables
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.reports.folders import codiesp_label_files, codiesp_texts, list_files
from icd_model.formats.reports.jsonl import JSONL_SUFFIXES


def storable_copy(path: Path, folder: Path, options: ReadOptions = DEFAULT_READING) -> Path:
    """Writes one file into `folder`, the same bytes for the same source, and gives its path.

    A file is copied and a folder is zipped. Certificates, whose tables can hold names and addresses, and
    sources with a separate label file are kept as the JSONL of their documents instead.
    """
    name = path.resolve().name
    with opened(path) as source:
        root, files = _files(source)
        if options.labels or _holds_certificates(source, files, options):
            return _write_jsonl(read_documents(source, options), folder / f"{name}.jsonl")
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


def _files(source: Path) -> tuple[Path, list[Path]]:
    if source.is_file():
        return source.parent, [source]
    if texts := codiesp_texts(source):
        return texts.parent, [*(texts / name for name in list_files(texts)), *codiesp_label_files(texts)]
    return source, [source / name for name in list_files(source)]


def _holds_certificates(source: Path, files: list[Path], options: ReadOptions) -> bool:
    if source.is_dir():
        files = [file for file in files if is_table_file(file, options)]
    elif source.suffix.lower() in JSONL_SUFFIXES:
        return False
    with open_tables(files, msgspec.structs.replace(options, sheet=None)) as tables:
        return any(map(part_of, tables))


def _write_jsonl(documents: Iterable[Document], path: Path) -> Path:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(document) + b"\n" for document in documents)
    return path
