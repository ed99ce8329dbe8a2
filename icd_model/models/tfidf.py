"""`tfidf`: the cosine between a document's words and each code's description."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from icd_model.codes.code_set import CodeSet
from icd_model.languages.language import load_language
from icd_model.models.descriptions import distinct_codes
from icd_model.models.examples import Example, examples
from icd_model.models.protocol import Abilities, Loading, TrainingData
from icd_model.models.thresholds import Ranking, best_first, report_on
from icd_model.records.calibration import Calibration
from icd_model.records.documents import Span
from icd_model.records.results import DEFAULT_TOP, RankedCode
from icd_model.text.analysis import Analysis
from icd_model.text.context.cues import load_cues
from icd_model.text.tokeniser import folded_words

_UNTUNED_THRESHOLD = 0.3
_THRESHOLD_EXAMPLES = 2000


class TfidfSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    learn: bool = False
    """Whether a code's description is extended with the training texts that have the code."""


class _Terms(msgspec.Struct, frozen=True):
    codes: list[str]
    words: list[str]
    idf: list[float]


class _Index:
    def __init__(self, terms: _Terms, profiles: sparse.csr_array) -> None:
        self.terms = terms
        self.profiles = profiles
        """(words, codes), each column of length one."""
        self.rows = {word: row for row, word in enumerate(terms.words)}
        self._idf = np.array(terms.idf)

    @classmethod
    def build(cls, data: TrainingData, background: Sequence[Example], learned: Sequence[Example]) -> Self:
        codes = distinct_codes(data)
        described = folded_words([data.code_set.describe(code) for code in codes])
        bags = dict(zip(codes, map(Counter, described), strict=True))
        taught = [*(Example(term.text, term.codes) for term in data.dictionary), *learned]
        for example, words in zip(taught, _words_of(taught), strict=True):
            for code in example.codes:
                bags[code].update(words)
        frequency = Counter(word for bag in bags.values() for word in bag)
        frequency.update(word for words in _words_of(background) for word in set(words))
        cues = load_cues(data.language)
        stop_words = {*load_language(data.language).function_words.split(), *(cues.negators if cues else ())}
        vocabulary = sorted(frequency.keys() - stop_words)
        rows = {word: row for row, word in enumerate(vocabulary)}
        idf = np.log((1 + len(bags) + len(background)) / np.array([frequency[w] for w in vocabulary]))
        cells = [
            (rows[w], column, n)
            for column, bag in enumerate(bags.values())
            for w, n in bag.items()
            if w in rows
        ]
        row, column, count = np.array(cells, dtype=np.int64).reshape(-1, 3).T
        weights = (1 + np.log(count)) * idf[row]
        weights /= np.sqrt(np.bincount(column, weights**2))[column]
        profiles = sparse.csr_array((weights, (row, column)), shape=(len(vocabulary), len(bags)))
        return cls(_Terms(list(bags), vocabulary, idf.tolist()), profiles)

    def weigh(self, counts: dict[str, int]) -> tuple[sparse.csr_array, NDArray[np.float64]]:
        """The profiles' rows for these known words, and the words' weights, of length one."""
        rows = np.array([self.rows[word] for word in counts], dtype=np.intp)
        weights = (1 + np.log(list(counts.values()))) * self._idf[rows]
        return self.profiles[rows], weights / (np.linalg.norm(weights) or 1)

    def ranking(self, words: list[str]) -> Ranking:
        profiles, weights = self.weigh(Counter(word for word in words if word in self.rows))
        scores = (weights @ profiles).round(6)
        return [(self.terms.codes[at], scores[at]) for at in best_first(scores, DEFAULT_TOP)]


class TfidfModel:
    Settings = TfidfSettings
    abilities = Abilities()
    gains_from_gpu = False

    def __init__(self, index: _Index, code_set: CodeSet, report: Calibration) -> None:
        self._index = index
        self._code_set = code_set
        self.report = report

    @classmethod
    def fit(cls, data: TrainingData, settings: TfidfSettings) -> Self:
        train = examples(data.train)
        index = _Index.build(data, train, train if settings.learn else ())
        judge, judged = index, train
        if settings.learn:
            # A text matches the profile that it went into, so the threshold needs texts left out.
            judge, judged = _Index.build(data, train, [e for i, e in enumerate(train) if i % 4]), train[::4]
        judged = judged[:: 1 + len(judged) // _THRESHOLD_EXAMPLES]
        report = report_on(map(judge.ranking, _words_of(judged)), judged, _UNTUNED_THRESHOLD)
        return cls(index, data.code_set, report)

    def predict(self, analysis: Analysis, top: int) -> list[list[RankedCode]]:
        return [
            self._rank(words, analysis.tokens.spans(number), top, self.report.of(passage.kind).assigned)
            for number, (passage, words) in enumerate(zip(analysis.passages, analysis.words(), strict=True))
        ]

    def _rank(self, words: list[str], spans: list[Span], top: int, threshold: float) -> list[RankedCode]:
        places: dict[str, list[Span]] = defaultdict(list)
        for word, span in zip(words, spans, strict=True):
            if word in self._index.rows:
                places[word].append(span)
        if not places:
            return []
        profiles, weights = self._index.weigh({word: len(spans) for word, spans in places.items()})
        scores = (weights @ profiles).round(6)
        best = best_first(scores, top, threshold)
        telling = (profiles[:, best].toarray() * weights[:, None]).argmax(axis=0)
        mentions = [tuple(spans) for spans in places.values()]
        ranked = []
        for at, word, score in zip(best.tolist(), telling.tolist(), scores[best].tolist(), strict=True):
            code, assigned = self._index.terms.codes[at], score >= threshold
            evidence = mentions[word] if assigned else mentions[word][:1]
            ranked.append(RankedCode(code, self._code_set.describe(code), score, assigned, evidence=evidence))
        return ranked

    def save(self, folder: Path) -> None:
        (folder / "terms.json").write_bytes(msgspec.json.encode(self._index.terms))
        sparse.save_npz(folder / "profiles.npz", self._index.profiles)

    @classmethod
    def load(cls, source: Loading, settings: TfidfSettings) -> Self:
        terms = msgspec.json.decode((source.folder / "terms.json").read_bytes(), type=_Terms)
        index = _Index(terms, sparse.load_npz(source.folder / "profiles.npz"))
        return cls(index, source.code_set, source.report)


def _words_of(found: Sequence[Example]) -> list[list[str]]:
    return folded_words([example.text for example in found])
