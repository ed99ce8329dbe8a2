"""Model versions in the object store."""

from functools import lru_cache
from pathlib import Path
from uuid import uuid4

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, col, select

from icd_model.codes.code_set import CodeSet
from icd_model.errors import UserError
from icd_model.records.documents import Document
from icd_model.storage.artifact import Manifest, TrainedModel, load_model, save_model
from infra.database import undo_on_failure
from infra.settings import scratch
from infra.store import bucket
from infra.tables.coders import ModelVersion, VersionDocument
from infra.tables.datasets import StoredDocument

_CODE_SET = "codes.json"


def store_model(session: Session, trained: TrainedModel) -> tuple[str, Manifest]:
    """Gives the new prefix, which is never written to again, and the manifest with its checksums."""
    prefix = f"models/{uuid4().hex}/"
    undo_on_failure(session, lambda: bucket().delete_folder(prefix))
    with scratch() as folder:
        manifest = save_model(trained, folder / "model").manifest
        bucket().upload_folder(prefix, folder / "model")
    return prefix, manifest


def load_version(version: ModelVersion, device: str) -> TrainedModel:
    with scratch() as folder:
        download_version(version, folder)
        return load_downloaded(version, folder, device)


def download_version(version: ModelVersion, folder: Path) -> None:
    bucket().download_folder(version.prefix, folder)


def load_downloaded(version: ModelVersion, folder: Path, device: str) -> TrainedModel:
    """Checks the files against the manifest, and the manifest against the one in Postgres."""
    try:
        trained = load_model(folder, device)
    except UserError as error:
        raise UserError(str(error).replace(str(folder), f"{bucket().name}/{version.prefix}")) from None
    if trained.manifest.name != version.manifest.name:
        raise UserError(
            f"{version.prefix} holds another model than was stored there. Restore it from a backup."
        )
    return trained


def delete_model(version: ModelVersion, keep_code_set: bool) -> None:
    """The code set, which holds no phrase of any document, is needed to review the version's results."""
    for item in bucket().objects(version.prefix):
        if not (keep_code_set and item.key == version.prefix + _CODE_SET):
            bucket().delete(item.key)


@lru_cache(maxsize=8)
def code_set_of(prefix: str) -> CodeSet:
    return msgspec.json.decode(bucket().get(prefix + _CODE_SET), type=CodeSet)


def training_documents(session: Session, version: ModelVersion) -> list[Document]:
    """The documents that a version was made from, with their labels as they stood then."""
    query = select(col(StoredDocument.content), col(VersionDocument.labels)).join(VersionDocument)
    rows = session.exec(
        query.where(VersionDocument.version_id == version.id).order_by(col(StoredDocument.id))
    )
    return [replace(content, labels=labels) for content, labels in rows]
