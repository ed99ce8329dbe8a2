"""Sees that no cause on a certificate's line is lost: each gets a code, or its words are reported."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter

from icd_model.languages.folding import fold, fold_phrase
from icd_model.languages.language import load_language
from icd_model.languages.vocabulary import abbreviations_of
from icd_model.languages.wording import wording_of
from icd_model.records.documents import Span
from icd_model.records.results import NOT_THE_PATIENTS, RankedCode

UNKNOWN_ABBREVIATION = "an abbreviation that the model does not know"
_WORD = re.compile(r"[^\W_][\w\u0300-\u036f]*")
_BETWEEN_CAUSES = re.compile(r",|;|/|\+|\n|\. | - ")
_INITIALS = re.compile(r"(?:[^\W\d_]\.?){2,4}")
_STEM = 5
"""Two words that start with as many letters alike count as one."""
_WHOLE = 7
"""And with as many, as forms of the very same word."""
_SHORT = 20
"""What stands between two causes is mostly shorter, and much the same from line to line."""
_LEARNED = 0.8
"""A guess that scores this much rests on lines that people coded."""
_ALONE = 0.5
"""What some of a line's words must score, without the rest, to be a further cause."""


class LineCauses:
    def __init__(self, language: str) -> None:
        self._function_words = set(load_language(language).function_words.split())
        self._connectives = set(load_language(language).connectives.split())
        self._qualifier = re.compile("|".join(fold(wording_of(language).qualifiers).split()))
        self._abbreviations = {fold(x): words for x, words in abbreviations_of(language).items()}
        self.stem = lru_cache(maxsize=50_000)(self._find_stem)
        self._short_has_stem = lru_cache(maxsize=1_000)(self._has_stem)
        self._filler = re.compile(rf"\b(?:{load_language(language).unspecified})\b")
        self.wording = lru_cache(maxsize=50_000)(self._find_wording)
        self.is_parted = lru_cache(maxsize=50_000)(self._find_parted)
        self._spelled = lru_cache(maxsize=50_000)(self._find_spelled)
        self._beginnings = lru_cache(maxsize=5_000)(self._find_beginnings)

    def abstain(self, text: str, codes: Sequence[RankedCode]) -> None:
        """Unassigns a code that rests only on a few letters which none of its wordings has."""
        for code in codes:
            if code.assigned and code.evidence and code.score < _LEARNED:
                written = text[code.evidence[0].start : code.evidence[0].end]
                if written.isupper() and _INITIALS.fullmatch(written) and not self._is_known(written, code):
                    code.assigned, code.reason = False, UNKNOWN_ABBREVIATION

    def unexplained(self, text: str, codes: Sequence[RankedCode], ignored: Sequence[Span] = ()) -> list[Span]:
        """Runs of words that are in no code's evidence or wording, less those that only qualify or link."""
        explaining = [x for x in codes if x.assigned or (x.context in NOT_THE_PATIENTS and x.score >= 0.2)]
        covered = list(ignored)
        for code in explaining:
            if not code.evidence:
                return []
            for span in code.evidence:
                is_list = code.score != 1 and _BETWEEN_CAUSES.search(text, span.start, span.end)
                covered += self._named(text, span, code) if is_list else (span,)
            if code.cue:
                covered.append(code.cue)
        pieces = _blanked(text, covered)
        if not any(
            self._short_has_stem(x) if len(x) < _SHORT else self._has_stem(x) for x in pieces if x.strip()
        ):
            return []
        rest = "".join(pieces)
        wordings = [_stems(wording) for x in explaining for wording in (x.description, x.term or "")]
        return [
            span
            for start, end in _phrases(text, 0, len(text))
            if self._has_stem(rest[start:end])
            for span in self._runs(_WORD.finditer(text, start, end), rest, wordings)
        ]

    def words(self, text: str, span: Span) -> dict[int, str]:
        """The stems of a span's words by their offsets, less those that only qualify or link."""
        found = _WORD.finditer(text, span.start, span.end)
        return {word.start(): stem for word in found if (stem := self.stem(word[0]))}

    def _find_parted(self, written: str, wording: str) -> bool:
        """Whether a word such as "with" stands between words that the wording has together."""
        return bool(self._connectives & {*fold_phrase(written).split()} - {*fold_phrase(wording).split()})

    def _find_wording(self, text: str) -> frozenset[str]:
        """Its words, in a form that is the same for the same name."""
        words = " ".join(
            self._abbreviations.get(x, x) for x in fold_phrase(self._filler.sub("", fold(text))).split()
        ).split()
        return frozenset(word[:_WHOLE] for word in words if word not in self._function_words)

    def _runs(
        self, phrase: Iterable[re.Match[str]], rest: str, wordings: Sequence[frozenset[str]]
    ) -> Iterator[Span]:
        """Beside a coded word, words that the codes' wordings have are explained too."""
        runs: list[list[re.Match[str]]] = [[]]
        for word in phrase:
            if not rest.startswith(word[0], word.start()):
                runs.append([])
            elif not self._is_link(word[0]):
                runs[-1].append(word)
        for run in filter(None, runs):
            stems = {stem for word in run if (stem := self.stem(word[0]))}
            if stems.difference(*wordings) if len(runs) > 1 else stems:
                yield Span(run[0].start(), run[-1].end())

    def _named(self, text: str, span: Span, code: RankedCode) -> list[Span]:
        """Evidence that runs across a list of causes counts only for those in the code's description."""
        stems, named = self._beginnings(code.description), []
        for start, end in _phrases(text, span.start, span.end):
            words = list(_WORD.finditer(text, start, end))
            if any(stems & self._spelled(word[0]) for word in words):
                named.append(Span(words[0].start(), words[-1].end()))
        return named or [span]

    def _find_beginnings(self, description: str) -> frozenset[str]:
        stems = _stems(description) - self._function_words
        return stems | {stem[:size] for stem in stems for size in range(3, _STEM)} - self._function_words

    def _find_spelled(self, word: str) -> frozenset[str]:
        return _stems(self._abbreviations.get(fold(word), word))

    def _is_known(self, written: str, code: RankedCode) -> bool:
        letters = fold(written).replace(".", "")
        wordings = fold_phrase(f"{code.term or ''} {code.description}".replace(".", "")).split()
        return letters in self._abbreviations or any(word.startswith(letters) for word in wordings)

    def _is_link(self, word: str) -> bool:
        return fold(word) in self._function_words

    def _has_stem(self, text: str) -> bool:
        return any(map(self.stem, _WORD.findall(text)))

    def _find_stem(self, word: str) -> str:
        """Empty for a word that names nothing."""
        if len(word) < 2 or word[0].isdigit() or self._is_link(word) or self._qualifier.fullmatch(fold(word)):
            return ""
        return fold(word)[:_STEM]


