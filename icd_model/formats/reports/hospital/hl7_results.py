"""A report's text, from its OBX segments and the comments on them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from icd_model.formats import limits
from icd_model.formats.columns.names import Role, is_personal, role_of
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError
from icd_model.formats.reports.hospital.attachments import attached
from icd_model.formats.reports.hospital.bodies import from_base64, joined, suffix_for, worded
from icd_model.formats.reports.hospital.entries import Body, short
from icd_model.formats.reports.hospital.hl7_syntax import Segment

WITHDRAWN = {"W", "D"}
_TEXTS = {"TX", "FT", "ST", ""}
_LONGEST_ANSWER = 120
_MIME_PART = re.compile(r"(?im)^content-transfer-encoding: *base64[^\n]*\n(?:[^\n]+\n){0,9}+\n([\w+/=\s]+)")


def body_of(segments: Sequence[Segment], where: str, options: ReadOptions, account: InputAccount) -> Body:
    """Coded and numeric results hold no report, and the comments on them alone are none."""
    kept = list(_standing(segments))
    if any(_type(x) == "RP" for x in kept):
        account.misread("attachments that were not read", where)
    read = [x for x in kept if x.name == "NTE" or is_worded(x)]
    runs = [list(run) for _, run in groupby(read, lambda x: (x.name, _type(x) == "ED", _label(x)))]
    is_titled = len({_label(x) for x in read if _type(x) in _TEXTS and x.raw(5)}) > 1
    sections, comments = [], []
    for run in runs:
        if run[0].name == "NTE":
            comments += [x.text(3) for x in run]
        elif _type(run[0]) == "ED":
            sections += [("", x) for x in _attachments(run, where, options, account)]
        else:
            label, text = _label(run[0]), _text(run, where)
            if is_personal(label) or role_of(label) in {Role.PATIENT, Role.BIRTH}:
                text = text if len(text) > _LONGEST_ANSWER or "\n" in text else ""
            is_shown = is_titled or role_of(label) is Role.DIAGNOSES
            is_shown &= not text[:200].lstrip().casefold().startswith(label.casefold())
            sections.append((label if is_shown else "", worded(text, where, account)))
    if not any(body.text.strip() for _, body in sections):
        return Body()
    return joined([*sections, ("Comments", worded("\n".join(comments).strip(), where, account))], where)


def is_worded(segment: Segment) -> bool:
    return _type(segment) in {*_TEXTS, "ED"}


def _standing(segments: Sequence[Segment]) -> Iterator[Segment]:
    """A withdrawn result takes its comments with it."""
    is_withdrawn = False
    for segment in segments:
        if segment.name != "NTE":
            is_withdrawn = segment.name == "OBX" and segment.get(11).upper() in WITHDRAWN
        if segment.name in {"OBX", "NTE"} and not is_withdrawn:
            yield segment


def _type(segment: Segment) -> str | None:
    return segment.get(2).upper() if segment.name == "OBX" else None


def _label(segment: Segment) -> str:
    """Some senders number each line in it."""
    return (
        short(segment.get(3, 2) or segment.get(3, 5)).rstrip(" 0123456789") if segment.name == "OBX" else ""
    )


def _text(run: Sequence[Segment], where: str) -> str:
    if sum(len(x.raw(5)) for x in run) > limits.ROW_CHARACTERS:
        raise limits.too_long(where)
    lines = [x.text(5) for x in run]
    # RTF is cut into segments at any character, and has its own line breaks.
    text = ("" if lines[0].lstrip().startswith("{\\rtf") else "\n").join(lines)
    return text.replace("\r\n", "\n").replace("\r", "\n").strip("\n").rstrip()


def _attachments(
    run: Sequence[Segment], where: str, options: ReadOptions, account: InputAccount
) -> Iterator[Body]:
    """A long one is cut over several segments. A piece that starts as the first did is another file."""
    files: list[tuple[str, str, list[str]]] = []
    for segment in run:
        pieces = segment.raw(5).split(segment.marks.component, 4)
        media_type = "/".join(map(segment.unescaped, (x[:200] for x in pieces[1:-2])))
        coding, data = "".join(pieces[-2:-1]).lower() or "base64", segment.unescaped(pieces[-1])
        if len(pieces) in {2, 3} or not data.strip():
            continue
        goes_on = bool(files) and media_type in {"", files[-1][0]} and data[:6] != files[-1][2][0][:6]
        if goes_on:
            files[-1][2].append(data)
        else:
            files.append((media_type, coding, [data]))
    for media_type, coding, parts in files:
        if suffix_for(media_type) is None:
            account.misread("attachments that were not read", where)
        elif coding in {"base64", "hex"}:
            yield attached(_content(parts, coding), media_type, where, options, account)
        else:
            text = "".join(parts).replace("\r\n", "\n")
            if "multipart" in media_type.lower() and (part := _MIME_PART.search(text)):
                yield attached(from_base64(part[1]), "", where, options, account)
            else:
                yield attached(text.encode(), f"{media_type};charset=utf-8", where, options, account)


def _content(parts: Sequence[str], coding: str) -> bytes:
    if coding == "base64":
        # Each piece may have been encoded by itself, and then has its own padding.
        whole = "".join(parts)
        return b"".join(map(from_base64, parts if "=" in whole.rstrip("= \n") else [whole]))
    try:
        return bytes.fromhex("".join(parts))
    except ValueError:
        raise BadRowError("the attachment's data is not hexadecimal. Correct it.") from None
