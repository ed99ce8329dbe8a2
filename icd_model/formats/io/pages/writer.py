"""Builds a document's plain text from its lines, lists, tables, margins and pictures."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.converted import Converted
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.pages.grids import table_lines
from icd_model.languages.forms import RULE

_BLANK_LINES = re.compile(r"\n{3,}")
_UNSEEN = re.compile(r"[\0-\x08\x0b-\x1f\u200b\ufeff\ud800-\udfff]")
_NOTE_MARK = re.compile(r"[^\W\d]{4}\Z")


@dataclass(slots=True)
class _Story:
    """A flow of text: the body, a cell, a footnote or a text box."""

    lines: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    marker: str = ""
    """The bullet or number that goes before the next words."""
    anchored: list[str] = field(default_factory=list)
    """The text boxes that follow the paragraph."""
    hid_some: bool = False
    is_begun: bool = False


class Writer:
    def __init__(self, name: str) -> None:
        self.name = name
        self.unread: dict[str, None] = {}
        self.scanned = False
        self.above: dict[str, None] = {}
        self.below: dict[str, None] = {}
        """With `above`, the texts of the headers, footnotes and footers, each once."""
        self.budget = limits.Budget(name)
        self._stories = [_Story()]
        self._story = self._stories[0]
        self._length = 0

    def write(self, text: str) -> None:
        self._length += len(text)
        if self._length > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(self.name)
        if text:
            self._story.pieces.append(text)
            self._story.is_begun = True

    def write_raised(self, text: str) -> None:
        """A superscript's digits must not become part of the word before."""
        pieces = self._story.pieces
        self.write(
            "^" + text if text[:1].isdigit() and pieces and _NOTE_MARK.search(pieces[-1][-4:]) else text
        )

    def hide(self) -> None:
        """Notes that words were left out here, so that their line does not become a blank one."""
        self._story.hid_some = True

    def pass_over(self, kind: str) -> None:
        self.unread[kind] = None
        self.hide()

    def start_item(self, marker: str, depth: int = 0) -> None:
        self._story.marker = "  " * min(max(depth, 0), 8) + marker + " " if marker else ""
        self._story.is_begun = True

    @property
    def last(self) -> str:
        """The last character of the line so far."""
        return self._story.pieces[-1][-1] if self._story.pieces else ""

    @property
    def is_begun(self) -> bool:
        """Whether the paragraph has words or a marker already."""
        return self._story.is_begun

    def end_line(self, may_be_blank: bool = False) -> None:
        story = self._story
        line = "".join(story.pieces).rstrip()
        if line:
            story.lines.append(story.marker + line.lstrip() if story.marker else line)
            story.marker = ""
        elif may_be_blank and not (story.hid_some or story.marker):
            self.blank_line()
        story.pieces, story.hid_some = [], False

    def end_paragraph(self) -> None:
        story = self._story
        self.end_line(may_be_blank=not story.anchored)
        story.lines += story.anchored
        story.marker, story.anchored, story.is_begun = "", [], False

    def blank_line(self) -> None:
        if self._story.lines and self._story.lines[-1]:
            self._story.lines.append("")

    def add_lines(self, text: str) -> None:
        """Of text that was written here before, in a story of its own."""
        if text:
            self.end_line()
            self._story.lines.append(text)

    def anchor(self, text: str) -> None:
        if text:
            self._story.anchored.append(text)

    def add_table(self, rows: list[list[str]]) -> None:
        self.add_lines("\n".join(table_lines(rows)))

    def begin_story(self) -> None:
        if len(self._stories) > limits.NESTING:
            raise limits.too_deep(self.name)
        self._story = _Story()
        self._stories.append(self._story)

    def end_story(self) -> str:
        self.end_paragraph()
        text = "\n".join(self._stories.pop().lines).strip()
        self._story = self._stories[-1]
        return text

    @contextmanager
    def story(self, deliver: Callable[[str], object]) -> Iterator[None]:
        self.begin_story()
        yield
        deliver(self.end_story())

    def result(self) -> Converted:
        self.end_paragraph()
        footers = (text for text in self.below if text not in self.above)
        parts = (
            "\n".join(filter(None, self.above)),
            "\n".join(self._story.lines),
            "\n".join(filter(None, footers)),
        )
        if "pictures" in self.unread and not parts[1].strip():
            raise UserError(f"{self.name} holds pictures and no text, as a scan does. Run OCR on it first.")
        text = f"\n{RULE}\n".join(filter(None, (_UNSEEN.sub("", part).strip() for part in parts)))
        text = _BLANK_LINES.sub("\n\n", text)
        return Converted(
            limits.checked_text(repaired(text), self.name), True, self.scanned, tuple(self.unread)
        )
