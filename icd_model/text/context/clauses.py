"""How far a cue reaches through the clauses and lists around it. Places are those of tokens."""

from typing import NamedTuple

import numpy as np

from icd_model.numerics.compiled import inlined, nested
from icd_model.text.context.cues import HISTORICAL, HYPOTHETICAL, NEGATED, Mark, Phrases, Reach, Role
from icd_model.text.context.tagging import (
    CUE,
    LOOKALIKE,
    Cue,
    Tagged,
    has_role,
    is_dash,
    longest_phrase,
    symbol_at,
)
from icd_model.text.tokeniser import WORD, Symbol

LONGEST_SCOPE = 500
"""This and the next two are in characters."""
_LONGEST_LIST = 200
_LONGEST_LOOK_BACK = 100
_ITEM_WORDS = 4
_FIRST_ITEM_WORDS = 12


class _Item(NamedTuple):
    joined_by: int
    edge: int
    """The item's far side, seen from the cue."""
    words: int


@nested
def ahead(text: Tagged, cue: Cue) -> int:
    """Where the scope of a negation or a doubt ends; the cue's own end if it has none."""
    follows_noun = symbol_at(text, cue.first - 1) >= WORD and not text.mark[cue.first - 1]
    narrow = cue.reach == Reach.WORD.value or (cue.reach == Reach.OPENER.value and follows_noun)
    start = cue.last if narrow else _past_lead(text, cue.last)
    is_loose = cue.reach == Reach.CLAUSE.value or (cue.reach == Reach.OPENER.value and not narrow)
    items = _items_ahead(text, start, cue.context == NEGATED, is_loose)
    first, is_list = items[0], cue.reach in (Reach.LIST.value, Reach.CLAUSE.value)
    if not first.words:
        return cue.last
    most = _FIRST_ITEM_WORDS * (1 + (cue.reach == Reach.CLAUSE.value))
    if first.words > most:
        return _after_words(text, start, most)
    end, closed, short = 0, False, True
    for item in items[1:]:
        if item.joined_by == Mark.COMMA.value and cue.context == HISTORICAL and cue.reach != Reach.LIST.value:
            break
        if item.joined_by == Mark.OR.value or (
            is_list and item.joined_by == Mark.AND.value and item.words <= _ITEM_WORDS
        ):
            end, closed = item.edge, True
        elif closed or item.joined_by != Mark.COMMA.value or item.words > 2 * _ITEM_WORDS:
            break
        else:
            short = short and item.words < _ITEM_WORDS
            end = item.edge if short and cue.reach == Reach.LIST.value and not text.is_line else end
    if narrow:
        return end if end and first.words <= _ITEM_WORDS else _after_words(text, start, 1)
    return end or first.edge


@nested
def behind(text: Tagged, cue: Cue, phrases: Phrases) -> int:
    """Where the scope of a cue that follows its mention starts; the cue's own start if it has none."""
    floor, end = int(np.searchsorted(text.start, text.start[cue.first] - _LONGEST_LOOK_BACK)), cue.first
    while end > floor and (
        is_dash(text, end - 1)
        or text.symbol[end - 1] in (Symbol.COLON.value, Symbol.OPENING.value)
        or (has_role(text, end - 1, phrases, Role.FILLER.value) and not text.in_cue[end - 1])
    ):
        end -= 1
    items, panel = _items_behind(text, floor, end)
    if not items[0].words:
        return cue.first
    if cue.reach == Reach.RESULT.value and panel >= 0:
        return panel
    if cue.reach in (Reach.WORD.value, Reach.RESULT.value):
        return end - 1
    start, joined_by = items[0].edge, items[1].joined_by if len(items) > 1 else Mark.NONE.value
    if cue.reach == Reach.LIST.value and not (text.is_line and joined_by == Mark.COMMA.value):
        for item in items[1:]:
            if not 0 < item.words < _ITEM_WORDS:
                break
            start = item.edge
    elif joined_by == Mark.OR.value:
        start = items[1].edge
    return start


