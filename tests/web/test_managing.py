"""Looking after the service in the browser, with no shell."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from flows.launch import await_schedules, find_deployment
from icd_service.coders import versions
from icd_service.coders.registry import find_coder
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.review.worklist import View
from infra.database import transaction
from tests.service.making import fresh, query
from tests.web import test_loop
from tests.web.browsing import WAIT, attach, become, click, fill, mistake_at, tick_only
from tests.web.console import (
    DOUBTFUL,
    SURE,
    TABLE,
    add_version,
    assigned,
    listed,
    log_in,
    make_account,
    make_coder,
    run_job,
    stranger,
)
from tests.web.test_loop import FINDINGS


@pytest.fixture(scope="module")
def own(stack):
    """A coder that these tests may change."""
    return make_coder(context="ignore")


def test_rolling_back_twice_rolls_back_once_and_a_version_is_deleted(page, admin_client):
    coder = make_coder()
    for number in (2, 3):
        add_version(coder)
        admin_client.post(f"/coders/{coder.name}/promote", data={"version": number})
    page.goto(f"/coders/{coder.name}")
    page.get_by_role("button", name="Roll back to version 2").dblclick()
    expect(page.get_by_role("button", name="Roll back to version 1")).to_be_visible()
    with ThreadPoolExecutor() as pool:
        again = pool.map(
            lambda _: admin_client.post(f"/coders/{coder.name}/rollback", data={"version": 2}), "ab"
        )
    assert [answer.status_code for answer in again] == [303, 303]
    assert admin_client.post(f"/coders/{coder.name}/rollback", data={"version": 3}).status_code == 409
    with transaction() as session:
        assert [number for _, number in versions.promotions_of(session, coder)] == [2, 3, 2, 1]

    page.get_by_label("Delete version 3").click()
    click(page, f"Delete version 3 of {coder.name}")
    expect(page.locator("#versions tbody b")).to_have_text(["Version 2", "Version 1"])
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name=f"Delete {coder.name}").click()
    with page.expect_request("**/delete?*") as sent:
        click(page, f"Delete coder {coder.name}")
    expect(page.get_by_text("Deleted.")).to_be_visible()
    assert admin_client.get(f"/coders/{coder.name}").status_code == 404
    repeat = page.request.post(sent.value.url, form=sent.value.post_data_json, max_redirects=0)
    assert repeat.status == 303


def test_a_schedule_shows_in_words_with_its_runs_and_its_pause(stack, page, own):
    page.goto(f"/coders/{own.name}/settings")
    fill(page, retrain="often", timezone="Europe/Madrid")
    click(page, "Save schedules")
    expect(mistake_at(page, "retrain")).to_contain_text("not a cron")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Madrid")
    fill(page, retrain="0 3 1 7 *")
    click(page, "Save schedules")
    expect(page.locator(".saved")).to_be_visible()
    assert await_schedules(60)
    deployment = find_deployment("train", f"train {own.name}")
    page.goto(f"/coders/{own.name}")
    schedule = page.locator(".schedule")
    expect(schedule).to_contain_text(
        re.compile(r"At 03:00 on July 1 \(Europe/Madrid\)\s+Next: 1 Jul \d+, 03:00")
    )
    assert schedule.get_by_role("link").get_attribute("href").endswith(deployment["id"])

    run = stack.prefect(f"deployments/{deployment['id']}/create_flow_run", {"state": {"type": "PENDING"}})
    for state in ("RUNNING", "COMPLETED"):
        stack.prefect(f"flow_runs/{run['id']}/set_state", {"state": {"type": state}})
    stack.prefect(f"deployments/{deployment['id']}/pause_deployment", {})
    page.reload()
    expect(schedule).to_contain_text(re.compile(r"Paused\s+Next: none\s+· Last: .*, completed"))


def test_an_upload_keeps_its_name_and_its_form_and_offers_what_fits(page, client, coder, own):
    certificates = run_job(client, coder, {fresh("death"): ["neumonía"]})
    become(page, make_account().name)
    page.goto("/jobs")
    expect(page.locator("[name=coders]:checked")).to_have_count(0)
    content = f"uno,dos\n{fresh('a')},fiebre\n"
    attach(page, "file", "lunes.csv", content)
    click(page, "Start coding")
    expect(mistake_at(page, "coders")).to_have_text("Choose at least one coder.")
    tick_only(page, own)
    click(page, "Start coding")
    expect(mistake_at(page, "text_column")).to_contain_text("Name it with “Text column”")
    fill(page, id_column="uno", text_column="dos")
    click(page, "Start coding")
    expect(page.locator("h1")).to_contain_text("lunes.csv")
    formats = page.locator("[name=format]")
    assert "CodiEsp" in formats.text_content() and "Iris" not in formats.text_content()

    def send_again(name):
        page.goto("/jobs")
        attach(page, "file", name, content)
        page.get_by_text("Columns and encoding").click()
        fill(page, id_column="uno", text_column="dos")

    send_again("martes.csv")
    expect(page.locator("[name=coders]:checked")).to_have_value(own.name)
    click(page, "Start coding")
    expect(page.get_by_text("No new job was queued")).to_be_visible()
    send_again("jueves.csv")
    tick_only(page, coder)
    click(page, "Start coding")
    expect(page.locator("h1")).to_contain_text("jueves.csv")
    page.goto(f"/jobs/{certificates}")
    assert "Iris" in formats.text_content() and "CodiEsp" not in formats.text_content()


def test_corrections_reach_the_dashboard_and_become_a_rule_with_a_click(page, client, admin_client):
    coder = make_coder(context="ignore")
    job = run_job(client, coder, {"sure": SURE, **{f"case-{n}": f"{DOUBTFUL} Cama {n}." for n in range(4)}})
    better = [{"code": "J15.9", "accepted": True, "replaces": "J18.9"}]
    for path in list(listed(job).values())[:3]:
        test_loop.finish(client, path, coder, FINDINGS[:2], ["J18.9"], extra=better).raise_for_status()
    admin_client.post(f"/coders/{coder.name}/policy", data={"target_precision": 0.95, "audit_percent": 100})
    audits = listed(run_job(client, coder, {"right": SURE, "wrong": "Disnea."}), View.AUDIT)
    test_loop.finish(client, audits["right"], coder, ["R50.9"]).raise_for_status()
    test_loop.finish(client, audits["wrong"], coder, [], ["R06.00"]).raise_for_status()
    page.goto(f"/dashboard?coder={coder.name}")
    figures = [
        "1The oldest for",
        "14.3%1 of 7",
        "50.0%1 of 2 codes; 1 of 2 audits",
        "63.6%7 of 11 codes, in 5",
    ]
    expect(page.locator(".figures dd")).to_contain_text(figures)
    corrected = page.locator("#corrected td").all_text_contents()
    assert corrected == [
        f"J15.9 {TABLE['J15.9']}",
        "0",
        "3",
        "J18.9 Neumonía",
        "3",
        "0",
        "R06.00 Disnea",
        "1",
        "0",
    ]
    expect(page.locator("rect title")).to_have_text([re.compile(": 7$"), re.compile(": 5$")])

    page.goto(f"/coders/{coder.name}/rules")
    click(page, "Add this rule")
    expect(page.locator("#rules")).to_contain_text("“neumonía” is J15.9")
    assert [x["code"] for x in assigned(client, run_job(client, coder, {"ruled": "Neumonía."}))] == ["J15.9"]
    page.get_by_label("Kind").select_option("replace")
    fill(page, old="R50.9", code="Z99.9")
    click(page, "Add the rule")
    expect(mistake_at(page, "code")).to_contain_text("lacks")
    attach(page, "file", "rules.csv", "never,replace\nR11.0,\n")
    click(page, "Add its rules")
    expect(page.locator("#rules")).to_contain_text("Never give R11.0")
    click(page, "Withdraw rule 1")
    expect(page.locator("#rules button")).to_have_text(["Withdraw rule 2"])


def test_a_dataset_is_filled_learned_from_coded_forgotten_and_deleted(page, client, own):
    name, patient = fresh("altas de"), fresh("p")
    page.goto("/datasets")
    fill(page, dataset=name)
    attach(page, "file", "altas.csv", f"id,texto\n{patient},Tos seca.\nb,Fiebre.\n")
    page.get_by_text("Columns and encoding").click()
    attach(page, "labels", "codes.csv", f"id,code\n{patient},R05.9\nb,R50.9\n")
    click(page, "Upload")
    expect(page.locator("main")).to_contain_text("2 documents, 2 with codes")
    dataset = page.url
    tick_only(page, own)
    click(page, "Code all its documents")
    expect(page.locator("#job")).to_have_attribute("data-state", "done", timeout=WAIT)
    job = page.url.rpartition("/")[2]

    page.goto(f"/coders/{own.name}/settings")
    page.get_by_text("Dictionary, index").click()
    attach(page, "dictionary", "terms.csv", "term,code\nzorglubosis,R50.9\n")
    for menu in ("train", "dev"):
        page.locator(f"[name={menu}]").select_option(name)
    attach(page, "codes", "table.csv", "code,description\nR05.9,Tos\nR50.9,Fiebre\n")
    click(page, "Save for the next version")
    expect(mistake_at(page, "dev")).to_contain_text("cannot be judged on what it learns from")
    page.locator("[name=dev]").select_option("")
    click(page, "Save for the next version")
    expect(page.locator("output")).to_contain_text("Saved")
    with transaction() as session:
        assert set(vocabulary_of(find_coder(session, own.name)).code_set.descriptions) == {
            "R05",
            "R05.9",
            "R50",
            "R50.9",
        }
    found = client.post(f"/review/{job}/codes/search", json={"coder": own.name, "words": "zorglub"})
    assert [match["code"] for match in found.json()] == ["R50.9"]
    page.goto(dataset)
    page.get_by_role("link", name=f"Delete {name}").click()
    expect(page.get_by_role("alert")).to_have_text(
        re.compile(f"{own.name}. Give them another, or delete them first.$")
    )
    page.goto(f"/coders/{own.name}/settings")
    page.locator("[name=train]").select_option("")
    click(page, "Save for the next version")
    expect(page.locator("output")).to_contain_text("Saved")

    stale = page.context.new_page()
    stale.goto(dataset)
    stale.get_by_role("link", name=f"Delete {name}").click()
    expect(stale.locator(".listed")).to_contain_text("2 documents")
    own_sources = "dataset_id = (SELECT id FROM dataset WHERE name = :name)"
    query(
        f"UPDATE source SET arrived_at = now() - interval '9 days' WHERE {own_sources} RETURNING id",
        name=name,
    )
    page.goto("/retention")
    page.locator("select[name=dataset]").select_option(name)
    fill(page, days="7")
    click(page, "Set the period")
    expect(mistake_at(page, "confirmed")).to_contain_text(f"2 in {name}")
    fill(page, days="10")
    click(page, "Set the period")
    expect(page.locator("#periods tr", has_text=name)).to_contain_text("10 days")
    fill(page, ids=f" {patient}\n\nnobody")
    page.locator("input[name=dataset]").fill(name)
    click(page, "Forget these documents")
    expect(page.locator("output")).to_have_text(f"Forgot 1 document in {name}. Not found: nobody.")

    click(stale, f"Delete dataset {name}")
    expect(stale.locator("main .mistake")).to_contain_text("nothing was deleted")
    stale.reload()
    click(stale, f"Delete dataset {name}")
    expect(stale.get_by_text("Deleted.")).to_be_visible()
    assert not query("SELECT FROM dataset WHERE name = :name", name=name)


def test_a_watch_is_set_changed_and_ended_but_not_on_the_services_own_files(stack, page, own, tmp_path):
    page.goto("/watches")
    fill(page, location=str(stack.home / "logs"), dataset=fresh("inbox"), cron="30 4 1 7 *")
    click(page, "Start watching")
    expect(mistake_at(page, "location")).to_contain_text("the service's own files")
    fill(page, location=str(tmp_path))
    click(page, "Start watching")
    row = page.locator("#watches tr", has_text=str(tmp_path))
    expect(row).to_contain_text("At 04:30 on July 1")
    row.get_by_role("link", name="Change").click()
    page.get_by_label(own.name).check()
    click(page, "Save the watch")
    expect(row).to_contain_text(f"coded by {own.name}")
    row.get_by_role("button", name="End watch").click()
    expect(row).to_have_count(0)


def test_an_account_is_made_limited_given_a_token_and_changes_its_password(page, own):
    name = fresh("maria")
    page.goto("/accounts")
    fill(page, name=name)
    click(page, "Create the account")
    password = page.locator("output code").text_content()
    page.get_by_role("link", name=name).click()
    page.locator("[name=some_coders]").select_option("true")
    page.get_by_label(own.name, exact=True).check()
    click(page, f"Save {name}")
    expect(page.locator(".saved")).to_be_visible()
    click(page, "Create a token")
    program = stranger(headers={"Authorization": f"Bearer {page.locator('output code').text_content()}"})
    assert [coder["name"] for coder in program.get("/api/coders").json()] == [own.name]
    click(page, "Revoke token")
    expect(page.locator("#tokens tr")).to_have_count(0)
    assert program.get("/api/coders").status_code == 401

    assert log_in(elsewhere := stranger(), name, password).status_code == 303
    become(page, name)
    page.goto("/password")
    fill(page, current="a wrong guess", new="a longer secret", again="a longer secret")
    click(page, "Change the password")
    expect(mistake_at(page, "current")).to_be_visible()
    fill(page, current=password)
    click(page, "Change the password")
    expect(page.locator(".saved")).to_have_text("Changed")
    assert elsewhere.get("/jobs").is_redirect and log_in(elsewhere, name, "a longer secret").is_redirect
