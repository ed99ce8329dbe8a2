"""Turns tokens into stems, remembering each word that it has worked out."""

import re
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import batched, repeat
from typing import NamedTuple

import msgspec
import numpy as np
import Stemmer
from numpy.typing import NDArray

from icd_model.languages.language import Language
from icd_model.numerics.arrays import Flags, Floats, Hashes, Indexes, Integers, Offsets, Pointers
from icd_model.text.abbreviations import written_out
from icd_model.text.lookalikes import Lookalikes, spell
from icd_model.text.tokeniser import SENTENCE, WORD, Symbol, Tokens, tokenise

READINGS = 6
"""A word's own stem, then its lookalikes."""
_FUNCTION, _LETTERED, _SINGLE, _CUT_SHORT, _CONJUNCTION, _CONNECTIVE = 1, 2, 4, 8, 16, 32
_MOST_REMEMBERED = 300_000
_BEGINNING = 10
_BITS = 32
_HALF = 1 << _BITS
_JOINS = np.array([bool(role & _CONJUNCTION) * _HALF + bool(role & _CONNECTIVE) for role in range(64)])


class Vocabulary(msgspec.Struct, frozen=True):
    """A model keeps its language's data, so later changes to the language files leave it as it was."""

    language: Language
    stems: list[str]
    targets: dict[str, int]
    """The words that others may be taken for, each with its stem's number."""
    abbreviations: dict[str, str] = {}
    """As `written_out` takes them."""


class StemmedTokens(NamedTuple):
    """The words of some texts, less the function words."""

    starts: Pointers
    """By text. From here to `word`, each has an item a token."""
    token: Indexes
    """Its place among the tokens that were given."""
    start: Offsets
    end: Offsets
    sentence: Indexes
    clause: Indexes
    conjunctions: Indexes
    """How many have come so far; likewise the next."""
    connectives: Indexes
    stem: Indexes
    """-1 for a stem that the vocabulary lacks."""
    key: Hashes
    """Of the stem, known or not."""
    form: Hashes
    """Of the folded word."""
    word: Indexes
    """The token's row in the two arrays below."""
    readings: Indexes
    """(words, READINGS): the stems that a word may be."""
    likeness: Floats
    """(words, READINGS): how like each it is."""


class KnownWords(NamedTuple):
    """What a lexicon has worked out, so that another need not."""

    words: NDArray[np.uint8]
    """In UTF-8, a line each."""
    role: Integers
    key: Hashes
    readings: Indexes
    likeness: Floats


_NO_WORDS = KnownWords(
    np.zeros(0, np.uint8),
    np.zeros(0, np.int8),
    np.zeros((0, 2), np.int64),
    np.zeros((0, READINGS), np.int32),
    np.zeros((0, READINGS), np.float32),
)