@nested
def past_shield(text: Tagged, cue: Cue) -> tuple[int, int]:
    """The later items of `no change in vision, diplopia or tinnitus`; the cue itself if there are none."""
    shielded = False
    for at in range(cue.last, _within(text, cue.first, _LONGEST_LOOK_BACK)):
        mark = text.mark[at]
        if shielded and mark in (Mark.COMMA.value, Mark.OR.value):
            items = _items_ahead(text, text.after_mark[at], False, False)
            closing = [item.edge for item in items if item.joined_by == Mark.OR.value]
            return (at, closing[0]) if len(closing) else (cue.first, cue.last)
        shielded = shielded or (mark == Mark.SHIELD.value and at <= cue.last + 1)
        if (not shielded and at > cue.last) or (mark and mark != Mark.SHIELD.value):
            break
    return cue.first, cue.last


@nested
def series(text: Tagged, cue: Cue, phrases: Phrases) -> tuple[int, int]:
    """The scope of a series, from its lead on; the cue itself if it has none."""
    first, start = _lead(text, cue, phrases)
    if first < 0:
        is_open = has_role(text, cue.last - 1, phrases, Role.LINK.value)
        first, start = cue.first, cue.last
        if not is_open:
            return first, listed_below(text, cue) if _opens_line(text, first) else start
        if _count_commas(text, start) < 2:
            return first, ahead(text, Cue(first, start, cue.context, Reach.LIST.value, cue.side))
    if symbol_at(text, start + (symbol_at(text, start) == Symbol.COLON.value)) == Symbol.LINE_BREAK.value:
        below = listed_below(text, Cue(cue.first, start, cue.context, cue.reach, cue.side))
        if below > start or is_dash(text, start + 2):
            return (first, below) if below > start else (cue.first, cue.last)
    start = _past_lead(text, start)
    numbered, depth, clause = text.item[start - 1] > 0, 0, start
    limit = _within(text, cue.first, LONGEST_SCOPE)
    for at in range(start, limit):
        symbol, mark = text.symbol[at], text.mark[at]
        depth += int(symbol == Symbol.OPENING.value) - int(symbol == Symbol.CLOSING.value)
        goes_on = numbered and at + 1 < limit and text.item[at + 1] > 0
        is_over = symbol in (Symbol.STOP.value, Symbol.QUESTION.value) and not goes_on
        if mark == Mark.COLON.value:
            return first, clause
        if is_over or depth < 0 or mark == Mark.NEWLINE.value or (text.item[at] and not numbered):
            return first, at
        if mark == Mark.TURN.value and not depth:
            return first, at
        clause = at if Mark.COMMA.value <= mark <= Mark.END.value else clause
    return first, limit


@inlined
def _lead(text: Tagged, cue: Cue, phrases: Phrases) -> tuple[int, int]:
    """Where the scope of a series starts, and the token after its lead; -1 if the sentence has none."""
    for at in range(cue.last, _within(text, cue.first, _LONGEST_LIST)):
        symbol = text.symbol[at]
        node, last = longest_phrase(text, at, len(text.word), phrases, Role.LEAD.value)
        if node or symbol == Symbol.COLON.value:
            # One lead may follow another: `include, but are not limited to`.
            following = last + (symbol_at(text, last) == Symbol.COMMA.value)
            node, end = longest_phrase(text, following, len(text.word), phrases, Role.LEAD.value)
            return cue.first if at == cue.last else at, end if node else last
        if symbol <= Symbol.QUESTION.value or symbol == Symbol.BULLET.value:
            break
        # `Risks of bleeding, infection and injury to organs such as the bowel` has begun already.
        is_early = symbol == Symbol.COMMA.value and at == cue.last + 1
        if is_early and has_role(text, cue.last - 1, phrases, Role.LINK.value):
            break
    return -1, -1


