"""Reads the boxes of a form, so that what was left unticked is not the patient's.

>>> filled_in("[x] Gout  [ ] Asthma")
'•   Gout  •         '
>>> filled_in("Gout: ☒ Yes ☐ No\\nAsthma: ☐ Yes ☒ No").split()
['Gout', ';', ';']
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from icd_model.languages.forms import NO, UNSURE, YES, answer, section_titled
from icd_model.text.marks import (
    ANY_TICK,
    BOX,
    BOX_IN_A_GRID,
    BOX_OR_BULLET,
    MAY_BE_A_FORM,
    MIXED_BULLETS,
    MORE_BOXES,
    with_usual_marks,
)

_ANSWER = "|".join(sorted({*YES, *NO, *UNSURE, "don't know", "not sure"}, key=len, reverse=True))
_ANSWER_AFTER = re.compile(rf"[ \t\xa0|]{{0,8}}({_ANSWER})(?![\w'-])", re.IGNORECASE)
_ANSWER_BEFORE = re.compile(rf"(?<![\w'-])({_ANSWER})[ \t\xa0|:]{{0,8}}\Z", re.IGNORECASE)
_ROW_OF_ANSWERS = re.compile(
    rf"^\|?(?: *(?:{_ANSWER}|{BOX.pattern.replace('?P<tick>', '?:')}) *(?:\||\r?$)){{2,40}}\r?$",
    re.IGNORECASE | re.MULTILINE,
)
_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_CELL = re.compile(r"[^|\t ]+(?: [^|\t ]+)*")
_WORD = re.compile(r"\S+")
_BAR = re.compile(r"[|\t]")
_LETTER = re.compile(r"[^\W\d_]")
_SENTENCE_END = re.compile(r"(?<=\w{3})\.\s+(?=[A-ZÀ-ÞА-Я])")
_ITEM_END = re.compile(rf"{_SENTENCE_END.pattern}|(?<=\w)[ .]{{0,4}}[|\t](?=[^|\t:]{{1,40}}:)")
_LABEL_START = re.compile(rf"{_SENTENCE_END.pattern}|:(?=[^:]{{0,8}}\w)")
_WRAPPED_LINE, _WIDEST_GRID = 30, 40


class _Box(NamedTuple):
    start: int
    end: int
    is_ticked: bool


class _Column(NamedTuple):
    """One of a grid's answers."""

    is_yes: bool
    bars: int
    """How many stand before it."""
    middle: float


