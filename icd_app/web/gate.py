"""Who is asking. Everything is closed unless it is listed here as public."""

import hmac
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError
from sqlmodel import Session
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from icd_app.web.errors import OutOfDate, response_for, wants_json
from icd_app.web.visitor import SECURITY_HEADERS, browser_secret, csrf_token
from icd_model.errors import UserError
from icd_service.accounts.credentials import account_for
from icd_service.accounts.reach import Reach
from icd_service.errors import NotFound
from infra.database import transaction
from infra.tables.accounts import Account, CredentialKind, Role

_PUBLIC = {"/login", "/health", "/openapi.json"}
_ROW_ID: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=1, lt=2**63)])


class Gate:
    """Turns strangers away before any of their request's body is read, and adds the security headers."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = Request(scope)
        static = scope["path"].startswith("/static/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-cache"} if static else {}
                MutableHeaders(scope=message).update(SECURITY_HEADERS | caching)
                # A script cannot read where a redirect leads without fetching that page, which it then opens.
                if message["status"] == 303 and "X-In-Place" in request.headers:
                    message["status"] = 200
            await send(message)

        request.state.account = None
        public = static or scope["path"] in _PUBLIC
        refusal = None if public else await run_in_threadpool(_admit, request)
        return await (refusal or self.app)(scope, receive, send_with_headers)


def _admit(request: Request) -> Response | None:
    token = _token(request)
    secret, kind = (token, CredentialKind.TOKEN) if token else (browser_secret(request), CredentialKind.LOGIN)
    try:
        with transaction() as session:
            request.state.account = account_for(session, secret, kind) if secret else None
    except UserError as error:
        return response_for(request, error)
    if request.state.account:
        return None
    if token or wants_json(request):
        detail = "Send a token that is in force, as `Authorization: Bearer TOKEN`."
        return response_for(request, HTTPException(401, detail, {"WWW-Authenticate": "Bearer"}))
    wanted = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"
    return RedirectResponse("/login" if wanted == "/" else f"/login?{urlencode({'next': wanted})}", 303)


def _token(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def check_csrf(request: Request) -> None:
    """A browser sends cookies with another site's requests too, but no token."""
    if request.method in {"GET", "HEAD"} or (request.state.account and _token(request)):
        return
    given = request.headers.get("X-CSRF-Token") or (await request.form()).get("csrf")
    secret = browser_secret(request)
    # A neighbouring host or port can plant a cookie, and so know the token; the browser says who is asking.
    foreign = request.headers.get("Sec-Fetch-Site", "none") not in {"same-origin", "none"}
    if foreign or not secret or not hmac.compare_digest(str(given).encode(), csrf_token(secret).encode()):
        raise OutOfDate("This page is out of date, so nothing was changed. Reload it, and try again.")


async def check_reach(request: Request) -> None:
    """Every route with a `job_id` or a `coder_name` in its path is closed to an account that it is beyond."""
    if request.state.account and (reach := await _reach(request)).is_limited:
        await run_in_threadpool(_check_path, reach, request.path_params)


def _check_path(reach: Reach, named: dict[str, str]) -> None:
    with transaction() as session:
        if "job_id" in named:
            # It is read as the route reads it, for which `07` and `7.0` are 7.
            try:
                reach.check_job(session, _ROW_ID.validate_python(named["job_id"]))
            except ValidationError:
                raise NotFound("There is no such job.") from None
        if "coder_name" in named:
            reach.check_coders(session, [named["coder_name"]])


async def _reach(request: Request) -> Reach:
    return Reach.of(request.state.account)


async def _name(request: Request) -> str:
    account: Account = request.state.account
    return account.name


async def require_admin(request: Request) -> None:
    if request.state.account.role != Role.ADMIN:
        raise HTTPException(403, "Only an admin may do this.")


async def _require_login(request: Request) -> None:
    """A token that was made to send jobs, and has leaked, must not make accounts or delete data."""
    if _token(request):
        raise HTTPException(403, "A token may not do this. Sign in to the console.")


def _session() -> Iterator[Session]:
    with transaction() as session:
        yield session


ADMIN_ONLY = [Depends(require_admin)]
SIGNED_IN = [Depends(_require_login)]
SIGNED_IN_ADMIN = [*ADMIN_ONLY, *SIGNED_IN]
Who = Annotated[str, Depends(_name)]
Within = Annotated[Reach, Depends(_reach)]
# With this scope the commit comes before the response, so that a success is never reported early.
Database = Annotated[Session, Depends(_session, scope="function")]
RowId = Annotated[int, Path(ge=1, lt=2**63)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^[^\x00]*$")]
"""A short text that Postgres can hold."""
