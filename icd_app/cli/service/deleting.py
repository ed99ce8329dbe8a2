"""`delete`, `retention` and `forget`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from icd_app.cli.progress import printable, say
from icd_app.cli.service.display import CoderName, local_time, print_table, who
from icd_app.cli.service.waiting import await_run, await_schedules
from icd_model.errors import UserError

if TYPE_CHECKING:
    from sqlmodel import Session

    from icd_service.deletion.plans import Plan

_PANEL = "Removing data"
_FOREVER, _DEFAULT = "forever", "default"

app = typer.Typer()
delete_app = typer.Typer(help="Delete something from Postgres and the store, for good.", no_args_is_help=True)
app.add_typer(delete_app, name="delete", rich_help_panel=_PANEL)

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@delete_app.command()
def job(ids: Annotated[list[int], typer.Argument(metavar="ID...")], yes: Yes = False) -> None:
    """Delete jobs with their results, and their uploads unless something else uses those."""
    from icd_service.deletion.plans import for_jobs

    _delete(lambda session: for_jobs(session, ids), yes)


@delete_app.command()
def dataset(name: str, yes: Yes = False) -> None:
    """Delete a dataset with its documents, reviews, jobs and watches."""
    from icd_service.deletion.plans import for_dataset

    _delete(lambda session: for_dataset(session, name), yes)


@delete_app.command()
def coder(name: CoderName, yes: Yes = False) -> None:
    """Delete a coder with its versions, reviews and jobs. The datasets that it learned from stay."""
    from icd_service.deletion.plans import for_coder

    _delete(lambda session: for_coder(session, name), yes)


@delete_app.command()
def version(
    name: CoderName, numbers: Annotated[list[int], typer.Argument(metavar="VERSION...")], yes: Yes = False
) -> None:
    """Delete versions that are not live. The jobs that they coded keep their results."""
    from icd_service.deletion.plans import for_versions

    _delete(lambda session: for_versions(session, name, numbers), yes)


@app.command(rich_help_panel=_PANEL)
def retention(
    period: Annotated[
        str | None,
        typer.Argument(
            metavar="[DAYS]", help=f"A number, {_FOREVER}, or {_DEFAULT} to take the period away."
        ),
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="For this dataset, instead of the whole service.")
    ] = None,
    now: Annotated[bool, typer.Option("--now", help="Enforce the periods now, as well as nightly.")] = False,
    yes: Yes = False,
) -> None:
    """Show or set for how long documents are kept after they last arrived."""
    from flows.launch import start_run
    from icd_service.deletion import periods
    from infra.database import transaction

    if period is not None:
        _set_period(period.lower(), dataset, yes)
    elif dataset:
        raise UserError(f"No period is given for {dataset}. Give a number of days, {_FOREVER} or {_DEFAULT}.")
    with transaction() as session:
        listed, enforced = periods.list_periods(session), periods.has_period(session)
    print_table(
        {
            "Kept in": name or "The service",
            "Days": x.days or _FOREVER,
            "Set by": x.who,
            "When": local_time(x.created_at),
        }
        for x, name in listed
    )
    if not enforced:
        say("No period is set, so documents are kept until someone deletes them.")
    elif any(name is None and x.days for x, name in listed):
        say("The service's period passes over the datasets that train or judge a coder.")
    if now and enforced:
        print(await_run(start_run("retention", {})))


@app.command(rich_help_panel=_PANEL)
def forget(
    documents: Annotated[
        list[str] | None, typer.Argument(metavar="ID...", help="The documents' ids.")
    ] = None,
    ids: Annotated[Path | None, typer.Option(metavar="FILE", help="A file with an id on each line.")] = None,
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="The dataset that has them.")] = None,
    everywhere: Annotated[bool, typer.Option("--all-datasets", help="In every dataset and upload.")] = False,
    retrain: Annotated[
        bool,
        typer.Option(
            "--retrain", help="Retrain without them, put that live, and delete the versions that had them."
        ),
    ] = False,
) -> None:
    """Remove documents, their labels, results and reviews from the database and the stored sources."""
    from icd_service.datasets import forgetting
    from icd_service.names import some_of
    from infra.database import transaction

    names = list(dict.fromkeys([*(documents or ()), *(_lines_of(ids) if ids else ())]))
    if not names:
        raise UserError("No document is named. Give ids, or --ids FILE.")
    if everywhere == (dataset is not None):
        raise UserError("Give either --dataset NAME or --all-datasets.")
    with transaction() as session:
        forgotten = forgetting.forget(session, names, dataset)
    found = printable(some_of([name for name in names if name in forgotten.names]))
    print(
        f"Forgot {found} in {some_of(forgotten.datasets)}. "
        f"Results removed: {forgotten.results}. Sources rewritten: {len(forgotten.sources)}."
    )
    if forgotten.also_in:
        print(f"Also in: {some_of(forgotten.also_in)}. Forget them there too, or give --all-datasets.")
    if forgotten.learners:
        print("These model versions were trained on them, and may hold their phrases:")
        print(*(f"  {learner}" for learner in sorted(forgotten.learners)), sep="\n", flush=True)
    else:
        print("No model version was trained on them.")
    coders = sorted({learner.coder for learner in forgotten.learners})
    problems = [x for name in coders if (x := _purge(name))] if retrain else []
    if coders and not retrain:
        print("`icdflow retrain CODER --purge` replaces and deletes them.")
    if missing := [name for name in names if name not in forgotten.names]:
        problems.append(f"These ids were not found: {printable(some_of(missing))}.")
    if problems:
        raise UserError(" ".join(problems))


def _delete(plan_with: Callable[["Session"], "Plan"], yes: bool) -> None:
    """No lock is held while the user thinks, so the plan is made again afterwards."""
    from icd_service.datasets.registry import is_upload
    from icd_service.deletion.deleting import carry_out
    from infra.database import transaction

    shown = None
    if not yes:
        with transaction() as session:
            shown = plan_with(session)
        _show("This will delete:", shown)
        _confirm("Nothing was deleted.")
    with transaction() as session:
        plan = plan_with(session)
        carry_out(session, plan, who(), shown.fingerprint if shown else None)
    if yes:
        _show("Deleted:", plan)
    else:
        print("Deleted.")
    if plan.coders or not all(map(is_upload, plan.datasets)):
        await_schedules()


def _show(heading: str, plan: "Plan") -> None:
    lines = [heading, *(f"  {line}" for line in plan.goes), *plan.notes]
    print(*map(printable, lines), sep="\n", flush=True)


def _confirm(otherwise: str) -> None:
    if not sys.stdin.isatty():
        raise UserError(f"{otherwise} Give --yes to go ahead.")
    if not typer.confirm("This cannot be undone. Go ahead?", err=True):
        raise UserError(otherwise)


def _set_period(period: str, dataset: str | None, yes: bool) -> None:
    from sqlmodel import Session

    from icd_service.deletion import expiry, periods
    from infra.database import transaction

    if not (period in {_FOREVER, _DEFAULT} or (period.isdecimal() and len(period) < 10)):
        raise UserError(f"{period[:70]!r} is not a period. Give a number of days, {_FOREVER} or {_DEFAULT}.")

    def change(session: Session) -> None:
        if period == _DEFAULT:
            periods.clear_period(session, dataset)
        else:
            periods.set_period(session, dataset, None if period == _FOREVER else int(period), who())

    with transaction() as trial:
        more = expiry.newly_overdue(trial, lambda: change(trial))
        trial.rollback()
    if more:
        print("The next run will remove these documents, with their results and reviews:")
        print_table({"Dataset": name, "Documents": f"{count:,}"} for name, count in more.items())
        if not yes:
            _confirm("The period was not changed.")
    with transaction() as session:
        change(session)
    await_schedules()


def _lines_of(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{path.name} is not text in UTF-8. Save it so, with an id on each line.")
    return [line.strip() for line in text.splitlines() if line.strip()]


def _purge(name: str) -> str | None:
    """What went wrong, if anything did, so that one coder's trouble stops no other's training."""
    from flows.launch import start_training

    try:
        print(await_run(start_training(name, who(), purge=True)))
    except UserError as error:
        return f"{name} still holds them. {error} Then run `icdflow retrain {name} --purge`."
    return None
