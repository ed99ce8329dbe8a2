"""The principal diagnosis outlasts a review in which nobody presses P."""

from typing import Any

import httpx
import pytest
from playwright.sync_api import Page, expect

from infra.tables.coders import Coder
from tests.service.making import exported, fresh
from tests.web import test_loop
from tests.web.browsing import finish, move_to, pick, press, row_of
from tests.web.console import assigned, listed, run_job

TEXT = "Ingresa por neumonía. Tiene hipertensión y náuseas."
OTHERS = ["I10", "R11.0"]
REPLACEMENT = {"code": "J15.9", "accepted": True, "replaces": "J18.9"}


@pytest.fixture
def job(client: httpx.Client, coder: Coder) -> int:
    made: int = run_job(client, coder, {fresh("case"): TEXT})
    assert principal(made) == "J18.9" and len(assigned(client, made)) == 3
    return made


@pytest.fixture
def path(job: int) -> str:
    [only] = listed(job).values()
    return f"{only}?job={job}"


def principal(job: int) -> str | None:
    """In the export, where a reviewed one must come first."""
    [result] = exported(job)
    marked = [x["code"] for x in result["codes"] if x["principal"]]
    assert marked in ([], [result["codes"][0]["code"]]) or not result["reviewed"]
    return next(iter(marked), None)


@pytest.mark.parametrize(
    ("accepted", "rejected", "extra", "wanted"),
    [
        ([*OTHERS, "J18.9"], [], [], "J18.9"),
        (OTHERS, ["J18.9"], [REPLACEMENT], "J15.9"),
        (["J18.9", "R11.0"], [], [{"code": "I10", "accepted": True, "principal": True}], "I10"),
        ([], [*OTHERS, "J18.9"], [], None),
    ],
    ids=["accepted", "replaced", "another marked", "no diagnosis left"],
)
def test_the_server_keeps_it_through_a_repeat_and_a_second_revision(
    client: httpx.Client,
    coder: Coder,
    job: int,
    path: str,
    accepted: list[str],
    rejected: list[str],
    extra: list[dict[str, Any]],
    wanted: str | None,
) -> None:
    for _ in range(2):
        assert test_loop.finish(client, path, coder, accepted, rejected, extra=extra).json() == {
            "revision": 1
        }
    assert principal(job) == wanted
    assert ("unmarked" in client.get(path).text) == (wanted == "I10")
    unmarked = [each | {"principal": False} for each in extra]
    test_loop.finish(client, path, coder, accepted, rejected, 1, unmarked).raise_for_status()
    assert principal(job) == wanted


def test_the_server_asks_for_another_when_it_is_rejected(
    client: httpx.Client, coder: Coder, path: str
) -> None:
    response = test_loop.finish(client, path, coder, OTHERS, ["J18.9"])
    assert response.status_code == 422 and "Choose the principal diagnosis" in response.json()["detail"]


def accept_all(page: Page) -> None:
    for code in (*OTHERS, "J18.9"):
        row_of(page, code).get_by_label("Accept").click()


@pytest.mark.parametrize("keys", ["", "p", "r"], ids=["accepted", "confirmed", "rejected and accepted again"])
def test_accepting_it_keeps_it(page: Page, job: int, path: str, keys: str) -> None:
    page.goto(path)
    expect(row_of(page, "J18.9").locator(".proposed")).to_be_visible()
    move_to(page, "J18.9")
    press(page, *keys)
    accept_all(page)
    expect(row_of(page, "J18.9").locator(".principal")).to_be_visible()
    finish(page)
    assert principal(job) == "J18.9"
    page.goto(path)
    expect(page.locator(".effect")).to_contain_text("no change")


def test_it_passes_to_each_replacement_and_outlasts_a_reload(page: Page, job: int, path: str) -> None:
    page.goto(path)
    accept_all(page)
    move_to(page, "J18.9")
    pick(page, "c", "R06.00")
    with page.expect_response(lambda x: x.url.endswith("/draft") and "J15.9" in (x.request.post_data or "")):
        pick(page, "c", "J15.9")
    page.reload()
    expect(page.locator("[data-principal]")).to_have_attribute("data-code", "J15.9")
    finish(page)
    assert principal(job) == "J15.9"


def test_rejecting_it_asks_for_another(page: Page, job: int, path: str) -> None:
    page.goto(path)
    accept_all(page)
    row_of(page, "J18.9").get_by_label("Reject").click()
    expect(page.locator("#left")).to_have_text("No principal diagnosis")
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Choose the principal diagnosis")
    move_to(page, "R11.0")
    press(page, "p")
    finish(page)
    assert principal(job) == "R11.0"
