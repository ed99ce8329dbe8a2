"""`tabulate`, which needs the service only for a job."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import icd_model
from icd_app.cli import options as opt
from icd_app.cli.progress import say

if TYPE_CHECKING:
    from icd_model.api.tabulation import Deaths

app = typer.Typer()


@app.command(rich_help_panel="Files, with no server")
@opt.reading_options(only=("encoding", "id_column", "primary_cause_column", "sheet"))
def tabulate(
    run: Annotated[
        str, typer.Argument(metavar="RUN_OR_JOB", help="A file with underlying causes, or a job's number.")
    ],
    out: opt.OutFile,
    *,
    cause_list: Annotated[
        str,
        typer.Option(
            "--list",
            metavar="LIST",
            help="chapters, european, nchs-113, substances (for drug deaths), or a file of names and codes.",
        ),
    ] = "chapters",
    by: Annotated[str, typer.Option(metavar="sex,age,year", help="What else to count by.")] = "",
    against: Annotated[
        str | None, typer.Option(metavar="RUN_OR_JOB", help="An earlier coding of the same certificates.")
    ] = None,
    hide_below: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Hide counts under N, and those that would give them away."),
    ] = 0,
    language: opt.OptionalLanguage = None,
    reading: opt.Group,
) -> None:
    """Count deaths by underlying cause, or compare two runs cause by cause, into XLSX or CSV."""
    table = icd_model.tabulate(
        _deaths(run),
        out,
        list=cause_list,
        by=by,
        against=_deaths(against) if against else None,
        hide_below=hide_below,
        language=language,
        **reading,
    )
    for note in table.notes:
        say(note)
    say(f"Wrote {len(table.rows):,} rows to {out}.")


def _deaths(run: str) -> "Deaths":
    if not (run.isascii() and run.isdigit()) or Path(run).is_file():
        return Path(run)
    from icd_app.cli.service.display import who
    from icd_service.jobs.deaths import deaths_of

    return deaths_of(int(run), who())
