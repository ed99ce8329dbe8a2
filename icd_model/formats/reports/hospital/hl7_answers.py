"""HL7 v2's acknowledgement. It repeats the ids in a message's header, and nothing of the patient."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal
from uuid import uuid4

from icd_model.errors import UserError
from icd_model.formats.reports.hospital.hl7_syntax import Segment, messages_in, parse

type Verdict = Literal["AA", "AE", "AR"]
"""Accepted; in error, so that a resend would fail too; rejected for now."""

_UNREAD = parse(["MSH|^~\\&|"])[0]
_LONGEST_FIELD = 230


def acknowledgements(path: Path, verdict: Verdict, remark: str) -> Iterator[bytes]:
    """One for each message of the file, or one in all if it has no header that can be read."""
    is_answered = False
    with suppress(UserError):
        for message in messages_in(path):
            is_answered, answer = True, _answer(message.header(), verdict, remark)
            yield answer.encode("utf-8" if message.is_decoded else "latin-1")
    if not is_answered:
        yield _answer(_UNREAD, verdict, remark).encode()


def _answer(header: Segment, verdict: Verdict, remark: str) -> str:
    """In the message's own separators, so that its fields can be given back as they came."""
    marks = header.marks
    escapes = {ord(x): f"{marks.escape}{name}{marks.escape}" for x, name in zip(marks, "FSRET", strict=True)}
    said = " ".join(remark.encode("ascii", "replace").decode().split()).translate(escapes).replace("\0", " ")

    def own(field: int) -> str:
        return header.raw(field)[:_LONGEST_FIELD]

    event = "".join(filter(str.isalnum, header.get(9, 2)))[:3].encode("ascii", "ignore").decode()
    segments = [
        [
            "MSH", own(2), own(5), own(6), own(3), own(4), f"{datetime.now(UTC):%Y%m%d%H%M%S}+0000", "",
            marks.component.join(["ACK", event, "ACK"]), uuid4().hex[:20], own(11) or "P", own(12) or "2.5.1",
        ],
        ["MSA", verdict, own(10), said],
    ]  # fmt: skip
    if verdict != "AA":
        cause = marks.component.join(["207", "Application internal error", "HL70357"])
        segments.append(["ERR", "", "", cause, "E", "", "", "", said])
    return "".join(marks.field.join(x) + "\r" for x in segments)
