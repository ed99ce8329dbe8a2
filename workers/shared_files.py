"""The children of a worker map one copy of a model's files. They hold patients' phrases, so they soon go."""

import fcntl
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

KEPT_SECONDS = 60


class SharedFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def borrowed(self, name: str, download: Callable[[Path], None]) -> Iterator[Path]:
        """A folder that stays while it is borrowed, and for a while after. It goes if the borrower fails."""
        own, partial = self._folder / name, self._folder / f"{name}.partial"
        with self._locked(name, fcntl.LOCK_EX):
            if not own.is_dir():
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                download(partial)
                partial.rename(own)
            own.touch()
            try:
                yield own
            except BaseException:
                shutil.rmtree(own, ignore_errors=True)
                raise

    def sweep(self) -> None:
        """What a child has mapped lasts though its files are deleted."""
        for folder in filter(Path.is_dir, self._folder.glob("*")):
            with (
                suppress(BlockingIOError, FileNotFoundError),
                self._locked(folder.stem, fcntl.LOCK_EX | fcntl.LOCK_NB),
            ):
                if folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                    shutil.rmtree(folder)

    @contextmanager
    def _locked(self, name: str, how: int) -> Iterator[None]:
        for folder in (self._folder.parent.parent, self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, how)
            yield
