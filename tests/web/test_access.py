"""Who gets in, and how far."""

import re

import pytest
from sqlalchemy import func, update
from sqlmodel import select
from typer.testing import CliRunner

from icd_app.cli.main import app as commands
from icd_model.errors import UserError
from icd_service.accounts import throttle, users
from infra.database import transaction
from infra.settings import settings
from infra.tables.accounts import Credential, Role
from tests.service.making import fresh
from tests.web.console import PASSWORD, csrf_of, log_in, make_account, signed_in, stranger, with_token

PUBLIC = {
    "GET /login",
    "POST /login",
    "GET /health",
    "GET /openapi.json",
    "HEAD /openapi.json",
    "GET /static",
}
# A route that is in neither set must be an admin's, so a new one cannot be left open by oversight.
REVIEWERS = {
    *("GET /", "GET /docs", "POST /logout", "GET /try", "POST /try"),
    *("GET /jobs", "POST /jobs", "GET /jobs/{job_id}", "GET /jobs/{job_id}/export"),
    *("GET /jobs/{job_id}/deaths", "POST /review/{job_id}/{document_id}/cause"),
    *("GET /coders", "GET /coders/{coder_name}", "GET /coders/{coder_name}/report", "GET /dashboard"),
    *("GET /review", "GET /review/next", "POST /review/{job_id}/codes/search"),
    "POST /review/{job_id}/codes/axes",
    *("GET /review/{job_id}/{document_id}", "POST /review/{job_id}/{document_id}"),
    *("POST /review/{job_id}/{document_id}/draft", "POST /review/{job_id}/{document_id}/discard"),
    *("GET /api/coders", "POST /api/code", "GET /api/jobs", "POST /api/jobs", "POST /api/jobs/file"),
    *(f"POST /api/datasets/{{dataset_name}}/{x}" for x in ("hl7", "notes")),
    *(f"GET /api/jobs/{{job_id}}{end}" for end in ("", "/results", "/failures", "/export", "/deaths")),
}
OWN_PASSWORD = {"GET /password", "POST /password"}
ADMINS_TOKENS = {
    *("GET /access", "POST /jobs/{job_id}/cancel", "POST /jobs/{job_id}/retry"),
    *(
        f"POST /coders/{{coder_name}}/{x}"
        for x in ("retrain", "evaluate", "promote", "rollback", "schedule", "policy")
    ),
}


def call(client, route):
    method, path = route.split()
    path = "/static/console.css" if path == "/static" else re.sub(r"{\w+}", "999999999", path)
    return client.request(method, path)


def turned_away(response):
    return response.status_code == 401 or response.headers.get("location", "").startswith("/login")


def run(*arguments, **options):
    return CliRunner().invoke(commands, arguments, catch_exceptions=False, **options).stdout.strip()


def test_only_the_public_routes_are_open_without_a_login(routes):
    for client in (stranger(), stranger(headers={"Authorization": "Bearer icd_wrong"})):
        assert {route for route in routes if not turned_away(call(client, route))} == PUBLIC
    assert stranger().get("/static/%2e%2e/templates/base.html").status_code == 404


def test_no_admin_route_is_open_to_a_reviewer_and_few_to_a_token(routes, reviewer, client, admin_client):
    closed = sorted(routes - PUBLIC, key=lambda route: route == "POST /logout")

    def statuses(caller):
        return {route: status for route in closed if (status := call(caller, route).status_code) != 403}

    assert statuses(client).keys() == REVIEWERS
    assert statuses(signed_in(reviewer)).keys() == REVIEWERS | OWN_PASSWORD
    assert statuses(admin_client).keys() == REVIEWERS | ADMINS_TOKENS
    answered = statuses(signed_in(make_account(Role.ADMIN)))
    assert answered.keys() == set(closed) and set(answered.values()) <= {200, 303, 404, 422}


