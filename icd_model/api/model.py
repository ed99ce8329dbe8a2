"""A trained model as its users hold it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from icd_model.api.arguments import (
    Location,
    Reading,
    Texts,
    Writing,
    converted,
    documents_of,
    read_options,
    rules_of,
)
from icd_model.api.readers import after_trial, asker_of, settled
from icd_model.errors import Option, UserError
from icd_model.formats.detect import read_documents
from icd_model.formats.export.options import ExportOptions, Format, format_for
from icd_model.formats.export.writers import write_records, write_results
from icd_model.formats.input_account import InputAccount
from icd_model.metrics.scores import Estimate
from icd_model.models.devices import cores
from icd_model.models.protocol import Progress, counted, no_progress
from icd_model.pipeline.predictor import Predictor
from icd_model.pipeline.together import stream_together
from icd_model.records.documents import Document, without_line_codes
from icd_model.records.readers import NO_READER, ReaderUsage
from icd_model.records.results import DEFAULT_TOP, ContextMode, Result, Setting
from icd_model.storage.artifact import Manifest, TrainedModel, load_model, read_manifest, save_model
from icd_model.storage.readers import with_reader

if TYPE_CHECKING:
    from icd_model.reading.llm.asking import Asker

type _Rules = Location | Sequence[Location] | None
"""A file for each model, in their order. The later models may go without."""


@dataclass(frozen=True)
class TrainingSummary:
    documents: int
    """The coded ones."""
    terms: int
    account: InputAccount
    notices: list[str]
    dev_scores: Mapping[str, Estimate] | None


class Model:
    """What `train` and `load` give. Keep it between calls, and give each thread its own."""

    def __init__(self, trained: TrainedModel) -> None:
        self.predictor = Predictor(trained)
        self.training: TrainingSummary | None = None
        """For a model that has just been trained."""

    @property
    def trained(self) -> TrainedModel:
        return self.predictor.trained

    @property
    def manifest(self) -> Manifest:
        """Its name, system, edition, language, settings and thresholds."""
        return self.trained.manifest

    def code(
        self,
        texts: Texts,
        *,
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
        recode: bool = False,
        rules: Location | None = None,
    ) -> list[Result]:
        """A result for each text or document, in order. `recode` codes the lines that came with codes too."""
        return [
            result
            for _, result in self.stream(
                texts, top=top, context=context, guidelines=guidelines, recode=recode, rules=rules
            )
        ]

    def stream(
        self,
        texts: Texts,
        *,
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
        recode: bool = False,
        rules: Location | None = None,
        threads: int = 1,
    ) -> Iterator[tuple[Document, Result]]:
        """Each document with its result, holding a batch or two for each core that it may use."""
        [predictor], documents = _prepared([self], texts, context, guidelines, rules, threads)
        return predictor.stream(
            map(without_line_codes, documents) if recode else documents, top, context, guidelines, threads
        )

    def save(self, folder: Location) -> None:
        """Writes a folder for `load` and `icdflow predict`. From then on, results carry the model's name."""
        self.predictor.trained = save_model(self.trained, Path(folder))


def load(folder: Location, *, device: str = "auto", reader: str | None = None) -> Model:
    """`reader` names a served language model in place of the model's own, or is "none"."""
    trained = with_reader(load_model(Path(folder), device), reader)
    is_new = trained.manifest.reader is not None and trained.manifest.reader.trial is None
    return Model(after_trial(trained, asker_of(is_new)))


def code(
    models: Sequence[Model],
    texts: Texts,
    *,
    top: int = DEFAULT_TOP,
    context: ContextMode = "apply",
    guidelines: Setting | None = None,
    recode: bool = False,
    rules: _Rules = None,
) -> list[list[Result]]:
    """For each text or document, a result for each model. They share one status, as a job's do."""
    _check_together([model.manifest for model in models])
    predictors, documents = _prepared(models, texts, context, guidelines, rules, 1)
    given = map(without_line_codes, documents) if recode else documents
    return [results for _, results in stream_together(predictors, given, top, context, guidelines)]


class _Options(Reading, Writing, total=False):
    recode: bool


