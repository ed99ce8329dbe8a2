"""Finds a text's headings, and the section that each token is in."""

from icd_model.numerics.arrays import Flags, Integers
from icd_model.numerics.compiled import inlined, nested
from icd_model.text.context.cues import Mark, Phrases, Role, Section
from icd_model.text.context.tagging import LOOKALIKE, Tagged, has_role, longest_phrase, symbol_at
from icd_model.text.tokeniser import WORD, Symbol

_QUALIFIERS, _LABEL_TOKENS = 4, 9
_NONE, _UNKNOWN = -1, -2
_LINE, _COLON = Symbol.LINE_BREAK.value, Symbol.COLON.value


@nested
def find_sections(text: Tagged, phrases: Phrases, capitals: Flags, section: Integers, silent: Flags) -> None:
    """Fills `section`, and silences the headings.

    A heading on a line of its own governs up to the next. One with words after it governs its line and the
    list below. Diagnoses are the exception: they always go on, so that none is lost. So do the long parts of
    a dictated report, whose headings are in capitals.
    """
    current = outer = Section.NARRATIVE.value
    inline, is_labelled, numbered, token = False, False, Section.NARRATIVE.value, 0
    while token < len(section):
        before = symbol_at(text, token - 1)
        in_item = token > 0 and text.item[token - 1] != 0
        if before == _LINE and symbol_at(text, token + 2) == text.symbol[token] == Symbol.RULE.value:
            if not _follows_heading(silent, text, token):
                current, outer, inline = Section.NARRATIVE.value, Section.NARRATIVE.value, False
        elif text.item[token] > 0:
            # The next problem of a list, after the plan of the last.
            resumes = text.item[token] > 1 and _is_diagnoses(numbered) and current == Section.PLAN.value
            current, inline = (numbered, False) if resumes and inline else (current, inline)
            numbered = current
        elif before == _LINE and not text.item[token] and text.symbol[token] != _LINE:
            after_blank = symbol_at(text, token - 2) == _LINE and token > 2 and section[token - 3] == current
            is_short = (
                current >= Section.FAMILY.value and after_blank and not _follows_heading(silent, text, token)
            )
            current, inline = (outer, False) if inline else (0 if is_short else current, False)
        elif before == Symbol.STOP.value and inline and current >= Section.PAST.value:
            current, inline = (outer, False) if _turns(text, token, phrases) else (current, True)
        last = token + 1
        opens = before in (_LINE, Symbol.STOP.value) or in_item
        if opens or (capitals[token] and not capitals[token - 1]):
            kind, end = (
                _heading(text, token, phrases, before == _LINE) if text.word[token] else (_NONE, token)
            )
            if not opens and kind >= 0 and text.end[token] - text.start[token] < 4:
                kind = _NONE
            elif kind == _NONE and opens and not in_item:
                kind, end = _label(text, token, phrases, capitals)
            if kind == _UNKNOWN:
                # A list of diagnoses that opens with such a label is made of them.
                is_labelled = is_labelled or _follows_heading(silent, text, token)
                if _ends_at_a_label(current) and not (is_labelled and _is_diagnoses(current)):
                    current, inline = outer if inline else 0, False
            elif kind >= 0:
                last, alone = end, symbol_at(text, end) == _LINE
                silent[token:last], text.in_cue[token:last] = True, LOOKALIKE
                is_label = _is_diagnoses(outer if inline else current) and (
                    in_item or (current == Section.PROBLEMS.value and _is_part_of_a_problem(kind))
                )
                if not is_label:
                    if not inline:
                        outer = current if in_item or current == Section.PROBLEMS.value else 0
                    is_long = (
                        capitals[token] and Section.COURSE.value <= kind <= Section.PLAN.value and not outer
                    )
                    current, inline = kind, not (alone or is_long) and kind > Section.PROVISIONAL.value
                    is_labelled = False
        while token < last:
            section[token] = current
            token += 1


