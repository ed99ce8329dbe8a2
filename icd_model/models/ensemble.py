"""`ensemble`: a weighted mean of other kinds' scores, by greedy selection (Caruana et al. 2004)."""

import dataclasses
import random
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.models.examples import Example
from icd_model.models.kinds import KINDS, data_for, model_class, typed_settings
from icd_model.models.protocol import Abilities, CodingModel, Loading, TrainingData
from icd_model.models.thresholds import report_on
from icd_model.records.calibration import Calibration
from icd_model.records.documents import Document
from icd_model.records.passages import is_aligned, passages_of
from icd_model.records.results import DEFAULT_TOP, RankedCode
from icd_model.text.analysis import Analysis, analyse
from icd_model.text.context.cues import load_cues

type _Ranked = list[list[RankedCode]]

_MEMBERS = "members.json"
_ROUNDS = 8
_MEASURED = 0.02
"""Lower scores are left out of the search for weights, which they would slow and never sway."""
_MOST_HELD_OUT = 2000


class EnsembleSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    members: str = "evidence,seq2seq,naive-bayes"

    def __post_init__(self) -> None:
        if len(self.kinds) < 2 or not set(self.kinds) <= KINDS.keys() - {"ensemble"}:
            raise ValueError("members must name two or more other kinds, with commas between them")

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(kind.strip() for kind in self.members.split(",")))


class _Saved(msgspec.Struct, frozen=True):
    weight: float
    report: Calibration
    settings: dict[str, object]
    """The kind's defaults when it was trained, which a later release may change."""


class _Member(NamedTuple):
    weight: float
    model: CodingModel
    settings: dict[str, object]


class EnsembleModel:
    Settings = EnsembleSettings
    abilities = Abilities(needs_aligned_lines=True, knows_language=True, codes_part_of_a_line=True)

    def __init__(self, members: Mapping[str, _Member], report: Calibration) -> None:
        self._members, self.report = members, report
        self.gains_from_gpu = any(member.model.gains_from_gpu for member in members.values())

    @classmethod
    def fit(cls, data: TrainingData, settings: EnsembleSettings) -> Self:
        """Weights and thresholds come from dev, or from a tenth of train that the members then learn too."""
        dev = [document for document in data.dev if is_aligned(document) or not document.lines]
        train, held_out = (data.train, dev) if dev else _split(data)
        passages = passages_of(held_out, labelled=True)
        gold = [Example(x.text, tuple(label.code for label in x.labels), x.kind) for x in passages]
        analysis = analyse(passages, load_cues(data.language, data.code_set.system is System.PCS))
        models = {
            kind: _fitted(kind, dataclasses.replace(data, train=train, dev=())) for kind in settings.kinds
        }
        ranked = {
            kind: [
                [x for x in codes if x.score >= _MEASURED] for codes in model.predict(analysis, DEFAULT_TOP)
            ]
            for kind, model in models.items()
        }

        def measured(votes: Counter[str]) -> Calibration:
            mixed = _mixed([(n / votes.total(), ranked[kind]) for kind, n in votes.items()])
            return report_on(([(code.code, score) for code, score in own] for own in mixed), gold)

        votes, tried = Counter[str](), []
        for _ in range(_ROUNDS):
            options = ((votes + Counter([kind])) for kind in models)
            report, votes = max(((measured(x), x) for x in options), key=lambda x: x[0].figures.get("f1", 0))
            tried.append((report, votes))
        report, votes = max(tried, key=lambda x: x[0].figures.get("f1", 0))
        weights = {kind: votes[kind] / votes.total() for kind in models}
        members = {
            kind: _Member(
                weight,
                models[kind] if dev else _fitted(kind, data),
                msgspec.to_builtins(typed_settings(kind, {})),
            )
            for kind, weight in weights.items()
            if weight
        }
        figures = report.figures | {f"weight_of_{kind}": weight for kind, weight in weights.items()}
        return cls(members, replace(report, figures=figures))

    def predict(self, analysis: Analysis, top: int) -> _Ranked:
        parts = [(x.weight, x.model.predict(analysis, DEFAULT_TOP)) for x in self._members.values()]
        results = []
        for passage, mixed in zip(analysis.passages, _mixed(parts), strict=True):
            threshold = self.report.of(passage.kind).assigned
            listed = (pair for rank, pair in enumerate(mixed) if rank < top or pair[1] >= threshold)
            results.append([replace(code, score=x, assigned=x >= threshold) for code, x in listed])
        return results

    def save(self, folder: Path) -> None:
        """Members name their files alike, so each one's start with its kind."""
        for kind, member in self._members.items():
            with tempfile.TemporaryDirectory(dir=folder.parent) as own:
                member.model.save(Path(own))
                for file in Path(own).iterdir():
                    file.rename(folder / f"{kind}.{file.name}")
        saved = {kind: _Saved(x.weight, x.model.report, x.settings) for kind, x in self._members.items()}
        (folder / _MEMBERS).write_bytes(msgspec.json.encode(saved))

    @classmethod
    def load(cls, source: Loading, settings: EnsembleSettings) -> Self:
        members = {}
        for kind, saved in msgspec.json.decode(
            (source.folder / _MEMBERS).read_bytes(), type=dict[str, _Saved]
        ).items():
            with tempfile.TemporaryDirectory() as own:
                for file in source.folder.glob(f"{kind}.*"):
                    shutil.copyfile(file, Path(own, file.name.removeprefix(f"{kind}.")))
                loading = dataclasses.replace(source, folder=Path(own), report=saved.report)
                model = model_class(kind).load(loading, typed_settings(kind, saved.settings))
            members[kind] = _Member(saved.weight, model, saved.settings)
        return cls(members, source.report)


def _fitted(kind: str, data: TrainingData) -> CodingModel:
    return model_class(kind).fit(
        data_for(kind, dataclasses.replace(data, held_out={})), typed_settings(kind, {})
    )


def _split(data: TrainingData) -> tuple[Sequence[Document], Sequence[Document]]:
    if len(data.train) < 2:
        raise UserError("The ensemble model needs coded documents, to weigh its members on.")
    shuffled = random.Random(data.seed).sample(data.train, len(data.train))
    count = min(len(shuffled) // 10 or 1, _MOST_HELD_OUT)
    return shuffled[count:], shuffled[:count]


def _mixed(parts: Sequence[tuple[float, _Ranked]]) -> list[list[tuple[RankedCode, float]]]:
    """Each passage's codes with their mean scores, best first. Evidence is the weightiest member's."""
    parts = sorted(parts, key=lambda part: -part[0])
    results = []
    for rankings in zip(*(ranked for _, ranked in parts), strict=True):
        first: dict[str, RankedCode] = {}
        scores: dict[str, float] = {}
        for (weight, _), codes in zip(parts, rankings, strict=True):
            for code in codes:
                first.setdefault(code.code, code)
                scores[code.code] = scores.get(code.code, 0) + weight * code.score
        results.append([(first[x], round(scores[x], 6)) for x in sorted(scores, key=lambda x: -scores[x])])
    return results
