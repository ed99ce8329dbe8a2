"""Signing in and out, and changing one's own password."""

import re
import secrets
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from icd_app.web.errors import status_of
from icd_app.web.gate import SIGNED_IN, Database, Who
from icd_app.web.rendering import go_to, render
from icd_app.web.visitor import browser_secret, csrf_token, give_secret
from icd_model.errors import UserError
from icd_service.accounts import credentials, users
from icd_service.accounts.throttle import Throttled
from icd_service.errors import about
from infra.database import transaction

router = APIRouter()

_OWN_PATH = re.compile(r"/\w[\w/?=&%+.-]*", re.ASCII)


@router.get("/login")
def form(request: Request, wanted: Annotated[str, Query(alias="next")] = "") -> Response:
    secret = browser_secret(request) or secrets.token_urlsafe()
    response = render(request, "login", csrf=csrf_token(secret), wanted=wanted, name="", problem=None)
    give_secret(request, response, secret)
    return response


@router.post("/login", max_body_size=4096)
def sign_in(
    request: Request,
    session: Database,
    name: Annotated[str, Form()],
    password: Annotated[str, Form()],
    wanted: Annotated[str, Form(alias="next")] = "",
) -> Response:
    try:
        secret = users.log_in(session, name, password, _address(request))
    except Throttled as error:
        return render(request, "login", status_of(error), wanted=wanted, name=name, problem=error)
    if secret is None:
        problem = "The name or the password is wrong."
        return render(request, "login", 401, wanted=wanted, name=name, problem=problem)
    credentials.revoke(session, browser_secret(request))
    response = go_to(wanted if _OWN_PATH.fullmatch(wanted) else "/jobs")
    give_secret(request, response, secret)
    return response


@router.post("/logout")
def sign_out(request: Request, session: Database) -> Response:
    credentials.revoke(session, browser_secret(request))
    return go_to("/login")


@router.get("/password", dependencies=SIGNED_IN)
def password_form(request: Request) -> Response:
    return render(request, "password", shortest=users.SHORTEST_PASSWORD)


@router.post("/password", dependencies=SIGNED_IN, max_body_size=4096)
def change_password(
    request: Request,
    who: Who,
    current: Annotated[str, Form()],
    new: Annotated[str, Form()],
    again: Annotated[str, Form()],
) -> Response:
    with about("again"):
        if again != new:
            raise UserError("The two new passwords differ.")
    # A transaction of its own, so that a wrong guess still counts.
    with about("new"), transaction() as session:
        secret = users.change_password(session, who, current, new, _address(request))
    with about("current"):
        if secret is None:
            raise UserError("That is not your password.")
    response = go_to("/password?saved=true")
    give_secret(request, response, secret)
    return response


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