class Lexicon:
    def __init__(self, vocabulary: Vocabulary, known: KnownWords | None = None) -> None:
        self.vocabulary, self._known = vocabulary, known
        language = vocabulary.language
        self._stemmer = WordStemmer(language)
        self._numbers = {stem: number for number, stem in enumerate(vocabulary.stems)}
        self._roles: Counter[str] = Counter()
        for role, words in (
            (_FUNCTION, language.function_words),
            (_LETTERED, language.lettered),
            (_CONJUNCTION, language.conjunctions),
            (_CONNECTIVE, language.connectives),
        ):
            self._roles.update(dict.fromkeys(words.split(), role))
        pairs = [pair.split("/") for pair in language.opposites.split()]
        self._opposites = [*pairs, *(pair[::-1] for pair in pairs)]
        self._forget()

    def known(self) -> KnownWords:
        """Only words of the vocabulary's stems, so that it holds nothing of any other text."""
        rows = np.flatnonzero(self._readings[: len(self._rows), 0] >= 0)
        words = "\n".join(np.array(self.words, object)[rows]).encode()
        arrays = (array[rows] for array in (self._role, self._key, self._readings, self._likeness))
        return KnownWords._make((np.frombuffer(words, np.uint8), *arrays))

    def stem_number(self, word: str) -> int:
        return self._numbers.get(self._stemmer([word])[1][0], -1)

    def trim(self) -> None:
        """Bounds the memory of a long-lived process. Tokens made earlier stay valid."""
        if len(self._rows) > _MOST_REMEMBERED:
            self._forget()

    def stem(self, tokens: Tokens) -> StemmedTokens:
        tokens, origin = written_out(tokens, self.vocabulary.abbreviations)
        token, rows = np.flatnonzero(tokens.symbol >= WORD), tokens.spellings.each(self._numbering)
        word = rows.take(tokens.form.take(token))
        role, pause, starts = (
            self._role.take(word),
            tokens.pause.take(token),
            token.searchsorted(tokens.starts),
        )
        is_kept = role & _FUNCTION == 0
        is_kept[1:] |= (role[1:] & _SINGLE > 0) & (role[:-1] & _LETTERED > 0) & (pause[1:] == 0)
        kept = np.flatnonzero(is_kept & ~tokens.silent.take(token))
        # The stop after a word that was cut short ends nothing.
        after = np.flatnonzero((role[:-1] & _CUT_SHORT > 0) & (pause[1:] == SENTENCE)) + 1
        stopped = (tokens.symbol[token[after] - 1] == Symbol.STOP) & (token[after] - token[after - 1] == 2)
        pause[after[stopped & ~np.isin(after, starts)]] = 0
        word, token = word.take(kept), token.take(kept)
        # One sum counts two things, each in its own half of the bits.
        pauses = np.cumsum(np.array([0, 1, 1 + _HALF]).take(pause)).take(kept)
        joins = np.cumsum(_JOINS.take(role)).take(kept)
        return StemmedTokens(
            starts=kept.searchsorted(starts),
            token=origin.take(token),
            start=tokens.start.take(token),
            end=tokens.end.take(token),
            sentence=pauses >> _BITS,
            clause=pauses & _HALF - 1,
            conjunctions=joins >> _BITS,
            connectives=joins & _HALF - 1,
            stem=self._readings.take(word * READINGS),
            key=self._key.take(2 * word),
            form=self._key.take(2 * word + 1),
            word=word,
            readings=self._readings,
            likeness=self._likeness,
        )

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        vocabulary = self.vocabulary
        stems = list(vocabulary.targets.values())
        return Lookalikes(spell(list(vocabulary.targets), [len(vocabulary.stems[x]) for x in stems], stems))

    @cached_property
    def _targets(self) -> list[str]:
        return [*sorted(self.vocabulary.targets), "\U0010ffff"]

    @cached_property
    def _beginnings(self) -> NDArray[np.str_]:
        return np.array(self.vocabulary.stems, f"U{_BEGINNING}")

    def _forget(self) -> None:
        words, self._role, self._key, self._readings, self._likeness = self._known or _NO_WORDS
        self.words = words.tobytes().decode().split("\n")[: len(self._role)]
        """Folded, by row."""
        self._rows = {word: row for row, word in enumerate(self.words)}
        self._numbering = partial(self._rows_of)
        """A new one each time, since `Spellings` remembers what each gave."""

    def _rows_of(self, forms: Sequence[str]) -> Indexes:
        rows = self._rows
        found = np.fromiter(map(rows.get, forms, repeat(-1)), np.int64, len(forms))
        if missing := [forms[at] for at in np.flatnonzero(found < 0).tolist()]:
            new = list(dict.fromkeys(missing))
            self._learn(new)
            self.words += new
            rows.update(zip(new, range(len(rows), len(rows) + len(new)), strict=True))
            found[found < 0] = [rows[form] for form in missing]
        return found

    def _role_of(self, word: str, respelled: str) -> int:
        role = self._roles.get(word, 0) + _SINGLE * (len(word) == 1)
        if 4 <= len(word) <= 6:
            longer = self._targets[bisect_left(self._targets, respelled)]
            role += _CUT_SHORT * (len(longer) > len(respelled) + 2 and longer.startswith(respelled))
        return role

    def _learn(self, words: list[str]) -> None:
        rows = slice(len(self._rows), len(self._rows) + len(words))
        if rows.stop > len(self._key):
            size = 3 * rows.stop // 2
            self._role, self._key = np.resize(self._role, size), np.resize(self._key, (size, 2))
            self._readings = np.resize(self._readings, (size, READINGS))
            self._likeness = np.resize(self._likeness, (size, READINGS))
        respelled, stems = self._stemmer(words)
        numbers = [self._numbers.get(stem, -1) for stem in stems]
        self._role[rows] = list(map(self._role_of, words, respelled))
        for column, texts in enumerate((stems, words)):
            self._key[rows, column] = [zlib.crc32(text.encode()) + 1 for text in texts]
        self._readings[rows, 0], self._likeness[rows, 0] = numbers, 1
        alike, likeness = self._lookalikes.find(
            spell(respelled, [len(stem) for stem in stems], numbers), READINGS - 1
        )
        barred = self._are_opposite(np.array(stems, self._beginnings.dtype), alike)
        alike[barred], likeness[barred] = -1, 0
        self._readings[rows, 1:], self._likeness[rows, 1:] = alike, likeness

    def _are_opposite(self, stems: NDArray[np.str_], alike: Indexes) -> Flags:
        """Whether each stem's lookalikes begin with the opposite of its own beginning."""
        row, place = np.nonzero(alike >= 0)
        ours, theirs, barred = stems[row], self._beginnings[alike[row, place]], np.zeros(alike.shape, bool)
        differ = np.flatnonzero(ours.astype("U6") != theirs.astype("U6"))
        row, place, ours, theirs = row[differ], place[differ], ours[differ], theirs[differ]
        for own, other in self._opposites:
            pairs = np.flatnonzero(np.strings.startswith(*((ours, own) if own else (theirs, other))))
            if len(pairs):
                rest = "" if own and other else np.strings.slice(ours[pairs], len(own), len(own) + 3)
                pairs = pairs[np.strings.startswith(theirs[pairs], other + rest) & (ours[pairs] != own)]
                barred[row[pairs], place[pairs]] = True
        return barred


