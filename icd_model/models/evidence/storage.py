"""A trained model as two files: its words and the names of its columns as JSON, and its arrays."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_type_hints

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from safetensors.numpy import save_file

from icd_model.models.evidence.features.columns import KEY_NAMES
from icd_model.models.evidence.features.target_counts import SLOT, TargetCounts, salts_of
from icd_model.models.evidence.format_1 import upgrade
from icd_model.models.evidence.propose import Proposer, Tables
from icd_model.models.evidence.ranking.line_context import LineContext
from icd_model.models.evidence.ranking.network import Network, reading_from
from icd_model.models.evidence.ranking.ranker import Networks
from icd_model.models.evidence.ranking.rerankers import competition_columns
from icd_model.models.evidence.ranking.trees import Trees, trees_reading_from
from icd_model.models.evidence.retrieval.classifier import Classifier
from icd_model.models.evidence.retrieval.matching import Search
from icd_model.models.evidence.retrieval.neighbours import Neighbours
from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.terminology.sides import no_sides
from icd_model.models.mapped import mapped, mapped_arrays
from icd_model.records.passages import PassageKind
from icd_model.text.lexicon import KnownWords, Vocabulary

if TYPE_CHECKING:
    from icd_model.models.evidence.retrieval.dense import DenseSearch

_WORDS = "words.json"
_ARRAYS = "arrays.safetensors"


class Learned(NamedTuple):
    vocabulary: Vocabulary
    codes: list[str]
    entries: Sequence[str]
    """The text of each entry of the index."""
    proposer: Proposer
    networks: dict[PassageKind, Networks]
    """For each kind of passage that had labels enough."""
    line_context: LineContext | None = None
    known: KnownWords | None = None


class _Words(msgspec.Struct, frozen=True):
    vocabulary: Vocabulary
    codes: list[str]
    entries: msgspec.Raw
    search: Search
    keys: dict[str, int]
    """The salt with which each key was hashed into the target counts."""
    columns: dict[PassageKind, dict[str, list[str]]]
    """For each network of each ranker, the names of its inputs."""
    floor: float | None = None
    features: list[str] | None = None
    """Those of the candidates, which show their sources."""


class _Entries(Sequence[str]):
    """Only a certificate's codes show them, so they stay on disk until one does."""

    def __init__(self, encoded: msgspec.Raw) -> None:
        self._encoded = encoded

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, entry: Any) -> Any:
        return self._texts[entry]

    @cached_property
    def _texts(self) -> list[str]:
        return msgspec.json.decode(self._encoded, type=list[str])


def save_learned(folder: Path, learned: Learned) -> None:
    proposer, targets = learned.proposer, learned.proposer.tables.targets
    stored = targets._replace(slots=targets.slots.view(np.int64))
    arrays = dict(_flattened("tables", proposer.tables._replace(targets=stored)))
    inputs = _inputs(proposer)
    columns: dict[PassageKind, dict[str, list[str]]] = {}
    for kind, networks in learned.networks.items():
        present = {name: network for name, network in networks._asdict().items() if network}
        columns[kind] = {name: inputs[name] for name in present}
        for name, network in present.items():
            arrays.update(_flattened(f"{kind}.{name}", network))
    keys = dict(zip(KEY_NAMES, arrays.pop("tables.targets.salts").tolist(), strict=True))
    arrays.update(_flattened("known", learned.known) if learned.known else ())
    if proposer.dense:
        proposer.dense.encoder.save(folder)
        arrays.update(_flattened("dense", proposer.dense.vectors))
    entries = msgspec.Raw(msgspec.json.encode(list(learned.entries)))
    words = _Words(
        learned.vocabulary,
        learned.codes,
        entries,
        proposer.search,
        keys,
        columns,
        proposer.floor,
        list(proposer.columns),
    )
    if learned.line_context:
        learned.line_context.save(folder)
    (folder / _WORDS).write_bytes(msgspec.json.encode(words))
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / _ARRAYS)


