"""The kinds of model by name, imported only when used because most need torch."""

from collections.abc import Mapping
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import msgspec

from icd_model.errors import UserError
from icd_model.models.protocol import CodingModel, TrainingData

KINDS = {
    "evidence": "icd_model.models.evidence.model:EvidenceModel",
    "attention": "icd_model.models.attention.model:AttentionModel",
    "seq2seq": "icd_model.models.seq2seq.model:Seq2SeqModel",
    "tfidf": "icd_model.models.tfidf:TfidfModel",
    "frequency": "icd_model.models.frequency:FrequencyModel",
    "naive-bayes": "icd_model.models.naive_bayes:NaiveBayesModel",
    "ensemble": "icd_model.models.ensemble:EnsembleModel",
}
DEFAULT_KIND = "evidence"


def model_class(kind: str) -> type[CodingModel]:
    if kind not in KINDS:
        raise UserError(f"Unknown model {kind!r}. Use one of: {', '.join(KINDS)}.")
    found: type[CodingModel] = resolve_name(KINDS[kind])
    return found


def data_for(kind: str, data: TrainingData) -> TrainingData:
    """A kind that knows no language learns from foreign documents as from any others."""
    knows_language = model_class(kind).abilities.knows_language
    return data if knows_language else replace(data, train=[*data.train, *data.foreign], foreign=())


def typed_settings(kind: str, given: Mapping[str, Any]) -> Any:
    """The kind's settings from names and values as typed after `--set`."""
    settings = model_class(kind).Settings
    try:
        current = {name: x for name, x in given.items() if name not in getattr(settings, "retired", ())}
        return msgspec.convert(current, settings, strict=False)
    except msgspec.ValidationError as error:
        names = ", ".join(settings.__struct_fields__) or "none"
        raise UserError(f"Bad setting for {kind}: {error}. Its settings are: {names}.") from None
