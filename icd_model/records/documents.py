"""Documents, and the codes that people gave them."""

import datetime
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.records.stays import Stay

type Sex = Literal["male", "female"]
type Manner = Literal[
    "natural", "accident", "suicide", "homicide", "legal-intervention", "war", "undetermined", "pending"
]


class Span(msgspec.Struct, frozen=True, gc=False):
    """Character offsets into untouched text: the document's, or the line's for a certificate."""

    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class Label(msgspec.Struct, frozen=True, omit_defaults=True):
    """A code that a person gave to a document, or to one of its lines."""

    code: str
    """As the user spelled it, until `labels.for_system` has normalised it."""
    system: System | None = None
    """None when the file does not say: the label then serves whichever system asks."""
    mentions: tuple[tuple[Span, ...], ...] = ()
    """Each supporting mention, as the pieces of a possibly discontinuous span."""
    line: int | None = None
    """The certificate line; None in a report, and in raw certificates, which are coded as a whole."""
    standard_text: str | None = None
    """The wording that the person who coded it gave the cause."""


class Line(msgspec.Struct, frozen=True, omit_defaults=True):
    """A numbered line of a death certificate."""

    number: int
    text: str
    interval: str | None = None
    cells: dict[str, str] = {}
    """The user's own row, by column, for exports that give it back."""
    codes: tuple[str, ...] = ()
    """Those that came with the line, in the user's spelling. Coding keeps them."""
    pending: bool = False
    """Whether the line still waits for codes, though others of its certificate have theirs."""
    terms: tuple[str, ...] = ()
    """The standard text of each of `codes`, if the file gives any."""


class Circumstances(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a certificate says of a death, beside its lines."""

    manner: Manner | None = None
    injury: str = ""
    """How the injury occurred, in the certifier's words."""
    pregnant: bool | None = None
    """At death, or in the six weeks before it."""


class Document(msgspec.Struct, frozen=True, omit_defaults=True):
    """A clinical report, or a certificate, whose text is then its lines joined by line feeds."""

    id: str
    text: str
    lines: tuple[Line, ...] = ()
    sex: Sex | None = None
    age: float | None = None
    """In years."""
    date: datetime.date | None = None
    year: int | None = None
    """The year of coding, or of `date`."""
    labels: tuple[Label, ...] | None = None
    """None if nobody has coded it; empty if somebody did, and found nothing."""
    primary_cause: str | None = None
    """As a person chose it: a certificate's underlying cause, or a report's principal diagnosis."""
    cells: dict[str, str] = {}
    """A report's other columns, or a certificate's one row, for exports that give them back."""
    converted: bool = False
    """Whether the text differs from what the user gave: it was a PDF, markup, garbled, or several parts."""
    circumstances: Circumstances | None = None
    scanned: bool = False
    """Whether any of the text was read from an image. Such a report always goes to review."""
    stay: Stay | None = None
    """For a report that came from a hospital's systems, or that several notes make up."""
    model_labelled: bool = False
    """Whether a language model gave its labels. They teach wordings, and nothing of a site's practice."""

    @property
    def is_coded(self) -> bool:
        """Whether it has anything to learn from or to score against."""
        return self.labels is not None or bool(self.lines and self.primary_cause)


def with_codes(lines: Iterable[Line], labels: Sequence[Label]) -> tuple[Line, ...]:
    """Lines that came with the codes of the labels that name them."""
    found = []
    for line in lines:
        if own := [label for label in labels if label.line == line.number and label.system is not System.PCS]:
            terms = tuple(label.standard_text or "" for label in own)
            line = replace(line, codes=tuple(label.code for label in own), terms=terms if any(terms) else ())
        found.append(line)
    return tuple(found)


def without_line_codes(document: Document) -> Document:
    """The document as if no line with a text had come with codes, so that a model codes them all.

    A line that has only codes keeps them, since nothing could take their place.
    """
    if not any(line.codes for line in document.lines):
        return document
    lines = (replace(line, codes=(), terms=()) if line.text.strip() else line for line in document.lines)
    return replace(document, lines=tuple(lines))


class Term(msgspec.Struct, frozen=True):
    """An entry of a term dictionary: a wording and the codes that it stands for, all at once."""

    text: str
    codes: tuple[str, ...]
