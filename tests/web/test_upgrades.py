"""An upgrade. The earlier release is a copy of the library with other cues, and the stack runs this one."""

import json
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import pytest
from playwright.sync_api import Page, expect

import icd_model
from icd_model.storage.provenance import made_with
from icd_service.coders.registry import set_schedule
from icd_service.review.decisions import Choice, finish_review
from icd_service.review.sheet import load_sheet
from infra.database import transaction
from infra.tables.coders import Coder
from tests.service.making import exported, fresh, live, query, reports, retrain, write_jsonl
from tests.service.stack import Stack, eventually
from tests.web.browsing import WAIT, click
from tests.web.console import finished

BADGE = "Trained with another release"
_NEW_CODER = """
from infra.tables.coders import Coder
from tests.service.making import new_coder, reports
print(new_coder(reports(40), reports({judges}, "dev")))
"""


class EarlierRelease:
    def __init__(self, folder: Path) -> None:
        library = Path(icd_model.__file__).parent
        # With the compiled loops, which spares compiling them again.
        shutil.copytree(library, folder / "icd_model")
        with (folder / "icd_model/languages/es/context.toml").open("a") as cues:
            cues.write("# As they were.\n")
        # Python looks in the working folder first.
        self._options: dict[str, Any] = {
            "cwd": folder,
            "env": {**os.environ, "PYTHONPATH": str(library.parent)},
        }
        self.name = self.python(
            "-c", "from icd_model.storage.provenance import made_with; print(made_with())"
        )
        assert self.name != made_with()

    def start(self, *arguments: object) -> subprocess.Popen[str]:
        command = [sys.executable, *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **self._options)

    def python(self, *arguments: object) -> str:
        with self.start(*arguments) as process:
            printed = process.communicate()[0]
        assert process.returncode == 0
        return printed.strip()

    def new_coder(self, judges: int = 120) -> str:
        return self.python("-c", _NEW_CODER.format(judges=judges))


@pytest.fixture(scope="module")
def earlier(stack: Stack, tmp_path_factory: pytest.TempPathFactory) -> EarlierRelease:
    return EarlierRelease(tmp_path_factory.mktemp("earlier"))


@pytest.fixture(scope="module")
def old_coder(earlier: EarlierRelease) -> str:
    """Tests share it, and so do not retrain it."""
    return earlier.new_coder()


