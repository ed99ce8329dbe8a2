"""A note's text, from its sections or from an attachment."""

import base64
import binascii
import io
import re
import zlib
from collections.abc import Iterable

from msgspec.structs import replace

from icd_model.formats import limits
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.conversion import convert
from icd_model.formats.io.markup import converted_text
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError
from icd_model.formats.reports.hospital.entries import Body
from icd_model.records.stays import NoteSection

_SUFFIXES = {
    "plain": ".txt", "txt": ".txt", "markdown": ".txt", "html": ".html", "xhtml": ".html", "xml": ".xml",
    "cda": ".xml", "rtf": ".rtf", "richtext": ".rtf", "wordprocessingml": ".docx", "docx": ".docx",
    "msword": ".docx", "pdf": ".pdf",
}  # fmt: skip
"""By a word of the media type, however that is spelled. The likeliest to keep its structure comes first."""
_MEDIA = {"image", "im", "si", "audio", "au", "video", "dicom", "jpeg", "jpg", "png", "tiff", "gif"}
_GZIP = b"\x1f\x8b"
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]{1,30})""", re.IGNORECASE)


def joined(sections: Iterable[tuple[str, Body]], where: str) -> Body:
    """Each under its title, if it has one. Those with no words are left out."""
    text, starts, scanned = io.StringIO(), list[NoteSection](), False
    for title, body in sections:
        if body.text.strip():
            first = next((x for x in body.sections if not x.start), NoteSection(0))
            starts.append(replace(first, start=text.tell()))
            text.write("\n\n" * bool(text.tell()))
            text.write(f"{title.rstrip(': ')}:\n" if title else "")
            starts += [replace(x, start=text.tell() + x.start) for x in body.sections if x.start]
            text.write(body.text)
            scanned |= body.scanned
            if text.tell() > limits.DOCUMENT_CHARACTERS:
                raise limits.too_long(where)
    return Body(text.getvalue(), tuple(starts) if starts != [NoteSection(0)] else (), scanned)


def suffix_for(media_type: str) -> str | None:
    """None for a picture or a recording. Where the type is unknown, the content will decide."""
    words = _words_of(media_type)
    known = next((suffix for word, suffix in _SUFFIXES.items() if word in words), None)
    return known or (None if words & _MEDIA else ".txt")


def _words_of(media_type: str) -> set[str]:
    return set(re.findall(r"[a-z]+", media_type[:200].lower().partition(";")[0]))


def preference(suffix: str) -> int:
    return list(_SUFFIXES.values()).index(suffix)


def from_base64(data: str) -> bytes:
    """Senders wrap its lines, drop its padding, and use either alphabet."""
    bare = data.encode("ascii", "replace").translate(bytes.maketrans(b"-_", b"+/"), b" \t\r\n").rstrip(b"=")
    try:
        return base64.b64decode(bare + b"=" * (-len(bare) % 4), validate=True)
    except binascii.Error:
        raise BadRowError("the attachment's data is not base64. Correct it.") from None


def unpacked(content: bytes, is_deflated: bool = False) -> bytes:
    if not is_deflated and not content.startswith(_GZIP):
        return content
    has_header = content.startswith((_GZIP, b"x"))
    stream = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    most = min(limits.expansion_allowed(len(content)), limits.FILE_BYTES)
    try:
        whole = stream.decompress(content, most)
    except zlib.error:
        whole = b""
    if len(whole) == most:
        raise BadRowError(f"the attachment unpacks to over the limit of {most >> 20} MiB. Split it.")
    if not stream.eof:
        raise BadRowError("the attachment's compression is damaged. Send it again.")
    return whole


def worded(written: str, where: str, account: InputAccount) -> Body:
    """A field's text, which may be HTML or RTF."""
    found = converted_text(written, where).entered(account, where)
    return Body(found.text, scanned=found.scanned)


def converted(
    content: bytes, media_type: str, where: str, options: ReadOptions, account: InputAccount
) -> Body:
    """An attachment that is text, HTML, RTF, DOCX or PDF."""
    suffix = suffix_for(media_type)
    if suffix == ".xml":
        raise BadRowError("the attachment is XML, but no CDA document. Send it as CDA, text or PDF.")
    charset = match[1] if (match := _CHARSET.search(media_type[:200])) else None
    if not charset and _words_of(media_type).isdisjoint({*_SUFFIXES, "text", "tx", "ft"}):
        # Any bytes are text in some old encoding, so what is not said to be text counts only as UTF-8.
        charset = "utf-8"
    # Senders call UTF-8 by the name of its subset.
    own = replace(options, encoding=None if "ascii" in (charset or "").lower() else charset)
    found = convert(content, "the attachment", suffix or ".txt", own).entered(account, where)
    return Body(found.text, scanned=found.scanned)
