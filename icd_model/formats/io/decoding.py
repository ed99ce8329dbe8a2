"""From bytes to text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from icd_model.errors import Option, UserError
from icd_model.formats.limits import ROW_CHARACTERS, too_long
from icd_model.formats.options import ReadOptions

_WESTERN, _CYRILLIC = ("cp1252", "cp850", "mac-roman"), ("cp1251", "cp866")
_CODE_PAGES: dict[str | None, tuple[str, ...]] = {
    **dict.fromkeys(["hu", "pl", "cs", "sk", "sl", "hr", "ro"], ("cp1250", "cp852")),
    **dict.fromkeys(["ru", "uk", "bg"], _CYRILLIC),
    **dict.fromkeys(["et", "lt", "lv"], ("cp1257",)),
    **{"el": ("cp1253",), "tr": ("cp1254",), "en": ("cp1252",), None: _WESTERN + _CYRILLIC},
}
"""For each language, its Windows code page first."""
_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8",
}
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][A-Za-z\x80-\xff]{0,40}")
_WINDOWS_ODDS = 1.3
_WAS_MULTIBYTE = re.compile(
    r"[^\0-\x7f\xe0-\xff\u0391-\u03ce\u0410-\u044f](?:(?<=[^\0-\x7f].)|(?=[^\0-\x7f])|(?<=[ÂÃ])[ ?])"
)
"""Garbling leaves two odd characters in a row, and never two of `à` to `ÿ` or of plain Greek or Cyrillic.

The library's slow look is kept to the text near those.
"""
_NEAR = 7


def decode(content: bytes, name: str, options: ReadOptions) -> str:
    """Line ends are left as they are."""
    encoding = _encoding([content], options)
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise _not_text(name, content.count(b"\n", 0, error.start) + 1, encoding) from None
    if "\0" in text:
        raise _not_text(name, text.count("\n", 0, text.index("\0")) + 1, encoding)
    return text


def read_lines(path: Path, options: ReadOptions) -> Iterator[str]:
    """A file's lines, one at a time, with their line ends."""
    with path.open("rb") as content:
        encoding = _encoding(iter(lambda: content.read(2**16) + content.readline(2**16), b""), options)
    with path.open(encoding=encoding, errors="icdflow-nul", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, ROW_CHARACTERS), ""), 1):
            if len(line) == ROW_CHARACTERS:
                raise too_long(f"{path.name}, line {number}")
            if "\0" in line:
                raise _not_text(path.name, number, encoding)
            yield line if number > 1 else line.removeprefix("\ufeff")


def repaired(text: str) -> str:
    """Undoes the garbling of accents by a program that once read the text in the wrong encoding."""
    # Looking for the pattern takes several times as long as ruling it out.
    if text.isascii() or not ("Â" in text or "Ã" in text or b"??" in text.encode("ascii", "replace")):
        return text
    if not (odd := [match.span() for match in _WAS_MULTIBYTE.finditer(text)]):
        return text
    import ftfy

    is_garbled = any(ftfy.badness.is_bad(text[max(start - _NEAR, 0) : end + _NEAR]) for start, end in odd)
    return ftfy.fix_encoding(text) if is_garbled else text


def _encoding(blocks: Iterable[bytes], options: ReadOptions) -> str:
    """Judged by the first words with accents, which may lie far into the file."""
    if options.encoding:
        try:
            b"\0\0\0\0".decode(options.encoding, "ignore")
        except LookupError:
            raise UserError(f"Unknown encoding {options.encoding!r}. Try utf-8, cp1252 or utf-16.") from None
        return options.encoding
    block = next((block for block in blocks if not block.isascii()), b"")
    if marked := next((name for marks, name in _BYTE_ORDER_MARKS.items() if block.startswith(marks)), None):
        return marked
    text = block.decode("utf-8", "replace")
    # A few stray bytes in UTF-8 are refused with their line, and are no reason to garble all the rest.
    if "\ufffd" not in text or text.count("\ufffd") - block.count("\ufffd".encode()) <= (
        len(block) - len(text)
    ):
        return "utf-8"
    import chardet

    pages = _CODE_PAGES.get(options.language, _WESTERN)
    words = b" ".join(word[0] for word in islice(_ACCENTED_WORD.finditer(block), 500) if len(word[0]) > 3)
    guesses = chardet.detect_all(
        words,
        True,
        include_encodings=pages,
        no_match_encoding=pages[0],
        empty_input_encoding=pages[0],
        compat_names=False,
    )
    best = max(guesses, key=lambda x: x["confidence"] * (_WINDOWS_ODDS if x["encoding"] == pages[0] else 1))
    return best["encoding"] or pages[0]


def _not_text(name: str, line: int, encoding: str) -> UserError:
    return UserError(
        f"{name}, line {line}: this is binary, or not {encoding} text like the rest. Mend it, or give ",
        Option("encoding"),
        ".",
    )


# A byte that cannot be decoded becomes NUL, so that it is refused in its own line.
codecs.register_error("icdflow-nul", lambda error: ("\0", error.end))
