"""A coder's code set, dictionary and word vectors, kept in the object store for any host to train with."""

from pathlib import Path
from uuid import uuid4

import msgspec
from msgspec.structs import replace
from sqlmodel import Session

from icd_model.codes.code_set import CodeSet
from icd_model.records.documents import Term
from icd_model.training.options import TrainOptions
from infra.database import after_commit, undo_on_failure
from infra.store import bucket
from infra.tables.coders import Coder

VECTORS = "vectors"


class Vocabulary(msgspec.Struct, frozen=True):
    code_set: CodeSet
    dictionary: list[Term]


def store_vocabulary(session: Session, vocabulary: Vocabulary, vectors: str | None) -> str:
    """Gives the new prefix. `vectors` is the path of a file."""
    prefix = f"vocabularies/{uuid4().hex}/"
    undo_on_failure(session, lambda: bucket().delete_folder(prefix))
    if vectors:
        bucket().upload(prefix + VECTORS, Path(vectors))
    bucket().put(f"{prefix}vocabulary.json", msgspec.json.encode(vocabulary))
    return prefix


def replace_vocabulary(session: Session, coder: Coder, vocabulary: Vocabulary, has_new_vectors: bool) -> None:
    old, vectors = coder.vocabulary, coder.options.settings.get(VECTORS)
    coder.vocabulary = store_vocabulary(session, vocabulary, vectors if has_new_vectors else None)
    coder.edition = vocabulary.code_set.edition
    if vectors and not has_new_vectors:
        bucket().copy(old + VECTORS, coder.vocabulary + VECTORS)
    after_commit(session, lambda: bucket().delete_folder(old))


def vocabulary_of(coder: Coder) -> Vocabulary:
    return vocabulary_at(coder.vocabulary)


def vocabulary_at(prefix: str) -> Vocabulary:
    return msgspec.json.decode(bucket().get(f"{prefix}vocabulary.json"), type=Vocabulary)


def local_options(coder: Coder, folder: Path) -> TrainOptions:
    """The coder's options, with the file that they name fetched into `folder`."""
    options = coder.options
    if not (vectors := options.settings.get(VECTORS)):
        return options
    path = folder / Path(vectors).name
    bucket().download(coder.vocabulary + VECTORS, path)
    return replace(options, settings={**options.settings, VECTORS: str(path)})
