"""A stay: its notes, each with its place in the document's text, and what the hospital recorded of it."""

from datetime import datetime
from typing import Literal

import msgspec

type PatientClass = Literal["inpatient", "outpatient", "emergency"]
type NoteKind = Literal[
    "discharge", "admission", "emergency", "progress", "consultation", "operation", "pathology", "imaging",
    "other",
]  # fmt: skip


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
    sections: tuple[int, ...] = ()
    """Where its format says that a further section starts, counted from `start`."""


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
        return ends + [x.start + at for x in self.notes for at in x.sections]
