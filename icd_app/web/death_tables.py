"""A job's table of deaths, for the page and the API alike."""

import csv
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Response
from pydantic import BaseModel, Field

import icd_model
from icd_app.web.fields import IfFilled
from icd_app.web.gate import Words
from icd_model.errors import UserError
from icd_model.tabulation.tables import Tabulation
from icd_service.accounts.reach import Reach
from icd_service.errors import about
from icd_service.jobs.deaths import deaths_of
from icd_service.jobs.submission import pinned_versions
from infra.database import transaction
from infra.settings import scratch

OWN_CHARACTERS = 20_000


class TableOptions(BaseModel):
    by: list[Words] = Field(
        [], description="Any of `sex`, `age` and `year`: repeated, or with commas between."
    )
    list: Literal["chapters", "european", "nchs-113", "substances", "own"] = Field(
        "chapters", description="The groups of causes. `substances` counts drug deaths by substance."
    )
    groups: str = Field(
        "",
        max_length=OWN_CHARACTERS,
        description="For `own`: a line a group, such as `Tuberculosis;A15-A19`.",
    )
    hide_below: IfFilled[Annotated[int, Field(ge=0, le=10**6)]] = Field(
        None, description="Hides counts under this, and those that would give them away."
    )
    against: IfFilled[Annotated[int, Field(ge=1, lt=2**63)]] = Field(
        None, description="An earlier job of the same certificates, to compare with."
    )
    format: Literal["xlsx", "csv"] | None = Field(None, description="Gives the table as such a file.")


def table_of(job_id: int, options: TableOptions, reach: Reach, out: Path | None = None) -> Tabulation:
    with transaction() as session:
        if options.against:
            reach.check_job(session, options.against)
        language = next((x.manifest.language for x in pinned_versions(session, job_id)), None)
    with scratch() as folder:
        return icd_model.tabulate(
            deaths_of(job_id, reach.who),
            out,
            list=_saved(options.groups, folder) if options.list == "own" else options.list,
            by=",".join(options.by),
            against=deaths_of(options.against, reach.who) if options.against else None,
            hide_below=options.hide_below or 0,
            language=language,
        )


def table_file(job_id: int, options: TableOptions, reach: Reach) -> Response:
    name = f"job-{job_id}-deaths.{options.format}"
    with scratch() as folder:
        table_of(job_id, options, reach, folder / name)
        content = (folder / name).read_bytes()
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


def _saved(groups: str, folder: Path) -> Path:
    if not groups.strip():
        with about("groups"):
            raise UserError("Give your own groups: a line for each, with its name and its codes.")
    # A pasted cell has commas with no quotes around them, which a file's reader would take for separators.
    delimiter = next((mark for mark in "\t;" if mark in groups), ",")
    with (path := folder / "Your list").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(csv.reader(groups.splitlines(), delimiter=delimiter))
    return path