def build_vocabulary(
    language: Language, wordings: Iterable[str], texts: Iterable[str], abbreviations: Mapping[str, str] = {}
) -> Vocabulary:
    """The stems of all the words. A word that is rare in `texts` may be a typo, and is no target."""
    stemmer = WordStemmer(language)
    trusted = _count_words([*wordings, language.equivalents, *abbreviations.values()])
    seen = _count_words(texts)
    words = sorted({*trusted, *seen})
    stemmed = dict(zip(words, zip(*stemmer(words), strict=True), strict=True))
    stems = sorted({stem for _, stem in stemmed.values()})
    numbers = {stem: number for number, stem in enumerate(stems)}
    function_words = set(language.function_words.split())
    targets = {
        respelled: numbers[stem]
        for word, (respelled, stem) in stemmed.items()
        if (word in trusted or seen[word] >= 3) and word not in function_words and len(word) > 2
    }
    return Vocabulary(language, stems, targets, dict(abbreviations))


class WordStemmer:
    def __init__(self, language: Language) -> None:
        self._snowball = Stemmer.Stemmer(language.stemmer, 0) if language.stemmer else None
        self._respellings = [(re.compile(pattern, re.MULTILINE), to) for pattern, to in language.respellings]

    def __call__(self, words: Sequence[str]) -> tuple[list[str], list[str]]:
        """The folded words respelled, and their stems. Short words are often acronyms, and stay whole."""
        joined = "\n".join(words)
        for pattern, replacement in self._respellings:
            joined = pattern.sub(replacement, joined)
        respelled = joined.split("\n")[: len(words)]
        stems = self._snowball.stemWords(respelled) if self._snowball else respelled
        return _unless_short(words, respelled), _unless_short(words, stems)


def _unless_short(words: Sequence[str], changed: Sequence[str]) -> list[str]:
    return [word if len(word) <= 3 else new for word, new in zip(words, changed, strict=True)]


def _count_words(texts: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for batch in batched(texts, 20_000):
        tokens = tokenise(batch)
        times = np.bincount(tokens.form[tokens.form >= 0])
        for word, count in zip(tokens.forms, times.tolist(), strict=True):
            counts[word] += count
    return counts
