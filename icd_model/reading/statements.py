"""Splits a report's diagnoses into statements, and tells a problem's title from its plan.

>>> from icd_model.records.passages import Passage
>>> from icd_model.text.analysis import analyse
>>> from icd_model.text.context.cues import load_cues
>>> text = "Assessment:\\n1. Gout - it has flared since Monday\\n- may cause nausea\\n2. Hernia - umbilical"
>>> found = statements_of(analyse([Passage(0, text)], load_cues("en")), 0)
>>> [text[x.span.start : x.span.end] for x in found if x.form is Form.TITLE]
['Gout', 'Hernia - umbilical']
"""

from collections.abc import Iterator
from enum import IntEnum, auto
from itertools import takewhile
from typing import NamedTuple

from icd_model.records.documents import Span
from icd_model.text.analysis import Analysis, Part
from icd_model.text.context.cues import Section
from icd_model.text.tokeniser import SENTENCE, WORD, Symbol

_TITLE_WORDS, _FURTHER_TITLE_WORDS, _BARE_LIST_WORDS = 12, 6, 60
_QUALIFIER_WORDS = 4
_MOST_WORDS = 60
"""A longer run with no full stop is cut, which bounds the cost of linking it."""
_ENDING_A_TITLE = {Symbol.COLON, Symbol.DASH}


class Form(IntEnum):
    TITLE = 0
    """The name of a problem, or an item of a list."""
    PROSE = auto()
    DETAIL = auto()
    """The reasoning or the plan under a title."""
    MENTION = auto()
    """The words around a mention in the body of the report."""


class Statement(NamedTuple):
    span: Span
    section: Section
    form: Form
    problem: int = 0
    """Counted through the report. A paragraph of prose is one."""
    place: int = 0
    """Among the statements of its problem."""


class _Token(NamedTuple):
    start: int
    end: int
    symbol: int
    pause: int
    item: int
    silent: bool


def statements_of(analysis: Analysis, passage: int) -> list[Statement]:
    """Those of the final diagnoses, the provisional ones, the complaint and the complications.

    A short text with none of these is itself a list of diagnoses.
    """
    tokens, sections = analysis.tokens, analysis.sections_of(passage)
    own = slice(*tokens.starts[passage : passage + 2])
    parts = [part for part in sections if part.section <= Section.COMPLICATIONS]
    if not parts and (tokens.symbol[own] >= WORD).sum() <= _BARE_LIST_WORDS:
        edges = [0, *(x for part in sections for x in part[:2]), len(analysis.passages[passage].text)]
        parts = [Part(*pair, Section.DIAGNOSES) for pair in zip(edges[::2], edges[1::2], strict=True)]
    found: list[Statement] = []
    for part in parts:
        first, last = (own.start + x for x in tokens.start[own].searchsorted([part.start, part.end]))
        columns = (tokens.start, tokens.end, tokens.symbol, tokens.pause, analysis.items, tokens.silent)
        listed = map(_Token._make, zip(*(column[first:last].tolist() for column in columns), strict=True))
        for opens, form, words in _statements(_lines(list(listed))):
            problem, place = (found[-1].problem, found[-1].place + 1) if found else (0, 0)
            span = Span(words[0].start, words[-1].end)
            found.append(Statement(span, part.section, form, problem + opens, 0 if opens else place))
    return found


def _lines(tokens: list[_Token]) -> list[list[_Token]]:
    """A numbered item opens a line wherever it stands, and so does what follows a heading."""
    lines: list[list[_Token]] = [[]]
    for token in tokens:
        if token.symbol == Symbol.LINE_BREAK or token.item > 0:
            lines.append([])
        if token.symbol != Symbol.LINE_BREAK and (lines[-1] or len(lines) > 1 or not token.silent):
            lines[-1].append(token)
    return [line for line in lines if any(x.symbol >= WORD and not x.silent for x in line)]


def _statements(lines: list[list[_Token]]) -> Iterator[tuple[bool, Form, list[_Token]]]:
    """Each with whether it opens a problem."""
    is_numbered = any(line[0].item > 0 for line in lines)
    head: int | None = None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        item, (first, *rest) = line[0].item, _sentences(line)
        if line[0].silent and line[0].symbol != Symbol.DIGIT and head is not None:
            opens = False
        elif item < 0:
            opens = head is None or head < 0
        elif item == 0 and is_numbered and head is not None:
            opens = False
        else:
            opens = item > 0 or len(first) <= _TITLE_WORDS
            opens |= bool(following and following[0].item < 0 and not rest)
        head = item if opens else head
        is_prose = head is None or (head == 0 and item == 0 and len(first) > _TITLE_WORDS and not opens)
        form = Form.TITLE if opens else Form.PROSE if is_prose else Form.DETAIL
        yield opens or is_prose, form, first
        for sentence in rest:
            # `Gout. Asthma.` is a list on one line, until a longer sentence or a colon shows a plan.
            is_listed = (
                len(sentence) <= _FURTHER_TITLE_WORDS + 3 * (item == 0) and sentence[0].pause == SENTENCE
            )
            if form is Form.TITLE and not (is_listed and item == 0):
                form = Form.DETAIL if item or sentence[0].pause != SENTENCE else Form.PROSE
            yield form is Form.TITLE, form, sentence


def _sentences(line: list[_Token]) -> list[list[_Token]]:
    """The words of each. A colon or a dash ends the first, or else the few words that qualify it do."""
    found: list[list[_Token]] = [[]]
    end = len(line)
    for at, token in enumerate(line):
        if found[-1] and len(found) == 1 and at < end == len(line) and token.symbol in _ENDING_A_TITLE:
            end = _qualifier_end(line, at)
        if found[-1] and (at == end or token.pause == SENTENCE or len(found[-1]) >= _MOST_WORDS):
            found.append([])
        if token.symbol >= WORD and (found[-1] or not token.silent or token.symbol == Symbol.DIGIT):
            found[-1].append(token)
    return list(filter(None, found))


def _qualifier_end(line: list[_Token], mark: int) -> int:
    """Where the clause after a mark ends, if it is short, and otherwise the mark's own place."""
    words = [at for at in range(mark, min(len(line), mark + _MOST_WORDS)) if line[at].symbol >= WORD]
    clause = words[:1] + list(takewhile(lambda at: not line[at].pause, words[1:]))
    return clause[-1] + 1 if 0 < len(clause) <= _QUALIFIER_WORDS else mark