def filled_in(text: str) -> str:
    """A text of the same length, with punctuation for the boxes and spaces for what was not chosen."""
    text = with_usual_marks(text)
    is_form = MAY_BE_A_FORM.search(text) or ("|" in text and _ROW_OF_ANSWERS.search(text))
    return "".join(_Reader(text).characters) if is_form else text


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.characters = text, list(text)
        self._lines = [line.span() for line in _LINE.finditer(text)]
        self._has_radio = any(mark in text for mark in "◉⦿🔘")
        has_ticks = bool(ANY_TICK.search(text))
        self._trailing = self._boxes_under_labels()
        grid: list[_Column] = []
        for number, (start, end) in enumerate(self._lines):
            if not grid and self._read_answers_below(number):
                continue
            if columns := self._answer_columns(start, end):
                grid = columns
            elif not (grid and self._read_row(start, end, grid)):
                is_short = start - self._lines[number - 1][1] <= 2 and end - start < 2 * _WRAPPED_LINE
                grid = grid if is_short else []
                if boxes := self._boxes(start, end, has_ticks):
                    self._read_line(number, boxes)

    def _line(self, number: int) -> str:
        return self.text[slice(*self._lines[number])] if 0 <= number < len(self._lines) else ""

    def _boxes_under_labels(self) -> set[int]:
        """The lines that hold only the box of the line above, as the last of such a run shows."""
        found: set[int] = set()
        for number in range(len(self._lines) - 1, 0, -1):
            if BOX.fullmatch(self._line(number).strip()) and not BOX.search(self._line(number - 1)):
                below = self._line(number + 1)
                is_last = not below or self._lines[number + 1][0] - self._lines[number][1] > 2
                if is_last or section_titled(below) or number + 2 in found:
                    found.add(number)
        return found

    def _read_answers_below(self, number: int) -> bool:
        """Whether the line is a row of answers to the questions that head their columns."""
        above = number - 1 - (not _LETTER.search(self._line(number - 1)))
        if above < 0 or not _ROW_OF_ANSWERS.match(line := self._line(number)):
            return False
        asked, said = list(_CELL.finditer(self.text, *self._lines[above])), _CELL.findall(line)
        if len(asked) != len(said) or any(answer(x[0]) is not None or BOX.search(x[0]) for x in asked):
            return False
        for question, cell in zip(asked, said, strict=True):
            if not (answer(cell) or ANY_TICK.match(cell)):
                self._blank(*question.span())
        self._blank(*self._lines[number])
        return True

    def _boxes(self, start: int, end: int, has_ticks: bool) -> list[_Box]:
        found = list(BOX_OR_BULLET.finditer(self.text, start, end))
        if not (
            has_ticks or MIXED_BULLETS.search(self.text, start, end) or BOX.search(self.text, start, end)
        ):
            return []
        # Under a solid bullet, a ring that opens a line is only the next level of a list.
        if len(found) == 1 and found[0][0] in "■●○" and not (found[0][0] == "○" and self._has_radio):
            return []
        return [_Box(*box.span(), bool(box["tick"])) for box in found]

    def _answer_columns(self, start: int, end: int) -> list[_Column]:
        """Those of a grid, if this line is its header: `Condition | Yes | No`."""
        line = self.text[start:end]
        if len(line) > 10 * _WIDEST_GRID:
            return []
        found = list(_CELL.finditer(line))
        cells = [(x, answer(x[0])) for x in (found if len(found) > 1 else list(_WORD.finditer(line))[-2:])]
        said = [is_yes for _, is_yes in cells if is_yes is not None]
        is_only_yes = said == [True] and cells[-1][1] and "|" in line
        if not (is_only_yes or len(set(said)) == 2) or BOX_IN_A_GRID.search(line):
            return []
        columns = [
            _Column(is_yes, len(_BAR.findall(line, 0, cell.start())), sum(cell.span()) / 2)
            for cell, is_yes in cells
            if is_yes is not None
        ]
        # `Asthma | No | Yes` may as well be a row of answers, so it keeps its words unless marks follow.
        below = self.text[end : end + 20 * _WIDEST_GRID]
        if not BOX_IN_A_GRID.search(below):
            return []
        for cell, is_yes in cells:
            # `Condition` here heads a column, and no section about the patient's condition.
            if is_yes is not None or section_titled(cell[0]) == "other":
                self._blank(start + cell.start(), start + cell.end())
        return columns

    def _read_row(self, start: int, end: int, grid: list[_Column]) -> bool:
        """Whether the line is a row of the grid. Several grids may stand side by side."""
        line = self.text[start:end]
        boxes = [_Box(*x.span(), bool(x["tick"])) for x in BOX_IN_A_GRID.finditer(line)]
        bars = [bar.start() for bar in _BAR.finditer(line)]
        is_ruled = len(bars) >= grid[-1].bars > 0
        if len(boxes) > _WIDEST_GRID or not (boxes or is_ruled) or any(map(_is_yes, _CELL.findall(line))):
            return False
        if not _LETTER.search(line):
            return True
        if len(boxes) == len(grid):
            places = [(box.start, box.end) for box in boxes]
        elif not all(_stands_alone(line, box) for box in boxes):
            return False
        elif bars:
            edges = [-1, *bars, *[len(line)] * (grid[-1].bars + 1)]
            places = [(min(edges[x.bars] + 1, len(line)), edges[x.bars + 1]) for x in grid]
            if any(_LETTER.search(BOX_IN_A_GRID.sub("", line[low:high])) for low, high in places):
                return False
            if not boxes and section_titled(line):
                return True
        else:
            nearest = {min(grid, key=lambda x: abs(x.middle - box.start)): box for box in boxes}
            spot = [min(int(x.middle), len(line)) for x in grid]
            places = [nearest[x][:2] if x in nearest else (at, at) for x, at in zip(grid, spot, strict=True)]
        ticked = [any(x.is_ticked and low <= x.start < high for x in boxes) for low, high in places]
        groups: list[list[int]] = [[0]]
        for at in range(1, len(grid)):
            if _LETTER.search(line, places[at - 1][1], places[at][0]):
                groups.append([])
            groups[-1].append(at)
        answers = [
            _Box(
                start + places[x[0]][0],
                start + places[x[-1]][1],
                any(ticked[n] and grid[n].is_yes for n in x),
            )
            for x in groups
        ]
        self._read_answers(start, end, answers)
        return True

    def _read_line(self, number: int, boxes: list[_Box]) -> None:
        start, end = self._lines[number]
        answers = list(self._answers(start, end, boxes))
        answered = {box for _, own in answers for box in own}
        if others := [box for box in boxes if box not in answered]:
            self._read_items(number, others, [whole.start for whole, _ in answers])
        if answers:
            asked = self._lines[number - 1][0] if number else start
            is_below = len(answers) == 1 and not others and not self._says_more(start, end, answers[0][0])
            is_below = is_below and not BOX.search(self.text, asked, start)
            self._read_answers(asked if is_below else start, end, [whole for whole, _ in answers], others)

    def _says_more(self, start: int, end: int, box: _Box) -> bool:
        return bool(_LETTER.search(self.text, start, box.start) or _LETTER.search(self.text, box.end, end))

    def _answers(self, start: int, end: int, boxes: list[_Box]) -> Iterator[tuple[_Box, list[_Box]]]:
        """Each run such as `☐ Yes ☒ No` as one box, which is ticked if the answer is yes."""
        text = self.text
        after = [_ANSWER_AFTER.match(text, box.end, end) for box in boxes]
        before = [_ANSWER_BEFORE.search(text, max(start, box.start - 24), box.start) for box in boxes]
        words = before if sum(map(bool, before)) > sum(map(bool, after)) else after
        runs: list[list[tuple[_Box, re.Match[str]]]] = []
        reached = -1
        for box, word in zip(boxes, words, strict=True):
            if word:
                low = min(box.start, word.start(1))
                is_repeated = bool(runs) and any(x[1].lower() == word[1].lower() for _, x in runs[-1])
                if not runs or is_repeated or _LETTER.search(text, reached, low):
                    runs.append([])
                runs[-1].append((box, word))
                reached = max(box.end, word.end(1))
        for run in runs:
            (first, opening), (last, closing) = run[0], run[-1]
            low, high = min(first.start, opening.start(1)), max(last.end, closing.end(1))
            is_yes = [bool(answer(word[1])) for _, word in run]
            # By itself, `☐ No fever` is an item, and `Fever ☐ No` says nothing.
            is_alone = not _LETTER.search(text, high, end) and first.is_ticked | is_yes[0]
            if (len(run) > 1 and any(is_yes)) or (is_alone and _LETTER.search(text, start, low)):
                chosen = any(box.is_ticked and yes for (box, _), yes in zip(run, is_yes, strict=True))
                yield _Box(low, high, chosen), [box for box, _ in run]

    def _read_answers(
        self, start: int, end: int, answers: list[_Box], items: list[_Box] | None = None
    ) -> None:
        """The question stands before its answer, unless the line opens with an answer."""
        leads = not _LETTER.search(self.text, start, answers[0].start)
        edges = [start, *(edge for box in answers for edge in box[:2]), end]
        for number, box in enumerate(answers):
            low, high = edges[2 * (number + leads) : 2 * (number + leads) + 2]
            self._blank(box.start, box.end, "•" if leads else ";")
            if not box.is_ticked:
                self._blank(low if leads else self._label_start(low, high), high)
                if not leads and box is answers[-1] and not items and ":" not in self.text[box.end : end]:
                    self._blank(box.end, self._item_end(box.end, end))
            elif not leads:
                # `Asthma? ☒ Yes` leaves no doubt.
                label = self.text[low:high].rstrip(" \t\r\n|:?")
                self._blank(low + len(label), high)

    def _read_items(self, number: int, boxes: list[_Box], answers: list[int]) -> None:
        text, (start, end) = self.text, self._lines[number]
        lead = text[start : boxes[0].start]
        has_lead = bool(_LETTER.search(lead)) and not section_titled(lead)
        is_last = not _LETTER.search(text, boxes[-1].end, end)
        trails = has_lead and (is_last or ("|" in lead and _stands_alone(text, boxes[0], start, end)))
        is_list = lead.rstrip().endswith(":") and not trails
        edges = [start, *(edge for box in boxes for edge in box[:2]), end]
        for at, box in enumerate(boxes):
            goes_on = is_list and not (at and _ANSWER_AFTER.match(text, boxes[at - 1].end, end))
            is_list = goes_on
            is_first = not any(x.is_ticked for x in boxes[max(at - _WIDEST_GRID, 0) : at])
            mark = (" " if is_first or not box.is_ticked else ",") if goes_on else ";" if trails else "•"
            self._blank(box.start, box.end, mark)
            if box.is_ticked:
                continue
            if trails:
                self._blank(self._label_start(edges[2 * at], box.start), box.start)
                if len(boxes) == 1:
                    self._blank(box.end, self._item_end(box.end, end))
            elif number in self._trailing:
                self._blank(*self._lines[number - 1])
            elif (stop := self._item_end(box.end, edges[2 * at + 3])) < end:
                self._blank(box.end, stop)
            else:
                self._blank(box.end, self._wrapped_end(number, is_last))
        is_unanswered = len(boxes) > 1 and not any(box.is_ticked for box in boxes) and not answers
        if is_unanswered and has_lead and is_list and not MORE_BOXES.match(text, end):
            self._blank(self._label_start(start, boxes[0].start), boxes[0].start)

    def _label_start(self, start: int, end: int) -> int:
        """Past an earlier sentence, or the title of the whole line."""
        return max((x.end() for x in _LABEL_START.finditer(self.text, start, end)), default=start)

    def _item_end(self, start: int, end: int) -> int:
        found = _ITEM_END.search(self.text, start, end)
        return found.start() if found else end

    def _wrapped_end(self, number: int, is_bare: bool) -> int:
        """An item goes on where it wraps, and in its sub-items. A box by itself is the next line's."""
        for at in range(number + 1, len(self._lines)):
            (start, end), (following, last) = self._lines[at - 1 : at + 1]
            line = self.text[following:last]
            wraps = line.lstrip()[:1].islower() and (end - start >= _WRAPPED_LINE or line[0].isspace())
            wraps = wraps or _indent(line) > _indent(self._line(number)) + 1
            is_label = is_bare and at == number + 1 and not _LETTER.search(self.text, start, end)
            if following - end > 2 or not (wraps or is_label) or BOX_OR_BULLET.search(line):
                return end
        return self._lines[-1][1]

    def _blank(self, start: int, end: int, mark: str = " ") -> None:
        for at in range(start, end):
            if self.characters[at] not in "\r\n":
                self.characters[at] = mark if at == start else " "


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_yes(cell: str) -> bool:
    return answer(cell) is True


def _stands_alone(text: str, box: _Box, start: int = 0, end: int | None = None) -> bool:
    """Whether nothing else is in its cell."""
    before, after = (
        text[max(start, box.start - 2) : box.start],
        text[box.end : min(box.end + 2, end or len(text))],
    )
    return all(not x.strip() or bool(_BAR.search(x)) for x in (before, after))
