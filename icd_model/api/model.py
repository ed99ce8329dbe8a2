"""A trained model as its users hold it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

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
from icd_model.errors import Option, UserError
from icd_model.formats.detect import read_documents
from icd_model.formats.export.options import ExportOptions, Format, format_for
from icd_model.formats.export.writers import write_records, write_results
from icd_model.formats.input_account import InputAccount
from icd_model.metrics.scores import Estimate
from icd_model.models.devices import cores
from icd_model.models.protocol import Progress, counted, no_progress
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, without_line_codes
from icd_model.records.results import DEFAULT_TOP, ContextMode, Result, Setting
from icd_model.storage.artifact import Manifest, TrainedModel, load_model, read_manifest, save_model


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
        predictor, documents = self._prepared(texts, context, guidelines, rules, threads)
        return predictor.stream(
            map(without_line_codes, documents) if recode else documents, top, context, guidelines, threads
        )

    def _prepared(
        self,
        texts: Texts,
        context: ContextMode,
        guidelines: Setting | None,
        rules: Location | None,
        threads: int,
    ) -> tuple[Predictor, Iterable[Document]]:
        if threads < 1:
            raise UserError(Option("threads"), " must be 1 or more.")
        if context not in {"apply", "ignore"}:
            raise UserError(Option("context"), " must be apply or ignore.")
        if guidelines not in {None, "inpatient", "outpatient"}:
            raise UserError(Option("guidelines"), " must be inpatient or outpatient.")
        documents = documents_of(texts, self.manifest.language)
        return self.predictor.with_rules(
            rules_of(rules, self.trained.code_set, self.manifest.language)
        ), documents

    def save(self, folder: Location) -> None:
        """Writes a folder for `load` and `icdflow predict`. From then on, results carry the model's name."""
        self.predictor.trained = save_model(self.trained, Path(folder))


def load(folder: Location, *, device: str = "auto") -> Model:
    return Model(load_model(Path(folder), device))


class _Options(Reading, Writing, total=False):
    recode: bool


def predict(
    model: Model | Location,
    source: Location,
    out: Location,
    *,
    top: int = DEFAULT_TOP,
    context: ContextMode = "apply",
    guidelines: Setting | None = None,
    rules: Location | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress = no_progress,
    **options: Unpack[_Options],
) -> InputAccount:
    """Codes a file, a folder or a zip of any size into a file, and gives the account of the input."""
    manifest = model.manifest if isinstance(model, Model) else read_manifest(Path(model))
    reading: dict[str, Any] = dict(options)
    given = {name: reading.pop(name) for name in options if name in Writing.__optional_keys__}
    writing = converted({**given, "dotted": manifest.dotted, "language": manifest.language}, ExportOptions)
    source, out = Path(source), Path(out)
    written_as = format_for(out, writing.format)
    _check_apart(out, written_as, source, [] if isinstance(model, Model) else [Path(model)])
    account = InputAccount()
    documents = read_documents(
        source, replace(read_options(reading, manifest.language), ignore_labels=True), account
    )
    first = next(documents)  # Most mistakes in the input show here, before the wait for the model.
    loaded = model if isinstance(model, Model) else load(model, device=device)
    threads = cores() if threads is None else threads
    predictor, checked = loaded._prepared(chain([first], documents), context, guidelines, rules, threads)
    if written_as is Format.JSONL and not writing.assigned_only:
        records = counted(
            predictor.stream_json(checked, top, context, guidelines, threads), "Coding", progress
        )
        write_records((record for _, record in records), out, writing)
    else:
        results = counted(predictor.stream(checked, top, context, guidelines, threads), "Coding", progress)
        write_results(((document, [result]) for document, result in results), out, writing)
    return account


def _check_apart(out: Path, written_as: Format, source: Path, models: Iterable[Path]) -> None:
    """A run replaces an earlier run, but never changes what it is made from."""
    if out.exists() and source.exists() and out.samefile(source):
        raise UserError(f"{out} is the input. Give ", Option("out"), " another name.")
    # The readers know our own three formats from gold. The others are gold's own layouts.
    for folder in models if written_as in {Format.JSONL, Format.CSV, Format.XLSX} else [*models, source]:
        if out.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{out} would be taken for a part of {folder}. Write it outside that folder.")
