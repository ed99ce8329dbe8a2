"""Writes abbreviations out, so that `CKD 3a` matches as if it had been typed in full.

>>> from icd_model.text.tokeniser import tokenise
>>> tokens = tokenise(["ALL, all clear. Mitral regurgitation (MR), severe MR"])
>>> " ".join(written_out(tokens, {"ALL": "acute leukemia", "MR": "magnetic resonance"})[0].words(0))
'acute leukemia all clear mitral regurgitation mitral regurgitation severe mitral regurgitation'
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from icd_model.numerics.arrays import Indexes, runs
from icd_model.text.spellings import are_among
from icd_model.text.tokeniser import Symbol, Tokens, tokenise

_LONGEST = 6
_SHORT_WORD = 3


def written_out(tokens: Tokens, known: Mapping[str, str]) -> tuple[Tokens, Indexes]:
    """Also gives the place among `tokens` that each new token came from. Its words share its offsets.

    A key in lower case matches in any case. Any other matches as written, and not among words in capitals,
    where it is an ordinary word. A text's own definition wins.
    """
    meanings: dict[str, int] = {}
    typed, short = tokens.spellings.typed, tokens.spellings.each(are_among, frozenset(map(str.lower, known)))
    own = np.full(len(tokens.form), -1)
    # Many share their letters with a common word in lower case, such as `as`.
    found = np.flatnonzero(short[tokens.form] & ~tokens.silent)
    forms = [x for x in np.unique(tokens.form[found]).tolist() if _is_known(tokens, x, known)]
    for token in found[np.isin(tokens.form[found], forms)].tolist():
        form = tokens.form[token]
        if (words := known.get(tokens.forms[form])) is None and (words := known.get(typed[form])):
            is_unit = len(typed[form]) == 1 and tokens.symbol[token - 1] == Symbol.DIGIT
            if (is_unit and not tokens.pause[token]) or _is_among_capitals(tokens, token, known):
                continue
        if words:
            own[token] = meanings.setdefault(words, len(meanings))
    for token, text, words in _definitions(tokens):
        later = slice(token, tokens.starts[text + 1])
        own[later][tokens.form[later] == tokens.form[token]] = meanings.setdefault(words, len(meanings))
    if own.max(initial=-1) < 0:
        return tokens, np.arange(len(own))
    return _replaced(tokens, own, tokenise(list(meanings), tokens.spellings))


def _is_known(tokens: Tokens, form: int, known: Mapping[str, str]) -> bool:
    return tokens.forms[form] in known or tokens.spellings.typed[form] in known


def _is_among_capitals(tokens: Tokens, token: int, known: Mapping[str, str]) -> bool:
    beside = [token - 1] * (not tokens.pause[token]) + [
        at for at in [token + 1] if at < len(tokens.form) and not tokens.pause[at]
    ]
    forms = (tokens.form[at] for at in beside if tokens.symbol[at] == Symbol.UPPER)
    return any(
        len(x := tokens.spellings.typed[form]) > 1 and x.isupper() and not _is_known(tokens, form, known)
        for form in forms
    )


def _definitions(tokens: Tokens) -> Iterator[tuple[int, int, str]]:
    """Capitals in brackets that are initials of the words before: the token, its text, and the words."""
    symbol = tokens.symbol
    opened = np.flatnonzero(symbol[:-2] == Symbol.OPENING.value) + 1
    opened = opened[(symbol[opened] == Symbol.UPPER.value) & (symbol[opened + 1] == Symbol.CLOSING.value)]
    texts = tokens.starts.searchsorted(opened, "right") - 1
    firsts = np.maximum(opened - 2 * _LONGEST, tokens.starts[texts])
    for token, text, first, form in np.column_stack((opened, texts, firsts, tokens.form[opened])).tolist():
        typed = tokens.spellings.typed[form]
        if 2 <= len(typed) <= _LONGEST and typed.isupper() and typed.isalpha():
            words = [tokens.forms[x] for x in tokens.form[first : token - 1].tolist() if x >= 0]
            if named := _spelled_by(tokens.forms[form], words):
                yield token, text, named


def _spelled_by(initials: str, words: Sequence[str]) -> str:
    for first in range(len(words) - 1, -1, -1):
        if words[first].startswith(initials[-1:]):
            if not (initials := initials[:-1]):
                return " ".join(words[first:])
        elif len(words[first]) > _SHORT_WORD:
            break
    return ""


def _replaced(tokens: Tokens, meaning: Indexes, meanings: Tokens) -> tuple[Tokens, Indexes]:
    short, count = np.flatnonzero(meaning >= 0), np.ones(len(meaning), np.int64)
    words, starts = runs(meanings.starts, meaning[short])
    count[short] = np.diff(starts)
    ends = np.concatenate(([0], np.cumsum(count)))
    origin, places = np.repeat(np.arange(len(count)), count), runs(ends, short)[0]
    start, end, symbol, pause, form, silent = (column.take(origin) for column in tokens[1:7])
    form[places] = meanings.form[words]
    pause[np.setdiff1d(places, ends[short], assume_unique=True)] = 0
    return Tokens._make(
        (ends[tokens.starts], start, end, symbol, pause, form, silent, tokens.spellings)
    ), origin
