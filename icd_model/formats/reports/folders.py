"""Folders with a file a document: plain, annotated in brat, or a CodiEsp split."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.archives import is_clutter
from icd_model.formats.io.conversion import DOCUMENT_SUFFIXES, PLAIN_SUFFIXES, convert, read_text, read_whole
from icd_model.formats.io.tables import open_tables
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import Problems, storable
from icd_model.formats.reports.brat import read_annotations
from icd_model.formats.reports.labels import attach_labels
from icd_model.records.documents import Document

_SPANISH = "text_files"
_ENGLISH = "text_files_en"


def list_files(folder: Path) -> list[str]:
    """The sorted relative names of the files in a folder and below it."""

    def refuse(error: OSError) -> None:
        raise error

    names = []
    for parent, children, files in folder.walk(on_error=refuse):
        children[:] = [child for child in children if not is_clutter(child)]
        prefix = "" if parent == folder else f"{parent.relative_to(folder).as_posix()}/"
        names += [prefix + name for name in files if not is_clutter(name)]
    return sorted(names)


def innermost(folder: Path) -> Path:
    """Passes through folders that only wrap another, as the top of a zip often does."""
    children = (child for child in folder.iterdir() if not is_clutter(child.name))
    first, second = next(children, None), next(children, None)
    return innermost(first) if first and not second and first.is_dir() and not first.is_symlink() else folder


def read_files(
    folder: Path,
    names: Sequence[str],
    options: ReadOptions,
    account: InputAccount,
    untouched: bool = False,
) -> Iterator[Document]:
    """A document's id is its file's name in the folder, less its suffix.

    Offsets into a text that is `untouched`, or annotated, count its own characters, so it is not converted.
    """
    previous = previous_id = None
    problems = Problems()
    for own_id, name in sorted(((_id_of(name), name) for name in names), key=itemgetter(0)):
        if own_id == previous_id:
            raise UserError(f"{previous} and {name} would have the same id. Rename one.")
        # pathlib would take as long as reading the file does.
        previous, previous_id, path, key = name, own_id, f"{folder}/{name}", options.id_prefix + own_id
        stem, dot, suffix = path.rpartition(".")
        is_annotated = dot + suffix.lower() in PLAIN_SUFFIXES and os.access(f"{stem}.ann", os.F_OK)
        if untouched or is_annotated:
            text = read_text(Path(path), options)
            is_labelled = is_annotated and not options.ignore_labels
            labels = read_annotations(Path(f"{stem}.ann"), text, options, problems) if is_labelled else None
            yield Document(key, text, labels=labels)
        else:
            read = convert(read_whole(path), name, dot + suffix.lower(), options)
            read.entered(account, name)
            yield Document(key, read.text, converted=read.changed, scanned=read.scanned)
    problems.check()


def codiesp_texts(folder: Path) -> Path | None:
    """The folder of texts, if this is a CodiEsp split or one of its two folders of texts."""
    if folder.resolve().name in {_SPANISH, _ENGLISH}:
        return folder.resolve()
    if (folder / _SPANISH).is_dir():
        return folder / _SPANISH
    if (folder / _ENGLISH).is_dir():
        return folder / _ENGLISH
    if split := next(folder.glob(f"*/{_SPANISH}"), None):
        raise UserError(f"{folder.name} holds several CodiEsp splits. Give one, such as {split.parent.name}.")
    return None


def codiesp_label_files(texts: Path) -> list[Path]:
    """The evidence file, which comes last, has offsets into the Spanish text only."""
    files = texts.parent.glob("*[DP].tsv" if texts.name == _ENGLISH else "*[DPX].tsv")
    return sorted(path for path in files if not is_clutter(path.name))


def beside_codiesp(folder: Path, texts: Path) -> list[str]:
    """What else lies in a split's folder, and is not read."""
    if folder.resolve() == texts.resolve():
        return []
    own = {_SPANISH, _ENGLISH, *(path.name for path in codiesp_label_files(folder / _SPANISH))}
    return sorted(x.name for x in folder.iterdir() if x.name not in own and not is_clutter(x.name))


def read_codiesp(texts: Path, options: ReadOptions, account: InputAccount) -> Iterator[Document]:
    names = list_files(texts)
    if others := [name for name in names if not name.lower().endswith((".ann", *DOCUMENT_SUFFIXES))]:
        raise unreadable(others[0])
    label_files = codiesp_label_files(texts)
    is_plain = all(name.lower().endswith((".txt", ".ann")) for name in names)
    documents = read_files(
        texts, [x for x in names if not x.endswith(".ann")], options, account, is_plain and bool(label_files)
    )
    if not label_files:
        yield from documents
        return
    with open_tables([] if options.ignore_labels else label_files, options, account) as tables:
        yield from attach_labels(documents, tables, options, complete=bool(tables))


def unreadable(name: str) -> UserError:
    return UserError(
        f"{name} is not a kind of file that icdflow reads. "
        "Save it as .txt, DOCX, PDF, RTF, HTML, CSV, XLSX, JSONL, HL7 v2 or CDA, or take it out."
    )


def _id_of(name: str) -> str:
    # macOS decomposes the accents in file names, and an archive's names may not be valid text.
    return unicodedata.normalize("NFC", storable(name.rpartition(".")[0]))
