"""Writes abbreviations out, so that `CKD 3a` matches as if it had been typed in full.

>>> from icd_model.text.tokeniser import tokenise
>>> tokens = tokenise(["ALL, all clear. Mitral regurgitation (MR), severe MR"])
>>> " ".join(written_out(tokens, {"ALL": "acute leukemia", "MR": "magnetic resonance"})[0].words(0))
'acute leukemia all clear mitral regurgitation mitral regurgitation severe mitral regurgitation'
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from icd_model.arrays import Flags, Indexes, runs
from icd_model.text.tokeniser import WORD, Symbol, Tokens

_LONGEST = 6
_SHORT_WORD = 3


def written_out(tokens: Tokens, known: Mapping[str, str]) -> tuple[Tokens, Indexes]:
    """Also gives the place among `tokens` that each new token came from. Its words share its offsets.

    A key in lower case matches in any case. Any other matches as written, and not among words in capitals,
    where it is an ordinary word. A text's own definition wins.
    """
    meanings: dict[str, int] = {}
    meaning = np.full(len(tokens.forms) + 1, -1)
    exact = np.zeros(len(meaning), bool)
    wanted = set(map(str.lower, known))
    for form in [form for form, folded in enumerate(tokens.forms) if folded in wanted]:
        folded = tokens.forms[form]
        if words := known.get(folded) or known.get(tokens.typed[form]):
            meaning[form], exact[form] = meanings.setdefault(words, len(meanings)), folded not in known
    own = np.where(tokens.silent, -1, meaning[tokens.form])
    for token in np.flatnonzero(exact[tokens.form]).tolist():
        is_unit = len(tokens.typed[tokens.form[token]]) == 1 and tokens.symbol[token - 1] == Symbol.DIGIT
        if (is_unit and not tokens.pause[token]) or _is_among_capitals(tokens, token, meaning >= 0):
            own[token] = -1
    for token, text, words in _definitions(tokens):
        later = slice(token, tokens.starts[text + 1])
        own[later][tokens.form[later] == tokens.form[token]] = meanings.setdefault(words, len(meanings))
    if own.max(initial=-1) < 0:
        return tokens, np.arange(len(own))
    return _replaced(tokens, own, [words.split() for words in meanings])


def _is_among_capitals(tokens: Tokens, token: int, is_abbreviation: Flags) -> bool:
    beside = [token - 1] * (not tokens.pause[token]) + [
        at for at in [token + 1] if at < len(tokens.form) and not tokens.pause[at]
    ]
    forms = (tokens.form[at] for at in beside if tokens.symbol[at] == Symbol.UPPER)
    return any(
        len(x := tokens.typed[form]) > 1 and x.isupper() and not is_abbreviation[form] for form in forms
    )


def _definitions(tokens: Tokens) -> Iterator[tuple[int, int, str]]:
    """Capitals in brackets that are initials of the words before: the token, its text, and the words."""
    symbol = tokens.symbol
    bracketed = (
        (symbol[:-2] == Symbol.OPENING) & (symbol[1:-1] == Symbol.UPPER) & (symbol[2:] == Symbol.CLOSING)
    )
    for token in (np.flatnonzero(bracketed) + 1).tolist():
        typed = tokens.typed[tokens.form[token]]
        if 2 <= len(typed) <= _LONGEST and typed.isupper() and typed.isalpha():
            text = int(np.searchsorted(tokens.starts, token, side="right")) - 1
            before = slice(max(token - 2 * _LONGEST, tokens.starts[text]), token - 1)
            words = [tokens.forms[form] for form in tokens.form[before][symbol[before] >= WORD].tolist()]
            if named := _spelled_by(tokens.forms[tokens.form[token]], words):
                yield token, text, named


def _spelled_by(initials: str, words: Sequence[str]) -> str:
    for first in range(len(words) - 1, -1, -1):
        if words[first].startswith(initials[-1:]):
            if not (initials := initials[:-1]):
                return " ".join(words[first:])
        elif len(words[first]) > _SHORT_WORD:
            break
    return ""


def _replaced(tokens: Tokens, meaning: Indexes, meanings: Sequence[list[str]]) -> tuple[Tokens, Indexes]:
    words = [word for own in meanings for word in own]
    pointers = np.cumsum([0, *map(len, meanings)])
    count = np.where(meaning >= 0, np.diff(pointers)[meaning], 1)
    ends = np.concatenate(([0], np.cumsum(count)))
    origin = np.repeat(np.arange(len(count)), count)
    start, end, symbol, pause, form, silent = (column[origin] for column in tokens[1:7])
    form[meaning[origin] >= 0] = len(tokens.forms) + runs(pointers, meaning[meaning >= 0])[0]
    pause[1:][origin[1:] == origin[:-1]] = 0
    forms, typed = tokens.forms + words, tokens.typed + words
    return Tokens._make((ends[tokens.starts], start, end, symbol, pause, form, silent, forms, typed)), origin
