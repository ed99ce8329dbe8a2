"""Errors as one line: a page for people, JSON for programs. None of them quotes what was sent."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from icd_app.web.messages import in_console_words, label_of
from icd_app.web.rendering import render
from icd_app.web.visitor import SECURITY_HEADERS
from icd_model.errors import UserError
from icd_service.accounts.throttle import Throttled
from icd_service.errors import Conflict, NotFound
from infra.faults import ServerDown

_STATUSES = {NotFound: 404, Conflict: 409, Throttled: 429, ServerDown: 503}


class OutOfDate(UserError):
    """A request whose CSRF token is not that of the browser's login."""


def handle_errors(app: FastAPI) -> None:
    for kind in (UserError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, response_for)


def status_of(error: UserError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


def wants_json(request: Request) -> bool:
    sent_json = request.headers.get("Content-Type", "").startswith("application/json")
    return sent_json or request.headers.get("Accept") == "application/json" or _is_for_programs(request)


def _is_for_programs(request: Request) -> bool:
    return request.url.path.startswith(("/api/", "/health"))


def response_for(request: Request, error: Exception) -> Response:
    headers: Mapping[str, str] | None = None
    field: str | None = None
    match error:
        case OutOfDate():
            status, detail, field = 403, str(error), "csrf"
        case UserError():
            status, detail = status_of(error), str(error)
            field = None if isinstance(error, ServerDown) else error.option
        case HTTPException():
            status, detail, headers = error.status_code, error.detail, error.headers
        case RequestValidationError() if _is_not_json(error):
            status, detail = 422, "The body must be a JSON object, sent as `Content-Type: application/json`."
        case RequestValidationError():
            first = error.errors()[0]
            place = ".".join(str(part)[:40] for part in first["loc"])
            status, detail = 422, f"{place}: {first['msg']}."
            if "form" in request.headers.get("Content-Type", "") and not _is_for_programs(request):
                field = str(first["loc"][:2][-1])[:40]
                detail = f"{label_of(field)}: {first['msg']}."
        case _:
            # This answer is sent from outside the gate, which adds the headers to all others.
            headers = SECURITY_HEADERS
            status, detail = 500, "Something went wrong on the server. Its log says where."
    if _is_for_programs(request):
        return JSONResponse({"detail": detail}, status, headers)
    detail = in_console_words(detail)
    if wants_json(request):
        return JSONResponse({"detail": detail, "field": field}, status, headers)
    title = "That did not work" if status in {409, 422} else HTTPStatus(status).phrase.capitalize()
    response = render(request, "error", status, title=title, detail=detail)
    response.headers.update(headers or {})
    return response


def _is_not_json(error: RequestValidationError) -> bool:
    first = error.errors()[0]
    return first["type"] == "json_invalid" or tuple(first["loc"]) == ("body",)
