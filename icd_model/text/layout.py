"""Tells the line breaks that end something from those that only wrap, and finds lists, doses and dates.

>>> from icd_model.text.tokeniser import tokenise
>>> tokens = tokenise(["1. Asthma\\n2. Gout since 03/2019"])
>>> tokens = lay_out(tokens, np.zeros(len(tokens.forms) + 1, np.int64)).tokens
>>> [tokens.forms[form] for form in tokens.form[(tokens.form >= 0) & ~tokens.silent]]
['asthma', 'gout', 'since']
"""

from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import Flags, Integers, Offsets, Pointers
from icd_model.numerics.compiled import compiled, inlined, nested
from icd_model.text.context.cues import Role
from icd_model.text.tokeniser import SENTENCE, WORD, Symbol, Tokens

BULLETED = -1
_NARROWEST = 20
"""This and the next two are in characters. No program wraps text narrower."""
_NARROWEST_BEFORE_A_CAPITAL = 32
_LONG_LINE = 50
_SENTENCE_WORDS = 3
_UNFINISHED = Role.LINK.value | Role.ARTICLE.value


class Layout(NamedTuple):
    tokens: Tokens
    """Less the line breaks that only wrap. A list's number has become a bullet."""
    item: Integers
    """For each token that opens a list's item, its number or BULLETED. For the others, 0."""


class _Text(NamedTuple):
    start: Offsets
    end: Offsets
    symbol: Integers
    roles: Integers
    number: Integers
    """The value of a word of one or two digits, BULLETED for a single letter, and otherwise 0."""


def lay_out(tokens: Tokens, roles: Integers) -> Layout:
    """`roles` has the `Role`s of each form by itself, and a last 0 for punctuation."""
    symbol, pause, silent = tokens.symbol.copy(), tokens.pause.copy(), tokens.silent.copy()
    text = _Text(
        tokens.start, tokens.end, symbol, roles[tokens.form], tokens.spellings.each(_numbers)[tokens.form]
    )
    is_kept, item = _lay_out(tokens.starts, text, pause, silent)
    form = np.where(symbol >= WORD, tokens.form, -1)
    kept = np.flatnonzero(is_kept)
    columns = (column.take(kept) for column in (tokens.start, tokens.end, symbol, pause, form, silent))
    starts = kept.searchsorted(tokens.starts)
    return Layout(Tokens._make((starts, *columns, tokens.spellings)), item[kept])


def _numbers(forms: list[str]) -> Integers:
    return np.array(
        [int(x) if len(x) < 3 and x.isdecimal() else BULLETED * (len(x) == 1) for x in forms], np.int8
    )


@compiled
def _lay_out(texts: Pointers, whole: _Text, pause: Integers, silent: Flags) -> tuple[Flags, Integers]:
    kept, item = np.ones(len(pause), np.bool_), np.zeros(len(pause), np.int8)
    for number in range(len(texts) - 1):
        own = slice(texts[number], texts[number + 1])
        text = _Text(whole.start[own], whole.end[own], whole.symbol[own], whole.roles[own], whole.number[own])
        _find_items(text, kept[own], item[own])
        _find_wrapping(text, kept[own], item[own])
        _find_quantities(text, silent[own])
        ended = False
        for token in range(own.start, own.stop):
            if whole.symbol[token] >= WORD:
                pause[token], ended = SENTENCE if ended else pause[token], False
            elif kept[token] and (item[token] or whole.symbol[token] == Symbol.LINE_BREAK.value):
                ended = True
    return kept, item


@inlined
def _symbol(text: _Text, token: int) -> int:
    return int(text.symbol[token]) if 0 <= token < len(text.symbol) else Symbol.LINE_BREAK.value


@inlined
def _find_items(text: _Text, kept: Flags, item: Integers) -> None:
    """Within a line, a number opens an item only if it is the next of a list: `Dx: 1. Gout 2. Asthma`."""
    latest = 0
    for token in range(len(item)):
        before, number = _symbol(text, token - 1), text.number[token]
        if Symbol.BULLET.value <= text.symbol[token] <= Symbol.HYPHEN.value:
            item[token] = BULLETED * (before == Symbol.LINE_BREAK.value)
        if not number:
            continue
        bracketed = before == Symbol.OPENING.value and _symbol(text, token + 1) == Symbol.CLOSING.value
        before = _symbol(text, token - 2) if bracketed else before
        last = token
        while last < token + 2 and _closes_a_number(text, last + 1):
            last += 1
        opens_line, follows = before == Symbol.LINE_BREAK.value, _symbol(text, last + 1)
        if last == token or follows < WORD:
            continue
        if number == BULLETED:
            # `E. coli` is no item.
            opens = opens_line and (
                follows == Symbol.UPPER.value or text.symbol[last] == Symbol.CLOSING.value
            )
            opens = opens and text.symbol[token] == Symbol.LOWER.value
        elif opens_line:
            # `2-year history` and `3-4 days` are none either.
            opens = text.symbol[token + 1] != Symbol.HYPHEN.value or text.start[last + 1] > text.end[last]
        elif number == 1:
            opens = before == Symbol.COLON.value and text.symbol[token + 1] != Symbol.HYPHEN.value
        else:
            opens = number == latest + 1 and (before < WORD or text.roles[token - 1] & Role.GRADE.value == 0)
        if opens:
            item[token], text.symbol[token] = number, Symbol.BULLET.value
            kept[token + 1 : last + 1] = False
            kept[token - 1] &= not bracketed
            latest = max(number, 0) if opens_line == (number == 1) or not opens_line else 0


