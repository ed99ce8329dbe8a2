"""Setting and changing what a coder's next version is made from. The live version goes on as it is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from sqlmodel import Session

from icd_model.codes.spelling import System
from icd_model.errors import Option, UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import language_of, read_code_table
from icd_model.formats.terminology.conversions import read_conversions
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.formats.terminology.indexes import read_indexes
from icd_model.records.results import ContextMode
from icd_model.training.options import TrainOptions
from icd_service.coders.corpus import gather
from icd_service.coders.registry import add_unlabelled, check_setup, create_coder
from icd_service.coders.retraining import take_turn
from icd_service.coders.vocabulary import VECTORS, Vocabulary, replace_vocabulary, vocabulary_of
from icd_service.datasets.registry import find_dataset
from icd_service.errors import Conflict, about
from infra.backups import lock_removal
from infra.tables.coders import Coder, Part

_REMOVABLE = ("train", "dev", "unlabelled", "dictionary", "index", "conversions")


@dataclass(frozen=True, kw_only=True)
class Edit:
    """What is not given stays as it is."""

    codes: str | None = None
    system: System | None = None
    index: Sequence[Path] = ()
    conversions: Path | None = None
    dictionary: Path | None = None
    encoding: str | None = None
    train: str | None = None
    dev: str | None = None
    unlabelled: Path | None = None
    context: ContextMode | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `TrainOptions`."""
    settings: Mapping[str, str] = field(default_factory=dict)
    without: Collection[str] = ()
    """The parts to take away, and the settings to put back to their defaults."""


def set_up_coder(session: Session, name: str, given: Edit, account: InputAccount | None = None) -> Coder:
    """A new coder from its files. Only the code table must be given."""
    with about("codes"):
        if not given.codes:
            raise UserError("A coder needs a code table. Choose one.")
        language = language_of(given.codes, given.options.get("language"))
        reading = ReadOptions(language=language, encoding=given.encoding, ignore_labels=True)
        code_set = read_code_table(given.codes, given.system, reading, account)
    options = TrainOptions(**{**given.options, "language": language}, settings=dict(given.settings))
    known = _with_wordings(Vocabulary(code_set, []), given, reading, account)
    coder = create_coder(
        session,
        name,
        options,
        known.code_set,
        known.dictionary,
        train=given.train,
        dev=given.dev,
        context=given.context or "apply",
    )
    if given.unlabelled:
        add_unlabelled(session, coder, given.unlabelled, reading)
    return coder


def edit_coder(session: Session, coder: Coder, edit: Edit, account: InputAccount | None = None) -> None:
    if not take_turn(session, coder):
        raise Conflict(f"{coder.name} is being trained. Edit it when that has ended.")
    lock_removal(session)
    session.refresh(coder)
    _check(coder, edit)
    options = _options(coder.options, edit)
    reading = ReadOptions(language=options.language, encoding=edit.encoding, ignore_labels=True)
    stored = vocabulary_of(coder)
    vocabulary = _with_wordings(_with_table(stored, edit, reading, account), edit, reading, account)
    coder.options, coder.context = options, edit.context or coder.context
    coder.train_dataset_id = _dataset(session, coder.train_dataset_id, edit.train, "train" in edit.without)
    coder.dev_dataset_id = _dataset(session, coder.dev_dataset_id, edit.dev, "dev" in edit.without)
    check_setup(options, coder.context, coder.train_dataset_id, coder.dev_dataset_id)
    if edit.dev or "filter" in edit.options:
        _check_filter(session, coder)
    if "unlabelled" in edit.without:
        coder.unlabelled_dataset_id = None
    if edit.unlabelled:
        add_unlabelled(session, coder, edit.unlabelled, reading)
    if vocabulary != stored or VECTORS in edit.settings:
        replace_vocabulary(session, coder, vocabulary, has_new_vectors=VECTORS in edit.settings)
    session.flush()


def _check(coder: Coder, edit: Edit) -> None:
    if edit.system not in {None, coder.system}:
        raise Conflict(
            f"The results and reviews of {coder.name} are in the system {coder.system}. "
            f"Create another coder for {edit.system}."
        )
    for name in edit.without:
        if name not in (known := (*_REMOVABLE, *coder.options.settings)):
            raise UserError(f"{coder.name} has no {name[:70]!r} to do without. Use: {', '.join(known)}.")
        if name in edit.settings or (name in _REMOVABLE and getattr(edit, name)):
            raise UserError(f"The {name} is both given and taken away. Leave out one of the two.")


def _options(options: TrainOptions, edit: Edit) -> TrainOptions:
    """Settings belong to a kind of model, so another kind starts from its defaults."""
    changed = replace(options, **edit.options)
    kept = options.settings if changed.model == options.model else {}
    settings = {name: value for name, value in kept.items() if name not in edit.without}
    return replace(changed, settings={**settings, **edit.settings})


def _with_table(
    stored: Vocabulary, edit: Edit, reading: ReadOptions, account: InputAccount | None
) -> Vocabulary:
    if not edit.codes:
        return stored
    old = stored.code_set
    with about("codes"):
        new = read_code_table(edit.codes, old.system, reading, account)
    still = {before: after for before, after in old.conversions.items() if after in new}
    new = replace(new, index=new.index or old.index, conversions=still | new.conversions)
    return Vocabulary(new, stored.dictionary)


def _with_wordings(
    stored: Vocabulary, edit: Edit, reading: ReadOptions, account: InputAccount | None
) -> Vocabulary:
    code_set = stored.code_set
    if edit.index or "index" in edit.without:
        with about("index"):
            code_set = replace(
                code_set, index=read_indexes(edit.index, code_set.system) if edit.index else None
            )
    if edit.conversions:
        with about("conversions"):
            code_set = replace(code_set, conversions=read_conversions(edit.conversions, code_set, account))
    elif "conversions" in edit.without:
        code_set = replace(code_set, conversions={})
    if edit.dictionary:
        with about("dictionary"):
            return Vocabulary(code_set, read_dictionary(edit.dictionary, reading, account))
    return Vocabulary(code_set, [] if "dictionary" in edit.without else stored.dictionary)


def _dataset(session: Session, current: int | None, name: str | None, removed: bool) -> int | None:
    return find_dataset(session, name).id if name else None if removed else current


def _check_filter(session: Session, coder: Coder) -> None:
    if coder.options.filter not in {"and", "or"}:
        return
    corpus = gather(session, coder)
    if corpus.documents(Part.JUDGE) and not corpus.documents(Part.TUNE):
        raise Conflict(
            f"The dev documents of {coder.name} judge its versions, so the filter {coder.options.filter!r} "
            "may not look at them. Give ",
            Option("dev"),
            " a dataset of other documents.",
        )
