"""Finds a text's headings, and the section that each token is in."""

from icd_model.numerics.arrays import Flags, Integers
from icd_model.numerics.compiled import inlined, nested
from icd_model.text.context.cues import Mark, Phrases, Role, Section
from icd_model.text.context.tagging import LOOKALIKE, Tagged, has_role, longest_phrase, symbol_at
from icd_model.text.tokeniser import WORD, Symbol

_QUALIFIERS = 4
_LINE, _COLON = Symbol.LINE_BREAK.value, Symbol.COLON.value


@nested
def find_sections(text: Tagged, phrases: Phrases, section: Integers, silent: Flags) -> None:
    """Fills `section`, and silences the headings.

    A heading on a line of its own governs up to the next. One with words after it governs its line and the
    list below. Diagnoses are the exception: they always go on, so that none is lost.
    """
    current = outer = Section.NARRATIVE.value
    inline, numbered, token = False, Section.NARRATIVE.value, 0
    while token < len(section):
        before = symbol_at(text, token - 1)
        in_item = token > 0 and text.item[token - 1] != 0
        if text.item[token] > 0:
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
        if text.word[token] and (before in (_LINE, Symbol.STOP.value) or in_item):
            kind, end = _heading(text, token, phrases, before == _LINE)
            if kind >= 0:
                last, alone = end, symbol_at(text, end) == _LINE
                silent[token:last], text.in_cue[token:last] = True, LOOKALIKE
                is_label = _is_diagnoses(outer if inline else current) and (
                    in_item or (current == Section.PROBLEMS.value and _is_part_of_a_problem(kind))
                )
                if not is_label:
                    if not inline:
                        outer = current if in_item or current == Section.PROBLEMS.value else 0
                    current, inline = kind, not alone and kind > Section.PROBLEMS.value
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
    """The section that a heading here opens, or -1, and the token after the heading and its colon."""
    start, node, last = first, 0, first
    while not node and start <= first + 2 and symbol_at(text, start) >= WORD:
        node, last = longest_phrase(text, start, len(text.word), phrases, Role.HEADING.value)
        if not node and not has_role(text, start, phrases, Role.QUALIFIER.value):
            break
        start += 1
    if not node:
        return -1, first
    for _ in range(_QUALIFIERS):
        last += last < len(text.word) and has_role(text, last, phrases, Role.QUALIFIER.value)
    if symbol_at(text, last) == Symbol.OPENING.value and symbol_at(text, last + 2) == Symbol.CLOSING.value:
        last += 3
    length = text.end[last - 1] - text.start[first]
    if symbol_at(text, last) == _COLON and (opens_line or length > 1):
        return phrases.section[node], last + 1
    # `Allergies` alone is a heading only if something stands under it.
    if symbol_at(text, last) == _LINE and opens_line and length > 2 and last + 1 < len(text.word):
        return phrases.section[node], last
    return -1, first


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
