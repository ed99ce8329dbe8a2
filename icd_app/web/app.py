"""The application: `uvicorn --factory icd_app.web.app:create_app`."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from icd_app.web import errors, gate
from icd_app.web.api.routes import api_router
from icd_app.web.pages import (
    access,
    accounts,
    coders,
    codes,
    dashboard,
    datasets,
    jobs,
    login,
    reference,
    removal,
    review,
    rules,
    setup,
    trial,
    watches,
)
from infra.database import connection
from infra.logs import start_logging

_REQUEST_BYTES = 4 * 2**20
"""For every request but the submission of a job."""


def create_app() -> FastAPI:
    start_logging()
    app = FastAPI(
        title="icdflow",
        version=version("icdflow"),
        description="Ranked ICD-10 codes with evidence. Send a token as `Authorization: Bearer TOKEN`.",
        # FastAPI's own documentation pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(gate.check_csrf), Depends(gate.check_reach)],
        max_body_size=_REQUEST_BYTES,
        # Its telemetry records validation failures and exceptions, which can quote a document.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(gate.Gate)
    errors.handle_errors(app)
    app.mount("/static", StaticFiles(packages=[("icd_app.web", "static")]))
    app.get("/health", include_in_schema=False)(health)
    for pages in (
        login,
        codes,
        review,
        dashboard,
        coders,
        rules,
        trial,
        watches,
        removal,
        accounts,
        access,
        reference,
    ):
        app.include_router(pages.router, include_in_schema=False)
    for with_uploads in (jobs, setup, datasets):
        app.include_router(with_uploads.router(), include_in_schema=False)
    app.include_router(api_router())
    return app


def health() -> dict[str, str]:
    with connection():
        return {"status": "ok"}
