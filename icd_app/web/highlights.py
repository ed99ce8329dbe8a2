"""A text cut wherever evidence begins or ends, so that overlapping spans can all be highlighted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from icd_model.records.documents import Document, Line, Span
from icd_service.review.sections import Section
from icd_service.review.sheet import Panel

_QUOTED = 90


@dataclass(frozen=True)
class Piece:
    text: str
    keys: list[str]
    """The ids of the rows whose evidence covers it, and of the statements with no code that do."""
    section: str = ""
    """The kind of section that begins with it."""


@dataclass(frozen=True)
class Passage:
    line: Line | None
    pieces: list[Piece]


def passages(
    document: Document, panels: Sequence[Panel], sections: Sequence[Section] = (), reviewed: bool = False
) -> list[Passage]:
    """A report as one passage, or a certificate as one for each line."""
    spans: dict[int | None, list[tuple[Span, str]]] = defaultdict(list)
    for part, panel in enumerate(panels):
        for place, row in enumerate(panel.rows):
            spans[row.code.line] += [(span, f"code-{part}-{place}") for span in row.code.evidence]
        for place, words in enumerate(() if reviewed else panel.result.uncoded or ()):
            if words.line is None:
                spans[None].append((Span(words.start, words.end), f"statement-{part}-{place}"))
    if document.lines:
        return [Passage(line, cut(line.text, spans[line.number])) for line in document.lines]
    return [Passage(None, cut(document.text, spans[None], sections))]


def cut(text: str, spans: Sequence[tuple[Span, str]], sections: Sequence[Section] = ()) -> list[Piece]:
    opened = {section.start: section.kind for section in sections}
    changes: dict[int, Counter[str]] = defaultdict(Counter)
    for span, key in spans:
        changes[span.start][key] += 1
        changes[span.end][key] -= 1
    covering: Counter[str] = Counter()
    pieces = []
    for start, end in pairwise(sorted({0, len(text), *changes, *opened})):
        covering += changes[start]
        pieces.append(Piece(text[start:end], sorted(covering), opened.get(start, "")))
    return pieces


def quote(document: Document, line: int | None, span: Span) -> str:
    text = next((each.text for each in document.lines if each.number == line), document.text)
    words = text[span.start : span.end]
    return words if len(words) <= _QUOTED else f"{words[:_QUOTED]}…"
