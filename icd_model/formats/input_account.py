"""What became of an input: what was used, what was not, and what could not be understood."""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from icd_model.formats.problems import storable
from icd_model.records.documents import Document

type Listing = Literal[
    "columns_used", "columns_unused", "sheets_used", "sheets_unused", "files_unused", "notes"
]

_TITLES: dict[Listing, str] = {
    "columns_used": "Columns used",
    "columns_unused": "Columns not used",
    "sheets_used": "Sheets used",
    "sheets_unused": "Sheets not used",
    "files_unused": "Files not used",
}
_LONGEST_LIST = 40
_MORE = "and more"
UNREAD_PROSE = "rows with sentences in a column that is not coded"


class Remark(msgspec.Struct):
    what: str
    count: int
    first: str
    """The place of the first."""

    def __str__(self) -> str:
        return f"{self.what}: {self.count:,} (first at {self.first})"


class InputAccount(msgspec.Struct):
    """It names files, sheets, columns and places, and never quotes a value."""

    documents: int = 0
    labels: int = 0
    columns_used: list[str] = []
    columns_unused: list[str] = []
    sheets_used: list[str] = []
    sheets_unused: list[str] = []
    files_unused: list[str] = []
    not_understood: list[Remark] = []
    left_out: list[Remark] = []
    notes: list[str] = []

    def add(self, listing: Listing, entry: str) -> None:
        entries: list[str] = getattr(self, listing)
        entry = storable(entry) if len(entries) < _LONGEST_LIST else _MORE
        if entry not in entries:
            entries.append(entry)

    def count(self, document: Document, where: str) -> None:
        self.documents += 1
        self.labels += len(document.labels or ())
        if not document.text.strip() and not any(line.codes for line in document.lines):
            self.misread("documents with no text", where)
        elif "\ufffd" in document.text:
            self.misread("documents with characters that were lost before", where)

    def counting(self, documents: Iterable[Document]) -> Iterator[Document]:
        for number, document in enumerate(documents, 1):
            self.count(document, f"document {number}")
            yield document

    def misread(self, what: str, where: str) -> None:
        """Counts a value that was not understood."""
        _count(self.not_understood, Remark(what, 1, where))

    def leave_out(self, what: str, where: str) -> None:
        """Counts a row or a record that is no document."""
        _count(self.left_out, Remark(what, 1, where))

    def include(self, other: "InputAccount") -> None:
        self.documents += other.documents
        self.labels += other.labels
        for listing in (*_TITLES, "notes"):
            for entry in getattr(other, listing):
                self.add(listing, entry)
        for own, theirs in ((self.not_understood, other.not_understood), (self.left_out, other.left_out)):
            for remark in theirs:
                _count(own, msgspec.structs.replace(remark))

    def with_warnings_of(self, other: "InputAccount") -> "InputAccount":
        """For another input that gave the same documents, and may have held more."""
        together = InputAccount()
        together.include(self)
        together.include(
            InputAccount(
                sheets_unused=other.sheets_unused,
                files_unused=other.files_unused,
                not_understood=_beyond(other.not_understood, self.not_understood),
                left_out=_beyond(other.left_out, self.left_out),
            )
        )
        return together

    @property
    def warnings(self) -> list[str]:
        """Whatever was passed over: sheets, files, rows and values."""
        unread = dict.fromkeys([*self.sheets_unused, *self.files_unused])
        return [
            *(f"Not read: {name}." for name in unread),
            *(f"Left out: {remark}." for remark in self.left_out),
            *(f"Not understood: {remark}." for remark in self.not_understood),
        ]

    def rows(self) -> list[tuple[str, str]]:
        """Headings with their text, as people are shown them."""
        rows = [
            ("Documents read", f"{self.documents:,}" * bool(self.documents)),
            ("Labels read", f"{self.labels:,}" * bool(self.labels)),
        ]
        rows += [(title, "; ".join(getattr(self, listing))) for listing, title in _TITLES.items()]
        for title, remarks in (("Not understood", self.not_understood), ("Left out", self.left_out)):
            rows.append((title, "; ".join(map(str, remarks))))
        rows += [("Note", note) for note in self.notes]
        rows.append(
            (
                "Warning",
                "Part of the input was passed over, as listed above" * bool(self.warnings),
            )
        )
        return [row for row in rows if row[1]]


def _beyond(remarks: list[Remark], known: list[Remark]) -> list[Remark]:
    """What the known ones do not count already."""
    counts = {remark.what: remark.count for remark in known}
    return [Remark(x.what, more, x.first) for x in remarks if (more := x.count - counts.get(x.what, 0)) > 0]


def _count(remarks: list[Remark], new: Remark) -> None:
    if known := next((remark for remark in remarks if remark.what == new.what), None):
        known.count += new.count
    elif len(remarks) < _LONGEST_LIST:
        remarks.append(Remark(new.what, new.count, storable(new.first)))
