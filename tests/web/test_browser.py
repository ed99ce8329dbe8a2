"""The console in headless Chromium."""

from pathlib import Path

import openpyxl
from playwright.sync_api import expect

from icd_service.coders.artifacts import training_documents
from icd_service.coders.reviewed import reviewed_documents
from icd_service.coders.versions import versions_of
from infra.database import transaction
from tests.service.making import fresh
from tests.web.browsing import WAIT, finish, highlighted, move_to, pick, press, states, tick_only
from tests.web.console import DOUBTFUL, SURE, finished, listed, make_coder, run_job

MARKUP = "<img src=x onerror=alert(1)>"
REPORT = f"👩‍⚕️😀 {MARKUP}\nTras cateterismo, neumoni\u0301a con fiebre y disnea. 🩺 Vo\u0301mitos repetidos."


def test_a_correction_by_keyboard_reaches_the_next_model_and_the_export(page, tmp_path):
    coder, path = make_coder(context="ignore"), tmp_path / f"{MARKUP}.xlsx"
    workbook = openpyxl.Workbook()
    for row in [("episodio", "informe"), ("007", REPORT), ("008", SURE)]:
        workbook.active.append(row)
    workbook.save(path)
    page.goto("/jobs")
    page.get_by_label("File").set_input_files(path)
    tick_only(page, coder)
    page.get_by_role("button", name="Start coding").click()
    expect(page.locator("#job")).to_have_attribute("data-state", "done", timeout=WAIT)
    expect(page.locator("h1")).to_contain_text(path.name)
    job_page = page.url

    page.get_by_role("link", name="Start reviewing").click()
    expect(page.locator("#left")).to_have_text("3 to decide")
    assert page.locator(".passage").text_content() == REPORT
    assert page.locator("main img").count() == 0
    page.locator("mark", has_text="disnea").click()
    expect(page.locator(".code.current")).to_have_attribute("data-code", "R06.00")
    press(page, "r", "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("2 left")
    move_to(page, "R50.9")
    assert highlighted(page) == "fiebre"
    press(page, "r", "u", "a")
    assert highlighted(page) == "neumoni\u0301a"
    pick(page, "c", "infeccion bact")
    press(page, "p", "s", *["ArrowRight"] * 5, "Shift+ArrowRight")
    pick(page, "n", "r110")
    assert highlighted(page) == "Vo\u0301mitos repetidos"
    finish(page)

    page.goto(f"/coders/{coder.name}")
    page.get_by_role("button", name="Retrain now").click()
    expect(page.locator("#versions")).to_contain_text("Version 2", timeout=WAIT)
    with transaction() as session:
        [learned] = training_documents(session, versions_of(session, coder)[0])
    assert {x.code: REPORT[x.mentions[0][0].start : x.mentions[0][0].end] for x in learned.labels} == {
        "J15.9": "neumoni\u0301a",
        "R50.9": "fiebre",
        "R11.0": "Vo\u0301mitos repetidos",
    }
    page.get_by_role("button", name="Promote version 2").click()
    expect(page.locator("#versions tr", has_text="Version 2")).to_contain_text("Live")
    expect(page.locator("#versions")).not_to_contain_text("Waits for promote")

    page.goto(job_page)
    assert "/runs/flow-run/" in page.get_by_role("link", name="Prefect run").get_attribute("href")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    with Path(download.value.path()).open("rb") as file:
        header, *rows = openpyxl.load_workbook(file).active.values
    exported = [dict(zip(header, row, strict=True)) for row in rows]
    assert [(row["id"], row["code"], row["principal"] or "", row["reviewed"]) for row in exported] == [
        ("007", "J15.9", "yes", "yes"),
        ("007", "R50.9", "", "yes"),
        ("007", "R11.0", "", "yes"),
        ("008", "R50.9", "", "no"),
    ]


def test_a_selection_after_carriage_returns_is_stored_at_its_offsets(page, client, coder):
    text = f"\r\n😀\r\n{DOUBTFUL}\r\nMareo"
    job = run_job(client, coder, {"crlf": text})
    page.goto(f"{listed(job)['crlf']}?job={job}")
    press(page, "a", "a", "a")
    page.evaluate("window.find('Mareo')")
    pick(page, "n", "nauseas")
    finish(page)
    [document] = client.get(f"/api/jobs/{job}/results").json()["documents"]
    [span] = next(code["evidence"] for code in document["results"][0]["codes"] if code["code"] == "R11.0")
    assert text[span["start"] : span["end"]] == "Mareo"


def test_a_certificate_is_reviewed_by_line_and_a_second_save_is_refused(page, client, coder):
    job = run_job(client, coder, {fresh("c"): ["neumonía", "mareo y vómitos"]})
    [path] = listed(job).values()
    stale = page.context.new_page()
    for tab in (stale, page):
        tab.goto(f"{path}?job={job}")
    assert page.locator(".lines .passage").all_text_contents() == ["neumonía", "mareo y vómitos"]
    expect(page.get_by_text("not yet shown its target precision on certificates")).to_be_visible()
    expect(page.locator("tr", has_text="mareo").get_by_text("No code", exact=True)).to_be_visible()
    press(page, "a", "s", "ArrowDown")
    pick(page, "n", "nauseas")
    press(page, "p")
    finish(page)
    press(stale, "r", "r", "Control+Enter")
    expect(stale.locator("#conflict")).to_contain_text("admin saved this document after you opened it")
    [document] = client.get(f"/api/jobs/{job}/results").json()["documents"]
    assigned = [(code["line"], code["code"]) for code in document["results"][0]["codes"] if code["assigned"]]
    assert assigned == [(1, "J18.9"), (2, "R11.0")]


def test_try_it(page, coder):
    page.goto("/try")
    page.get_by_label("Text", exact=True).fill(f"{MARKUP}\n😀 Niega fiebre. Disnea.")
    tick_only(page, coder)
    page.get_by_role("button", name="Find codes").click()
    page.locator('.code[data-code="R50.9"]', has_text="Negated").click()
    assert highlighted(page) == "fiebre"
    expect(page.locator(".passage")).to_contain_text(MARKUP)


def test_a_reviewer_sees_what_the_rules_did(page, client, coder):
    job = run_job(client, coder, {"ruled": REPORT})
    page.goto(f"{listed(job)['ruled']}?job={job}")
    expect(page.locator('.code[data-code="J18.9"]')).to_contain_text("Proposed as principal")
    expect(page.locator('.code[data-code="R50.9"]')).to_contain_text("Part of J18.9")
    expect(page.locator('.code[data-code="R50.9"]')).to_have_attribute("data-state", "aside")


def test_an_audit_is_coded_blind_and_then_compared_or_revealed(page, client):
    job = run_job(client, make_coder(audit_share=1), {"blind": DOUBTFUL, "asked": f"{DOUBTFUL} Alta."})
    paths = listed(job)

    def enter_two(path):
        page.goto(path)
        expect(page.locator(".code, mark")).to_have_count(0)
        press(page, "Control+Enter")
        expect(page.locator("#problem")).to_contain_text("no code")
        pick(page, "n", "R50.9")
        pick(page, "n", "I10")
        expect(page.locator("#left")).to_have_text("2 entered")

    own = {"R50.9": "accepted", "I10": "accepted"}
    enter_two(paths["blind"])
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Choose the principal diagnosis")
    press(page, "p", "Control+Enter")
    expect(page.get_by_text("struck through")).to_be_visible()
    assert states(page) == {**own, "J18.9": "rejected", "R06.00": "aside"}

    enter_two(paths["asked"])
    press(page, "v")
    expect(page.locator("#left")).to_have_text("1 to decide")
    assert states(page) == {**own, "J18.9": "pending", "R06.00": "aside"}
    press(page, "a", "Control+Enter")
    page.wait_for_url(lambda url: paths["asked"] not in url)
    results = [x["results"][0] for x in client.get(f"/api/jobs/{job}/results").json()["documents"]]
    assert [sum(code["assigned"] for code in result["codes"]) for result in results] == [2, 3]


def test_a_reviewer_changes_the_underlying_cause(page, client):
    coder = make_coder()
    lines = [{"number": 1, "text": "neumonía, zorglubosis"}, {"number": 2, "codes": ["I10"]}]
    body = {"coders": [coder.name], "documents": [{"id": "death", "lines": lines}]}
    job = finished(client, client.post("/api/jobs", json=body).raise_for_status().json()["id"])["id"]

    def result():
        return client.get(f"/api/jobs/{job}/results").json()["documents"][0]["results"][0]

    assert (result()["underlying_cause"]["code"], result()["uncoded"]) == (
        "I10",
        [{"line": 1, "start": 10, "end": 21}],
    )
    path = listed(job)["death"]
    page.goto(path)
    expect(page.locator(".unexplained")).to_contain_text("zorglubosis")
    expect(page.locator('.cause .code[data-state="pending"]')).to_contain_text("uncalibrated")
    move_to(page, "J18.9")
    press(page, "p")
    expect(page.locator('.cause .code[data-state="accepted"] .symbol')).to_have_text("J18.9")
    pick(page, "o", "J15.9")
    expect(page.locator('.cause .code[data-state="accepted"] .symbol')).to_have_text("J15.9")
    press(page, "Control+Enter")
    page.wait_for_url(lambda url: path not in url)

    cause = result()["underlying_cause"]
    assert (cause["code"], cause["line"], cause["reason"]) == ("J15.9", None, "chosen by a reviewer")
    assert [code["code"] for code in result()["codes"] if code["assigned"]] == ["J18.9", "I10"]
    with transaction() as session:
        ((_, document),) = reviewed_documents(session, coder.id, audit=False)
    assert (document.primary_cause, [label.code for label in document.labels]) == ("J15.9", ["J18.9", "I10"])
