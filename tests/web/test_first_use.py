"""From an empty installation to a first export, in the browser alone."""

import csv
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from icd_model import sample
from tests.service.making import query
from tests.web.browsing import WAIT, attach, click, fill, mistake_at, pick, press, watched_page

LOCAL_WORDING = "".join(
    json.dumps({"id": f"local-{n}", "text": f"{word} zorglubosis.", "codes": ["I10"]}) + "\n"
    for n, word in enumerate(("Tiene", "Sigue con", "Por", "Consta", "Antigua", "Leve", "Su", "Hay"))
)


@pytest.fixture
def empty(stack, tmp_path):
    """A new installation's console and its admin's password: the shared one's, if nothing has used that."""
    if not query(
        "SELECT FROM coder UNION ALL SELECT FROM dataset UNION ALL SELECT FROM account WHERE name <> 'admin'"
    ):
        yield stack.console_url, stack.admin_password
        return
    own = {"ICDFLOW_HOME": str(tmp_path / "home"), "ICDFLOW_WORKER_PROCESSES": "1", "ICDFLOW_DEVICE": "cpu"}
    try:
        printed = stack.cli("up", "--detach", env=own).stdout
        yield re.search(r"Console +(\S+) .*password (\S+)", printed).groups()
    finally:
        stack.cli("down", env=own)


def test_an_admin_is_led_from_nothing_to_a_first_export(empty, browser):
    (url, password), files = empty, sample.reports()
    with watched_page(browser, url) as page:
        page.goto("/")
        fill(page, name="admin", password=password)
        press(page, "Enter")
        page.get_by_role("link", name="Create a coder").click()
        fill(page, name="diagnoses", language="es")
        page.locator("[name=codes]").set_input_files(files.diagnoses)
        attach(page, "file", "train.jsonl", files.train.read_text() + LOCAL_WORDING)
        click(page, "Create and train")
        expect(mistake_at(page, "system")).to_contain_text("not known")
        page.locator("[name=system]").select_option("cm")
        click(page, "Create and train")
        page.get_by_role("link", name="Code a file").click(timeout=3 * WAIT)
        page.locator("[name=file]").set_input_files(files.uncoded)
        click(page, "Start coding")
        expect(page.locator("#job")).to_have_attribute("data-state", "done", timeout=WAIT)
        with page.expect_download() as download:
            page.locator("[name=format]").select_option("csv")
            click(page, "Download")
        with Path(download.value.path()).open(encoding="utf-8-sig") as file:
            exported = {(row["id"], row["code"]) for row in csv.DictReader(file, delimiter=";")}
        assert {name for name, _ in exported} == {
            json.loads(x)["id"] for x in files.uncoded.read_bytes().splitlines()
        }
        assert ("alta-101", "I10") in exported

        # Only the trained model knows this word.
        page.get_by_role("link", name="Start reviewing").click()
        expect(page.locator("#left")).not_to_be_empty()
        pick(page, "n", "zorglubosis")
        expect(page.locator(".code.current")).to_have_attribute("data-code", "I10")

        page.goto("/accounts/admin")
        page.locator("[name=role]").select_option("reviewer")
        click(page, "Save admin")
        expect(mistake_at(page, "role")).to_contain_text("the only admin")
