"""A file that holds one document, as text: plain, DOCX, PDF, RTF or HTML."""

import email
import email.policy
import io
import os
import re
from pathlib import Path

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.converted import Converted
from icd_model.formats.io.decoding import decode
from icd_model.formats.io.markup import converted_text, write_text
from icd_model.formats.io.pages.rtf import read_rtf
from icd_model.formats.io.pages.writer import Writer
from icd_model.formats.options import ReadOptions

PLAIN_SUFFIXES = {".txt", ".text", ".md"}
_HTML_SUFFIXES = {".html", ".htm", ".xhtml"}
DOCUMENT_SUFFIXES = {*PLAIN_SUFFIXES, *_HTML_SUFFIXES, ".docx", ".pdf", ".rtf"}

_PDF, _ZIP = b"%PDF", b"PK\x03\x04"
_SIGNATURES = {
    _PDF: "a PDF",
    _ZIP: "a zipped",
    b"{\\rtf": "an RTF",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office",
    b"\x1f\x8b": "a gzip",
    b"\x89PNG": "a PNG",
    b"\xff\xd8\xff": "a JPEG",
}
_CHARSET = re.compile(
    rb"""<(?:meta[^>]{0,200}charset|\?xml[^>]{0,40}encoding)\s*=\s*["']?"""
    rb"(windows-125\d|iso-8859-(?:1[35]|[2-9])|koi8-[ru])",
    re.IGNORECASE,
)
_RTF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,100}\{\\rtf")
_WEB_ARCHIVE = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,8}MIME-Version:", re.IGNORECASE)
_ENCODED_PICTURE = re.compile(rb"(?<![\da-fA-F\r\n])[\da-fA-F\r\n]{1000,}+")
_MARKUP = re.compile(rb"[<{]")


def read_text(path: Path, options: ReadOptions) -> str:
    """A plain text untouched, for offsets that were counted in it."""
    return limits.checked_text(decode(read_whole(path), path.name, options), path.name)


def read_whole(path: Path | str) -> bytes:
    with io.FileIO(path) as file:
        if os.fstat(file.fileno()).st_size > limits.FILE_BYTES:
            raise limits.too_large(Path(path).name)
        return file.readall()


def convert(content: bytes, name: str, suffix: str, options: ReadOptions) -> Converted:
    """The content decides where it can, since systems often give a report the wrong suffix.

    The caller gives the result's `scanned` to its document, and has it `entered` in the account.
    """
    if not _is_laid_out(content, suffix):
        refuse_binary(name, content)
        if len(content) > limits.ROW_CHARACTERS:
            if not _MARKUP.search(content, 0, 2**16):
                raise limits.too_long(name)
            limits.Budget(name).unpack(len(content))
        return converted_text(decode(content, name, options), name)
    writer = Writer(name)
    _write(content, suffix, options, writer)
    return writer.result()


def _is_laid_out(content: bytes, suffix: str) -> bool:
    is_named = suffix in _HTML_SUFFIXES or suffix in {".pdf", ".docx"}
    return is_named or content.startswith((_PDF, _ZIP)) or bool(_RTF.match(content))


def _write(content: bytes, suffix: str, options: ReadOptions, writer: Writer) -> None:
    """A document, or one that is embedded in it."""
    if content.startswith(_ZIP) or (
        suffix == ".docx" and not content.startswith(_PDF) and not _RTF.match(content)
    ):
        from icd_model.formats.io.pages.docx import read_docx

        read_docx(content, writer, lambda inner, own: _write(inner, own, options, writer))
    elif start := _RTF.match(content):
        writer.budget.unpack(_rtf_size(content))
        read_rtf(content[start.end() - 5 :], writer)
    elif content.startswith(_PDF) or suffix == ".pdf":
        from icd_model.formats.io.pages.pdf import read_pdf

        read_pdf(content, writer)
    else:
        refuse_binary(writer.name, content)
        writer.budget.unpack(len(content))
        if _WEB_ARCHIVE.match(content[:2048]):
            if not (body := email.message_from_bytes(content, policy=email.policy.default).get_body()):
                raise UserError(f"{writer.name} holds a web archive with no page. Save it again.")
            page = body.get_payload(decode=True)
            content, suffix = page if isinstance(page, bytes) else b"", ".html"
            options = ReadOptions(encoding=body.get_content_charset(), language=options.language)
        if not options.encoding and (declared := _CHARSET.search(content[:4096])) and not _is_utf8(content):
            options = ReadOptions(encoding=declared[1].decode())
        write_text(decode(content, writer.name, options), writer, suffix in _HTML_SUFFIXES)


def _is_utf8(content: bytes) -> bool:
    """Programs that convert a page to Unicode often leave its old declaration."""
    return content.startswith((b"\xff\xfe", b"\xfe\xff")) or "\ufffd" not in content.decode(
        "utf-8", "replace"
    )


def _rtf_size(content: bytes) -> int:
    """Less the pictures, where that could matter."""
    if len(content) <= limits.MARKUP_BYTES:
        return len(content)
    return len(content) - sum(x.end() - x.start() for x in _ENCODED_PICTURE.finditer(content))


def refuse_binary(name: str, start: bytes) -> None:
    """Refuses a file whose first bytes show that it is not the text or the table that its name says."""
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise UserError(f"{name} is {kind} file. Give it its right suffix, or save it in another format.")
