"""The steps from a coder's documents to a stored version."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import msgspec
from psycopg.errors import ForeignKeyViolation, SerializationFailure
from sqlmodel import Session, func, select

from icd_model.artifact import TrainedModel
from icd_model.errors import UserError
from icd_model.labels import for_system
from icd_model.models.protocol import Progress, TrainingData
from icd_model.rules.checks.notices import training_notices
from icd_model.training import fit, prepare, writes_dots
from icd_service.coders import judging
from icd_service.coders.artifacts import load_version, store_model
from icd_service.coders.corpus import Corpus, Mark, fingerprint, gather, marks_of_makers, record_splits
from icd_service.coders.judging import Verdict
from icd_service.coders.versions import live_version, lock_live, promote, versions_of
from icd_service.coders.vocabulary import Vocabulary, local_options
from infra.database import copy_rows, read_one_snapshot, transaction, try_lock
from infra.faults import ServerDown
from infra.tables.coders import Coder, Measurement, ModelVersion, Part


class Frozen(msgspec.Struct, frozen=True):
    coder: Coder
    corpus: Corpus
    fingerprint: str
    at: datetime
    same_as: int | None
    """The number of the latest version, if that was made from the same data."""


class Judged(msgspec.Struct, frozen=True):
    measurement: Measurement | None
    verdict: Verdict
    rival: int | None
    """The id of the version that was live."""


def take_turn(session: Session, coder: Coder) -> bool:
    """False if the coder is being trained. Storing shares this session, so a lost turn stores nothing."""
    return try_lock(session, f"train {coder.id}")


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
    return Frozen(
        coder, corpus, digest, at, latest.number if latest and latest.fingerprint == digest else None
    )


def notices(frozen: Frozen, vocabulary: Vocabulary) -> list[str]:
    train = frozen.corpus.documents(Part.TRAIN)
    return training_notices(vocabulary.code_set, frozen.coder.options.language, train, vocabulary.dictionary)


def filter_labels(frozen: Frozen, vocabulary: Vocabulary, progress: Progress) -> TrainingData:
    corpus = frozen.corpus
    train, tune = corpus.documents(Part.TRAIN), corpus.documents(Part.TUNE)
    if not frozen.coder.train_dataset_id and not any(
        for_system(d, frozen.coder.system).labels for d in train
    ):
        # Reviews that found no code yet are no mistake: the table and the dictionary still make a model.
        train = []
    texts = [member.document.text for member in corpus.unlabelled]
    return prepare(
        frozen.coder.options, vocabulary.code_set, train, tune, vocabulary.dictionary, texts, progress
    )


def fit_model(frozen: Frozen, vocabulary: Vocabulary, data: TrainingData, folder: Path) -> TrainedModel:
    dotted = writes_dots(frozen.corpus.documents(Part.TRAIN), vocabulary.dictionary, frozen.coder.system)
    return fit(local_options(frozen.coder, folder), data, dotted)


def judge(frozen: Frozen, trained: TrainedModel) -> Judged:
    coder, corpus = frozen.coder, frozen.corpus
    with transaction() as session:
        live = live_version(session, coder)
        barred: set[Mark] = marks_of_makers(session, live) if live else set()
    judges = corpus.judges(mark for member in corpus.makers() for mark in member.marks)
    scored = list(zip(judges, judging.score(coder, trained, [x.document for x in judges]), strict=True))
    # The nightly run compares the dev set with this figure, so audits count only where they are all.
    on_dev = [x for member, x in scored if member.labelled_at] or [x for _, x in scored]
    measurement = judging.measure(on_dev) or judging.measure(
        judging.score(coder, trained, corpus.documents(Part.TUNE)), flattered=True
    )
    if live is None:
        return Judged(measurement, Verdict(True, "The coder's first model."), None)
    fair = [(member.document, x) for member, x in scored if barred.isdisjoint(member.marks)]
    if waiting := judging.too_few(len(fair)):
        return Judged(measurement, waiting, live.id)
    try:
        rival = load_version(live, coder.options.device)
    except ServerDown:
        raise
    except UserError as error:
        return Judged(
            measurement,
            Verdict(False, f"Waits for promote: the live version cannot be loaded. {error}"),
            live.id,
        )
    answers = judging.score(coder, rival, [document for document, _ in fair])
    return Judged(measurement, judging.compare([x for _, x in fair], answers, live.number), live.id)


def store_version(
    session: Session, frozen: Frozen, trained: TrainedModel, judged: Judged, who: str, run_id: str | None
) -> ModelVersion:
    coder, verdict = frozen.coder, judged.verdict
    prefix, manifest = store_model(session, trained)
    lock_live(session, coder)
    if ((live := live_version(session, coder)) and live.id) != judged.rival:
        verdict = Verdict(False, "Waits for promote: the live version changed while it was being compared.")
    version = ModelVersion(
        coder_id=coder.id,
        number=len(versions_of(session, coder)) + 1,
        verdict=verdict.reason,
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
    return promote(session, coder, version.number, who, verdict.reason) if verdict.goes_live else version


@contextmanager
def _unless_forgotten() -> Iterator[None]:
    try:
        yield
    except (ForeignKeyViolation, SerializationFailure):
        raise UserError(
            "A document was forgotten during training, so the model is discarded. Retrain."
        ) from None
