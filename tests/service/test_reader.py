"""Jobs whose coder has a language model as its reader."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from icd_model.records.documents import Document
from icd_model.training.options import TrainOptions
from icd_service.coders.registry import create_coder
from icd_service.datasets.removal import remove_documents
from icd_service.jobs.status import NO_READER_WORKER
from infra.database import transaction
from infra.settings import settings
from tests.llm.serving import CODE_SET, Served, completion, knowing
from tests.service.making import ended, exported, fresh, query, reports, retrain, status, submit
from tests.service.stack import eventually
from workers.interactive import code_now

_ANSWERS = "SELECT document_id FROM reader_answer JOIN result USING (document_id) WHERE job_id = :job"


@pytest.fixture
def served(stack, monkeypatch):
    server = Served()
    monkeypatch.setenv("ICDFLOW_READER_URL", server.url)
    monkeypatch.setenv("ICDFLOW_READER_REQUESTS", "4")
    settings.cache_clear()
    yield server
    server.stop()
    monkeypatch.undo()
    settings.cache_clear()


@pytest.fixture
def start_worker(tmp_path):
    started = []

    def start():
        command = [sys.executable, "-m", "icd_app", "worker", "--reader", "--processes", "2"]
        with (tmp_path / "worker.log").open("a") as log:
            started.append(
                subprocess.Popen(command, stderr=log, cwd=Path(__file__).parents[2], start_new_session=True)
            )
        return started[-1]

    yield start
    for worker in started:
        with suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()


def test_a_job_outlasts_kills_of_its_server_and_its_worker(stack, coder, served, start_worker, tmp_path):
    with transaction() as session:
        name = create_coder(
            session, fresh("read"), TrainOptions(language="en", reader="strong"), CODE_SET
        ).name
    assert retrain(name).manifest.reader.trial.reader > 0.9
    stem, answered, gate = fresh("bed"), [], threading.Event()
    documents = [Document(f"{stem}-{n}", f"Bed {n}, {stem}. A weak pump, or weak pump.") for n in range(30)]
    documents[7] = Document(f"{stem}-7", f"{stem}.\nDIAGNOSIS: Gout.")

    def respond(body):
        text = body["messages"][-1]["content"]
        if len(answered) >= 10 and not gate.is_set():
            gate.wait(120)
            return None, None
        if "DIAGNOSIS: Gout" in text:
            return 500, {"error": text}
        answered.append(text)
        return 200, completion(knowing(body))

    served.respond = respond
    job = submit(documents, name)
    assert status(job).held_up == NO_READER_WORKER
    worker = start_worker()
    kept = (
        "SELECT count(*) FROM reader_answer JOIN document ON id = document_id WHERE starts_with(name, :stem)"
    )
    eventually(lambda: query(kept, stem=stem)[0][0] == len(answered) >= 10)
    eventually(lambda: status(job).reader.requests >= 10)
    assert ended(submit(reports(3, fresh("other")), coder)).done == 3 and status(job).done == 0

    os.killpg(worker.pid, signal.SIGKILL)
    served.stop()
    gate.set()
    start_worker()
    eventually(lambda: "reader's server is down" in (status(job).held_up or ""))
    served.start()

    done, results = ended(job), exported(job)
    assert (done.done, done.failed, done.reader.failures) == (30, 0, 1) and done.reader.retries >= 2
    assert [x["id"] for x in results] == [x.id for x in documents] and len(answered) == len(set(answered))
    for number, result in enumerate(results):
        codes = {x["code"] for x in result["codes"] if x["assigned"]}
        assert (codes, result["reader"]["failed"]) == (
            ({"M10.9"}, True) if number == 7 else ({"I50.9"}, False)
        )
        assert result["status"] == "needs-review"
    assert stem not in (tmp_path / "worker.log").read_text()

    [[quick]] = code_now([name], [Document("now", "A weak pump.")])
    assert quick.reader.model == "strong" and quick.codes[0].code == "I50.9"
    metrics = httpx.get(f"http://127.0.0.1:{settings().metrics_port}", trust_env=False).text
    assert "icdflow_reader_failures 1.0" in metrics
    rows = [row for (row,) in query(_ANSWERS, job=job)]
    with transaction() as session:
        remove_documents(session, rows)
    assert len(set(rows)) == 29 and query(kept, stem=stem) == [(0,)]
