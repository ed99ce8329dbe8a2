"""From a user's files to a model."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from icd_model.api.arguments import (
    Corpus,
    Location,
    Reading,
    SystemName,
    converted,
    read_options,
    rules_of,
    source_of,
    system_named,
)
from icd_model.api.model import Model, TrainingSummary
from icd_model.api.readers import asker_of, settled
from icd_model.formats.input_account import InputAccount
from icd_model.formats.splits import read_split, read_unlabelled
from icd_model.formats.terminology.code_tables import language_of, read_code_table, system_of
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.labels import for_system, in_edition
from icd_model.metrics.scores import score_results
from icd_model.models.kinds import DEFAULT_KIND
from icd_model.models.protocol import Progress, counted, no_progress
from icd_model.records.documents import Document, without_line_codes
from icd_model.records.practice import PracticeName
from icd_model.records.readers import NO_READER, ReaderUsage
from icd_model.records.results import ContextMode, Setting
from icd_model.rules.checks.notices import training_notices
from icd_model.storage.artifact import TrainedModel
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions, check_options


def train(
    *corpora: Corpus,
    codes: Location,
    system: SystemName | None = None,
    language: str | None = None,
    dictionary: Location | None = None,
    index: Location | Sequence[Location] = (),
    conversions: Location | None = None,
    unlabelled: Location | None = None,
    other_languages: Location | Sequence[Corpus] = (),
    dev: Corpus | None = None,
    dev_years: str | None = None,
    context: ContextMode = "apply",
    guidelines: Setting = "inpatient",
    practice: PracticeName = "learned",
    underlying_cause: bool = True,
    review_causes: str = "",
    rules: Location | None = None,
    reader: str = NO_READER,
    reader_batch: Location | None = None,
    model: str = DEFAULT_KIND,
    filter: str = "all",
    spans: bool = True,
    seed: int = 0,
    device: str = "auto",
    settings: Mapping[str, object] | None = None,
    progress: Progress = no_progress,
    **reading: Unpack[Reading],
) -> Model:
    """Trains on coded documents, a dictionary, or a code table alone.

    A corpus is a path, or Documents. `codes` is a table's path, or `icd10cm` or `icd10`. `context` is how
    `dev` is coded for scoring. A `reader` reads for the model, or with `unlabelled` reports teaches it.
    """
    table = os.fspath(codes)
    family, options = (
        system_of(table, system_named(system)),
        read_options(reading, language_of(table, language)),
    )
    chosen = {
        "model": model,
        "filter": filter,
        "spans": spans,
        "seed": seed,
        "device": device,
        "guidelines": guidelines,
        "practice": practice,
        "underlying_cause": underlying_cause,
        "review_causes": review_causes,
        "reader": reader,
    }
    typed = {name: str(value) for name, value in (settings or {}).items()}
    training = converted({**chosen, "language": options.language, "settings": typed}, TrainOptions)
    account = InputAccount()
    sources = [source_of(corpus) for corpus in corpora]
    documents, held_out = read_split(
        sources, None if dev is None else source_of(dev), dev_years, options, account
    )
    terms = read_dictionary(Path(dictionary), options, account) if dictionary else []
    uncoded_reports = read_unlabelled(Path(unlabelled), options, account) if unlabelled else []
    foreign = [
        document
        for corpus in (
            [other_languages] if isinstance(other_languages, str | os.PathLike) else other_languages
        )
        for document in read_split(
            [source_of(corpus)], None, None, replace(options, language=None, labels=None), account
        )[0]
    ]
    indexes = [Path(index)] if isinstance(index, str | os.PathLike) else list(map(Path, index))
    code_set = read_code_table(
        table, family, options, account, indexes, Path(conversions) if conversions else None
    )
    check_options(training, has_dev=bool(held_out))
    local = rules_of(rules, code_set, training.language)
    texts, usage = [x.text for x in uncoded_reports], ReaderUsage()

    def fit(own: TrainOptions, some: Sequence[Document]) -> TrainedModel:
        return train_model(own, code_set, some, held_out, terms, texts, progress, foreign)

    if asker := asker_of(reader != NO_READER, reader_batch, context, progress, usage):
        from icd_model.reading.llm.asking import RunMemory
        from icd_model.training.llm.fitting import ReaderTraining

        asker.memory = RunMemory()
        own = ReaderTraining(training, fit, documents, held_out, asker, progress)
        fitted = own.as_teacher(uncoded_reports) if unlabelled else own.as_reader()
    else:
        fitted = fit(training, documents)
    trained = Model(dataclasses.replace(fitted, manifest=replace(fitted.manifest, rules=local)))
    notices = training_notices(trained.trained.code_set, training.language, documents, terms)
    if notice := trained.manifest.practice.notice:
        notices.append(notice)
    if uncoded := sum(not document.is_coded for document in documents):
        notices.append(f"{uncoded:,} documents have no codes, and served only as unlabelled text.")
    scoring = trained.predictor.with_asker(asker).stream(map(without_line_codes, held_out), context=context)
    coded = counted(settled(scoring, asker), "Scoring dev", progress, len(held_out))
    current = ((in_edition(for_system(x, family), trained.trained.code_set), result) for x, result in coded)
    scores = score_results(current, family) if held_out else None
    if asker:
        notices.append(f"The reader: {usage}")
    trained.training = TrainingSummary(len(documents) - uncoded, len(terms), account, notices, scores)
    return trained