def predict(
    model: Model | Location | Sequence[Model | Location],
    source: Location,
    out: Location,
    *,
    top: int = DEFAULT_TOP,
    context: ContextMode = "apply",
    guidelines: Setting | None = None,
    rules: _Rules = None,
    reader: str | None = None,
    reader_batch: Location | None = None,
    reader_usage: ReaderUsage | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress = no_progress,
    **options: Unpack[_Options],
) -> InputAccount:
    """Codes a file, a folder or a zip of any size into a file, and gives the account of the input.

    Several models, such as one of diagnoses and one of procedures, give each document one record.
    With `reader_batch`, it raises `RequestsWaiting` until that folder has every answer. `reader_usage` is
    filled with the count of a reader's requests, tokens and failures.
    """
    models = [model] if isinstance(model, Model | str | os.PathLike) else list(model)
    manifests = [x.manifest if isinstance(x, Model) else read_manifest(Path(x)) for x in models]
    _check_together(manifests)
    manifest = manifests[0]
    reading: dict[str, Any] = dict(options)
    given = {name: reading.pop(name) for name in options if name in Writing.__optional_keys__}
    writing = converted({**given, "dotted": manifest.dotted, "language": manifest.language}, ExportOptions)
    source, out = Path(source), Path(out)
    written_as = format_for(out, writing.format)
    _check_apart(out, written_as, source, [Path(x) for x in models if not isinstance(x, Model)])
    account = InputAccount()
    documents = read_documents(
        source, replace(read_options(reading, manifest.language), ignore_labels=True), account
    )
    first = next(documents)  # Most mistakes in the input show here, before the wait for the model.
    has_reader = any(x.reader for x in manifests) if reader is None else reader != NO_READER
    asker = asker_of(has_reader, reader_batch, context, progress, reader_usage)
    loaded = [_as_asked(x, device, reader, asker) for x in models]
    threads = cores() if threads is None else threads
    predictors, checked = _prepared(loaded, chain([first], documents), context, guidelines, rules, threads)
    predictors = [x.with_asker(asker) for x in predictors]
    if written_as is Format.JSONL and not writing.assigned_only and len(predictors) == 1:
        encoded = predictors[0].stream_json(checked, top, context, guidelines, threads)
        records = counted(settled(encoded, asker), "Coding", progress)
        write_records((record for _, record in records), out, writing)
    else:
        coded = stream_together(predictors, checked, top, context, guidelines, threads)
        write_results(counted(settled(coded, asker), "Coding", progress), out, writing)
    return account


def _as_asked(model: Model | Location, device: str, reader: str | None, asker: "Asker | None") -> Model:
    trained = model.trained if isinstance(model, Model) else load_model(Path(model), device)
    asked = after_trial(with_reader(trained, reader), asker)
    return model if isinstance(model, Model) and asked is trained else Model(asked)


def _prepared(
    models: Sequence[Model],
    texts: Texts,
    context: ContextMode,
    guidelines: Setting | None,
    rules: _Rules,
    threads: int,
) -> tuple[list[Predictor], Iterable[Document]]:
    if threads < 1:
        raise UserError(Option("threads"), " must be 1 or more.")
    if context not in {"apply", "ignore"}:
        raise UserError(Option("context"), " must be apply or ignore.")
    if guidelines not in {None, "inpatient", "outpatient"}:
        raise UserError(Option("guidelines"), " must be inpatient or outpatient.")
    files = [rules] if isinstance(rules, str | os.PathLike) else list(rules or ())
    if len(files) > len(models):
        raise UserError(Option("rules"), " takes at most one file for each model, in the models' order.")
    predictors = [
        x.predictor.with_rules(rules_of(file, x.trained.code_set, x.manifest.language))
        for x, file in zip_longest(models, files)
    ]
    return predictors, documents_of(texts, models[0].manifest.language)


def _check_together(manifests: Sequence[Manifest]) -> None:
    if not manifests:
        raise UserError("No model is given. Give at least one.")
    if len(languages := sorted({x.language for x in manifests})) > 1:
        raise UserError(f"The models are for {' and '.join(languages)}. Give models of the texts' language.")


def _check_apart(out: Path, written_as: Format, source: Path, models: Iterable[Path]) -> None:
    """A run replaces an earlier run, but never changes what it is made from."""
    if out.exists() and source.exists() and out.samefile(source):
        raise UserError(f"{out} is the input. Give ", Option("out"), " another name.")
    # The readers know our own three formats from gold. The others are gold's own layouts.
    for folder in models if written_as in {Format.JSONL, Format.CSV, Format.XLSX} else [*models, source]:
        if out.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{out} would be taken for a part of {folder}. Write it outside that folder.")
