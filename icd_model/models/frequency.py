"""`frequency`: CLEF's official baseline, which gives a line the two codes most often seen with it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import msgspec

from icd_model.codes.code_set import CodeSet
from icd_model.errors import UserError
from icd_model.languages.folding import fold
from icd_model.models.examples import Example, examples
from icd_model.models.protocol import Abilities, Loading, TrainingData
from icd_model.records.calibration import unmeasured
from icd_model.records.documents import Span
from icd_model.records.passages import is_aligned, passages_of
from icd_model.records.results import RankedCode
from icd_model.text.analysis import Analysis

type _Shares = list[tuple[str, float]]

_COMMON_KEPT = 1000


class FrequencySettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    codes: Annotated[int, msgspec.Meta(ge=1)] = 2
    """How many codes a known text is assigned, at most."""


class _Counts(msgspec.Struct, frozen=True):
    by_text: dict[str, _Shares]
    common: _Shares
    """The codes of reports, which hardly ever recur word for word, by the share of them that has each."""


class FrequencyModel:
    Settings = FrequencySettings
    abilities = Abilities()
    gains_from_gpu = False

    def __init__(self, counts: _Counts, settings: FrequencySettings, code_set: CodeSet) -> None:
        self._counts = counts
        self._settings = settings
        self._code_set = code_set
        self.report = unmeasured(0.0)

    @classmethod
    def fit(cls, data: TrainingData, settings: FrequencySettings) -> Self:
        seen = [Example(term.text, term.codes) for term in data.dictionary]
        for document in data.train:
            found = examples([document])
            if not is_aligned(document):
                # A raw certificate's codes count for each of its lines.
                found = [Example(passage.text, found[0].codes) for passage in passages_of([document])]
            seen += found
        if not seen:
            raise UserError("The frequency model needs a labelled corpus or a --dictionary.")
        alike: dict[str, list[Example]] = defaultdict(list)
        for example in seen:
            alike[_key(example.text)].append(example)
        by_text = {key: _shares(group) for key, group in alike.items() if key}
        common = _shares(examples(document for document in data.train if not document.lines))
        return cls(_Counts(by_text, common[:_COMMON_KEPT]), settings, data.code_set)

    def predict(self, analysis: Analysis, top: int) -> list[list[RankedCode]]:
        return [self._rank(passage.text, top) for passage in analysis.passages]

    def _rank(self, text: str, top: int) -> list[RankedCode]:
        if not (key := _key(text)):
            return []
        describe = self._code_set.describe
        if key not in self._counts.by_text:
            return [RankedCode(code, describe(code), s, False) for code, s in self._counts.common[:top]]
        limit = self._settings.codes
        whole = (Span(len(text) - len(text.lstrip()), len(text.rstrip())),)
        return [
            RankedCode(code, describe(code), share, rank < limit, evidence=whole)
            for rank, (code, share) in enumerate(self._counts.by_text[key][: max(top, limit)])
        ]

    def save(self, folder: Path) -> None:
        (folder / "counts.json").write_bytes(msgspec.json.encode(self._counts))

    @classmethod
    def load(cls, source: Loading, settings: FrequencySettings) -> Self:
        counts = msgspec.json.decode((source.folder / "counts.json").read_bytes(), type=_Counts)
        return cls(counts, settings, source.code_set)


def _key(text: str) -> str:
    return " ".join(fold(text).split())


def _shares(group: Sequence[Example]) -> _Shares:
    counts = Counter(code for example in group for code in example.codes)
    return [(code, round(count / len(group), 6)) for code, count in counts.most_common()]
