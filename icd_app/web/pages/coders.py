"""The coders, their versions and results, and what an admin does with them."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Form, Request, Response

from flows.catalogue import of_coder
from flows.launch import read_run, start_evaluation, start_training
from flows.schedules import read_schedule
from icd_app.web.fields import Field, Key, Number, Tick
from icd_app.web.gate import ADMIN_ONLY, Database, Who, Within, Words
from icd_app.web.plots import coverage_plot, nightly_plot
from icd_app.web.rendering import go_to_coder, render
from icd_service.coders import registry, versions
from icd_service.coders.judging import CAUSE, METRIC_NAMES
from icd_service.coders.upgrades import is_of_this_release, upgrade_notice
from icd_service.errors import NotFound, about
from icd_service.evaluation.history import evaluations_of
from icd_service.evaluation.tables import comparison_rows
from icd_service.review import acceptance
from icd_service.timetables import OFF
from infra.store import bucket
from infra.tables.coders import Coder

router = APIRouter(prefix="/coders")


def _named(session: Database, coder_name: Words) -> Coder:
    return registry.find_coder(session, coder_name)


Named = Annotated[Coder, Depends(_named)]


@router.get("")
def show_all(request: Request, session: Database, reach: Within) -> Response:
    live = {coder.id: version for coder, version in acceptance.live_coders(session)}
    coders = [
        (coder, live.get(coder.id), read_schedule(of_coder(coder)[0]))
        for coder in registry.list_coders(session, reach)
    ]
    return render(request, "coders", coders=coders, is_of_this_release=is_of_this_release)


@router.get("/{coder_name}")
def show(request: Request, session: Database, coder: Named, started: UUID | None = None) -> Response:
    # Before the versions, so that a run which has just ended shows what it made.
    run = read_run(str(started)) if started else None
    made, evaluations = versions.versions_of(session, coder), evaluations_of(session, coder)
    live = next((version for version in made if version.live), None)
    measured = {name for version in made if version.measurement for name in version.measurement.figures}
    return render(
        request,
        "coder",
        coder=coder,
        versions=made,
        live=live,
        upgrade_notice=upgrade_notice(session, coder, live),
        is_of_this_release=is_of_this_release,
        metrics={x: METRIC_NAMES[x] for x in ("map", "precision", "recall", "f1", CAUSE) if x in measured},
        comparison=comparison_rows(made[0].comparison if made else None),
        level=live and live.manifest.report.main.reaching(coder.target_precision),
        schedules=[read_schedule(each) for each in of_coder(coder)],
        evaluations=[evaluation for evaluation, _ in evaluations],
        nightly=nightly_plot(evaluations),
        coverage=live and coverage_plot(live.manifest.report.main, coder.target_precision),
        promotions=versions.promotions_of(session, coder),
        earlier=versions.earlier_live(session, coder),
        started=started,
        run=run,
    )


@router.get("/{coder_name}/report")
def latest_report(session: Database, coder: Named) -> Response:
    if not (evaluations := evaluations_of(session, coder)):
        raise NotFound(f"{coder.name} has not been evaluated yet.")
    # A download, because its inline style and plots are what the console's pages forbid.
    headers = {"Content-Disposition": 'attachment; filename="evaluation.html"'}
    return Response(bucket().get(evaluations[-1][0].report), media_type="text/html", headers=headers)


@router.post("/{coder_name}/retrain", dependencies=ADMIN_ONLY)
def retrain(coder: Named, who: Who, key: Key = None, purge: Tick = False) -> Response:
    run = start_training(coder.name, who, purge=purge, key=key and f"{key} {purge}")
    return go_to_coder(coder.name, f"?started={run}")


@router.post("/{coder_name}/evaluate", dependencies=ADMIN_ONLY)
def evaluate(coder: Named, key: Key = None) -> Response:
    return go_to_coder(coder.name, f"?started={start_evaluation(coder.name, key)}")


@router.post("/{coder_name}/promote", dependencies=ADMIN_ONLY)
def promote(session: Database, coder: Named, who: Who, version: Number, why: Field = "") -> Response:
    versions.go_live(session, coder, version, who, why or "Promoted in the console.")
    return go_to_coder(coder.name)


@router.post("/{coder_name}/rollback", dependencies=ADMIN_ONLY)
def roll_back(session: Database, coder: Named, who: Who, version: Number, why: Field = "") -> Response:
    versions.go_live(session, coder, version, who, why or "Rolled back in the console.", back=True)
    return go_to_coder(coder.name)


@router.post("/{coder_name}/schedule", dependencies=ADMIN_ONLY)
def schedule(
    session: Database, coder: Named, timezone: Field, retrain: Field = "", evaluate: Field = ""
) -> Response:
    registry.set_schedule(session, coder.name, retrain or OFF, evaluate or OFF, timezone)
    return go_to_coder(coder.name, "/settings?saved=true")


@router.post("/{coder_name}/policy", dependencies=ADMIN_ONLY)
def set_policy(
    coder: Named,
    target_precision: Annotated[float, Form()],
    audit_percent: Annotated[float, Form()],
    promotion: Annotated[Literal["automatic", "manual"] | None, Form()] = None,
) -> Response:
    with about("audit_percent"):
        acceptance.set_policy(coder, target_precision, audit_percent / 100)
    coder.promotion = promotion or coder.promotion
    return go_to_coder(coder.name, "/settings?saved=true")
