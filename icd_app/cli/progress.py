"""Progress bars and notices, on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from icd_model.formats.input_account import InputAccount
from icd_model.models.protocol import Progress


def say(message: str) -> None:
    print(message, file=sys.stderr)


def say_account(account: InputAccount) -> None:
    for heading, text in account.rows():
        say(f"{heading}: {printable(text)}")


def printable(value: object) -> str:
    """A name from a user's file cannot drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in str(value))


class Notices(logging.Handler):
    """Shows the library's warnings as plain lines."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each step, on a terminal; elsewhere a line as each begins. A total of 0 is unknown."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    tasks: dict[str, TaskID] = {}
    with Bars(
        *columns, TimeElapsedColumn(), console=console, redirect_stdout=False, disable=not console.is_terminal
    ) as bars:

        def show(step: str, done: int, total: int) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(step, total=total or None)
                if not console.is_terminal:
                    say(f"{step}...")
            bars.update(tasks[step], completed=done, total=total or None)

        yield show
