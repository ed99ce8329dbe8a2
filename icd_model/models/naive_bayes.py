"""`naive-bayes`: a multinomial naive Bayes classifier of a text's words, a baseline of CLEF 2018."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import msgspec
import numpy as np
from scipy import sparse, special

from icd_model.codes.code_set import CodeSet
from icd_model.errors import UserError
from icd_model.models.examples import Example, examples, hold_out
from icd_model.models.protocol import Abilities, Loading, TrainingData
from icd_model.models.thresholds import best_first, report_on
from icd_model.numerics.arrays import Floats
from icd_model.records.calibration import Calibration, unmeasured
from icd_model.records.results import RankedCode
from icd_model.text.analysis import Analysis
from icd_model.text.tokeniser import folded_words


class NaiveBayesSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    smoothing: Annotated[float, msgspec.Meta(gt=0, le=10)] = 0.01
    """What is added to the count of each word with each code."""


class _Terms(msgspec.Struct, frozen=True):
    codes: list[str]
    words: list[str]
    priors: list[float]
    """This and `unseen` are logarithms, a code each. The second is of a word never seen with the code."""
    unseen: list[float]


class NaiveBayesModel:
    Settings = NaiveBayesSettings
    abilities = Abilities(needs_aligned_lines=True)
    gains_from_gpu = False

    def __init__(
        self, terms: _Terms, gains: sparse.csr_array, code_set: CodeSet, report: Calibration
    ) -> None:
        self._terms, self._code_set, self.report = terms, code_set, report
        self._gains = gains
        """(words, codes): how much likelier than an unseen word, as a logarithm."""
        self._rows = {word: row for row, word in enumerate(terms.words)}
        self._priors, self._unseen = np.array(terms.priors), np.array(terms.unseen)

    @classmethod
    def fit(cls, data: TrainingData, settings: NaiveBayesSettings) -> Self:
        labelled, terms = examples(data.train), [Example(x.text, x.codes) for x in data.dictionary]
        if not any(example.codes for example in (*labelled, *terms)):
            raise UserError("The naive-bayes model needs a labelled corpus or a --dictionary.")
        train, held_out = hold_out(labelled or terms, (), data.seed)
        judge = cls._counted([*train, *(terms if labelled else ())], data.code_set, settings)
        model = cls._counted([*labelled, *terms], data.code_set, settings)
        scored = map(judge._posteriors, folded_words([example.text for example in held_out]))
        rankings = ([(judge._terms.codes[at], own[at]) for at in best_first(own, 10)] for own in scored)
        model.report = report_on(rankings, held_out)
        return model

    @classmethod
    def _counted(cls, seen: Sequence[Example], code_set: CodeSet, settings: NaiveBayesSettings) -> Self:
        frequency = Counter(code for example in seen for code in example.codes)
        columns = {code: column for column, code in enumerate(sorted(frequency))}
        seen = [*seen, *(Example(code_set.describe(code), (code,)) for code in columns)]
        rows: dict[str, int] = {}
        cells = [
            (rows.setdefault(word, len(rows)), columns[code])
            for example, words in zip(seen, folded_words([x.text for x in seen]), strict=True)
            for word in dict.fromkeys(words)
            for code in example.codes
        ]
        places = tuple(np.array(cells, np.int64).reshape(-1, 2).T)
        counts = sparse.csr_array((np.ones(len(cells)), places), (len(rows), len(columns)))
        unseen = -np.log(counts.sum(axis=0) / settings.smoothing + len(rows) + 1)
        terms = _Terms(
            list(columns), list(rows), np.log([frequency[x] for x in columns]).tolist(), unseen.tolist()
        )
        return cls(terms, (counts / settings.smoothing).log1p(), code_set, unmeasured(0.5))

    def _posteriors(self, words: Sequence[str]) -> Floats:
        rows = sorted({self._rows[word] for word in words if word in self._rows})
        if not rows:
            return np.zeros(len(self._priors))
        logits = self._priors + len(rows) * self._unseen + self._gains[rows].sum(axis=0)
        return np.asarray(special.softmax(logits)).round(6)

    def predict(self, analysis: Analysis, top: int) -> list[list[RankedCode]]:
        results = []
        for number, (passage, words) in enumerate(zip(analysis.passages, analysis.words(), strict=True)):
            scores, threshold = self._posteriors(words), self.report.of(passage.kind).assigned
            known = [
                (self._rows[x], y)
                for x, y in zip(words, analysis.tokens.spans(number), strict=True)
                if x in self._rows
            ]
            best = best_first(scores, top, threshold)
            telling = (
                self._gains[[row for row, _ in known]][:, best].toarray().argmax(axis=0) if len(best) else []
            )
            codes = (self._terms.codes[at] for at in best)
            results.append(
                [
                    RankedCode(
                        code,
                        self._code_set.describe(code),
                        score,
                        score >= threshold,
                        evidence=(known[word][1],),
                    )
                    for code, score, word in zip(codes, scores[best].tolist(), telling, strict=True)
                ]
            )
        return results

    def save(self, folder: Path) -> None:
        (folder / "terms.json").write_bytes(msgspec.json.encode(self._terms))
        sparse.save_npz(folder / "gains.npz", self._gains)

    @classmethod
    def load(cls, source: Loading, settings: NaiveBayesSettings) -> Self:
        terms = msgspec.json.decode((source.folder / "terms.json").read_bytes(), type=_Terms)
        return cls(terms, sparse.load_npz(source.folder / "gains.npz"), source.code_set, source.report)
