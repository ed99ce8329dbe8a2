"""The steps from a coder's documents to a stored version."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import msgspec
from psycopg.errors import ForeignKeyViolation, SerializationFailure
from sqlmodel import Session, col, func, select

from icd_model.errors import UserError
from icd_model.labels import for_system
from icd_model.models.protocol import Progress, TrainingData
from icd_model.records.documents import Document
from icd_model.records.readers import NO_READER
from icd_model.rules.checks.notices import training_notices
from icd_model.storage.artifact import TrainedModel
from icd_model.training.fitting import fit, prepare, writes_dots
from icd_model.training.llm.fitting import ReaderTraining
from icd_model.training.options import TrainOptions
from icd_service.coders import judging
from icd_service.coders.answers import asker_for
from icd_service.coders.artifacts import load_version, store_model
from icd_service.coders.corpus import (
    Corpus,
    Mark,
    Member,
    fingerprint,
    gather,
    marks_of_makers,
    record_splits,
)
from icd_service.coders.judging import WAITS, Scored, Verdict
from icd_service.coders.upgrades import is_of_this_release
from icd_service.coders.versions import (
    end_waiting,
    live_version,
    lock_live,
    next_number,
    promote,
    versions_of,
)
from icd_service.coders.vocabulary import Vocabulary, local_options
from infra.database import copy_rows, lock, read_one_snapshot, transaction, try_lock
from infra.faults import ServerDown
from infra.tables.coders import Coder, Measurement, ModelVersion, Part


class Frozen(msgspec.Struct, frozen=True):
    coder: Coder
    corpus: Corpus
    fingerprint: str
    at: datetime
    same_as: int | None
    """The number of the latest version, if this release made that from the same data."""


class Judged(msgspec.Struct, frozen=True):
    measurement: Measurement | None
    verdict: Verdict
    rival: int | None
    """The id of the version that was live."""


def take_turn(session: Session, coder: Coder) -> bool:
    """False if the coder is being trained. Storing shares this session, so a lost turn stores nothing."""
    return try_lock(session, f"train {coder.id}")


def await_turn(session: Session, coder_id: int) -> None:
    lock(session, f"train {coder_id}")


def freeze(coder: Coder) -> Frozen:
    with transaction() as session, _unless_forgotten():
        read_one_snapshot(session)
        at = session.exec(select(func.now())).one()
        corpus = gather(session, coder)
        if coder.train_dataset_id and not corpus.members:
            raise UserError(f"The training dataset of {coder.name} has no labels. Ingest coded documents.")
        record_splits(session, coder, corpus)
        latest = next(iter(versions_of(session, coder)), None)
    digest = fingerprint(coder, corpus)
    is_same = (
        latest
        and is_of_this_release(latest)
        and (latest.fingerprint, latest.context) == (digest, coder.context)
    )
    return Frozen(coder, corpus, digest, at, latest.number if latest and is_same else None)


def notices(frozen: Frozen, vocabulary: Vocabulary) -> list[str]:
    train = frozen.corpus.documents(Part.TRAIN)
    return training_notices(vocabulary.code_set, frozen.coder.options.language, train, vocabulary.dictionary)


def filter_labels(frozen: Frozen, vocabulary: Vocabulary, progress: Progress) -> TrainingData:
    return _prepared(frozen, vocabulary, frozen.coder.options, _to_learn(frozen), progress)


def fit_model(frozen: Frozen, vocabulary: Vocabulary, data: TrainingData, folder: Path) -> TrainedModel:
    coder, corpus = frozen.coder, frozen.corpus
    dotted = writes_dots(corpus.documents(Part.TRAIN), vocabulary.dictionary, coder.system)
    options = local_options(coder, folder)
    if options.reader == NO_READER:
        return fit(options, data, dotted)

    def train(own: TrainOptions, documents: Sequence[Document]) -> TrainedModel:
        return fit(own, _prepared(frozen, vocabulary, own, documents, data.progress), dotted)

    judges = [x.document for x in corpus.judges(mark for x in corpus.makers() for mark in x.marks)]
    asker = asker_for(corpus.by_row())
    training = ReaderTraining(options, train, _to_learn(frozen), judges, asker, data.progress)
    if coder.unlabelled_dataset_id:
        return training.as_teacher([x.document for x in corpus.unlabelled])
    return training.as_reader()


def _to_learn(frozen: Frozen) -> list[Document]:
    """Reviews that found no code yet are no mistake: the table and the dictionary still make a model."""
    train, coder = frozen.corpus.documents(Part.TRAIN), frozen.coder
    has_codes = any(for_system(x, coder.system).labels or (x.lines and x.primary_cause) for x in train)
    return train if coder.train_dataset_id or has_codes else []


def _prepared(
    frozen: Frozen, known: Vocabulary, options: TrainOptions, train: Sequence[Document], progress: Progress
) -> TrainingData:
    tune, texts = frozen.corpus.documents(Part.TUNE), [x.document.text for x in frozen.corpus.unlabelled]
    return prepare(options, known.code_set, train, tune, known.dictionary, texts, progress)


def judge(frozen: Frozen, trained: TrainedModel) -> Judged:
    coder, corpus = frozen.coder, frozen.corpus
    with transaction() as session:
        live = live_version(session, coder)
        barred: set[Mark] = marks_of_makers(session, live) if live else set()
    judges = corpus.judges(mark for member in corpus.makers() for mark in member.marks)
    documents, stored = [x.document for x in judges], {x.row: x.document for x in judges}
    answers = judging.score(trained, documents, coder.context, coder.target_precision, stored)
    scored = list(zip(judges, answers, strict=True))
    measurement = held_out_measurement(scored) or judging.measure(
        judging.score(trained, corpus.documents(Part.TUNE), coder.context), flattered=True
    )
    if live is None:
        return Judged(measurement, Verdict(True, "The coder's first model."), None)
    fair = [(member.document, x) for member, x in scored if barred.isdisjoint(member.marks)]
    verdict = judging.too_few(len(fair)) or compare_with_live(
        coder, live, [document for document, _ in fair], [x for _, x in fair]
    )
    return Judged(measurement, verdict, live.id)


def held_out_measurement(scored: Sequence[tuple[Member, Scored]]) -> Measurement | None:
    """The nightly run compares the dev set with this figure, so audits count only where they are all."""
    return judging.measure([x for member, x in scored if member.labelled_at] or [x for _, x in scored])


def compare_with_live(
    coder: Coder, live: ModelVersion, documents: Sequence[Document], scored: Sequence[Scored]
) -> Verdict:
    try:
        rival = load_version(live, coder.options.device)
    except ServerDown:
        raise
    except UserError as error:
        return Verdict(False, f"{WAITS}the live version cannot be loaded. {error}")
    return judging.compare(scored, judging.score(rival, documents, live.context), live.number)


def store_version(
    session: Session,
    frozen: Frozen,
    trained: TrainedModel,
    judged: Judged,
    who: str,
    run_id: str | None,
    replaces_live: bool = False,
) -> ModelVersion:
    """`replaces_live` is for a live version that must go, whatever the comparison finds."""
    coder, verdict = frozen.coder, judged.verdict
    prefix, manifest = store_model(session, trained)
    lock_live(session, coder)
    if ((live := live_version(session, coder)) and live.id) != judged.rival:
        verdict = Verdict(False, f"{WAITS}the live version changed while it was being compared.")
    end_waiting(session, coder.id)
    version = ModelVersion(
        coder_id=coder.id,
        number=next_number(session, coder),
        context=coder.context,
        prefix=prefix,
        manifest=manifest,
        fingerprint=frozen.fingerprint,
        trained_on=len(frozen.corpus.documents(Part.TRAIN)),
        measurement=judged.measurement,
        frozen_at=frozen.at,
        flow_run_id=run_id,
    )
    session.add(version)
    session.flush()
    rows = (
        (version.id, x.row, None if x.document.labels is None else msgspec.json.encode(x.document.labels))
        for x in {member.row: member for member in frozen.corpus.makers()}.values()
    )
    with _unless_forgotten():
        copy_rows(
            session, "version_document (version_id, document_id, labels)", ["int8", "int8", "bytea"], rows
        )
    if not replaces_live:
        return apply_verdict(session, coder, version, verdict, who)
    comparison = "" if verdict.reason.startswith(WAITS) else f" {verdict.reason}"
    version.verdict = f"It replaces a version that learned from removed documents.{comparison}"
    return promote(session, coder, version.number, who, version.verdict)


def apply_verdict(
    session: Session, coder: Coder, version: ModelVersion, verdict: Verdict, who: str
) -> ModelVersion:
    # Read afresh, since it may have been changed during the training.
    promotion = session.exec(select(col(Coder.promotion)).where(Coder.id == coder.id)).one()
    version.comparison = verdict.comparison or None
    if verdict.goes_live and promotion == "manual":
        verdict = Verdict(False, f"{WAITS}promotion is manual. {verdict.reason}")
    version.verdict, version.awaits_judges = verdict.reason, verdict.awaits_judges
    return promote(session, coder, version.number, who, verdict.reason) if verdict.goes_live else version


@contextmanager
def _unless_forgotten() -> Iterator[None]:
    try:
        yield
    except (ForeignKeyViolation, SerializationFailure):
        raise UserError(
            "A document was forgotten or deleted during training, so the model is discarded. Retrain."
        ) from None