@inlined
def _is_diagnoses(kind: int) -> bool:
    return Section.PRINCIPAL.value <= kind <= Section.PROBLEMS.value


@inlined
def _is_part_of_a_problem(kind: int) -> bool:
    return kind in (Section.PLAN.value, Section.DIAGNOSES.value)


@inlined
def _heading(text: Tagged, first: int, phrases: Phrases, opens_line: bool) -> tuple[int, int]:
    """The section that a heading here opens, if any, and the token after the heading and its colon."""
    start, node, last = first, 0, first
    while not node and start <= first + 2 and symbol_at(text, start) >= WORD:
        node, last = longest_phrase(text, start, len(text.word), phrases, Role.HEADING.value)
        if not node and not has_role(text, start, phrases, Role.QUALIFIER.value):
            break
        start += 1
    if not node:
        return _NONE, first
    for _ in range(_QUALIFIERS):
        last += last < len(text.word) and has_role(text, last, phrases, Role.QUALIFIER.value)
    if symbol_at(text, last) == Symbol.OPENING.value and symbol_at(text, last + 2) == Symbol.CLOSING.value:
        last += 3
    length = text.end[last - 1] - text.start[first]
    if symbol_at(text, last) == _COLON and (opens_line or length > 1):
        return phrases.section[node], last + 1
    # `Allergies` alone is a heading only if something stands under it.
    if opens_line and length > 2 and last + 1 < len(text.word):
        is_glued = text.symbol[last] >= WORD and text.start[last] == text.end[last - 1]
        if text.symbol[last] == _LINE or is_glued:
            return phrases.section[node], last
    return _NONE, first


@inlined
def _label(text: Tagged, first: int, phrases: Phrases, capitals: Flags) -> tuple[int, int]:
    """As `_heading`, for a few words and a colon that hold a heading's name: `ENDOSCOPIC IMPRESSION:`.

    Unless they are in capitals, they must end with it.
    """
    colon, is_loud = first, True
    while colon < first + _LABEL_TOKENS and (
        symbol_at(text, colon) >= WORD or symbol_at(text, colon) in (Symbol.SLASH.value, Symbol.HYPHEN.value)
    ):
        is_loud = is_loud and (capitals[colon] or text.symbol[colon] < WORD)
        colon += 1
    if colon == first or symbol_at(text, colon) != _COLON or text.end[colon - 1] - text.start[first] < 4:
        return _NONE, first
    if longest_phrase(text, first, colon + 1, phrases, Role.CUE.value)[0]:
        return _NONE, first
    kind, longest = _UNKNOWN if is_loud else _NONE, 3
    for start in range(first, colon):
        node, last = longest_phrase(text, start, colon, phrases, Role.HEADING.value)
        if node and (
            is_loud or (last == colon <= first + 3 and phrases.section[node] <= Section.PROBLEMS.value)
        ):
            length = text.end[last - 1] - text.start[start] + 100 * _is_diagnoses(phrases.section[node])
            if length % 100 > 3 and length > longest:
                kind, longest = phrases.section[node], length
    return kind, colon + 1


@inlined
def _ends_at_a_label(kind: int) -> bool:
    """The others have labels of their own, such as the parts of an examination."""
    return kind != Section.PROBLEMS.value and not Section.COURSE.value <= kind <= Section.PLAN.value


@inlined
def _follows_heading(silent: Flags, text: Tagged, token: int) -> bool:
    token -= 1
    while token > 0 and text.symbol[token] < WORD:
        token -= 1
    return bool(silent[token] and text.in_cue[token])


@inlined
def _turns(text: Tagged, token: int, phrases: Phrases) -> bool:
    """Whether the sentence that starts here opens with the patient's present state."""
    found = False
    for at in range(token, min(token + 2, len(text.word))):
        node = longest_phrase(text, at, len(text.word), phrases, Role.MARK.value)[0]
        found = found or phrases.mark[node] == Mark.TURN.value
    return found