@inlined
def _count_commas(text: Tagged, token: int) -> int:
    """In the rest of the sentence; none if a verb comes before the first."""
    count = 0
    for at in range(token, _within(text, token - 1, _LONGEST_LOOK_BACK)):
        mark = text.mark[at]
        if mark in (Mark.END.value, Mark.NEWLINE.value, Mark.TURN.value) or (
            mark == Mark.VERB.value and not count
        ):
            break
        count += mark == Mark.COMMA.value
    return count


@inlined
def _opens_line(text: Tagged, token: int) -> bool:
    return symbol_at(text, token - 1) == Symbol.LINE_BREAK.value


@nested
def listed_below(text: Tagged, cue: Cue) -> int:
    """Where the list ends that a cue leads, as in `Denies:` over its items; the cue's own end if none."""
    token = cue.last
    while token < cue.last + 3 and symbol_at(text, token) >= WORD and cue.reach == Reach.LIST.value:
        token += 1
    has_colon = symbol_at(text, token) == Symbol.COLON.value
    token = token + 1 if has_colon else cue.last
    leads = has_colon or cue.reach in (Reach.LIST.value, Reach.SERIES.value)
    if symbol_at(text, token) != Symbol.LINE_BREAK.value or not leads:
        return cue.last
    # In a list of its own, `- Smoker: denies` or `- Denies` leads nothing.
    line = cue.first
    while symbol_at(text, line - 1) != Symbol.LINE_BREAK.value and line > cue.first - 12:
        line -= 1
    while token < len(text.symbol) and text.symbol[token] == Symbol.LINE_BREAK.value:
        token += 1
    if token >= len(text.symbol) or not (text.item[token] or has_colon):
        return cue.last
    if text.item[line] and not (has_colon and _indent(text, token) > _indent(text, line)):
        return cue.last
    bulleted, indent, end = text.item[token] != 0, _indent(text, token), cue.last
    limit = _within(text, cue.first, LONGEST_SCOPE)
    while token < limit and (text.item[token] != 0) == bulleted and _indent(text, token) >= indent:
        start = token
        while token < limit and text.symbol[token] != Symbol.LINE_BREAK.value:
            own = text.in_cue[token] == CUE and text.mark[token] != Mark.OR.value and not bulleted
            is_heading = token == start and text.in_cue[token] == LOOKALIKE
            if own or is_heading or text.mark[token] in (Mark.TURN.value, Mark.VERB.value, Mark.COLON.value):
                return end
            token += 1
        if token == start or (not bulleted and _count_words(text, start, token) > _ITEM_WORDS):
            break
        end = token
        token += 1
    return end


@inlined
def _indent(text: Tagged, token: int) -> int:
    """Of the token that opens a line."""
    return int(text.start[token] - (text.end[token - 1] if token else 0))


