"""Two wordings of certificates that no list of names can hold: COVID-19's, and causes that share a noun."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from icd_model.codes.code_set import CodeSet
from icd_model.codes.ranges import covers
from icd_model.languages.certificates import line_words
from icd_model.languages.folders import folded_phrases
from icd_model.languages.folding import fold, fold_phrase
from icd_model.languages.language import load_language
from icd_model.records.documents import Span
from icd_model.records.results import NOT_THE_PATIENTS, RankedCode

CONFIRMED, UNCONFIRMED = "U07.1", "U07.2"
_OTHER_CORONAVIRUS = "B34.2 B97.2"
_PANDEMIC = f"U07.1-U07.2 {_OTHER_CORONAVIRUS}"
_VAGUE_INFECTIONS = "A49.9 B34.9 B99"
_ANY_INFECTION = f"{_PANDEMIC} {_VAGUE_INFECTIONS} L02 L08 U04"
_SCORE = 0.98
_CLAUSE = re.compile(r"[,;]")
_TOKEN = re.compile(r"[^\W_][\w\u0300-\u036f]*|[^\w\s]")
_LONGEST_NOUN, _TITLE_WORDS = 3, 4
_SHARED = 0.7


class Covid:
    def __init__(self, language: str, code_set: CodeSet) -> None:
        words = line_words(language)
        self.phrases, self._code_set = folded_phrases(words.covid), code_set
        self._unconfirmed, self._no_infection = map(folded_phrases, (words.unconfirmed, words.no_infection))

    def add(self, text: str, codes: list[RankedCode], spans: Mapping[Span, bool], is_taught: bool) -> None:
        """For the spans that name it, and whether each is denied. An office keeps its own code."""
        clauses = [(span, f" {fold_phrase(_clause_of(text, span))} ") for span in spans]
        clauses = [x for x in clauses if not any(f" {phrase} " in x[1] for phrase in self._no_infection)]
        clauses = [(x, y) for x, y in clauses if not spans[x] or self._is_unconfirmed(y)]
        if not clauses or (is_taught and any(x.assigned and covers(_PANDEMIC, x.code) for x in codes)):
            return
        if any(x.assigned and covers(_OTHER_CORONAVIRUS, x.code) and _is_title(x, text) for x in codes):
            return
        is_unconfirmed = all(self._is_unconfirmed(clause) for _, clause in clauses)
        code, evidence = UNCONFIRMED if is_unconfirmed else CONFIRMED, tuple(span for span, _ in clauses)
        if code not in self._code_set:
            return
        for other in codes:
            is_within = bool(other.evidence) and any(_holds(x, other.evidence[0]) for x in evidence)
            if other.assigned and (is_within or covers(_ANY_INFECTION, other.code)):
                other.assigned, other.reason = False, f"part of {code}"
        codes[:] = [other for other in codes if other.code != code]
        new = RankedCode(
            code, self._code_set.describe(code), _SCORE, True, evidence=evidence, term="COVID-19"
        )
        codes.insert(sum(x.assigned and x.score > _SCORE for x in codes), new)

    def _is_unconfirmed(self, clause: str) -> bool:
        return any(f" {phrase} " in clause for phrase in self._unconfirmed)


def without_vague_infections(codes: Sequence[RankedCode]) -> None:
    """The "infection" of "COVID-19 infection" is no further cause."""
    if own := next((x.code for x in codes if x.assigned and x.code in {CONFIRMED, UNCONFIRMED}), None):
        for code in (x for x in codes if x.assigned and covers(_VAGUE_INFECTIONS, x.code)):
            code.assigned, code.reason = False, f"part of {own}"


def _is_title(code: RankedCode, text: str) -> bool:
    """Whether the line starts as the code's own title does. The certifier then chose it from the table."""
    title = fold_phrase(code.description).split()[:_TITLE_WORDS]
    return len(title) == _TITLE_WORDS and fold_phrase(text).split()[:_TITLE_WORDS] == title


