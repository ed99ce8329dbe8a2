"""Takes the running headers and footers off printed pages, so that they part no sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from icd_model.formats.io.pages.grids import is_answers
from icd_model.formats.io.pages.reading_order import lines_of
from icd_model.formats.io.pages.rows import Row
from icd_model.formats.io.pages.writer import Writer
from icd_model.languages.forms import section_titled

_MARGIN, _MOST_ROWS = 0.2, 8
"""The share of a page's height, and the rows, that a header or a footer may take."""
_OUTER_MARGIN, _APART = 0.085, 1.65
"""The share within which a line that occurs once may be one, and its distance in heights of a letter."""
_PAGE = (
    r"\b(?:p ?a ?g ?e|p[aá]g(?:ina)?|hoja|seite|oldal|стр(?:аница)?)\b\.?:? ?\d+"
    r"(?: ?(?:/|of|de|di|sur|von|из) ?\d+)?"
)
_PAGE_NUMBER = re.compile(
    rf"{_PAGE}|\d+\. oldal|^\d+ \| p ?a ?g ?e$|(?:^|(?<=\| ))\d{{1,3}} ?(?:/|of|de) ?\d{{1,3}}$",
    re.IGNORECASE,
)
_BARE_NUMBER = re.compile(r"[-– ]*\d{1,4}[-– ]*")
_NUMBER = re.compile(
    rf"{_PAGE}|\d+\. oldal|^[-– ]*\d{{1,4}}(?: ?(?:/|of|de) ?\d{{1,4}})?[-– ]*$", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+")
_UNFINISHED = re.compile(r"[\w,-]\Z")


@dataclass(slots=True)
class Page:
    rows: list[Row]
    height: float
    number: int


def write_pages(writer: Writer, pages: list[Page]) -> None:
    """Each header and footer is kept once, before and after the body."""
    outer = [[(_text(row), row[0].top / page.height) for row in _outer_rows(page)] for page in pages]
    near = (
        [x for own in (*outer[max(at - 2, 0) : at], *outer[at + 1 : at + 3]) for x in own]
        for at in range(len(pages))
    )
    cuts = [[_running(page, edge, seen) for edge in (0, 1)] for page, seen in zip(pages, near, strict=True)]
    for (page, own), (following, theirs) in pairwise(zip(pages, cuts, strict=True)):
        _mend_sentence(page, own, following, theirs)
    kept: set[str] = set()
    last = ""
    for page, (head, foot) in zip(pages, cuts, strict=True):
        end = max(len(page.rows) - foot, head)
        for rows, margin in ((page.rows[:head], writer.above), (page.rows[end:], writer.below)):
            for line in filter(None, lines_of(rows)):
                if (
                    (plain := _PAGE_NUMBER.sub("", line).removesuffix(f"| {page.number}")) not in kept
                    and plain.strip()
                    and not _BARE_NUMBER.fullmatch(plain)
                ):
                    kept.add(plain)
                    with writer.story(margin.setdefault):
                        writer.write(line)
        for at, line in enumerate(lines_of(page.rows[head:end])):
            if at == 0 and _is_open(last, line) and not last.endswith("-"):
                writer.write(" ")
            else:
                writer.end_line()
            writer.write(last := line)
            if not line:
                writer.blank_line()


def _is_open(line: str, following: str) -> bool:
    return len(line) >= 20 and bool(_UNFINISHED.search(line[-1:])) and following[:1].islower()


def _text(row: Row) -> str:
    return " ".join(piece.text for piece in row)


def _key(row: Row) -> str:
    return _NUMBER.sub("0", _text(row))


def _edge(page: Page, edge: int) -> list[Row]:
    """The rows in the top margin or the bottom one, from the outside in."""
    if edge:
        return [row for row in page.rows[: -_MOST_ROWS - 1 : -1] if row[0].top > (1 - _MARGIN) * page.height]
    return [row for row in page.rows[:_MOST_ROWS] if row[0].bottom < _MARGIN * page.height]


def _outer_rows(page: Page) -> list[Row]:
    return _edge(page, 0) + _edge(page, 1)


def _blocks(page: Page, edge: int) -> Iterator[int]:
    """The counts of a margin's rows after which comes a gap, or nothing."""
    rows = page.rows[::-1] if edge else page.rows
    for count in range(1, len(_edge(page, edge)) + 1):
        if count == len(rows):
            yield count
        else:
            own, inner = rows[count - 1][0], rows[count][0]
            small, large = sorted((own.size, inner.size))
            if abs(inner.bottom - own.bottom) > _APART * large or own.size == small < 0.85 * large:
                yield count


def _running(page: Page, edge: int, seen: list[tuple[str, float]]) -> int:
    """How many rows of a margin are repeated on other pages, or stand with the page's number."""
    rows, found = _edge(page, edge), 0
    for count in _blocks(page, edge):
        block = rows[found:count]
        if count == len(page.rows) or any(_is_heading(_text(row)) for row in block):
            break
        is_numbered = len(block) <= 3 and any(_is_numbered(row, page) for row in block)
        is_repeated = 2 * sum(_is_repeated(row, page, seen) for row in block) > len(block)
        is_tabular = found > 0 and len(block[-1]) > 1 and not is_numbered
        if is_tabular or not (is_numbered or is_repeated):
            break
        found = count
    if found:
        return found
    # With no gap, a line must be the very same, or numbered.
    for row in rows[: min(3, len(page.rows) - 1)]:
        text = _text(row)
        is_same = any(text == other for other, _ in seen) and _is_outermost(row, page)
        is_heading = _is_heading(text) or is_answers([piece.text for piece in row]) or len(text) > 100
        if is_heading or not (_is_repeated(row, page, seen) and (is_same or _is_numbered(row, page))):
            break
        found += 1
    return found


def _is_heading(text: str) -> bool:
    """What the words below depend on stays with them, even if it is repeated."""
    return text.endswith(":") or section_titled(text) not in {None, "narrative"}


def _is_outermost(row: Row, page: Page) -> bool:
    return min(row[0].top, page.height - row[0].bottom) < _OUTER_MARGIN * page.height


def _is_repeated(row: Row, page: Page, seen: list[tuple[str, float]]) -> bool:
    """At the same height on a page nearby, but for its figures."""
    key = _key(row)
    return any(
        abs(row[0].top / page.height - top) < 0.015 and key == _NUMBER.sub("0", other) for other, top in seen
    )


def _is_numbered(row: Row, page: Page) -> bool:
    """A bare figure must be this page's own number, since it could as well be a result."""
    for piece in row:
        found = _PAGE_NUMBER.search(piece.text) or (len(row) == 1 and _BARE_NUMBER.fullmatch(piece.text))
        if found and (found[0][0].isalpha() or _NUMBER.findall(found[0])[0] == str(page.number)):
            return True
    return False


def _mend_sentence(page: Page, own: list[int], following: Page, theirs: list[int]) -> None:
    """Widens the margins at a page's break, if a sentence runs on past lines that occur only there."""
    for foot in _possible_margins(page, 1, own[1]):
        for head in _possible_margins(following, 0, theirs[0]):
            if _is_open(_text(page.rows[-1 - foot]), _text(following.rows[head])):
                own[1], theirs[0] = foot, head
                return


def _possible_margins(page: Page, edge: int, known: int) -> list[int]:
    """The widest first. The further rows stand well apart from the body, and no sentence goes on in them."""
    rows = page.rows[::-1] if edge else page.rows
    found = [known] if known < len(rows) else []
    for count in range(known + 1, min(known + 3, len(_edge(page, edge)), len(rows) - 1) + 1):
        own, inner, text = rows[count - 1][0], rows[count][0], _text(rows[count - 1])
        if text[0].islower() or _is_heading(text) or not _is_outermost(rows[count - 1], page):
            break
        if abs(inner.bottom - own.bottom) > _APART * max(own.size, inner.size):
            found.append(count)
    return found[::-1]
