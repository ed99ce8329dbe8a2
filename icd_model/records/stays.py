"""A stay: its notes, each with its place in the document's text, and what the hospital recorded of it."""

from datetime import datetime
from itertools import zip_longest
from typing import Literal

import msgspec

type PatientClass = Literal["inpatient", "outpatient", "emergency"]
type NoteKind = Literal[
    "discharge", "admission", "emergency", "progress", "consultation", "operation", "pathology", "imaging",
    "other",
]  # fmt: skip
type SectionKind = Literal[
    "diagnoses", "provisional", "findings", "plan", "past", "family", "social", "allergies", "medications",
    "other",
]  # fmt: skip


class NoteSection(msgspec.Struct, frozen=True, omit_defaults=True):
    """One that a note's format marks. It runs up to the next."""

    start: int
    """Counted from the note's own start."""
    kind: SectionKind | None = None
    """None if only its headings tell."""


class StayNote(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    start: int
    end: int
    """These two bound its own words in the document's text. Its title stands before them."""
    kind: NoteKind = "other"
    title: str = ""
    date: datetime | None = None
    """By the hospital's clock, as every time of a stay is. It is midnight where only the day is known."""
    is_addendum: bool = False
    resource: str = ""
    """The type of the FHIR resource whose id it has."""
    sections: tuple[NoteSection, ...] = ()


class Stay(msgspec.Struct, frozen=True, omit_defaults=True):
    notes: tuple[StayNote, ...] = ()
    """In the order of the text."""
    admission: datetime | None = None
    discharge: datetime | None = None
    patient_class: PatientClass | None = None
    service: str = ""
    disposition: str = ""
    """Where the patient went, in the hospital's own code."""

    @property
    def setting(self) -> Literal["inpatient", "outpatient"] | None:
        """The guidelines that its class calls for. An emergency with no admission is an outpatient's."""
        return "outpatient" if self.patient_class == "emergency" else self.patient_class

    @property
    def summary(self) -> tuple[StayNote, ...]:
        """The discharge summary with its addenda, if the stay has any other note."""
        own = tuple(x for x in self.notes if x.kind == "discharge")
        return own if len(own) < len(self.notes) else ()

    @property
    def breaks(self) -> list[int]:
        """The offsets past which no heading governs: each note's end, and the start of each section."""
        ends = [x.end for x in self.notes[:-1]]
        return ends + [x.start + y.start for x in self.notes for y in x.sections if y.start]

    @property
    def known_sections(self) -> list[tuple[int, int, SectionKind]]:
        """The start and the end of each whose kind its format gave."""
        return [
            (note.start + x.start, note.start + after.start if after else note.end, x.kind)
            for note in self.notes
            for x, after in zip_longest(note.sections, note.sections[1:])
            if x.kind
        ]