def test_no_post_from_a_browser_works_without_its_csrf_token(routes, stack):
    browser = stranger()
    log_in(browser, "admin", stack.admin_password)
    posts = [route for route in routes if route.startswith("POST")]
    assert {call(browser, route).status_code for route in posts} == {403}
    assert browser.post("/logout", data={"csrf": csrf_of(stranger(), "/login")}).status_code == 403
    form = {"csrf": csrf_of(browser)}
    assert browser.post("/logout", data=form, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    kept = dict(browser.cookies)
    assert browser.post("/logout", data=form).status_code == 303
    assert turned_away(stranger(cookies=kept).get("/jobs"))


def test_pages_load_nothing_from_elsewhere_and_are_not_cached(admin_client, coder):
    for path in (
        "/login",
        "/jobs",
        "/review",
        "/coders",
        f"/coders/{coder.name}",
        "/try",
        "/docs",
        "/access",
        "/dashboard",
    ):
        response = admin_client.get(path).raise_for_status()
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert response.headers["cache-control"] == "no-store"
        assert not re.search(r'(src|<link[^>]* href)="(https?:)?//| style=|<style', response.text)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/review?job=3", "/review?job=3"), ("//other.test", "/jobs"), ("/\\other", "/jobs")],
)
def test_login_leads_only_to_our_own_pages(reviewer, wanted, reached):
    response = log_in(stranger(), reviewer.name.upper(), next=wanted)
    assert response.headers["location"] == reached
    assert "HttpOnly" in response.headers["set-cookie"]


def test_failed_logins_are_throttled_until_a_reset(reviewer):
    account, browser = make_account(), stranger()
    statuses = [
        log_in(browser, account.name, "guess").status_code for _ in range(throttle.PER_NAME_AND_ADDRESS)
    ]
    assert set(statuses) == {401}
    assert log_in(browser, account.name).status_code == 429
    assert log_in(stranger(), reviewer.name).status_code == 303
    assert log_in(browser, account.name, run("account", "reset-password", account.name)).status_code == 303


def test_a_login_expires(stack):
    account, browser = make_account(), stranger()
    log_in(browser, account.name)
    assert browser.get("/jobs").status_code == 200
    with transaction() as session:
        session.exec(
            update(Credential).where(Credential.account_id == account.id).values(expires_at=func.now())
        )
    assert turned_away(browser.get("/jobs"))


def test_accounts_are_managed_from_the_command_line(stack):
    name, browser = fresh("maria"), stranger()
    password = run("account", "create", name)
    assert log_in(browser, name, password).status_code == 303
    assert browser.get("/access").status_code == 403
    run("account", "set-role", name, "admin")
    assert browser.get("/access").status_code == 200
    run("account", "sign-out", name)
    assert turned_away(browser.get("/jobs"))
    run("account", "disable", name)
    assert re.search(rf"{name} +admin +disabled", run("account", "list"))
    assert log_in(browser, name, password).status_code == 401
    run("account", "enable", name)
    run("account", "reset-password", name, "--ask-password", input=f"{PASSWORD}\n")
    assert log_in(browser, name).status_code == 303
    with pytest.raises(UserError, match="already exists"):
        run("account", "create", name.upper())
    with pytest.raises(UserError, match="at least 12"):
        run("account", "create", fresh("short"), "--ask-password", input="short\n")


def test_tokens_are_revocable_and_no_secret_is_stored(stack):
    account = make_account()
    token = run("token", "create", account.name, "--days", "2")
    program, other = stranger(headers={"Authorization": f"Bearer {token}"}), with_token(account)
    assert program.get("/api/jobs").status_code == 200
    with transaction() as session:
        stored = session.exec(select(Credential).where(Credential.account_id == account.id)).all()
        assert token[4:] not in repr(stored)
        assert users.ensure_first_admin(session) is None
    assert account.password_hash.startswith("$argon2id$")
    run("token", "revoke", re.search(rf"(\d+) +{account.name}", run("token", "list"))[1])
    assert (program.get("/api/jobs").status_code, other.get("/api/jobs").status_code) == (401, 200)
    run("account", "disable", account.name)
    assert other.get("/api/jobs").status_code == 401


def test_requests_over_their_limit_are_refused(client):
    assert client.post("/api/code", json={"documents": "x" * 5 * 2**20}).status_code == 413
    megabyte = b"x" * 2**20

    def endless():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="big.csv"\r\n\r\n'
        yield from [megabyte] * (settings().upload_megabytes + 1)

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert client.post("/api/jobs/file", content=endless(), headers=headers).status_code == 413
