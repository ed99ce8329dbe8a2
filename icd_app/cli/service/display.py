"""What the service's commands share: arguments, tables, and who is typing."""

import getpass
import os
import sys
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated

import msgspec
import typer
from rich.console import Console
from rich.table import Table

from icd_app.cli.progress import printable

CoderName = Annotated[str, typer.Argument(metavar="CODER", help="The coder's name.")]
MoreCoders = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
"""The names after the first in `--coder A B`."""
Wait = Annotated[bool, typer.Option("--wait", help="Show its progress, and return when it has ended.")]
Timezone = Annotated[str | None, typer.Option(metavar="TZ", help="Of the schedule, such as Europe/Madrid.")]

_UNFOLDED = 1000


def print_table(rows: Iterable[Mapping[str, object]]) -> None:
    """Folds long cells on a terminal only, so that scripts get a line a row."""
    rows = list(rows)
    if not rows:
        return
    table = Table(box=None, pad_edge=False)
    for heading in rows[0]:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row.values()))
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _UNFOLDED
    )
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def who() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
