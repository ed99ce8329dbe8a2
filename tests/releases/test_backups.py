"""Every released backup restores, migrates, and gives back what it held."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import msgspec
import psycopg
import pytest

import icd_model
from icd_model import sample
from icd_model.storage.artifact import Manifest, read_manifest
from icd_model.storage.provenance import made_with
from infra.database import connection
from infra.settings import settings
from tests.releases.comparing import within
from tests.service.making import fresh
from tests.service.stack import eventually
from tests.web.console import csrf_of, log_in


class Restored:
    def __init__(self, stack, folder):
        name = fresh("release").replace("-", "")
        with connection() as opened:
            opened.exec_driver_sql(f"CREATE DATABASE {name}")
        self.environment = {
            "ICDFLOW_DATABASE_URL": f"{settings().database_url.rpartition('/')[0]}/{name}",
            "ICDFLOW_S3_BUCKET": name,
        }
        self.stack, self.folder = stack, folder
        self.facts = json.loads((folder / "facts.json").read_text())
        self.cli("restore", folder / "backup")

    def cli(self, *arguments):
        return self.stack.cli(*arguments, env=self.environment).stdout


@pytest.fixture(
    scope="module", params=sorted(Path(__file__).parent.glob("*-service.tar.xz")), ids=lambda x: x.name
)
def restored(request, stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(request.param, folder, filter="data")
    return Restored(stack, folder)


@pytest.fixture(scope="module")
def console(restored):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "icd_app", "serve", "console", "--port", str(port)]
    with (
        subprocess.Popen(command, env={**os.environ, **restored.environment}) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):

        def answers():
            with suppress(httpx.TransportError):
                return client.get("/login").is_success

        try:
            eventually(answers)
            yield client
        finally:
            server.terminate()


def test_jobs_and_versions_are_as_they_were(restored):
    for fact, command in (("jobs", ["jobs"]), ("models", ["models", "diagnoses"])):
        then = restored.facts[fact]
        assert within(json.loads(restored.cli(*command, "--json")), then) == then
    assert "0 3 1 1 *" in restored.cli("schedule", "diagnoses")


@pytest.mark.parametrize("job", [1, 2])
def test_results_and_reviews_come_back_unchanged(restored, job, tmp_path):
    restored.cli("export", job, "--out", tmp_path / "run.jsonl")
    now, then = (
        [json.loads(line) for line in path.read_text().splitlines()]
        for path in (tmp_path / "run.jsonl", restored.folder / f"job-{job}.jsonl")
    )
    assert within(now, then) == then
    assert any(record["reviewed"] for record in now) == (job == 1)


def test_a_stored_model_codes(restored, tmp_path):
    restored.cli("download", "diagnoses", "--out", tmp_path / "model")
    results = icd_model.load(tmp_path / "model").code(sample.reports().train)
    assert icd_model.score(sample.reports().train, results).f1 > 0.85


def test_the_manifests_in_the_database_read_as_those_of_the_folders(
    restored: Restored, tmp_path: Path
) -> None:
    with psycopg.connect(restored.environment["ICDFLOW_DATABASE_URL"]) as database:
        query = "SELECT name, number, manifest::text FROM model_version JOIN coder ON coder.id = coder_id"
        rows = database.execute(query).fetchall()
    assert len(rows) > 1
    for coder, number, stored in rows:
        restored.cli("download", coder, "--version", number, "--out", folder := tmp_path / f"{coder}{number}")
        manifest = msgspec.json.decode(stored, type=Manifest)
        assert manifest == read_manifest(folder)
        assert manifest.format_version < 3 and not manifest.made_with and not manifest.gains_from_gpu


def test_its_versions_are_said_to_be_of_an_earlier_release(restored: Restored, console: httpx.Client) -> None:
    said = "was trained with an earlier release"
    token = {"Authorization": f"Bearer {restored.facts['token']}"}
    for coders in (
        json.loads(restored.cli("status", "--json"))["coders"],
        console.get("/api/coders", headers=token).json(),
    ):
        assert coders and all(x["made_with"] is None and said in x["upgrade_notice"] for x in coders)
    page = console.get("/coders/diagnoses", headers=token).text
    assert said in page and made_with() in page
    documents = console.get("/api/jobs/1/results", headers=token).json()["documents"]
    assert {result["made_with"] for x in documents for result in x["results"]} == {None}


def test_the_token_works_and_thresholds_keep_to_their_kind_of_passage(restored, console):
    coders = console.get("/api/coders", headers={"Authorization": f"Bearer {restored.facts['token']}"}).json()
    assert coders[0]["thresholds"] == {"reports": restored.facts["coders"][0]["threshold"], "lines": None}
    then = [{key: x[key] for key in x if key != "threshold"} for x in restored.facts["coders"]]
    assert within(coders, then) == then


def test_the_password_works_and_the_pages_open(restored, console):
    assert log_in(console, "maria", restored.facts["password"]).is_redirect
    assert "K35.80" in console.get(restored.facts["reviewed"]).raise_for_status().text
    for path in ("/jobs/1", "/review", "/coders/diagnoses", "/coders/diagnoses/report"):
        assert console.get(path).status_code == 200
    assert "On reports" in console.get("/coders/diagnoses").text
    for search in ("code=K35.80&reviewer=maria", "code=k3580"):
        assert f"{restored.facts['reviewed']}?" in console.get(f"/review?view=all&{search}").text
    found = console.post(
        "/review/1/codes/search",
        json={"coder": "diagnoses", "words": "apendicitis"},
        headers={"X-CSRF-Token": csrf_of(console)},
    )
    assert found.json()[0]["code"] == "K35.80"


@pytest.fixture
def later(restored: Restored) -> Restored:
    if "drafted" not in restored.facts:
        pytest.skip("The first release had no local rules, drafts or limits.")
    return restored


def test_a_coders_local_rules_stand_with_their_record(later: Restored, tmp_path: Path) -> None:
    later.cli("coder", "rule", "diagnoses", "--out", tmp_path / "rules.csv")
    assert (tmp_path / "rules.csv").read_text() == (later.folder / "rules.csv").read_text()
    record = " ".join(later.cli("coder", "rule", "diagnoses").split())
    assert all(words in record for words in ("E66", "withdraw", "House", "engineer"))


def test_a_draft_comes_back(later: Restored, console: httpx.Client) -> None:
    token = {"Authorization": f"Bearer {later.facts['token']}"}
    page = console.get(later.facts["drafted"], headers=token).raise_for_status().text
    rows = {
        found[1]: found[0] for found in re.finditer(r'<li class="code"[^>]* data-code="(.+?)"[^>]*>', page)
    }
    assert all(x in rows["K40.90"] for x in ('data-state="accepted"', "data-principal", 'data-span="[0, 5]"'))
    assert 'data-state="rejected"' in rows["I10"]


def test_a_limited_account_keeps_its_limits(later: Restored, console: httpx.Client) -> None:
    token = {"Authorization": f"Bearer {later.facts['limited_token']}"}
    assert [coder["name"] for coder in console.get("/api/coders", headers=token).json()] == ["causes"]
    assert [console.get(f"/api/jobs/{job}", headers=token).status_code for job in (1, 2)] == [404, 200]
    assert "new-deaths" in later.cli("account", "list")