def _clause_of(text: str, span: Span) -> str:
    return (
        _CLAUSE.split(text[: span.start])[-1]
        + text[span.start : span.end]
        + _CLAUSE.split(text[span.end :])[0]
    )


class Shared(NamedTuple):
    """One of several causes that share a noun."""

    own: Span
    noun: Span

    def text_in(self, line: str) -> str:
        return " ".join(line[x.start : x.end] for x in sorted(self, key=lambda span: span.start))


class SharedNouns:
    def __init__(self, language: str) -> None:
        words, known = line_words(language), load_language(language)
        self._sharing, self._noun_first = re.compile(words.sharing), words.noun_first
        self.conjunctions = {*known.conjunctions.split()}
        self._links = set(known.function_words.split())

    def find(self, text: str) -> Iterator[list[Shared]]:
        """The causes of each list such as "hypertensive, valvular and ischemic heart disease"."""
        tokens = list(_TOKEN.finditer(text))[:: -1 if self._noun_first else 1]
        words = [fold(token[0]) for token in tokens]
        at = 0
        while at < len(words):
            members, past = [at], at + 1
            while self._sharing.fullmatch(words[members[-1]]):
                after = next(
                    (
                        n
                        for n in range(past, len(words))
                        if words[n] not in {",", "/", "&", *self.conjunctions}
                    ),
                    past,
                )
                if after == past or not self._sharing.fullmatch(words[after]):
                    break
                members.append(after)
                past = after + 1
            if len(members) > 1 and (noun := self._noun(words[past : past + _LONGEST_NOUN])):
                shared = _span(tokens[past : past + noun])
                yield [Shared(_span([tokens[n]]), shared) for n in members]
            at = past

    def _noun(self, words: Sequence[str]) -> int:
        """How many of the words are the noun, with its own adjectives."""
        for count, word in enumerate(words):
            if not word.isalpha() or word in self._links:
                return 0
            if not self._sharing.fullmatch(word):
                return count + 1
        return 0


def _span(tokens: Sequence[re.Match[str]]) -> Span:
    return Span(min(x.start() for x in tokens), max(x.end() for x in tokens))


def share(text: str, codes: list[RankedCode], alone: Sequence[tuple[Shared, Sequence[RankedCode]]]) -> None:
    """Gives a line the code that each cause of a list has by itself, in place of what the list had."""
    spans = [span for shared, _ in alone for span in shared]
    whole = Span(min(x.start for x in spans), max(x.end for x in spans))
    inside = [x for x in codes if x.assigned and x.evidence and x.evidence[0].overlaps(whole)]
    size = len(text[whole.start : whole.end].split())
    if any(
        _holds(x.evidence[0], whole) and x.score >= _SCORE and len((x.term or "").split()) >= size
        for x in inside
    ):
        return
    found: dict[str, RankedCode] = {}
    for shared, own in alone:
        words = Span(0, len(shared.text_in(text)))
        fitting = [
            x
            for x in own
            if x.assigned and x.evidence and x.score >= _SHARED and _holds(x.evidence[0], words)
        ]
        for code in fitting[:1]:
            code.evidence, code.reason = (shared.own, shared.noun), "one of the causes that share a noun"
            found.setdefault(code.code, code)
    if any(x.context in NOT_THE_PATIENTS and x.evidence and x.evidence[0].overlaps(whole) for x in codes):
        return
    taken = [code.evidence[0] for code in found.values()]
    for code in inside:
        if _holds(whole, code.evidence[0]) and (
            any(map(code.evidence[0].overlaps, taken))
            or (found and _holds(alone[0][0].noun, code.evidence[0]))
        ):
            code.assigned, code.reason = False, "its words are shared by several causes"
    known = {code.code[:3] for code in inside if code.assigned and code.code not in found}
    found = {name: code for name, code in found.items() if name[:3] not in known}
    kept = [code for code in codes if code.code not in found]
    codes[:] = sorted(
        [*kept, *found.values()], key=lambda code: (not code.assigned, -code.score * code.assigned)
    )


def _holds(span: Span, other: Span) -> bool:
    return span.start <= other.start and other.end <= span.end
