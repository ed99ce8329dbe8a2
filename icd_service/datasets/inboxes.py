"""The places that can be watched: a folder, or a prefix of a bucket.

An entry is a file, or a folder that lies directly in the place and is read as one input.
"""

import hashlib
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import psutil

from icd_model.errors import UserError
from infra.faults import Fault
from infra.settings import scratch
from infra.store import Bucket, StoredObject

REJECTED = "rejected"

_BUCKET = "s3://"
_UNFINISHED = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", "~")


class Inbox(Protocol):
    def stamps(self) -> dict[str, str]:
        """By entry, something that changes whenever the entry does."""

    def stamp(self, name: str) -> str | None: ...

    def being_written(self) -> set[str]: ...

    def fetch(self, name: str, folder: Path) -> Path:
        """The entry as a local path, in `folder` if it must be copied."""

    def set_aside(self, name: str, new_name: str, reason: str) -> None:
        """In a place that is only for reading, the entry stays, and the reason is in the run's log."""


def is_bucket(location: str) -> bool:
    return location.startswith(_BUCKET)


def inbox_at(location: str) -> Inbox:
    if is_bucket(location):
        name, _, prefix = location.removeprefix(_BUCKET).partition("/")
        return _BucketInbox(Bucket(name), f"{prefix.rstrip('/')}/" if prefix else "")
    if not Path(location).is_dir():
        raise UserError(f"{location} is not a folder. Watch a folder, or s3://BUCKET/PREFIX.")
    return _FolderInbox(Path(location))


@contextmanager
def local_copy(location: str) -> Iterator[Path]:
    """A path as it is, or a bucket's object or prefix fetched for the length of the block."""
    if not is_bucket(location):
        yield Path(location)
        return
    place, _, name = location.rstrip("/").rpartition("/")
    if not is_bucket(place):
        raise UserError(f"{location} names no file or prefix. Write s3://BUCKET/NAME.")
    with scratch() as folder:
        if not (path := inbox_at(place).fetch(name, folder)).exists():
            raise UserError(f"{location} does not exist. Check the name.")
        yield path


class _FolderInbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def stamps(self) -> dict[str, str]:
        return _stamps(file for entry in self._folder.iterdir() for file in self._files(entry.name))

    def stamp(self, name: str) -> str | None:
        return _stamps(self._files(name)).get(name)

    def being_written(self) -> set[str]:
        """Only this host's writers can be seen. Others are caught by the time that a file must settle."""
        processes = psutil.process_iter(["open_files"])
        files = (file for process in processes for file in process.info["open_files"] or ())
        paths = (Path(file.path) for file in files if getattr(file, "mode", "r") != "r")
        return {
            path.relative_to(self._folder).parts[0] for path in paths if path.is_relative_to(self._folder)
        }

    def fetch(self, name: str, folder: Path) -> Path:
        return self._folder / name

    def set_aside(self, name: str, new_name: str, reason: str) -> None:
        aside = self._folder / REJECTED
        with suppress(OSError):
            aside.mkdir(exist_ok=True)
            (aside / f"{new_name}.reason.txt").write_text(f"{reason}\n", encoding="utf-8")
            shutil.move(self._folder / name, aside / new_name)

    def _files(self, name: str) -> Iterator[tuple[str, str]]:
        entry = self._folder / name
        for path in entry.rglob("*") if entry.is_dir() else [entry]:
            with suppress(FileNotFoundError):
                if path.is_file():
                    status = path.stat()
                    yield path.relative_to(self._folder).as_posix(), f"{status.st_size} {status.st_mtime_ns}"


class _BucketInbox:
    def __init__(self, bucket: Bucket, prefix: str) -> None:
        self._bucket = bucket
        self._prefix = prefix

    def stamps(self) -> dict[str, str]:
        return self._stamps_of(self._bucket.objects(self._prefix))

    def stamp(self, name: str) -> str | None:
        return self._stamps_of(self._objects(name)).get(name)

    def being_written(self) -> set[str]:
        return set()  # An object appears whole or not at all.

    def fetch(self, name: str, folder: Path) -> Path:
        for item in self._objects(name):
            path = (folder / item.key.removeprefix(self._prefix)).resolve()
            if path.is_relative_to(folder):
                self._bucket.download(item.key, path)
        return folder / name

    def set_aside(self, name: str, new_name: str, reason: str) -> None:
        aside = f"{self._prefix}{REJECTED}/{new_name}"
        with suppress(Fault):
            self._bucket.put(f"{aside}.reason.txt", f"{reason}\n".encode())
            for item in self._objects(name):
                self._bucket.move(item.key, aside + item.key.removeprefix(self._prefix + name))

    def _objects(self, name: str) -> list[StoredObject]:
        key = self._prefix + name
        found = self._bucket.objects(key)
        return [x for x in found if f"{x.key}/".startswith(f"{key}/") and not x.is_folder_marker]

    def _stamps_of(self, objects: Iterable[StoredObject]) -> dict[str, str]:
        # Stamps that are already stored were made from tags in their quotes.
        files = (x for x in objects if not x.is_folder_marker)
        return _stamps((x.key.removeprefix(self._prefix), f'"{x.etag}"') for x in files)


def _stamps(files: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From each file's relative path and stamp, the stamps of the entries that may be taken."""
    entries: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for path, stamp in files:
        entries[path.partition("/")[0]].append((path, stamp))
    return {
        name: hashlib.sha256(ascii(sorted(inside)).encode()).hexdigest()
        for name, inside in entries.items()
        if _is_input(name) and not any(path.lower().endswith(_UNFINISHED) for path, _ in inside)
    }


def _is_input(name: str) -> bool:
    """Not hidden, nor Excel's lock, nor brat's annotations, which are read with their text."""
    return (
        name != REJECTED
        and not name.startswith((".", "~"))
        and not name.lower().endswith((".ann", *_UNFINISHED))
    )
