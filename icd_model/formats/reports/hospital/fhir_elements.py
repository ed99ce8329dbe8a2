"""The fields of FHIR R4's resources that are read. No name or address is among them."""

import re
from typing import Annotated

import msgspec

_VERSION = re.compile(r"/_history/[^/]*$")


class Coding(msgspec.Struct):
    code: str = ""
    display: str = ""


class Concept(Coding):
    """Or a bare coding, as an encounter's class is."""

    text: str = ""
    coding: list[Coding] = []

    @property
    def wording(self) -> str:
        return self.text or self.display or next((x.display for x in self.coding if x.display), "")

    @property
    def codes(self) -> list[str]:
        return [x.code for x in (self, *self.coding) if x.code]


class Identifier(msgspec.Struct):
    value: str = ""


class Reference(msgspec.Struct):
    reference: str = ""
    identifier: Identifier = msgspec.field(default_factory=Identifier)

    @property
    def names(self) -> list[str]:
        """As it is written less any version, and as a relative reference."""
        bare = _VERSION.sub("", self.reference[:2000])
        return [bare, "/".join(bare.split("/")[-2:])] if bare else []

    @property
    def is_literal(self) -> bool:
        """Whether it names a resource on a server, and is neither contained nor a search."""
        return bool(self.reference) and not re.search("[#?]", self.reference)

    @property
    def id(self) -> str:
        if self.is_literal:
            return self.names[0].rpartition("/")[2].removeprefix("urn:uuid:")
        return re.split(r"[=|]|%7C", self.reference)[-1] if "?" in self.reference else self.identifier.value


class Period(msgspec.Struct):
    start: str = ""
    end: str = ""


class Attachment(msgspec.Struct, rename="camel"):
    """Or a Binary."""

    content_type: str = ""
    data: str = ""
    url: str = ""


class Content(msgspec.Struct):
    attachment: Attachment = msgspec.field(default_factory=Attachment)


class Context(msgspec.Struct):
    encounter: list[Reference] | Reference = []
    period: Period = msgspec.field(default_factory=Period)


class Relation(msgspec.Struct, rename="camel"):
    code: str = ""
    target: Reference | None = None
    target_reference: Reference | None = None
    target_identifier: Identifier = msgspec.field(default_factory=Identifier)


class Narrative(msgspec.Struct):
    div: str = ""
    status: str = ""


class Section(msgspec.Struct):
    title: str = ""
    code: Concept = msgspec.field(default_factory=Concept)
    text: Narrative = msgspec.field(default_factory=Narrative)
    section: list["Section"] = []


class Meta(msgspec.Struct, rename="camel"):
    last_updated: str = ""


class Note(msgspec.Struct, rename="camel"):
    """A DocumentReference, a DiagnosticReport or a Composition."""

    resource_type: str
    id: str = ""
    meta: Meta = msgspec.field(default_factory=Meta)
    identifier: Annotated[list[Identifier], msgspec.Meta(max_length=50)] | Identifier = []
    master_identifier: Identifier = msgspec.field(default_factory=Identifier)
    status: str = ""
    doc_status: str = ""
    type: Concept = msgspec.field(default_factory=Concept)
    code: Concept = msgspec.field(default_factory=Concept)
    category: list[Concept] | Concept = []
    title: str = ""
    subject: Reference = msgspec.field(default_factory=Reference)
    encounter: Reference = msgspec.field(default_factory=Reference)
    context: Context = msgspec.field(default_factory=Context)
    date: str = ""
    issued: str = ""
    effective_date_time: str = ""
    effective_period: Period = msgspec.field(default_factory=Period)
    relates_to: list[Relation] = []
    content: list[Content] = []
    presented_form: list[Attachment] = []
    conclusion: str = ""
    section: list[Section] = []
    full_url: str = ""

    @property
    def identifiers(self) -> list[str]:
        return [x.value for x in (self.master_identifier, *listed(self.identifier)) if x.value]


class Patient(msgspec.Struct, rename="camel"):
    id: str = ""
    gender: str = ""
    birth_date: str = ""
    identifier: list[Identifier] = []


class Hospitalization(msgspec.Struct, rename="camel"):
    discharge_disposition: Concept = msgspec.field(default_factory=Concept)


class Encounter(msgspec.Struct, rename="camel"):
    id: str = ""
    meta: Meta = msgspec.field(default_factory=Meta)
    status: str = ""
    identifier: list[Identifier] = []
    patient_class: Concept | list[Concept] = msgspec.field(default_factory=list, name="class")
    subject: Reference = msgspec.field(default_factory=Reference)
    period: Period = msgspec.field(default_factory=Period)
    service_type: Concept = msgspec.field(default_factory=Concept)
    hospitalization: Hospitalization = msgspec.field(default_factory=Hospitalization)


def listed[T](given: list[T] | T) -> list[T]:
    """An element repeats in one resource or release, and not in another."""
    return given if isinstance(given, list) else [given]
