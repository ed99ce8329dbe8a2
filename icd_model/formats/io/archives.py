"""Zip files, XLSX and DOCX among them: their limits, and unpacking that stays in its folder."""

import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile, ZipInfo

from icd_model.errors import UserError
from icd_model.formats import limits

DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError)


def check_archive(source: Path | BinaryIO, name: str, size: int) -> list[ZipInfo]:
    if size > limits.ARCHIVE_BYTES:
        raise UserError(f"{name} is over the limit of {limits.ARCHIVE_BYTES >> 30} GiB. Split it.")
    try:
        with ZipFile(source) as archive:
            return check_members(archive, name, size)
    except DAMAGE:
        raise damaged(name) from None


def check_members(archive: ZipFile, name: str, size: int) -> list[ZipInfo]:
    """Trusts the sizes that the archive declares, because `zipfile` never reads past them."""
    members = archive.infolist()
    if len(members) > limits.ARCHIVE_MEMBERS:
        raise UserError(f"{name} is over the limit of {limits.ARCHIVE_MEMBERS:,} files. Split it.")
    if sum(member.file_size for member in members) > limits.expansion_allowed(size):
        raise expands_too_far(name)
    if any(member.flag_bits & 1 for member in members):
        raise UserError(f"{name} has a password. Unpack it first.")
    return members


def expands_too_far(name: str) -> UserError:
    return UserError(
        f"{name} expands past the limit of {limits.EXPANSION_RATIO} times its size, "
        f"or {limits.EXPANDED_BYTES >> 30} GiB. Unpack it yourself if you trust it."
    )


def damaged(name: str) -> UserError:
    return UserError(f"{name} is damaged, has a password, or is not what its name says. Save it again.")


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A private temporary folder with the archive's files. Links become plain files."""
    check_archive(path, path.name, path.stat().st_size)
    with tempfile.TemporaryDirectory(prefix="icdflow-") as scratch, ZipFile(path) as archive:
        folder = Path(scratch, path.name)
        folder.mkdir()
        for member in archive.infolist():
            # Windows rules read both kinds of slash, and drive letters.
            name = PureWindowsPath(member.filename)
            if name.anchor or ".." in name.parts:
                raise UserError(f"{path.name} has a file that points outside it. Make the archive again.")
            if member.filename.endswith(("/", "\\")) or any(map(is_clutter, name.parts)):
                continue
            target = folder.joinpath(*name.parts)
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, target.open("xb") as copy:
                    shutil.copyfileobj(source, copy)
            except (FileExistsError, NotADirectoryError):
                raise UserError(f"{path.name} holds {name.name} twice. Rename one.") from None
            except DAMAGE:
                raise damaged(path.name) from None
        yield folder


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that a desktop leaves behind."""
    return name.startswith((".", "~$")) or name.lower() in {"__macosx", "thumbs.db", "desktop.ini"}