@pytest.fixture(scope="module")
def old_client(earlier: EarlierRelease, client: httpx.Client) -> Iterator[httpx.Client]:
    """The same account, at the earlier release's console."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with (
        earlier.start("-m", "icd_app", "serve", "console", "--port", port) as server,
        httpx.Client(base_url=url, headers=client.headers, trust_env=False, timeout=60) as opened,
    ):

        def answers() -> bool:
            with suppress(httpx.TransportError):
                return opened.get("/login").is_success
            return False

        try:
            eventually(answers)
            yield opened
        finally:
            server.terminate()


def in_api(client: httpx.Client, coder: str) -> dict[str, Any]:
    return next(x for x in client.get("/api/coders").json() if x["name"] == coder)


def row_in_list(client: httpx.Client, coder: str) -> str:
    return client.get("/coders").text.partition(f'href="/coders/{coder}"')[2].partition("</tr>")[0]


def test_every_view_of_a_coder_says_so(
    stack: Stack, earlier: EarlierRelease, old_coder: str, client: httpx.Client, old_client: httpx.Client
) -> None:
    before = in_api(old_client, old_coder)
    assert (before["made_with"], before["upgrade_notice"]) == (earlier.name, None)
    assert BADGE not in row_in_list(old_client, old_coder) + old_client.get(f"/coders/{old_coder}").text

    after = in_api(client, old_coder)
    notice = after["upgrade_notice"]
    assert after["made_with"] == earlier.name
    assert all(x in notice for x in (earlier.name, made_with(), f"icdflow retrain {old_coder}"))
    page = client.get(f"/coders/{old_coder}").text
    assert notice.partition(" Run `")[0] in page and "icdflow retrain" not in page
    assert BADGE in page and BADGE in row_in_list(client, old_coder)
    assert notice in stack.cli("status").stdout and notice in stack.cli("models", old_coder).stdout
    status = json.loads(stack.cli("status", "--json").stdout)
    [row] = [x for x in status["coders"] if x["coder"] == old_coder]
    assert (status["release"], row["made_with"], row["upgrade_notice"]) == (made_with(), earlier.name, notice)


def test_retrain_is_skipped_only_once_this_release_has_trained(
    stack: Stack, earlier: EarlierRelease, client: httpx.Client
) -> None:
    coder = earlier.new_coder()
    assert f"Version 2 of {coder} is live" in stack.cli("retrain", coder, "--wait").stdout
    assert "Nothing has changed since version 2" in stack.cli("retrain", coder, "--wait").stdout
    shown = json.loads(stack.cli("models", coder, "--json").stdout)
    assert [x["made_with"] for x in shown["versions"]] == [made_with(), earlier.name]
    assert shown["upgrade_notice"] is None and in_api(client, coder)["upgrade_notice"] is None
    assert BADGE not in row_in_list(client, coder)

    assert "Version 2 was trained with this release, but is not live" in stack.cli("rollback", coder).stderr
    assert retrain(coder) is None


def test_the_console_retrains_and_then_names_the_version_that_waits(
    earlier: EarlierRelease, page: Page
) -> None:
    coder = earlier.new_coder(judges=5)
    page.goto(f"/coders/{coder}")
    notice = page.locator(".notice", has_text="The installed release has changed")
    expect(notice).to_contain_text("It needs retraining")
    click(page, "Retrain now")
    expect(notice).to_contain_text("Version 2 was trained with this release, but is not live", timeout=WAIT)
    click(page, "Promote version 2")
    expect(notice).to_have_count(0)
    expect(page.get_by_text(BADGE)).to_have_count(1)
    click(page, "Retrain now")
    expect(page.get_by_text("Nothing has changed since version 2")).to_be_visible(timeout=WAIT)


def test_a_schedule_retrains_once(earlier: EarlierRelease) -> None:
    coder = earlier.new_coder()
    with transaction() as session:
        set_schedule(session, coder, retrain="* * * * *")
    try:
        eventually(lambda: live(coder).number == 2, 240)
    finally:
        with transaction() as session:
            set_schedule(session, coder, retrain="off")
    assert live(coder).manifest.made_with == made_with()


@pytest.mark.parametrize("path", ["/api/jobs", "/api/jobs/file", "/jobs"])
def test_the_same_documents_make_one_new_job(
    old_coder: str, client: httpx.Client, old_client: httpx.Client, path: str, tmp_path: Path
) -> None:
    documents = reports(2, fresh("sent"))
    file = write_jsonl(tmp_path / "night.jsonl", documents).read_bytes()

    def send(to: httpx.Client) -> int:
        if path == "/api/jobs":
            given = [{"id": x.id, "text": x.text} for x in documents]
            answer = to.post(path, json={"coders": [old_coder], "documents": given})
        else:
            answer = to.post(path, data={"coders": old_coder}, files={"file": ("night.jsonl", file)})
        job = answer.headers["location"].partition("?")[0].split("/")[-1] if path == "/jobs" else None
        return int(finished(client, job or answer.json()["id"])["id"])

    before = send(old_client)
    assert send(old_client) == before
    after = send(client)
    assert after != before and send(client) == after


def test_a_key_still_gets_its_first_job(
    old_coder: str, client: httpx.Client, old_client: httpx.Client
) -> None:
    body = {"coders": [old_coder], "documents": [{"id": fresh("keyed"), "text": "Fiebre."}]}
    key = {"Idempotency-Key": fresh("key")}
    first, second = (x.post("/api/jobs", json=body, headers=key).json()["id"] for x in (old_client, client))
    assert first == second


def test_ingesting_the_same_file_for_a_coder_makes_one_new_job(
    stack: Stack, earlier: EarlierRelease, old_coder: str, tmp_path: Path
) -> None:
    file = write_jsonl(tmp_path / "night.jsonl", reports(2, "ingested"))
    command = "ingest", file, "--dataset", fresh("daily"), "--coder", old_coder
    before = earlier.python("-m", "icd_app", *command).split()[-1]
    after, again = (stack.cli(*command).stdout.split()[-1] for _ in range(2))
    assert int(before) < int(after) == int(again)


def test_a_result_names_the_release_that_coded_it_also_after_a_review(
    old_coder: str, coder: Coder, client: httpx.Client
) -> None:
    for coders in ([old_coder], [old_coder, coder.name]):
        body = {"coders": coders, "documents": [{"id": fresh("case"), "text": "Ingresa por fiebre."}]}
        job = finished(client, client.post("/api/jobs", json=body).json()["id"])["id"]
        [(row,)] = query("SELECT document_id FROM work_item WHERE job_id = :job", job=job)
        with transaction() as session:
            rejected = [
                Choice(panel.policy.coder, x.code, False)
                for panel in load_sheet(session, job, row).panels
                for x in panel.result.codes
                if x.assigned
            ]
            finish_review(session, job, row, "ana", 0, rejected)
        [record] = exported(job)
        answers = client.post("/api/code", json=body), client.get(f"/api/jobs/{job}/results")
        assert record["reviewed"]
        for results in (
            record.get("coders", [record]),
            *(x.json()["documents"][0]["results"] for x in answers),
        ):
            assert [x["made_with"] for x in results] == [made_with()] * len(coders)
