"""A model as a folder: a manifest with checksums, the code set, and the kind's own files."""

import hashlib
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.models.devices import choose_device
from icd_model.models.kinds import model_class, typed_settings
from icd_model.models.protocol import CodingModel, Loading
from icd_model.records.calibration import Calibration
from icd_model.records.local_rules import LocalRule
from icd_model.records.practice import Practice
from icd_model.records.readers import ReaderRecord, Teaching
from icd_model.storage.earlier_formats import gained_from_gpu, upgraded_manifest

if TYPE_CHECKING:
    from icd_model.causes.learned import LearnedSelector

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
_CODES = "codes.json"


class CertificatePractice(msgspec.Struct, frozen=True):
    selects_cause: bool = False
    review_causes: str = ""
    """The office's own codes and ranges that always go to review, with spaces between them."""
    several_a_line: bool = True
    """False if the office gives a line one code, however many causes it names."""
    taught: bool = True
    """False if the model learned from no coded lines and no dictionary."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    """That of the folder's files."""
    name: str = ""
    """The kind and a digest of everything else: a result's `model`."""
    kind: str
    system: System
    edition: str
    language: str
    filter: str
    code_count: int
    seed: int
    settings: dict[str, Any]
    report: Calibration
    dotted: bool
    """Whether the user's own labels have a dot, for exports in their spelling."""
    practice: Practice = msgspec.field(default_factory=Practice)
    certificates: CertificatePractice = msgspec.field(default_factory=CertificatePractice)
    rules: tuple[LocalRule, ...] = ()
    reader: ReaderRecord | None = None
    """With one, `report` has that reader's thresholds for reports."""
    teaching: Teaching | None = None
    made_with: str = ""
    """The release that trained it, as `provenance.made_with` names one. Formats 1 and 2 do not say."""
    on_gpu: bool | None = None
    """The model's `gains_from_gpu`, for those who have not loaded it."""
    checksums: dict[str, str] = {}

    @property
    def gains_from_gpu(self) -> bool:
        return gained_from_gpu(self.kind, self.settings) if self.on_gpu is None else self.on_gpu


class _Versioned(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class TrainedModel:
    manifest: Manifest
    code_set: CodeSet
    model: CodingModel
    selector: "LearnedSelector | None" = None


def save_model(trained: TrainedModel, folder: Path) -> TrainedModel:
    """Writes the folder whole or not at all, and gives the model back with its name."""
    check_destination(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
        draft = Path(scratch, "new")
        draft.mkdir(mode=0o700)  # A model holds patients' phrases.
        trained.model.save(draft)
        if trained.selector:
            trained.selector.save(draft)
        (draft / _CODES).write_bytes(msgspec.json.encode(trained.code_set))
        checksums = {path.name: _checksum(path) for path in sorted(draft.iterdir())}
        manifest = replace(trained.manifest, format_version=FORMAT_VERSION, checksums=checksums)
        manifest = replace(manifest, name=_name(msgspec.to_builtins(manifest)))
        (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
        if folder.exists():
            shutil.move(folder, Path(scratch, "old"))
        draft.rename(folder)
    return TrainedModel(manifest, trained.code_set, trained.model, trained.selector)


def check_destination(folder: Path) -> None:
    """Refuses to replace anything but an empty folder or a model with nothing added to it."""
    if not folder.exists():
        return
    if folder.is_dir():
        names = {path.name for path in folder.iterdir()}
        if not names or (MANIFEST in names and names <= {MANIFEST, *read_manifest(folder).checksums}):
            return
    raise UserError(f"{folder} holds something other than a model. Give --out a new folder.")


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} is not a model: it has no {MANIFEST}. Give the folder that train wrote.")
    try:
        stored = msgspec.json.decode((folder / MANIFEST).read_bytes())
        version = msgspec.convert(stored, _Versioned).format_version
        if version > FORMAT_VERSION:
            raise UserError(f"The model in {folder} has the newer format {version}. Upgrade icdflow.")
        if stored["name"] != _name(stored):
            raise _damaged(folder, f"{MANIFEST} has been changed")
        return msgspec.convert(upgraded_manifest(stored, folder) if version == 1 else stored, Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, KeyError):
        raise _damaged(folder, f"{MANIFEST} cannot be read") from None


def read_code_set(folder: Path) -> CodeSet:
    """A model's code set, without the cost of loading the model."""
    return msgspec.json.decode((folder / _CODES).read_bytes(), type=CodeSet)


def load_model(folder: Path, device: str = "auto") -> TrainedModel:
    manifest = read_manifest(folder)
    for name, checksum in manifest.checksums.items():
        if not (folder / name).is_file():
            raise _damaged(folder, f"{name} is missing")
        if _checksum(folder / name) != checksum:
            raise _damaged(folder, f"{name} fails its checksum")
    code_set = read_code_set(folder)
    device = "cpu" if device == "auto" and not manifest.gains_from_gpu else choose_device(device)
    source = Loading(folder, code_set, manifest.language, manifest.report, device, manifest.format_version)
    model = model_class(manifest.kind).load(source, typed_settings(manifest.kind, manifest.settings))
    if manifest.report.causes is None:
        return TrainedModel(manifest, code_set, model)
    from icd_model.causes.learned import LearnedSelector

    return TrainedModel(manifest, code_set, model, LearnedSelector.load(folder))


def _name(manifest: dict[str, Any]) -> str:
    content = msgspec.json.encode({**manifest, "name": ""}, order="sorted")
    return f"{manifest['kind']}-{hashlib.sha256(content).hexdigest()[:12]}"


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damaged(folder: Path, cause: str) -> UserError:
    return UserError(f"The model in {folder} is damaged: {cause}. Restore it from a copy, or train it again.")
