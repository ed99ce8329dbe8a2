"""Sees that no cause on a certificate's line is lost: each gets a code, or its words are reported."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import groupby

import msgspec

from icd_model.documents import Span
from icd_model.results import NOT_THE_PATIENTS, RankedCode
from icd_model.text.folding import fold, fold_phrase
from icd_model.text.language import load_language
from icd_model.text.vocabulary.everyday import load_everyday

UNKNOWN_ABBREVIATION = "an abbreviation that the model does not know"
_WORD = re.compile(r"[^\W_][\w\u0300-\u036f]*")
_BETWEEN_CAUSES = re.compile(r"[,;/+\n]|\. | - ")
_INITIALS = re.compile(r"(?:[^\W\d_]\.?){2,4}")
_STEM = 5
"""Two words that start with as many letters alike count as one."""
_LEARNED = 0.8
"""A guess that scores this much rests on lines that people coded."""
_ALONE = 0.5
"""What some of a line's words must score, without the rest, to be a further cause."""


class LineCauses:
    def __init__(self, language: str) -> None:
        listed = msgspec.toml.decode(
            (files(__package__) / "qualifiers.toml").read_bytes(), type=dict[str, str]
        )
        self._function_words = set(load_language(language).function_words.split())
        self._qualifier = re.compile("|".join(fold(listed.get(language, "(?!)")).split()))
        self._abbreviations = {fold(x): words for x, words in load_everyday(language).abbreviations.items()}
        self._is_idle = lru_cache(maxsize=50_000)(self._names_nothing)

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
        if any(not code.evidence for code in explaining):
            return []
        covered = [
            own for code in explaining for span in code.evidence for own in self._named(text, span, code)
        ]
        covered += [*ignored, *(code.cue for code in explaining if code.cue)]
        left = list(text)
        for span in covered:
            left[span.start : span.end] = " " * (span.end - span.start)
        rest = "".join(left)
        if all(map(self._is_idle, _WORD.findall(rest))):
            return []
        stems = set().union(
            *(_stems(wording) for x in explaining for wording in (x.description, x.term or ""))
        )
        found = []
        for words in _phrases(text, 0, len(text)):
            is_coded = [rest[word.start() : word.end()] != word[0] for word in words]
            for explained, run in groupby(zip(is_coded, words, strict=True), lambda pair: pair[0]):
                own = [] if explained else [word for _, word in run if not self._is_link(word[0])]
                named = (fold(word[0])[:_STEM] for word in own if not self._is_idle(word[0]))
                if any(not any(is_coded) or stem not in stems for stem in named):
                    found.append(Span(own[0].start(), own[-1].end()))
        return found

    def _named(self, text: str, span: Span, code: RankedCode) -> list[Span]:
        """Evidence that runs across a list of causes counts only for those in the code's description."""
        if not _BETWEEN_CAUSES.search(text, span.start, span.end) or code.score == 1:
            return [span]
        phrases = [words for words in _phrases(text, span.start, span.end) if words]
        spelled = (" ".join(self._abbreviations.get(fold(x[0]), x[0]) for x in words) for words in phrases)
        stems = _stems(code.description) - self._function_words
        stems |= {stem[:size] for stem in stems for size in range(3, _STEM)} - self._function_words
        named = [words for words, own in zip(phrases, spelled, strict=True) if stems & _stems(own)]
        return [Span(words[0].start(), words[-1].end()) for words in named] or [span]

    def _is_known(self, written: str, code: RankedCode) -> bool:
        letters = fold(written).replace(".", "")
        wordings = fold_phrase(f"{code.term or ''} {code.description}".replace(".", "")).split()
        return letters in self._abbreviations or any(word.startswith(letters) for word in wordings)

    def _is_link(self, word: str) -> bool:
        return fold(word) in self._function_words

    def _names_nothing(self, word: str) -> bool:
        return (
            len(word) < 2
            or word[0].isdigit()
            or self._is_link(word)
            or bool(self._qualifier.fullmatch(fold(word)))
        )


def is_apart(text: str, span: Span, codes: Sequence[RankedCode]) -> bool:
    """Whether unexplained words might be a cause of their own, which the rest of the line drowned out."""
    return len(text[: span.start].strip() + text[span.end :].strip()) > 2 and not any(
        code.cue and code.cue.start <= span.start for code in codes
    )


def add_cause(codes: list[RankedCode], alone: Sequence[RankedCode], span: Span) -> None:
    """Gives a line's codes those that some of its words were assigned alone, keeping them best first."""
    known = {code.code[:3] for code in codes if code.assigned}
    for code in alone:
        if code.assigned and code.score >= _ALONE and code.code[:3] not in known:
            code.evidence = tuple(Span(x.start + span.start, x.end + span.start) for x in code.evidence)
            code.cue, code.reason = None, "a further cause on the line"
            codes[:] = [other for other in codes if other.code != code.code]
            codes.insert(sum(other.score >= code.score for other in codes), code)


def _phrases(text: str, start: int, stop: int) -> Iterator[list[re.Match[str]]]:
    for end in (*(match.start() for match in _BETWEEN_CAUSES.finditer(text, start, stop)), stop):
        yield list(_WORD.finditer(text, start, end))
        start = end


@lru_cache(maxsize=50_000)
def _stems(wording: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in fold_phrase(wording).split())
