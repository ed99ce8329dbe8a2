"""From bytes to text, and the refusal of files that hold none."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from icd_model.errors import Option, UserError
from icd_model.formats.limits import DOCUMENT_CHARACTERS, ROW_CHARACTERS, checked_text, too_long
from icd_model.formats.options import ReadOptions

_UNICODE = ["utf_8", "utf_16", "utf_32"]
_CODE_PAGES = {
    **dict.fromkeys(["hu", "pl", "cs", "sk", "sl", "hr", "ro"], "cp1250"),
    **dict.fromkeys(["ru", "uk", "bg"], "cp1251"),
    **dict.fromkeys(["et", "lt", "lv"], "cp1257"),
    "el": "cp1253",
    "tr": "cp1254",
}
_SIGNATURES = {
    b"%PDF": "a PDF",
    b"{\\rtf": "an RTF",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office",
    b"PK\x03\x04": "a zipped",
    b"\x1f\x8b": "a gzip",
    b"\x89PNG": "a PNG",
    b"\xff\xd8\xff": "a JPEG",
}
_BINARY_SUFFIXES = {
    *(".pdf", ".doc", ".docx", ".rtf", ".odt", ".ods", ".xls", ".xlsb", ".ppt", ".pptx", ".mdb", ".accdb"),
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".dcm", ".parquet", ".gz", ".7z", ".rar", ".tar"),
}
_BLOCK = 2**16
_MESS = 0.2


def refuse_binary(name: str, start: bytes = b"") -> None:
    """Refuses a file that its name, or its first bytes, show to be of a kind with no reader."""
    suffix = Path(name).suffix.lower()
    kind = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None)
    if suffix in _BINARY_SUFFIXES:
        kind = f"a {suffix[1:].upper()}"
    if kind:
        raise UserError(f"{name} is {kind} file, which icdflow does not read. Save it as .txt, CSV or XLSX.")


def read_text(path: Path, options: ReadOptions) -> str:
    """One document's text, with its line ends untouched."""
    if path.stat().st_size > 4 * DOCUMENT_CHARACTERS:
        raise too_long(path.name)
    content = path.read_bytes()
    refuse_binary(path.name, content)
    encoding = _encoding(content, path, options)
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise _not_text(path, encoding) from None
    if "\0" in text:
        raise _not_text(path, encoding)
    return checked_text(text, path.name)


def read_lines(path: Path, options: ReadOptions) -> Iterator[str]:
    """A file's lines, one at a time, with their line ends."""
    encoding = _encoding(_telling_sample(path), path, options)
    with path.open(encoding=encoding, newline="") as file:
        try:
            line = file.readline(ROW_CHARACTERS).removeprefix("\ufeff")
            number = 1
            while line:
                if len(line) >= ROW_CHARACTERS - 1:
                    raise too_long(f"{path.name}, line {number}")
                if "\0" in line:
                    raise _not_text(path, encoding)
                yield line
                line = file.readline(ROW_CHARACTERS)
                number += 1
        except UnicodeError:
            raise _not_text(path, encoding) from None


def _telling_sample(path: Path) -> bytes:
    """The first block that is more than ASCII, which may lie far into the file."""
    with path.open("rb") as file:
        block = file.read(_BLOCK)
        refuse_binary(path.name, block)
        while block and block.isascii():
            block = file.read(_BLOCK)
        # In UTF-8 a block can end inside a character, but a line cannot.
        return block if b"\0" in block else block + file.readline(ROW_CHARACTERS)


def _encoding(sample: bytes, path: Path, options: ReadOptions) -> str:
    if options.encoding:
        try:
            b"\0\0\0\0".decode(options.encoding, "ignore")
        except LookupError:
            raise UserError(f"Unknown encoding {options.encoding!r}. Try utf-8, cp1252 or utf-16.") from None
        return codecs.lookup(options.encoding).name
    pages = [_CODE_PAGES.get(options.language, "cp1252")] if options.language else ["cp1252", "cp1251"]
    # Clinical shorthand looks like noise to the library, so no reading is dropped for being untidy.
    readings = from_bytes(
        sample,
        cp_isolation=_UNICODE + pages,
        threshold=float("inf"),
        steps=1 if options.language else 5,
        chunk_size=32 if options.language else 512,
        preemptive_behaviour=False,
    )
    best = min(readings, key=_doubt, default=None)
    if best is None:
        raise _not_text(path, f"UTF-8, UTF-16 or {pages[0]}")
    return best.encoding


def _doubt(reading: CharsetMatch) -> tuple[bool, bool, bool]:
    """Valid Unicode is never chance, and Cyrillic is taken only where a Western reading is a mess."""
    return reading.encoding not in _UNICODE, reading.chaos > _MESS, reading.encoding != "cp1252"


def _not_text(path: Path, encoding: str) -> UserError:
    return UserError(
        f"{path.name} is binary, or not all {encoding} text. Save it as UTF-8, or give ",
        Option("encoding"),
        ".",
    )