def is_apart(text: str, span: Span, codes: Sequence[RankedCode]) -> bool:
    """Whether unexplained words might be a cause of their own, which the rest of the line drowned out."""
    return len(text[: span.start].strip() + text[span.end :].strip()) > 2 and not any(
        code.cue and code.cue.start <= span.start for code in codes
    )


def add_cause(codes: list[RankedCode], alone: Sequence[RankedCode], span: Span) -> bool:
    """Gives a line's codes any that some of its words were assigned alone, keeping them best first."""
    known = {code.code[:3] for code in codes if code.assigned}
    further = [x for x in alone if x.assigned and x.score >= _ALONE and x.code[:3] not in known]
    for code in further:
        code.evidence = tuple(Span(x.start + span.start, x.end + span.start) for x in code.evidence)
        code.cue, code.reason = None, "a further cause on the line"
        codes[:] = [other for other in codes if other.code != code.code]
        codes.insert(sum(other.score >= code.score for other in codes), code)
    return bool(further)


def _blanked(text: str, spans: Iterable[Span]) -> list[str]:
    """The text in pieces, with spaces for the spans."""
    pieces, done = list[str](), 0
    for span in sorted(spans, key=attrgetter("start")):
        if span.end > done:
            pieces += text[done : span.start], " " * (span.end - max(done, span.start))
            done = span.end
    return [*pieces, text[done:]]


def _phrases(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    for separator in _BETWEEN_CAUSES.finditer(text, start, stop):
        yield start, separator.start()
        start = separator.start()
    yield start, stop


@lru_cache(maxsize=50_000)
def _stems(wording: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in fold_phrase(wording).split())
