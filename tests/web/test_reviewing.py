"""A reviewer's day in the browser: finding things, being warned, and losing nothing."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.records.results import RankedCode
from icd_service.accounts.credentials import revoke_all
from infra.database import transaction
from infra.tables.accounts import CredentialKind
from infra.tables.jobs import StoredResult
from tests.service.making import fresh, query
from tests.web import test_loop
from tests.web.browsing import become, click, fill, finish, highlighted, move_to, pick, press, row_of, states
from tests.web.console import (
    DOUBTFUL,
    PASSWORD,
    SURE,
    TABLE,
    assigned,
    listed,
    make_account,
    make_coder,
    run_job,
)
from tests.web.test_loop import FINDINGS

MORE = {
    "J18": "Procesos del parénquima",
    "J18.1": "Condensación lobar",
    "N40.0": "Hiperplasia prostática",
}


@pytest.fixture(scope="module")
def wide(stack):
    """Every mention counts, so DOUBTFUL has three codes to decide."""
    code_set = replace(build_code_set(System.CM, "wide", TABLE | MORE), excludes1={"J18": ("J85.1",)})
    return make_coder(context="ignore", code_set=code_set)


@pytest.fixture
def opened(page, client, wide):
    """Opens a new document, and gives its job."""

    def open_document(content=DOUBTFUL, coder=wide, **more):
        job = run_job(client, coder, {fresh("case"): content}, **more)
        [path] = listed(job).values()
        page.goto(f"{path}?job={job}")
        expect(page.locator("#left")).not_to_be_empty()
        return job

    return open_document


def kept(page, *keys):
    """Presses keys, and waits until the server has the draft of each."""
    for key in keys:
        with page.expect_response("**/draft"):
            press(page, key)


def test_the_search_forgives_typos_and_shows_a_codes_place_in_the_table(page, opened):
    opened()
    press(page, "n")
    for words, first in {"HTA": "I10", "hiperplasai prostatica": "N40.0", "nuemonia": "J18.9"}.items():
        page.get_by_label("Code or words").fill(words)
        expect(page.locator("#matches b").first).to_have_text(first)
    expect(page.locator("#about")).to_contain_text("Excludes1: J85.1")
    click(page, "J18 Procesos")
    expect(page.locator("#about button")).to_have_text(["J18.1 Condensación lobar", "J18.9 Neumonía"])


def test_documents_are_found_across_the_lists(page, client, reviewer, wide):
    stem, today = fresh("Épi_").replace("-", ""), f"{datetime.now(UTC):%Y-%m-%d}"
    job = run_job(
        client,
        wide,
        {f"{stem}-open": DOUBTFUL, f"{stem}-sure": SURE, f"{stem}-done": "Disnea y fiebre y neumonía."},
    )
    test_loop.finish(client, listed(job)[f"{stem}-done"], wide, ["I10"], FINDINGS).raise_for_status()

    def found(**conditions):
        page.goto("/review")
        fill(page, **{"document": stem.upper()[1:], **conditions})
        click(page, "Find")
        page.wait_for_url("**/review?view=all*")
        return {name.rpartition("-")[2] for name in page.locator("tbody a").all_text_contents()}

    assert found(document=stem.swapcase(), job=str(job), since=today) == {"open", "sure", "done"}
    assert found(code="r50") == {"open", "sure"}
    assert found(code="I10", reviewer=reviewer.name.upper(), until=today) == {"done"}
    assert found(until="2001-01-01") == found(document=stem.replace("É", "%")) == set()


def test_sections_are_shown_and_checks_run_before_finish(page, opened, coder):
    opened(
        "Antecedentes familiares: hipertensión.\n\nDiagnóstico principal: probable neumonía y disnea.", coder
    )
    names = page.locator(".section").evaluate_all("all => all.map(each => each.dataset.name)")
    assert names == ["Family history", "Principal diagnosis"]
    expect(row_of(page, "J18.9")).to_contain_text("In principal diagnosis")

    opened(sex="female")
    kept(page, "a", "a", "a")
    pick(page, "n", "N40.0")
    expect(row_of(page, "N40.0").locator(".warning")).to_contain_text("female")
    held = []
    page.route("**/draft", lambda route: held.append(route), times=1)
    pick(page, "n", "J18")
    press(page, "Control+Enter")
    expect(page.locator("[data-action=finish]")).to_be_disabled()
    held[0].continue_()
    expect(page.locator("#problem")).to_contain_text("new warning")
    expect(row_of(page, "J18").locator(".warning")).to_be_visible()
    expect(page.locator("#left")).to_have_text("2 with a warning")
    finish(page)


def test_decisions_survive_a_reload_an_ended_login_and_a_lost_reply(page, client, opened):
    become(page, (account := make_account()).name)
    job = opened()
    move_to(page, "R06.00")
    kept(page, "r")
    page.evaluate("window.find('Acude')")
    with page.expect_response("**/draft"):
        pick(page, "n", "I10")
    kept(page, "p")
    before = states(page)
    page.reload()
    assert states(page) == before and before["R06.00"] == "rejected"
    expect(row_of(page, "I10").locator("q")).to_have_text("Acude")

    with transaction() as session:
        revoke_all(session, account, CredentialKind.LOGIN)
    press(page, "a")
    page.get_by_label("Your password").fill(PASSWORD)
    with page.expect_response("**/draft"):
        press(page, "Enter")
    kept(page, "a")

    page.route(page.url.partition("?")[0], lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("did not answer")
    finish(page)
    expect(page.locator(".saved")).to_have_text("Saved")
    codes = assigned(client, job)
    assert [x["code"] for x in codes if x["principal"]] == ["I10"] and len(codes) == 3
    assert codes[0]["evidence"] == [{"start": 0, "end": 5}]
    assert query("SELECT revision FROM review WHERE job_id = :job", job=job) == [(1,)]
    assert not query("SELECT FROM draft WHERE job_id = :job", job=job)


def test_a_conflict_shows_both_versions_and_history_gives_the_net_effect(
    page, client, reviewer, wide, opened
):
    job = opened()
    test_loop.finish(client, *listed(job).values(), wide, ["J18.9"], FINDINGS[:2]).raise_for_status()
    press(page, "a", "a", "a", "Control+Enter")
    expect(page.locator("#conflict")).to_contain_text(f"{reviewer.name} saved")
    codes, theirs, yours = (x.locator("td").all_text_contents() for x in page.locator("#conflict tr").all())
    assert dict(zip(codes, zip(theirs, yours, strict=True), strict=True)) == {
        "J18.9": ("Yes", "Yes"),
        "R06.00": ("No", "Yes"),
        "R50.9": ("No", "Yes"),
    }
    path = page.url
    finish(page)
    assert len(assigned(client, job)) == 3
    page.goto(path)
    expect(page.locator(".effect")).to_contain_text(["added R50.9", "removed R50.9"])


def test_keys_typed_ahead_of_the_search_act_on_the_typed_code(page, client, opened):
    job = opened()
    move_to(page, "J18.9")
    press(page, "c")
    expect(page.locator("#matches b").first).to_have_text("J18")
    held = []
    page.route("**/codes/search", lambda route: held.append(route))
    page.keyboard.type("J15.9")
    press(page, "Enter", "p")
    while len(held) < len("J15.9"):
        page.evaluate("0")
    for route in reversed(held):
        route.continue_()
    expect(row_of(page, "J15.9")).to_have_attribute("data-principal", "")
    assert states(page)["J18.9"] == "rejected" and "J18" not in states(page)
    for code in ("R50.9", "R06.00"):
        row_of(page, code).get_by_label("Reject").click()
    finish(page)
    assert [(x["code"], x["principal"]) for x in assigned(client, job)] == [("J15.9", True)]


def test_a_replacement_leaves_an_accepted_codes_evidence_and_undo_puts_quotes_back(page, client, opened):
    job = opened()
    press(page, "a", "a", "a")
    move_to(page, "R06.00")
    pick(page, "c", "R50.9")
    assert (highlighted(page), states(page)["R06.00"]) == ("fiebre", "rejected")
    page.evaluate("window.find('Acude')")
    pick(page, "n", "R50.9")
    expect(row_of(page, "R50.9").locator("q")).to_have_text("Acude")
    press(page, "u")
    expect(row_of(page, "R50.9").locator("q")).to_have_text("fiebre")
    assert highlighted(page) == "fiebre"
    finish(page)
    [span] = next(x["evidence"] for x in assigned(client, job) if x["code"] == "R50.9")
    assert DOUBTFUL[span["start"] : span["end"]] == "fiebre"


def test_a_folded_row_is_not_decided_and_page_down_turns_the_text(page, opened):
    opened(f"{DOUBTFUL} Infección." + "\nSin cambios." * 200)
    press(page, "m")
    move_to(page, "J15.9")
    page.locator(".coder summary").click()
    press(page, "a")
    assert row_of(page, "J15.9").get_attribute("data-state") == "suggested"
    press(page, "PageDown")
    assert page.locator("#text").evaluate("text => text.scrollTop") > 200


def test_start_reviewing_opens_the_last_document_though_it_is_open_elsewhere(page, client, reviewer, wide):
    job = run_job(client, wide, {fresh("last"): DOUBTFUL})
    client.get(*listed(job).values())
    page.goto(f"/review?job={job}")
    page.get_by_role("link", name="Start reviewing").click()
    expect(page.get_by_text(f"{reviewer.name} opened this document")).to_be_visible()


def test_a_certificates_lines_are_all_coded_and_keep_one_order(page, client, opened):
    job = opened(["mareo, neumonía", "zorglubosis"])
    with transaction() as session:
        stored = session.get_one(StoredResult, (job, 0))
        unlikely = RankedCode("J15.9", "Infección", 0.01, False, line=1)
        stored.results = [replace(x, codes=[*x.codes, unlikely]) for x in stored.results]
    page.goto(path := page.url)
    fold, cause = (page.locator(x).bounding_box()["y"] for x in (".coder summary", ".cause-title"))
    assert fold < cause
    press(page, "a", "a")
    expect(page.locator("#left")).to_have_text("1 line with no code")
    page.locator(".lines tr", has_text="zorglubosis").click()
    pick(page, "n", "I10")
    page.evaluate("window.find('mareo', false, false, true)")
    pick(page, "n", "R11.0")
    press(page, "p")
    expect(page.locator("#left")).to_have_text("All decided")

    def order():
        rows = page.locator('.codes:not(.cause) .code[data-state="accepted"]')
        return rows.evaluate_all("rows => rows.map(row => [Number(row.dataset.line), row.dataset.code])")

    wanted = [[1, "R11.0"], [1, "J18.9"], [2, "I10"]]
    assert order() == wanted
    finish(page)
    assert [[x["line"], x["code"]] for x in assigned(client, job)] == wanted
    page.goto(path)
    assert order() == wanted
    expect(page.locator(".history")).to_contain_text("R11.0 on line 1, I10 on line 2")


def test_two_diagnosis_coders_give_one_principal(page, client, coder, opened):
    job = opened(coder=coder, also=[second := make_coder()])
    assert sum(x["principal"] for x in assigned(client, job)) == page.locator(".proposed").count() == 1
    both = [{"coder": x.name, "code": "J18.9", "accepted": True, "principal": True} for x in (coder, second)]
    assert "Only one" in client.post(*listed(job).values(), json={"revision": 0, "choices": both}).text
    for row in row_of(page, "J18.9").all():
        row.get_by_label("Principal diagnosis").click()
    expect(page.locator("[data-principal]")).to_have_count(1)
    finish(page)
    assert [x["principal"] for x in assigned(client, job)] == [False, True]
