"""Creating, finding and scheduling coders."""

from collections.abc import Sequence
from pathlib import Path

from sqlmodel import Session, col, select

from icd_model.codes.code_set import CodeSet
from icd_model.errors import Option
from icd_model.formats.options import ReadOptions
from icd_model.records.documents import Term
from icd_model.records.readers import NO_READER, check_context
from icd_model.records.results import ContextMode
from icd_model.training.options import TrainOptions, check_options
from icd_service.accounts.reach import EVERYTHING, Reach
from icd_service.coders.vocabulary import VECTORS, Vocabulary, store_vocabulary
from icd_service.datasets.ingestion import ingest_path
from icd_service.datasets.registry import dataset_named, find_dataset
from icd_service.errors import Conflict, about
from icd_service.names import check_name, unknown
from icd_service.timetables import OFF, check_cron, check_timezone
from infra.database import lock
from infra.tables.coders import Coder
from infra.tables.datasets import Dataset


def create_coder(
    session: Session,
    name: str,
    options: TrainOptions,
    code_set: CodeSet,
    dictionary: Sequence[Term] = (),
    *,
    train: str | None = None,
    dev: str | None = None,
    context: ContextMode = "apply",
) -> Coder:
    """`train` and `dev` name datasets. The table and dictionary are copied as they are now."""
    claim_name(session, name)
    train_id, dev_id = (find_dataset(session, x).id if x else None for x in (train, dev))
    check_setup(options, context, train_id, dev_id)
    prefix = store_vocabulary(session, Vocabulary(code_set, list(dictionary)), options.settings.get(VECTORS))
    coder = Coder(
        name=name,
        system=code_set.system,
        edition=code_set.edition,
        options=options,
        context=context,
        vocabulary=prefix,
        train_dataset_id=train_id,
        dev_dataset_id=dev_id,
    )
    session.add(coder)
    session.flush()
    return coder


def claim_name(session: Session, name: str) -> None:
    """Keeps it for a new coder until the transaction ends."""
    with about("name"):
        check_name("coder", name)
        lock(session, f"coder {name}")
        if coder_named(session, name):
            raise Conflict(f"There is already a coder named {name!r}. Give the new one another name.")


def check_setup(
    options: TrainOptions, context: ContextMode, train_id: int | None, dev_id: int | None
) -> None:
    if options.reader != NO_READER:
        check_context(context)
    if dev_id and dev_id == train_id:
        raise Conflict(
            "A model cannot be judged on what it learns from. Give ",
            Option("dev"),
            " another dataset, or none.",
        )
    check_options(options, has_dev=dev_id is not None)


def unlabelled_name(coder: str) -> str:
    return f"{coder[:50]}-unlabelled"


def add_unlabelled(session: Session, coder: Coder, path: Path, reading: ReadOptions) -> None:
    coder.unlabelled_dataset_id = ingest_path(session, path, unlabelled_name(coder.name), reading).dataset.id


def coders_using(session: Session, dataset: Dataset) -> list[Coder]:
    return [coder for coder in list_coders(session) if dataset.id in coder.dataset_ids]


def coder_named(session: Session, name: str) -> Coder | None:
    return None if "\0" in name else session.exec(select(Coder).where(Coder.name == name)).first()


def find_coder(session: Session, name: str) -> Coder:
    if coder := coder_named(session, name):
        return coder
    known = [coder.name for coder in list_coders(session)]
    raise unknown("coder", name, known, "Make one with `icdflow coder create`.")


def list_coders(session: Session, reach: Reach = EVERYTHING) -> list[Coder]:
    return list(session.exec(select(Coder).where(reach.coders()).order_by(col(Coder.name))))


def language_for(session: Session, dataset: str, coders: Sequence[str]) -> str | None:
    """The language in which to read a dataset's files: that of the coders named, or of those that use it."""
    named = [find_coder(session, name) for name in coders]
    if found := dataset_named(session, dataset):
        named += [x for x in list_coders(session) if found.id in {x.train_dataset_id, x.dev_dataset_id}]
    return named[0].options.language if named else None


def set_schedule(
    session: Session,
    name: str,
    retrain: str | None = None,
    evaluate: str | None = None,
    timezone: str | None = None,
) -> Coder:
    """None keeps what the coder has, and `off` ends a schedule. The flow server passes it on to Prefect."""
    coder = find_coder(session, name)
    if timezone is not None:
        with about("timezone"):
            check_timezone(timezone)
    crons = (
        _changed("retrain", coder.retrain_cron, retrain),
        _changed("evaluate", coder.evaluate_cron, evaluate),
    )
    coder.retrain_cron, coder.evaluate_cron = crons
    coder.timezone = timezone or coder.timezone
    return coder


def _changed(option: str, cron: str | None, wanted: str | None) -> str | None:
    if wanted is None:
        return cron
    if wanted.strip().lower() == OFF:
        return None
    with about(option):
        check_cron(wanted)
    return " ".join(wanted.split())