@inlined
def _closes_a_number(text: _Text, token: int) -> bool:
    symbol = _symbol(text, token)
    closes = symbol in (Symbol.STOP.value, Symbol.CLOSING.value, Symbol.HYPHEN.value)
    return closes and bool(text.start[token] == text.end[token - 1])


@nested
def _find_wrapping(text: _Text, kept: Flags, item: Integers) -> None:
    """A program wraps a line when the next word does not fit, and the longest lines show what does."""
    breaks = [token for token in range(len(item)) if text.symbol[token] == Symbol.LINE_BREAK.value]
    if not len(breaks):
        return
    lengths, full = np.zeros(len(breaks) + 1, np.int64), np.zeros(len(breaks), np.bool_)
    for line in range(len(lengths)):
        end = text.start[breaks[line]] if line < len(breaks) else text.end[-1]
        lengths[line] = end - (text.end[breaks[line - 1]] if line else 0)
    width = _width(lengths)
    for line in range(len(breaks)):
        token = int(breaks[line])
        following = token + 1
        while following + 1 < len(item) and text.start[following + 1] == text.end[following]:
            if text.symbol[following + 1] == Symbol.LINE_BREAK.value:
                break
            following += 1
        if _may_wrap(text, kept, item, token):
            full[line] = lengths[line] + 1 + text.end[following] - text.start[token + 1] > width
    capitals = 0
    for symbol in text.symbol:
        capitals += (symbol == Symbol.UPPER.value) - 20 * (symbol == Symbol.LOWER.value)
    in_capitals = capitals > 0
    unstopped = 0
    for line in range(len(breaks)):
        token = int(breaks[line])
        opens_small = _symbol(text, token + 1) == Symbol.LOWER.value
        unstopped += (
            full[line] and text.symbol[token - 1] != Symbol.STOP.value and (opens_small or in_capitals)
        )
    is_wrapped = width >= _NARROWEST_BEFORE_A_CAPITAL and unstopped >= (
        1 + in_capitals * (width < _LONG_LINE)
    )
    for line in range(len(breaks)):
        token = int(breaks[line])
        if not _may_wrap(text, kept, item, token):
            continue
        before, length = text.symbol[token - 1], lengths[line]
        unfinished = before == Symbol.COMMA.value or text.roles[token - 1] & _UNFINISHED > 0
        if text.symbol[token + 1] == Symbol.LOWER.value:
            wraps = length >= _LONG_LINE or (length >= _NARROWEST and (full[line] or 4 * length > 3 * width))
            wraps = wraps or _is_within_a_sentence(text, token)
        else:
            wraps = is_wrapped and full[line] and before != Symbol.STOP.value
        kept[token] = not (unfinished or wraps)


@inlined
def _is_within_a_sentence(text: _Text, token: int) -> bool:
    """A capital and a few words, however few, and then a line with a link first or a stop last."""
    line = Symbol.LINE_BREAK.value
    if text.symbol[token - 1] < WORD:
        return False
    first, last = token - 1, token + 1
    while _symbol(text, first - 1) >= WORD:
        first -= 1
    while _symbol(text, last) >= WORD or _symbol(text, last) == Symbol.COMMA.value:
        last += 1
    opens = text.symbol[first] == Symbol.UPPER.value and _symbol(text, first - 1) in (line, Symbol.STOP.value)
    goes_on = text.roles[token + 1] & Role.LINK.value > 0 or _symbol(text, last) == Symbol.STOP.value
    return bool(opens and token - first >= _SENTENCE_WORDS and goes_on)


@inlined
def _width(lengths: Integers) -> int:
    """All but a tenth of the lines fit it. Those have a link, or a word that was hyphenated."""
    width = -1
    for bit in range(31, -1, -1):
        longer = 0
        for length in lengths:
            longer += length > width + (1 << bit)
        width += (1 << bit) * (longer > len(lengths) // 10)
    return width + 1


@inlined
def _may_wrap(text: _Text, kept: Flags, item: Integers, token: int) -> bool:
    """No line wraps into a blank one, a list's item, or a label with its colon."""
    line = Symbol.LINE_BREAK.value
    if _symbol(text, token - 1) == line or _symbol(text, token + 1) == line or item[token + 1]:
        return False
    after = token + 1
    while after < token + 5 and _symbol(text, after) >= WORD:
        after += 1
    is_label = _symbol(text, after) == Symbol.COLON.value and text.symbol[token + 1] == Symbol.UPPER.value
    return not is_label and not (text.symbol[token + 1] == Symbol.OPENING.value and not kept[token + 1])


@inlined
def _find_quantities(text: _Text, silent: Flags) -> None:
    """`40 mg`, `38.5` and `12/03/2020` tell no stage and no type."""
    for token in range(len(silent)):
        if text.symbol[token] == Symbol.DIGIT.value:
            in_figure = Symbol.NUMERIC.value in (_symbol(text, token - 1), _symbol(text, token + 1))
            unit = token + 1 + (_symbol(text, token + 1) == Symbol.HYPHEN.value)
            is_dose = unit < len(silent) and text.roles[unit] & Role.UNIT.value > 0
            is_grade = token > 0 and text.roles[token - 1] & Role.GRADE.value > 0
            silent[token] = (in_figure or is_dose) and not is_grade
