"""FHIR R4: each DocumentReference is a note, and its Patient gives the sex and the age."""

import base64
import binascii
from collections.abc import Iterator
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from icd_model.errors import UserError
from icd_model.formats.columns.demographics import Written
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.conversion import convert
from icd_model.formats.io.spill import Spill
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.notes import Note

_SUFFIXES = {
    "text/plain": ".txt",
    "text/markdown": ".txt",
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/rtf": ".rtf",
    "application/rtf": ".rtf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/pdf": ".pdf",
}
"""The kinds of attachment that are read, the likeliest to keep its structure first."""


class _Part(msgspec.Struct, rename="camel"):
    """The fields that are read of any element: a reference, a concept, an identifier or an attachment."""

    reference: str = ""
    text: str = ""
    display: str = ""
    value: str = ""
    coding: list["_Part"] = []
    attachment: "_Part | None" = None
    encounter: list["_Part"] = []
    content_type: str = ""
    data: str = ""
    url: str = ""


class _Reference(msgspec.Struct):
    id: str = ""
    identifier: list[_Part] = []
    status: str = "current"
    type: _Part = msgspec.field(default_factory=_Part)
    subject: _Part = msgspec.field(default_factory=_Part)
    date: str = ""
    content: list[_Part] = []
    context: _Part = msgspec.field(default_factory=_Part)


class Resources:
    """Gathers resources on disk, since a document may come before the patient or the binary that it names."""

    def __init__(self, options: ReadOptions, account: InputAccount) -> None:
        self._options, self._account = options, account
        self._documents, self._patients, self._binaries = Spill(_Reference), Spill(Written), Spill(_Part)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for spill in (self._documents, self._patients, self._binaries):
            spill.__exit__()

    def add(self, where: str, resource: dict[str, Any], full_url: str = "") -> None:
        kind = str(resource.get("resourceType"))
        names = [f"{kind}/{resource.get('id')}", *filter(None, [full_url])]
        if kind == "Bundle":
            for number, entry in enumerate(
                msgspec.convert(resource.get("entry", []), list[dict[str, Any]]), 1
            ):
                inner = msgspec.convert(entry.get("resource", {}), dict[str, Any])
                self.add(f"{where}, entry {number}", inner, str(entry.get("fullUrl", "")))
        elif kind == "DocumentReference":
            reference = msgspec.convert(resource, _Reference)
            reference.id = reference.id or next((x.value for x in reference.identifier), "") or full_url
            for inner in msgspec.convert(resource.get("contained", []), list[dict[str, Any]]):
                self.add(where, inner, f"{where}#{inner.get('id')}")
            self._documents.extend([(where, reference)])
        elif kind == "Patient":
            written = Written(str(resource.get("gender", "")), birth=str(resource.get("birthDate", "")))
            self._patients.extend((name, written) for name in names)
        elif kind == "Binary":
            self._binaries.extend((name, msgspec.convert(resource, _Part)) for name in names)
        else:
            self._account.leave_out("FHIR resources of other types", where)

    def notes(self) -> Iterator[Note]:
        with Problems() as problems:
            for where, references in self._documents.groups():
                for reference in references:
                    try:
                        if reference.status in {"entered-in-error", "superseded"}:
                            self._account.leave_out(f"documents marked {reference.status}", where)
                        else:
                            yield self._note(where, reference)
                    except BadRowError as problem:
                        problems.add(where, problem)

    def _note(self, where: str, reference: _Reference) -> Note:
        if not reference.id:
            raise BadRowError("the DocumentReference has no id or identifier. Give it one.")
        subject = reference.subject.reference
        encounter = next((each.reference for each in reference.context.encounter), "")
        patient = _find(self._patients, subject, where) or Written()
        title = reference.type.text or next((x.display for x in reference.type.coding if x.display), "Note")
        return Note(
            where,
            reference.id,
            [(title[:60], self._text(where, reference))],
            True,
            None,
            replace(patient, date=reference.date),
            {
                name: value
                for name, value in (("subject", subject), ("encounter", encounter))
                if value and not value.startswith("#")
            },
            "" if encounter.startswith("#") else encounter.removeprefix("Encounter/"),
            subject,
        )

    def _text(self, where: str, reference: _Reference) -> str:
        """Several attachments are the same document in several formats."""
        linked = [each.attachment for each in reference.content if each.attachment]
        held = [x if x.data else _find(self._binaries, x.url, where) for x in linked]
        by_kind = {x.content_type.partition(";")[0].strip().lower() or "text/plain": x for x in held if x}
        if not (kind := next((kind for kind in _SUFFIXES if kind in by_kind), None)):
            raise BadRowError("no attachment has its data here as text, HTML, RTF, DOCX or PDF. Include one.")
        try:
            content = base64.b64decode("".join(by_kind[kind].data.split()), validate=True)
        except (binascii.Error, ValueError):
            raise BadRowError("the attachment's data is not base64. Correct it.") from None
        charset = by_kind[kind].content_type.lower().partition("charset=")[2].strip(' "')
        try:
            return convert(
                content, "the attachment", _SUFFIXES[kind], replace(self._options, encoding=charset or None)
            ).text
        except UserError as error:
            raise BadRowError(*error.args) from None


def _find[Row](spill: Spill[Row], reference: str, where: str) -> Row | None:
    """By a contained, an absolute or a relative reference."""
    names = (f"{where}{reference}", reference, "/".join(reference.split("/")[-2:]))
    return next((row for name in names for row in spill.get(name)), None)
