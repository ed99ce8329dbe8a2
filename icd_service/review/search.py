"""Finds codes by their characters or their words, each with its place in the table."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from math import log1p
from threading import Lock

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import parse_code
from icd_model.languages.folding import fold, fold_phrase
from icd_model.languages.vocabulary import abbreviations_of
from icd_service.coders.artifacts import code_set_of
from icd_service.review.acceptance import Policy
from icd_service.review.word_index import WordIndex
from icd_service.review.wordings import Wording, coder_wordings, learned_wordings, table_wordings

_SHOWN = 30
_LISTED = 12
_A_LABEL, _A_CATEGORY = 0.06, -0.6
_BY_CHARACTERS = 100.0
"""More than any words can score."""
_indexing: defaultdict[str, Lock] = defaultdict(Lock)


@dataclass(frozen=True)
class Match:
    code: str
    description: str
    note: str
    parents: list[tuple[str, str]]
    """Codes and their descriptions, from the category down."""
    children: list[tuple[str, str]]
    notes: list[str]
    score: float
    coder: str = ""


class CodeSearch:
    def __init__(
        self,
        code_set: CodeSet,
        language: str = "en",
        wordings: Iterable[Wording] = (),
        labels: Mapping[str, float] | None = None,
    ) -> None:
        self._code_set, self._children = code_set, code_set.children()
        self._bare = sorted((code.replace(".", ""), code) for code in code_set.descriptions)
        self._written_out = {fold(x): words for x, words in abbreviations_of(language).items()}
        standing = {code: _A_LABEL * log1p(count) for code, count in (labels or {}).items()}
        standing |= {code: standing.get(code, 0) + _A_CATEGORY for code in self._children}
        # A dictionary's codes are spelled as its owner likes, and C509 is C50.9.
        spelled = (x._replace(code=parse_code(x.code, code_set.system) or x.code) for x in wordings)
        known = (wording for wording in spelled if code_set.describe(wording.code))
        self._index = WordIndex(chain(table_wordings(code_set, language), known), standing, language)

    def find(self, query: str) -> list[Match]:
        """Codes that start with the query, then those whose wordings fit it: common, complete ones first."""
        if not (asked := fold_phrase(query)):
            return []
        start = asked.replace(" ", "").upper()
        first = bisect_left(self._bare, (start,))
        codes = [code for bare, code in self._bare[first : first + _SHOWN] if bare.startswith(start)]
        if typed := parse_code(query, self._code_set.system):
            # A national extension is a code, if the table has its category.
            codes = codes or [typed] * bool(self._code_set.describe(typed))
        scores = dict.fromkeys(codes, _BY_CHARACTERS)
        # What is spelled as a code never finds another by a likeness of its characters.
        if not (typed and any(map(str.isdigit, query)) and ("." in query or codes)):
            written_out = " ".join(self._written_out.get(word, word) for word in asked.split())
            scores |= {x: y for x, y in self._index.ranked({asked, written_out}).items() if x not in scores}
        return [self._match(code, score) for code, score in islice(scores.items(), _SHOWN)]

    def _match(self, code: str, score: float) -> Match:
        table = self._code_set
        note = "Not in this edition" if code not in table else "Category" * (code in self._children)
        parents = [code[:length] for length in range(3, len(code)) if code[:length] in table]
        above, below = ([(x, table.describe(x)) for x in codes] for codes in (parents, self._below(code)))
        notes = list(self._notes([*parents, code]))
        return Match(code, table.describe(code), note, above, below, notes, score)

    def _below(self, code: str) -> list[str]:
        return self._children.get(code, [])[: 3 * _LISTED]

    def _notes(self, lineage: list[str]) -> Iterator[str]:
        """A category's instructions hold for all the codes below it."""
        table = self._code_set
        if includes := table.synonyms.get(lineage[-1]):
            yield f"Includes: {'; '.join(includes[:_LISTED])}"
        instructions = {
            "Excludes1": table.excludes1,
            "Code first": table.code_first,
            "Use additional code": table.use_additional,
        }
        for name, notes in instructions.items():
            if named := dict.fromkeys(x for code in lineage for x in notes.get(code, ())):
                yield f"{name}: {', '.join(named)}"


def find_among(policies: Sequence[Policy], query: str) -> list[Match]:
    """The matches of several coders, best first. Of equal ones, the earlier coder's come first."""
    found = [
        replace(match, coder=x.coder)
        for x in policies
        for match in search_of(x.prefix, x.language, x.vocabulary).find(query)
    ]
    # One table's code must not be taken for a mistyped word of another.
    if any(x.score == _BY_CHARACTERS for x in found) and any(map(str.isdigit, query)):
        coders = {x.coder for x in found if x.score == _BY_CHARACTERS}
        found = [x for x in found if x.coder in coders]
    return sorted(found, key=lambda match: -match.score)


def search_of(prefix: str, language: str = "en", vocabulary: str = "") -> CodeSearch:
    """The search for the model version stored at `prefix`, with its coder's stored `vocabulary`."""
    # Each keystroke that arrives during the first indexing would otherwise start another.
    with _indexing[prefix]:
        return _indexed(prefix, language, vocabulary)


@lru_cache(maxsize=8)
def _indexed(prefix: str, language: str, vocabulary: str) -> CodeSearch:
    terms, labels = learned_wordings(prefix)
    own = coder_wordings(vocabulary) if vocabulary else ()
    return CodeSearch(code_set_of(prefix), language, chain(terms, own), labels)
