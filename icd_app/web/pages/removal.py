"""Deleting things, retention periods, and forgetting documents."""

from typing import Annotated, Literal
from urllib.parse import quote
from uuid import UUID

from fastapi import APIRouter, Form, Query, Request, Response
from sqlmodel import Session

from flows.catalogue import of_retention
from flows.launch import read_run, start_run
from flows.schedules import read_schedule
from icd_app.web.fields import Field, IfFilled, Tick
from icd_app.web.gate import SIGNED_IN_ADMIN, Database, Who, Words
from icd_app.web.rendering import go_to, notice, render
from icd_model.errors import UserError
from icd_service.datasets.forgetting import forget
from icd_service.datasets.registry import find_dataset, named_datasets
from icd_service.deletion import expiry, periods, plans
from icd_service.deletion.deleting import carry_out
from icd_service.errors import Conflict, NotFound, about
from icd_service.names import counted, some_of

router = APIRouter(dependencies=SIGNED_IN_ADMIN)

Kind = Literal["job", "dataset", "coder", "version"]
Number = Annotated[int, Query(ge=0, lt=2**63)]


@router.get("/delete")
def show_plan(
    request: Request, session: Database, kind: Kind, name: Words = "", number: Number = 0
) -> Response:
    target = f"version {number} of {name}" if kind == "version" else f"{kind} {name or number}"
    return render(
        request, "delete", plan=_plan(session, kind, name, number), target=target, back=_list_of(kind, name)
    )


@router.post("/delete")
def delete(
    session: Database,
    who: Who,
    kind: Kind,
    confirmed: Annotated[str, Form()],
    name: Words = "",
    number: Number = 0,
) -> Response:
    """What has gone already counts as deleted, so that a repeat is no error."""
    try:
        plan = _plan(session, kind, name, number)
    except NotFound:
        pass
    else:
        carry_out(session, plan, who, confirmed)
    return go_to(f"{_list_of(kind, name)}?deleted=true")


@router.get("/retention")
def show_periods(request: Request, session: Database, started: UUID | None = None) -> Response:
    return render(
        request,
        "retention",
        started=started,
        run=read_run(str(started)) if started else None,
        periods=periods.list_periods(session),
        overdue=expiry.overdue(session),
        schedule=read_schedule(of_retention(session)),
        datasets=named_datasets(session),
    )


@router.post("/retention")
def set_period(
    session: Database,
    who: Who,
    keep: Annotated[Literal["days", "forever", "default"], Form()],
    dataset: Field = "",
    days: Annotated[IfFilled[int], Form()] = None,
    confirmed: Tick = False,
) -> Response:
    def change() -> None:
        if keep == "default":
            periods.clear_period(session, dataset or None)
        else:
            periods.set_period(session, dataset or None, None if keep == "forever" else days or 0, who)

    with about("days"):
        losses = expiry.newly_overdue(session, change)
    if losses and not confirmed:
        listed = some_of([f"{count:,} in {name}" for name, count in losses.items()])
        with about("confirmed"):
            raise Conflict(
                f"The next run would remove these documents, with their results and reviews: {listed}. "
                "Tick this to go ahead."
            )
    return go_to("/retention?saved=true")


@router.post("/retention/run")
def enforce_now(key: Field) -> Response:
    return go_to(f"/retention?started={start_run('retention', {}, idempotency_key=key)}")


@router.post("/forget")
def forget_documents(
    session: Database,
    ids: Annotated[str, Form(pattern=r"^[^\x00]*$")],
    dataset: Field = "",
    everywhere: Tick = False,
) -> Response:
    with about("dataset"):
        if everywhere == bool(dataset):
            raise UserError("Either name a dataset, or tick that they go from every one.")
        if dataset:
            find_dataset(session, dataset)
    with about("ids"):
        if not (names := list(dict.fromkeys(filter(None, map(str.strip, ids.splitlines()))))):
            raise UserError("Give at least one id.")
        forgotten = forget(session, names, dataset or None)
    remarks = {
        "Not found": [name for name in names if name not in forgotten.names],
        "Also in": forgotten.also_in,
        "Purge these on their coders' pages, since they learned from them": [
            str(x) for x in sorted(forgotten.learners)
        ],
    }
    done = f"Forgot {counted(len(forgotten.names), 'document')} in {some_of(forgotten.datasets)}."
    return notice(done, *(f"{words}: {some_of(x)}." for words, x in remarks.items() if x))


def _list_of(kind: Kind, name: str) -> str:
    return f"/coders/{quote(name, safe='')}" if kind == "version" else f"/{kind}s"


def _plan(session: Session, kind: Kind, name: str, number: int) -> plans.Plan:
    match kind:
        case "job":
            return plans.for_jobs(session, [number])
        case "dataset":
            return plans.for_dataset(session, name)
        case "coder":
            return plans.for_coder(session, name)
        case "version":
            return plans.for_versions(session, name, [number])