@nested
def rest_of_sentence(text: Tagged, cue: Cue, phrases: Phrases) -> int:
    """Where it turns to the patient's present; the cue's own end if a relative only speaks or accompanies."""
    start, listed, is_label = cue.last, False, False
    if cue.reach == Reach.HEADING.value:
        start, listed = _past_heading(text, cue.last)
        if listed and not _heads_lines(text, cue, start):
            return cue.last
        # Without its colon, an abbreviation such as FH may name a disease.
        short = text.end[cue.last - 1] - text.start[cue.first] <= 2
        if short and symbol_at(text, cue.last) != Symbol.COLON.value:
            return cue.last
    elif cue.reach == Reach.SENTENCE.value:
        start = _past_lead(text, cue.last)
    elif _speaks(text, cue.last, phrases) or _accompanies(text, cue.first, phrases):
        return cue.last
    else:
        is_label = _opens_line(text, cue.first) and symbol_at(text, cue.last) == Symbol.COLON.value
    limit = _within(text, cue.first, LONGEST_SCOPE)
    clause, line, in_aside = -1, cue.last, False
    for at in range(start, limit):
        mark = text.mark[at]
        line = at if text.symbol[at] == Symbol.LINE_BREAK.value else line
        in_aside = in_aside or text.symbol[at] == Symbol.OPENING.value
        if mark == Mark.COLON.value:
            near = int(np.searchsorted(text.end, text.start[at] - 20, side="right"))
            if _first_cue(text, near, at) < 0:
                # Another heading: its words are not the relative's either.
                return max(line, clause)
        opens_clause = mark == Mark.VERB.value and clause >= 0 and not _count_words(text, clause, at)
        # "If he has a fever" does not turn to the patient's present.
        is_subject = cue.context == HYPOTHETICAL and at <= start + 1
        if (mark == Mark.TURN.value and not is_subject) or (opens_clause and cue.context != HYPOTHETICAL):
            return at
        if cue.context == HISTORICAL and at > start and _is_present(text, at, phrases):
            return at
        if mark == Mark.NEWLINE.value and not (listed and is_dash(text, at + 1)):
            return at
        if (
            mark == Mark.END.value
            and not (listed or is_label)
            and not (in_aside and text.symbol[at] == Symbol.CLOSING.value)
        ):
            return at
        if mark in (Mark.COMMA.value, Mark.AND.value, Mark.END.value):
            clause = text.after_mark[at]
    return limit


@inlined
def _heads_lines(text: Tagged, cue: Cue, below: int) -> bool:
    """Neither `No family history` nor an item of a list is a heading for the lines at its own level."""
    line = cue.first
    while not _opens_line(text, line) and line > cue.first - 12:
        line -= 1
    if text.item[line] and is_dash(text, below - 1):
        return _indent(text, below - 1) > _indent(text, line) or bool(
            text.item[below - 1] * text.item[line] < 0
        )
    has_colon = symbol_at(text, cue.last) != Symbol.LINE_BREAK.value
    return _first_cue(text, line, cue.first) < 0 or has_colon


@inlined
def _is_present(text: Tagged, token: int, phrases: Phrases) -> bool:
    return longest_phrase(text, token, len(text.word), phrases, Role.PRESENT.value)[0] != 0


@nested
def _items_ahead(text: Tagged, start: int, negation: bool, is_loose: bool) -> list[_Item]:
    items = [_Item(0, 0, 0) for _ in range(0)]
    joined_by, end = 0, _within(text, start, _LONGEST_LIST)
    for at in range(start, end + 1):
        mark = text.mark[at] if at < end else Mark.END.value
        if not mark or mark == Mark.PANEL.value or (mark == Mark.SHIELD.value and not negation):
            continue
        leads = mark == Mark.VERB.value or (
            mark == Mark.STOP.value and not negation and text.after_mark[at] == at + 1
        )
        if is_loose and leads and not len(items) and at < start + 3:
            continue
        # A later item that has a cue of its own leaves the list there.
        own = _first_cue(text, start, at)
        if len(items) and own >= 0:
            if joined_by == Mark.OR.value:
                items.append(_Item(joined_by, own, 1))
            end = own
            break
        if mark > Mark.OR.value:
            # Before a colon stands the next heading, and before a verb its subject: no item of the list.
            foreign = mark in (Mark.COLON.value, Mark.VERB.value) and joined_by != Mark.OR.value
            end = start if len(items) and foreign else at
            # The shield itself is denied, and may open a finding's name: `no change in bowel habit`.
            end = text.after_mark[at] if mark == Mark.SHIELD.value else end
            break
        words = _count_words(text, start, at)
        if words or not len(items):
            items.append(_Item(joined_by, at, words))
        joined_by, start = mark, text.after_mark[at]
    words = _count_words(text, start, end)
    if words or not len(items):
        items.append(_Item(joined_by, end, words))
    return items


