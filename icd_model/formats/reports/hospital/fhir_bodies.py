"""The text of a FHIR note: its attachments, its conclusion, or its sections."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.problems import BadRowError
from icd_model.formats.reports.hospital.attachments import attached
from icd_model.formats.reports.hospital.bodies import (
    converted,
    from_base64,
    joined,
    preference,
    suffix_for,
    worded,
)
from icd_model.formats.reports.hospital.entries import Body
from icd_model.formats.reports.hospital.fhir_elements import Attachment, Note, Section
from icd_model.formats.reports.hospital.vocabulary import marked

_MOST_ATTACHMENTS = 1000
_UNREAD = "attachments that were not read"


def body_of(
    note: Note, attachments: Sequence[Attachment], where: str, options: ReadOptions, account: InputAccount
) -> Body:
    """A resource's own narrative is not read: it is made from the other fields, and names the patient."""
    if len(attachments) > _MOST_ATTACHMENTS:
        raise BadRowError(f"the note has over {_MOST_ATTACHMENTS:,} attachments. Split it.")
    whole = joined((("", x) for x in _parts(attachments, where, options, account)), where)
    conclusion = worded(note.conclusion.replace("\0", "").strip(), where, account)
    sections = [("", whole)]
    if not _is_within(conclusion.text, whole.text):
        sections.append(("Conclusion" * bool(whole.text), conclusion))
    body = joined(chain(sections, ((_title(x), _narrative(x, where, account)) for x in note.section)), where)
    if not body.text and any(x.data or x.url.startswith(("Binary/", "#", "urn:")) for x in attachments):
        if not any(x.data and suffix_for(x.content_type) for x in attachments):
            raise BadRowError(
                "no attachment has its data here as text, HTML, RTF, CDA, DOCX or PDF. Include one."
            )
    elif body.text and any(x.url and not x.data for x in attachments):
        account.misread(_UNREAD, where)
    return body


def _parts(
    attachments: Sequence[Attachment], where: str, options: ReadOptions, account: InputAccount
) -> Iterator[Body]:
    """Those of one format are parts of the note. One of another format is read if it says anything more."""
    held = [(suffix_for(x.content_type), x) for x in attachments if x.data]
    best = min((suffix for suffix, _ in held if suffix), key=preference, default=None)
    texts, words = set[str](), set[str]()
    for suffix, each in sorted(held, key=lambda x: x[0] != best):
        try:
            content = from_base64(each.data) if suffix else None
            body = None if content is None else attached(content, each.content_type, where, options, account)
        except UserError:
            if suffix == best:
                raise
            body = None
        if body is None:
            account.misread(_UNREAD, where)
        elif body.text not in texts and (suffix == best or not set(_words(body.text)) <= words):
            texts.add(body.text)
            words.update(_words(body.text))
            yield body


def _title(section: Section) -> str:
    return " ".join((section.title or section.code.wording).replace("\0", "").split())


def _narrative(section: Section, where: str, account: InputAccount) -> Body:
    """With its subsections. A converter may fill an empty narrative with the section's title."""
    pieces, waiting, scanned = [], [section], False
    while waiting:
        each = waiting.pop()
        waiting += reversed(each.section)
        page = each.text.div.replace("\0", "").encode(errors="replace") * (each.text.status != "empty")
        read = (
            converted(page, "text/html; charset=utf-8", where, DEFAULT_READING, account) if page else Body()
        )
        text, scanned = (
            "" if _words(read.text) == _words(_title(each)) else read.text,
            scanned or read.scanned,
        )
        is_titled = each is not section and _title(each) and (text or each.section)
        pieces += [f"{_title(each)}:" if is_titled else "", text]
    kind = marked(section.code.codes, _title(section), bool(section.section))
    return Body("\n".join(filter(None, pieces)), kind, scanned)


def _is_within(part: str, whole: str) -> bool:
    """Whether it stands there by itself. Within a longer line, its words might be denied."""
    own = " ".join(part.split())
    return not own or any(" ".join(x.split()) == own for x in re.split(r"[:\n]", whole))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
