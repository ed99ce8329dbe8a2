"""Finds the cues and the terminating marks among one text's tokens."""

from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import Indexes, Integers, Offsets
from icd_model.numerics.compiled import inlined, nested
from icd_model.text.context.cues import AFFIRMED, NEGATED, UNCERTAIN, Mark, Phrases, Reach, Role, Side
from icd_model.text.tokeniser import WORD, Symbol

CUE, LOOKALIKE = 1, 2
_WIDEST_GAP = 12
_QUESTION_WORDS = 4
_FILLERS = 4
"""The most that one cue passes over."""
_MARKS = np.zeros(len(Symbol), np.int8)
_MARKS[[Symbol.STOP, Symbol.SEMICOLON, Symbol.QUESTION, Symbol.CLOSING]] = Mark.END
_MARKS[[Symbol.PLUS, Symbol.SIGN, Symbol.BULLET, Symbol.DASH]] = Mark.END
_MARKS[[Symbol.COMMA, Symbol.OPENING]] = Mark.COMMA
_MARKS[[Symbol.LINE_BREAK, Symbol.COLON, Symbol.SLASH]] = Mark.NEWLINE, Mark.COLON, Mark.OR


class Tagged(NamedTuple):
    """One text, with an item a token."""

    start: Offsets
    end: Offsets
    symbol: Integers
    word: Indexes
    """Its number in the phrases' trie."""
    item: Integers
    """As in `Layout`."""
    in_cue: Integers
    """0, CUE, or LOOKALIKE, which a heading's words are too."""
    mark: Integers
    """On the first token of each mark."""
    after_mark: Indexes
    """The token after that mark."""
    is_line: bool
    """On a certificate's line, commas part one cause from the next, and so make no list by themselves."""


class Cue(NamedTuple):
    first: int
    last: int
    """The token after it."""
    context: int
    reach: int
    side: int


@inlined
def symbol_at(text: Tagged, token: int) -> int:
    """Each end of the text counts as a line break."""
    return int(text.symbol[token]) if 0 <= token < len(text.symbol) else Symbol.LINE_BREAK.value


@inlined
def is_dash(text: Tagged, token: int) -> bool:
    return Symbol.BULLET.value <= symbol_at(text, token) <= Symbol.HYPHEN.value


@inlined
def has_role(text: Tagged, token: int, phrases: Phrases, role: int) -> bool:
    """Whether a token is, by itself, a phrase with that role."""
    return bool(phrases.roles[phrases.following[0, text.word[token]]] & role)


@inlined
def longest_phrase(text: Tagged, first: int, stop: int, phrases: Phrases, role: int) -> tuple[int, int]:
    """The node of the longest phrase with a role from `first` to `stop`, or 0, and the token after it."""
    found, last, node, token = 0, first, 0, first
    spare, before_filler = _FILLERS if role == Role.CUE.value else 0, 0
    while token < stop:
        is_filler = spare > 0 and node > 0 and has_role(text, token, phrases, Role.FILLER.value)
        following = phrases.following[node, text.word[token]]
        if not following and before_filler:
            # A filler ends one phrase and lies within another: "may be", "may be due to".
            following = phrases.following[before_filler, text.word[token]]
        if not following:
            if not is_filler:
                break
            token, spare = token + 1, spare - 1
            continue
        node, before_filler = following, node if is_filler else 0
        reached = text.end[token]
        token += 1
        # A hyphen joins a cue to the name: "non-Hodgkin".
        joined = symbol_at(text, token) == Symbol.HYPHEN.value and _touches_letter(text, token)
        if phrases.roles[node] & role and not joined:
            found, last = node, token
        while token < len(text.word) and _parts_words(text, token):
            token += 1
        if token < len(text.word) and text.start[token] - reached > _WIDEST_GAP:
            break
    return found, last


@nested
def find_cues(text: Tagged, phrases: Phrases) -> list[Cue]:
    """Also fills `in_cue`."""
    cues = [Cue(0, 0, 0, 0, 0) for _ in range(0)]
    token = 0
    while token < len(text.word):
        first = token
        token += 1
        if text.symbol[first] == Symbol.QUESTION.value:
            while symbol_at(text, token) == Symbol.QUESTION.value:
                token += 1
            # British notes write "?pneumonia".
            apart = (
                symbol_at(text, first - 1) == Symbol.LINE_BREAK.value
                or text.end[first - 1] < text.start[first]
            )
            side = Side.BEFORE.value if apart and _touches_letter(text, token - 1) else Side.AFTER.value
            cues.append(Cue(first, token, UNCERTAIN, Reach.PHRASE.value, side))
        elif phrases.minus and _is_minus(text, first):
            token = first + 3
            text.in_cue[first:token] = CUE
            if symbol_at(text, first - 1) < WORD and symbol_at(text, first - 1) != Symbol.COLON.value:
                cues.append(Cue(first, token, NEGATED, Reach.LIST.value, Side.BEFORE.value))
            elif _minus_denies(text, first, phrases):
                cues.append(Cue(first, token, NEGATED, Reach.RESULT.value, Side.AFTER.value))
        elif not phrases.opens[text.word[first]] & (Role.CUE.value | Role.ANSWER.value) or text.in_cue[first]:
            continue
        elif has_role(text, first, phrases, Role.ANSWER.value) and _answers_a_question(text, first):
            text.in_cue[first] = CUE
            cues.append(Cue(first, token, NEGATED, Reach.ANSWER.value, Side.AFTER.value))
        else:
            node, last = longest_phrase(text, first, len(text.word), phrases, Role.CUE.value)
            if node and text.end[last - 1] - text.start[first] == 1:
                # A letter is a cue only as shorthand: "s/".
                node, last = node if _is_shorthand(text, first) else 0, last + 1
            if node:
                cue = Cue(first, last, phrases.context[node], phrases.reach[node], phrases.side[node])
                cue = _carried(text, cue, phrases)
                token = cue.last
                text.in_cue[first:token] = LOOKALIKE if cue.context == AFFIRMED else CUE
                if cue.context != AFFIRMED:
                    cues.append(cue)
    return cues


