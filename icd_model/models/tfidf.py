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
from icd_model.documents import Document, Span
from icd_model.models.descriptions import distinct_codes
from icd_model.models.passages import Example, examples, folded_words, rank_together
from icd_model.models.protocol import Loading, Report, TrainingData
from icd_model.models.thresholds import Ranking, best_first, report_on
from icd_model.results import DEFAULT_TOP, RankedCode
from icd_model.text.folding import words
from icd_model.text.language import load_language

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
        bags = {code: Counter(folded_words(data.code_set.describe(code))) for code in distinct_codes(data)}
        for text, codes in [*((term.text, term.codes) for term in data.dictionary), *learned]:
            for code in codes:
                bags[code].update(folded_words(text))
        frequency = Counter(word for bag in bags.values() for word in bag)
        frequency.update(word for example in background for word in set(folded_words(example.text)))
        language = load_language(data.language)
        vocabulary = sorted(frequency.keys() - f"{language.function_words} {language.negators}".split())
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

    def ranking(self, text: str) -> Ranking:
        profiles, weights = self.weigh(Counter(word for word in folded_words(text) if word in self.rows))
        scores = (weights @ profiles).round(6)
        return [(self.terms.codes[at], scores[at]) for at in best_first(scores, DEFAULT_TOP)]


class TfidfModel:
    Settings = TfidfSettings

    def __init__(self, index: _Index, code_set: CodeSet, report: Report) -> None:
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
        report = report_on((judge.ranking(example.text) for example in judged), judged, _UNTUNED_THRESHOLD)
        return cls(index, data.code_set, report)

    def predict(self, documents: Sequence[Document], top: int) -> list[list[RankedCode]]:
        return rank_together(documents, lambda texts: [self._rank(text, top) for text in texts])

    def _rank(self, text: str, top: int) -> list[RankedCode]:
        places: dict[str, list[Span]] = defaultdict(list)
        for word, start, end in words(text):
            if word in self._index.rows:
                places[word].append(Span(start, end))
        if not places:
            return []
        profiles, weights = self._index.weigh({word: len(spans) for word, spans in places.items()})
        scores = (weights @ profiles).round(6)
        best = best_first(scores, top, self.report.threshold)
        telling = (profiles[:, best].toarray() * weights[:, None]).argmax(axis=0)
        mentions = [tuple(spans) for spans in places.values()]
        ranked = []
        for at, word, score in zip(best.tolist(), telling.tolist(), scores[best].tolist(), strict=True):
            code, assigned = self._index.terms.codes[at], score >= self.report.threshold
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
