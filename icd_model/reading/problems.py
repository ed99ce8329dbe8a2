"""Within a report's diagnoses, tells each problem's title from the reasoning and the plan under it.

>>> from icd_model.records.passages import Passage
>>> from icd_model.text.analysis import analyse
>>> from icd_model.text.context.cues import load_cues
>>> text = "Assessment:\\n1. Gout - flaring since Monday\\n- may cause nausea\\n2. Asthma"
>>> outline = outline_of(analyse([Passage(0, text)], load_cues("en")), 0)
>>> [text[x.start : x.title_end] for x in outline.problems]
['1. Gout ', '2. Asthma']
"""

from itertools import groupby
from typing import NamedTuple

from icd_model.text.analysis import Analysis, Part
from icd_model.text.context.cues import DIAGNOSES
from icd_model.text.tokeniser import WORD, Symbol

_TITLE_WORDS = 12
_FURTHER_TITLE_WORDS = 6


class Problem(NamedTuple):
    start: int
    title_end: int
    end: int


class Outline(NamedTuple):
    parts: list[Part]
    """The sections of diagnoses."""
    problems: list[Problem]
    """Empty if those are only prose."""


class _Token(NamedTuple):
    start: int
    end: int
    symbol: int
    item: int
    silent: bool


def outline_of(analysis: Analysis, passage: int) -> Outline:
    parts = [part for part in analysis.sections_of(passage) if part.section in DIAGNOSES]
    tokens, problems = analysis.tokens, []
    own = slice(*tokens.starts[passage : passage + 2])
    for part in parts:
        first, last = (own.start + x for x in tokens.start[own].searchsorted([part.start, part.end]))
        columns = (tokens.start, tokens.end, tokens.symbol, analysis.items, tokens.silent)
        listed = map(_Token._make, zip(*(column[first:last].tolist() for column in columns), strict=True))
        problems += _problems(_lines(list(listed)))
    return Outline(parts, problems)


def _lines(tokens: list[_Token]) -> list[list[_Token]]:
    """A numbered item opens a line wherever it stands. The section's heading is left out."""
    lines: list[list[_Token]] = [[]]
    for token in tokens[next((at for at, x in enumerate(tokens) if not x.silent), len(tokens)) :]:
        if token.symbol == Symbol.LINE_BREAK or token.item > 0:
            lines.append([])
        if token.symbol != Symbol.LINE_BREAK:
            lines[-1].append(token)
    return [line for line in lines if any(x.symbol >= WORD and not x.silent for x in line)]


def _problems(lines: list[list[_Token]]) -> list[Problem]:
    is_numbered, problems = any(line[0].item > 0 for line in lines), list[Problem]()
    if len(lines) == 1 and not is_numbered:
        return []
    head = 0
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        item, title = line[0].item, _title(line)
        is_short = _words(title) <= _TITLE_WORDS
        if line[0].silent and line[0].symbol != Symbol.DIGIT:
            opens = False
        elif item < 0:
            opens = not problems or head < 0
        elif item == 0 and is_numbered:
            opens = False
        else:
            opens = item > 0 or (is_short and (title is line or _words(title) <= _FURTHER_TITLE_WORDS))
            opens |= bool(following and following[0].item < 0 and _words(line) <= 2 * _TITLE_WORDS)
        if opens:
            head = item
            problems.append(Problem(line[0].start, title[-1].end + 1, line[-1].end))
        elif problems:
            problems[-1] = problems[-1]._replace(end=line[-1].end)
    return problems


def _title(line: list[_Token]) -> list[_Token]:
    """Up to a colon or a dash, or to the first sentence that is too long to be only another diagnosis."""
    cut = next((at for at, x in enumerate(line) if at > 1 and x.symbol in {Symbol.COLON, Symbol.DASH}), None)
    if cut is None and len(line) > 1 and line[1].symbol in {Symbol.COLON, Symbol.DASH}:
        cut = 1
    title: list[_Token] = []
    for is_stop, run in groupby(line[:cut], lambda token: token.symbol == Symbol.STOP):
        sentence = list(run)
        if title and not is_stop and _words(sentence) > _FURTHER_TITLE_WORDS:
            break
        title += sentence
    return line if len(title) == len(line) else title


def _words(tokens: list[_Token]) -> int:
    return sum(token.symbol >= WORD for token in tokens)