@inlined
def _carried(text: Tagged, cue: Cue, phrases: Phrases) -> Cue:
    """A negation with the verbs that carry it: `has not [yet developed]`, `sin [haberse apreciado]`."""
    if cue.context != NEGATED or cue.side != Side.BEFORE.value or cue.reach == Reach.ITSELF.value:
        return cue
    last = token = cue.last
    while token < min(cue.last + 2 * _FILLERS, len(text.word)):
        node, end = longest_phrase(text, token, len(text.word), phrases, Role.CARRIER.value)
        if node:
            last = token = end
        elif has_role(text, token, phrases, Role.FILLER.value):
            token += 1
        else:
            break
    if last == cue.last:
        return cue
    if (
        cue.reach <= Reach.OPENER.value
        and Symbol.STOP.value <= symbol_at(text, last) <= Symbol.SEMICOLON.value
    ):
        # Its object came first: "Fiebre no ha tenido."
        return Cue(cue.first, last, cue.context, Reach.PHRASE.value, Side.AFTER.value)
    reach = Reach.LIST.value if cue.reach <= Reach.OPENER.value else cue.reach
    return Cue(cue.first, last, cue.context, reach, cue.side)


@inlined
def _is_minus(text: Tagged, token: int) -> bool:
    return (
        symbol_at(text, token) == Symbol.OPENING.value
        and is_dash(text, token + 1)
        and symbol_at(text, token + 2) == Symbol.CLOSING.value
    )


@inlined
def _minus_denies(text: Tagged, token: int, phrases: Phrases) -> bool:
    """It does as the word would: not in `Gram (-)`, and not for a procedure."""
    before = phrases.following[0, text.word[token - 1]]
    node = phrases.following[before, phrases.minus] or phrases.following[0, phrases.minus]
    return bool(phrases.context[node] == NEGATED)


@inlined
def _is_shorthand(text: Tagged, token: int) -> bool:
    before = symbol_at(text, token - 1)
    is_unit = before == Symbol.SLASH.value or before == Symbol.DIGIT.value
    return symbol_at(text, token + 1) == Symbol.SLASH.value and not is_unit


@inlined
def find_marks(text: Tagged, phrases: Phrases) -> None:
    """Fills `mark` and `after_mark`, once the cues are known."""
    token = 0
    while token < len(text.word):
        mark, last = _MARKS[text.symbol[token]], token + 1
        if phrases.opens[text.word[token]] & Role.MARK.value:
            node, last = longest_phrase(text, token, len(text.word), phrases, Role.MARK.value)
            mark = phrases.mark[node]
        # "Nor" is a cue, and also joins the items of a list. "Personal history of" also ends a scope.
        if mark and (
            not text.in_cue[token] or (mark in (Mark.OR.value, Mark.TURN.value) and text.word[token])
        ):
            text.mark[token], text.after_mark[token] = mark, last
            token = last
        else:
            token += 1


@inlined
def _parts_words(text: Tagged, token: int) -> bool:
    symbol = symbol_at(text, token)
    return Symbol.DASH.value <= symbol <= Symbol.HYPHEN.value or symbol == Symbol.SLASH.value


@inlined
def _touches_letter(text: Tagged, token: int) -> bool:
    following = symbol_at(text, token + 1)
    return WORD <= following < Symbol.DIGIT.value and bool(text.start[token + 1] == text.end[token])


@inlined
def _answers_a_question(text: Tagged, token: int) -> bool:
    """Whether a word stands alone after a colon."""
    mark = _MARKS[symbol_at(text, token + 1)]
    closed = mark == Mark.END.value or mark == Mark.NEWLINE.value or mark == Mark.COMMA.value
    # A table's bar, but not the colon of `No: 1234`.
    closed = closed or (mark == Mark.COLON.value and _ends_a_cell(text, token))
    # A form that has lost its line breaks: `Fever: no Cough: yes`.
    closed = closed or (text.symbol[token] != Symbol.UPPER.value and _is_asked(text, token + 1))
    return symbol_at(text, token - 1) == Symbol.COLON.value and bool(closed)


@inlined
def _ends_a_cell(text: Tagged, token: int) -> bool:
    """A bar has a space on both sides of the word, or on neither."""
    is_tight = text.end[token - 1] == text.start[token] and symbol_at(text, token + 2) != Symbol.DIGIT.value
    return bool(text.start[token + 1] > text.end[token] or is_tight)


@inlined
def _is_asked(text: Tagged, token: int) -> bool:
    end = token
    while end < token + _QUESTION_WORDS and symbol_at(text, end) >= WORD:
        end += 1
    return symbol_at(text, token) == Symbol.UPPER.value and symbol_at(text, end) == Symbol.COLON.value
