"""How far a cue reaches through the clauses and lists around it. Offsets are into the plain bytes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from icd_model.context.cues import PUNCTUATION, Cue, Cues, Mark, Reach, phrase_of

LONGEST_SCOPE = 400

_LONGEST_LIST = 200
_LONGEST_LOOK_BACK = 100
_ITEM_WORDS = 4
_FIRST_ITEM_WORDS = 12
_WRAPPED_LINE = 50
_WORD = re.compile(rb"[a-z0-9]+")
_LEAD = re.compile(rb" *(?::[ \n-]*|\n(?![\n-]) *)?")
_BULLET = re.compile(rb"\n *(?:-|\d+[.)] )")
_HEADING_END = re.compile(rb"(?: +[a-z]+){0,3} *:[ \n-]*| *\n[ \n-]*")
_SEPARATORS = (Mark.COMMA, Mark.AND, Mark.OR)


class _Item(NamedTuple):
    joined_by: Mark | None
    edge: int
    """The item's far side, seen from the cue."""
    words: int


@dataclass(frozen=True, slots=True)
class Clauses:
    cues: Cues
    text: str
    plain: bytes
    offsets: Sequence[int]
    in_cue: bytearray
    """1 under each cue; 2 under each lookalike."""
    open_lists: bool
    """Whether commas alone make a list. On a certificate they part one cause from the next."""

    def ahead(self, cue_end: int, cue: Cue) -> int:
        """Where the scope of a negation or a doubt ends; `cue_end` if it has none."""
        reach = cue.reach
        lead = _LEAD.match(self.plain, cue_end)
        start = lead.end() if lead and reach is not Reach.WORD else cue_end
        first, *others = self._items_ahead(start, cue.context == "negated")
        if not first.words:
            return cue_end
        if first.words > _FIRST_ITEM_WORDS:
            return self._after_words(start, _FIRST_ITEM_WORDS)
        closers = (Mark.AND, Mark.OR) if reach is Reach.LIST else (Mark.OR,)
        end, closed, short = None, False, True
        for item in others:
            if item.joined_by in closers and (item.joined_by is Mark.OR or item.words <= _ITEM_WORDS):
                end, closed = item.edge, True
            elif closed or item.joined_by is not Mark.COMMA or item.words > 2 * _ITEM_WORDS:
                break
            elif (short := short and item.words < _ITEM_WORDS) and reach is Reach.LIST and self.open_lists:
                end = item.edge
        if reach is Reach.WORD and first.words > _ITEM_WORDS:
            end = None
        return end or (self._after_words(start, 1) if reach is Reach.WORD else first.edge)

    def behind(self, cue_start: int, reach: Reach) -> int:
        """Where the scope of a cue that follows its mention starts; `cue_start` if it has none."""
        floor = max(0, cue_start - _LONGEST_LOOK_BACK)
        end = floor + len(self.plain[floor:cue_start].rstrip(b" :(-"))
        items, panel = self._items_behind(floor, end)
        first, *others = items
        if not first.words:
            return cue_start
        if reach is Reach.RESULT and panel is not None:
            return panel
        if reach in (Reach.WORD, Reach.RESULT):
            return end - 1
        start = first.edge
        if reach is Reach.LIST and others and (self.open_lists or others[0].joined_by is not Mark.COMMA):
            for item in others:
                if not 0 < item.words < _ITEM_WORDS:
                    break
                start = item.edge
        elif others and others[0].joined_by is Mark.OR:
            start = others[0].edge
        return start

    def about_relative(self, cue_start: int, cue_end: int, reach: Reach) -> int:
        """Where the words about a relative end; `cue_end` if the relative only speaks or accompanies."""
        start, listed = cue_end, False
        if reach is Reach.HEADING:
            if heading := _HEADING_END.match(self.plain, cue_end):
                start, listed = heading.end(), b"\n" in heading[0]
            # Without its colon, an abbreviation such as FH may name a disease.
            if cue_end - cue_start <= 2 and not self.plain.startswith((b":", b" :"), cue_end):
                return cue_end
        elif self.cues.speaks.match(self.plain, cue_end) or self.cues.accompanies.search(
            self.plain, max(0, cue_start - 40), cue_start
        ):
            return cue_end
        limit = min(len(self.plain), cue_start + LONGEST_SCOPE)
        clause_start = None
        for mark, at, after in self._marks(start, limit):
            if mark is Mark.COLON and self.in_cue.find(1, max(0, at - 20), at) < 0:
                # Another heading: its words are not the relative's either.
                return max(cue_end, self.plain.rfind(b"\n", start, at), clause_start or 0)
            opens_clause = clause_start is not None and not self.plain[clause_start:at].strip()
            if mark is Mark.TURN or (mark is Mark.VERB and opens_clause):
                return at
            if mark is Mark.NEWLINE and not (listed and _BULLET.match(self.plain, at)):
                return at
            if mark is Mark.END and not listed and not self._closes_aside(start, at):
                return at
            if mark in (Mark.COMMA, Mark.AND, Mark.END):
                clause_start = after
        return limit

    def _closes_aside(self, start: int, at: int) -> bool:
        return self.plain[at : at + 1] == b")" and b"(" in self.plain[start:at]

    def _items_ahead(self, start: int, negation: bool) -> list[_Item]:
        items: list[_Item] = []
        joined_by = None
        end = min(len(self.plain), start + _LONGEST_LIST)
        for mark, at, after in self._marks(start, end):
            if mark is Mark.PANEL or (mark is Mark.SHIELD and not negation):
                continue
            # A later item that has a cue of its own leaves the list there.
            if items and (own := self.in_cue.find(1, start, at)) >= 0:
                end = own
                break
            if mark not in _SEPARATORS:
                # Before a colon stands the next heading, and before a verb its subject: no item of the list.
                end = start if items and mark in (Mark.COLON, Mark.VERB) and joined_by is not Mark.OR else at
                break
            if (words := len(self.plain[start:at].split())) or not items:
                items.append(_Item(joined_by, at, words))
            joined_by, start = mark, after
        if (words := len(self.plain[start:end].split())) or not items:
            items.append(_Item(joined_by, end, words))
        return items

    def _items_behind(self, floor: int, end: int) -> tuple[list[_Item], int | None]:
        """The items from the cue backwards, and the end of a panel's name if that is what precedes them."""
        items: list[_Item] = []
        joined_by, panel = None, None
        for mark, at, after in reversed(list(self._marks(floor, end))):
            if (own := self.in_cue.rfind(1, after, end)) >= 0:
                # The words before an earlier cue are that cue's.
                floor = end if items else own + 1
                break
            if mark not in _SEPARATORS:
                floor, panel = after, after if mark is Mark.PANEL else None
                if items and mark is Mark.VERB:
                    floor = end
                break
            items.append(_Item(joined_by, after, len(self.plain[after:end].split())))
            joined_by, end = mark, at
        return [*items, _Item(joined_by, floor, len(self.plain[floor:end].split()))], panel

    def _marks(self, start: int, end: int) -> Iterator[tuple[Mark, int, int]]:
        plain, in_cue, marks = self.plain, self.in_cue, self.cues.marks
        for match in self.cues.mark_finder.finditer(plain, max(0, start - 1), end):
            at, after = match.span()
            mark = PUNCTUATION.get(plain[at])
            if mark and at >= start and not in_cue[at] and not (mark is Mark.NEWLINE and self._wraps(at)):
                yield mark, at, at + 1
            if phrase := plain[at + 1 : after]:
                mark = marks.get(phrase) or marks[phrase_of(phrase)]
                if not in_cue[at + 1] or mark is Mark.OR:
                    yield mark, at + 1, after

    def _wraps(self, at: int) -> bool:
        """Whether a line break falls within a sentence."""
        if at == 0 or self.plain[at + 1 : at + 9].lstrip(b" ")[:1] in b"\n-":
            return False
        line = self.plain[max(0, at - _WRAPPED_LINE) : at].rpartition(b"\n")[2]
        last = line.rstrip().rpartition(b" ")[2]
        if last.endswith(b",") or last in self.cues.links or self.cues.marks.get(last) in _SEPARATORS:
            return True
        following = self.offsets[at + 1]
        return len(line) == _WRAPPED_LINE and self.text[following : following + 8].lstrip()[:1].islower()

    def _after_words(self, start: int, count: int) -> int:
        words = islice(_WORD.finditer(self.plain, start, start + _LONGEST_LIST), count)
        return max((word.end() for word in words), default=start)
