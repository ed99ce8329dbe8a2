"""A coder's code set, dictionary and word vectors, kept in the object store for any host to train with."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.documents import Term
from icd_model.training import TrainOptions
from infra.store import bucket
from infra.tables.coders import Coder

_VECTORS = "vectors"


class Vocabulary(msgspec.Struct, frozen=True):
    code_set: CodeSet
    dictionary: Sequence[Term]


def store_vocabulary(
    prefix: str, code_set: CodeSet, dictionary: Sequence[Term], options: TrainOptions
) -> None:
    if vectors := options.settings.get(_VECTORS):
        bucket().upload(prefix + _VECTORS, Path(vectors))
    bucket().put(f"{prefix}vocabulary.json", msgspec.json.encode(Vocabulary(code_set, dictionary)))


def vocabulary_of(coder: Coder) -> Vocabulary:
    return msgspec.json.decode(bucket().get(f"{coder.vocabulary}vocabulary.json"), type=Vocabulary)


def local_options(coder: Coder, folder: Path) -> TrainOptions:
    """The coder's options, with the file that they name fetched into `folder`."""
    options = coder.options
    if not (vectors := options.settings.get(_VECTORS)):
        return options
    path = folder / Path(vectors).name
    bucket().download(coder.vocabulary + _VECTORS, path)
    return replace(options, settings={**options.settings, _VECTORS: str(path)})
