"""Zip files, XLSX among them: their limits, and unpacking that stays in its folder."""

import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.decoding import refuse_binary

DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError)


def check_archive(path: Path) -> None:
    """Trusts the sizes that the archive declares, because `zipfile` never reads past them."""
    size = path.stat().st_size
    if size > limits.ARCHIVE_BYTES:
        raise UserError(f"{path.name} is over the limit of {limits.ARCHIVE_BYTES >> 30} GiB. Split it.")
    try:
        with ZipFile(path) as archive:
            members = archive.infolist()
    except DAMAGE:
        raise damaged(path) from None
    if len(members) > limits.ARCHIVE_MEMBERS:
        raise UserError(f"{path.name} is over the limit of {limits.ARCHIVE_MEMBERS:,} files. Split it.")
    allowed = min(limits.EXPANDED_BYTES, max(limits.EXPANSION_ALLOWANCE, size * limits.EXPANSION_RATIO))
    if sum(member.file_size for member in members) > allowed:
        raise UserError(
            f"{path.name} expands past the limit of {limits.EXPANSION_RATIO} times its size, "
            f"or {limits.EXPANDED_BYTES >> 30} GiB. Unpack it yourself if you trust it."
        )
    if any(member.flag_bits & 1 for member in members):
        raise UserError(f"{path.name} has a password. Unpack it first.")


def damaged(path: Path) -> UserError:
    kind = path.suffix[1:].upper()
    return UserError(f"{path.name} is damaged, has a password, or is no {kind} file. Save it again.")


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A private temporary folder with the archive's files. Links become plain files."""
    check_archive(path)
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
            refuse_binary(name.name)
            target = folder.joinpath(*name.parts)
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, target.open("xb") as copy:
                    shutil.copyfileobj(source, copy)
            except (FileExistsError, NotADirectoryError):
                raise UserError(f"{path.name} holds {name.name} twice. Rename one.") from None
            except DAMAGE:
                raise damaged(path) from None
        yield folder


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that a desktop leaves behind."""
    return name.startswith((".", "~$")) or name.lower() in {"__macosx", "thumbs.db", "desktop.ini"}