def load_learned(folder: Path, format_version: int, settings: EvidenceSettings, device: str) -> Learned:
    """Columns and keys are matched by name, so that new ones change nothing for a saved model."""
    words, arrays = _read(folder, format_version)
    targets = TargetCounts(arrays["tables.targets.slots"].view(SLOT), salts_of(words.keys))
    if "tables.sides.group" not in arrays:
        arrays.update(_flattened("tables.sides", no_sides(len(words.codes), len(words.vocabulary.stems))))
    tables = _rebuilt("tables", Tables, {**arrays, "tables.targets": targets})
    read = {name for own in words.columns.values() for saved in own.values() for name in saved}
    read.update(words.features or (() if settings.classifier is False else Classifier.columns))
    settings = replace(
        settings,
        floor=words.floor,
        classifier=not read.isdisjoint(Classifier.columns),
        neighbours=not read.isdisjoint(Neighbours.columns),
    )
    proposer = Proposer(tables, words.search, settings, _dense(folder, settings, tables, arrays, device))
    inputs = _inputs(proposer)
    networks = {
        kind: Networks(**{
            name: _scorer(f"{kind}.{name}", arrays, saved, inputs[name])
            for name, saved in own.items()
        })
        for kind, own in words.columns.items()
    }  # fmt: skip
    known = _rebuilt("known", KnownWords, arrays) if "known.words" in arrays else None
    entries, context = _Entries(words.entries), LineContext.load(folder)
    return Learned(words.vocabulary, words.codes, entries, proposer, networks, context, known)


def read_terms(folder: Path, format_version: int) -> tuple[list[tuple[str, str, float]], dict[str, float]]:
    """Without loading the model: each term with its code and its share, and each code's labels."""
    words, arrays = _read(folder, format_version)
    code, is_term, share = (
        arrays[f"tables.entries.{name}"].tolist() for name in ("code", "is_term", "share")
    )
    entries = zip(_Entries(words.entries), code, share, strict=True)
    terms = [(text, words.codes[at], own) for text, at, own in compress(entries, is_term)]
    return terms, dict(zip(words.codes, arrays["tables.counts.code"].tolist(), strict=True))


def _read(folder: Path, format_version: int) -> tuple[_Words, dict[str, Any]]:
    content, arrays = mapped(folder / _WORDS), mapped_arrays(folder / _ARRAYS)
    if format_version == 1:
        content, arrays = upgrade(content, arrays)
    return msgspec.json.decode(content, type=_Words), arrays


def _dense(
    folder: Path, settings: EvidenceSettings, tables: Tables, arrays: Mapping[str, Any], device: str
) -> "DenseSearch | None":
    if settings.encoder == "none":
        return None
    from icd_model.models.encoders.ngrams import NgramEncoder
    from icd_model.models.encoders.pretrained import PretrainedEncoder
    from icd_model.models.evidence.retrieval.dense import DenseSearch, EntryVectors

    encoder = (
        NgramEncoder.load(folder, device)
        if settings.encoder == "ngrams"
        else PretrainedEncoder.load(folder, settings.pooling, device)
    )
    vectors = _rebuilt("dense", EntryVectors, arrays)
    return DenseSearch(encoder, vectors, tables.entries, tables.catalogue, tables.counts, device)


def _scorer(name: str, arrays: Mapping[str, Any], saved: list[str], columns: list[str]) -> Any:
    if f"{name}.leaf" in arrays:
        return trees_reading_from(_rebuilt(name, Trees, arrays), saved, columns)
    return reading_from(_rebuilt(name, Network, arrays), saved, columns)


def _inputs(proposer: Proposer) -> dict[str, list[str]]:
    return {"matches": list(proposer.columns), "codes": competition_columns(proposer.columns)}


def _flattened(name: str, value: Any) -> Iterator[tuple[str, NDArray[np.generic]]]:
    if isinstance(value, np.ndarray):
        yield name, value
    else:
        for field, inner in value._asdict().items():
            yield from _flattened(f"{name}.{field}", inner)


def _rebuilt(name: str, shape: Any, arrays: Mapping[str, Any]) -> Any:
    if name in arrays:
        return arrays[name]
    return shape(
        *(_rebuilt(f"{name}.{field}", inner, arrays) for field, inner in get_type_hints(shape).items())
    )