@nested
def _items_behind(text: Tagged, floor: int, end: int) -> tuple[list[_Item], int]:
    """The items from the cue backwards, and the end of a panel's name if that precedes them, or else -1."""
    items = [_Item(0, 0, 0) for _ in range(0)]
    joined_by, panel = 0, -1
    for at in range(end - 1, floor - 2, -1):
        mark, after = (text.mark[at], text.after_mark[at]) if at >= floor else (Mark.END.value, floor)
        if not mark:
            continue
        if _first_cue(text, after, end) >= 0:
            # The words before an earlier cue are that cue's.
            floor = end
            while not len(items) and text.in_cue[floor - 1] != CUE:
                floor -= 1
            break
        if mark > Mark.OR.value:
            floor = end if len(items) and mark == Mark.VERB.value else after
            panel = after if mark == Mark.PANEL.value else -1
            break
        items.append(_Item(joined_by, after, _count_words(text, after, end)))
        joined_by, end = mark, at
    items.append(_Item(joined_by, floor, _count_words(text, floor, end)))
    return items, panel


@inlined
def _within(text: Tagged, first: int, characters: int) -> int:
    """The end of the tokens that lie within some characters of the first's start."""
    last = first
    while last < len(text.end) and text.end[last] - text.start[first] <= characters:
        last += 1
    return last


@inlined
def _first_cue(text: Tagged, first: int, last: int) -> int:
    while first < last and text.in_cue[first] != CUE:
        first += 1
    return first if first < last else -1


@inlined
def _count_words(text: Tagged, first: int, last: int) -> int:
    """`36.5` and `post-operative` are one word each."""
    count = 0
    for token in range(first, last):
        joined = token > first and text.symbol[token - 1] in (Symbol.HYPHEN.value, Symbol.NUMERIC.value)
        count += text.symbol[token] >= WORD and not joined
    return count


@inlined
def _after_words(text: Tagged, token: int, count: int) -> int:
    while count and token < len(text.symbol):
        count -= text.symbol[token] >= WORD
        token += 1
    return token


@inlined
def _past_blanks(text: Tagged, token: int) -> tuple[int, bool]:
    """Passes line breaks and bullets, and tells whether there was a line break."""
    broken = False
    while token < len(text.symbol) and (
        text.symbol[token] == Symbol.LINE_BREAK.value or is_dash(text, token)
    ):
        broken = broken or text.symbol[token] == Symbol.LINE_BREAK.value
        token += 1
    return token, broken


@inlined
def _past_lead(text: Tagged, token: int) -> int:
    """Passes the colon or the single line break between a cue and what it governs."""
    if symbol_at(text, token) == Symbol.COLON.value:
        return _past_blanks(text, token + 1)[0]
    following = symbol_at(text, token + 1)
    goes_on = following != Symbol.LINE_BREAK.value and not is_dash(text, token + 1)
    return token + (symbol_at(text, token) == Symbol.LINE_BREAK.value and goes_on)


@inlined
def _past_heading(text: Tagged, token: int) -> tuple[int, bool]:
    """Where a heading's content starts, and whether that is on another line."""
    if symbol_at(text, token) == Symbol.LINE_BREAK.value:
        return _past_blanks(text, token)
    colon = token
    while colon < token + 3 and symbol_at(text, colon) >= WORD:
        colon += 1
    return _past_blanks(text, colon + 1) if symbol_at(text, colon) == Symbol.COLON.value else (token, False)


@inlined
def _speaks(text: Tagged, token: int, phrases: Phrases) -> bool:
    token += symbol_at(text, token) == Symbol.COMMA.value
    for at in range(token, token + 4):
        if not WORD <= symbol_at(text, at) < Symbol.DIGIT.value:
            break
        if longest_phrase(text, at, len(text.word), phrases, Role.SPEAKS.value)[0]:
            return True
    return False


@inlined
def _accompanies(text: Tagged, token: int, phrases: Phrases) -> bool:
    found = False
    for at in range(max(token - 4, 0), token):
        found = found or longest_phrase(text, at, token, phrases, Role.ACCOMPANIES.value)[1] == token
    return found
