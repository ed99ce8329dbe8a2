"""Faults in the test run's own stack, each while a worker holds a batch of the job."""

import psutil
import psycopg
import pytest
from redis import Redis

from icd_service.jobs.status import failures
from icd_service.jobs.workforce import WORKER_APPLICATION
from infra.database import transaction
from infra.health import SERVERS, is_healthy
from infra.settings import settings
from tests.service.making import (
    ended,
    exported,
    live,
    marked,
    new_coder,
    predicted,
    query,
    reports,
    status,
    submit,
)
from tests.service.stack import eventually
from workers.app import send_batch


def kill_with_children(process):
    for member in [process, *process.children(recursive=True)]:
        try:
            member.kill()
        except psutil.NoSuchProcess:
            continue


def await_servers():
    eventually(lambda: all(map(is_healthy, SERVERS)), 180)


def test_every_document_gets_exactly_one_result_through_every_fault(stack):
    coder = new_coder(reports(40, "faults"))
    gates = ("child", "worker", "frozen", "servers")
    # Each gate stops both children, as it spans several batches.
    marks = {
        at: f"@hold-{gate}@" for n, gate in enumerate(gates) for at in range(200 * n + 100, 200 * n + 200)
    }
    documents = marked(reports(1000, "faulty"), {**marks, 900: "@crash@"})
    with stack.holding("servers") as at_servers:
        with stack.holding("frozen") as at_frozen:
            with stack.holding("worker") as at_worker:
                with stack.holding("child") as at_child:
                    job = submit(documents, coder)
                    psutil.Process(eventually(at_child)[0]).kill()
                    for (batch,) in 2 * query(
                        "SELECT id FROM batch WHERE job_id = :job AND start < 200", job=job
                    ):
                        send_batch(batch)
                eventually(lambda: len(at_worker()) >= 2)
                kill_with_children(stack.process("worker"))
            frozen = psutil.Process(eventually(at_frozen)[0])
            frozen.suspend()
        try:
            # Its lease runs out, so what it stores on waking must be discarded.
            at_work = "SELECT id FROM batch WHERE job_id = :job AND start < 600 AND state = 'running'"
            eventually(lambda: not query(at_work, job=job))
        finally:
            frozen.resume()
        eventually(lambda: len(at_servers()) >= 2)
        with Redis.from_url(settings().redis_url) as broker:
            broker.flushall()
        for server in ("redis", "minio", "prefect", "postgres"):
            kill_with_children(stack.process(server))
        # Its successor must fetch the model again, from a store that is only now coming back.
        psutil.Process(at_servers()[0]).kill()
    await_servers()

    finished = ended(job, 240)
    assert (finished.state, finished.done, finished.failed) == ("done", 999, 1)
    with transaction() as session:
        [failure] = failures(session, job)
    assert failure.document == "faulty-900" and "5 attempts" in failure.reason
    assert query("SELECT count(*), count(DISTINCT document_id) FROM result WHERE job_id = :job", job=job) == [
        (999, 999)
    ]
    records, expected = exported(job), predicted(live(coder), documents)
    assert records[:900] + records[901:] == expected[:900] + expected[901:]
    assert "are discarded" in (stack.home / "logs" / "worker.log").read_text()


def test_a_job_and_the_schedules_outlast_down_and_up(stack, coder):
    scheduled = new_coder(reports(10))
    stack.cli("schedule", scheduled, "--retrain", "0 3 29 2 *")
    documents = marked(reports(300, "interrupted"), {100: "@hold-down@"})
    with stack.holding("down") as held:
        job = submit(documents, coder)
        eventually(lambda: held() and status(job).flow_run_id)
        programs = [stack.process(name) for name in ("postgres", "worker", "prefect", "flows")]
        stack.cli("down")
    try:
        assert not any(process.is_running() for process in programs)
        assert "Postgres at 127.0.0.1" in stack.refusal("jobs")
    finally:
        stack.up()
    assert ended(job).state == "done"
    assert exported(job) == predicted(live(coder), documents)
    [schedule] = stack.prefect(f"deployments/name/train/train {scheduled}")["schedules"]
    assert schedule["active"] and schedule["schedule"]["cron"] == "0 3 29 2 *"
    eventually(
        lambda: (
            (run := status(job).flow_run_id)
            and stack.prefect(f"flow_runs/{run}")["state_type"] == "COMPLETED"
        )
    )


def test_a_worker_that_freezes_while_storing_is_cut_off(stack, coder):
    with stack.holding("storing") as held:
        job = submit(marked(reports(1, "storing"), {0: "@hold-storing@"}), coder)
        eventually(held)
        # As a worker leaves things when it stops between its UPDATE and its COMMIT.
        frozen = psycopg.connect(settings().database_url, application_name=WORKER_APPLICATION)
        frozen.execute("UPDATE batch SET state = 'done' WHERE job_id = %s", [job])
        psutil.Process(held()[0]).kill()
    assert ended(job).done == 1 and len(exported(job)) == 1
    with pytest.raises(psycopg.OperationalError):
        frozen.commit()


def test_a_job_with_no_worker_says_so(stack, coder):
    worker = stack.process("worker")
    worker.suspend()
    try:
        eventually(
            lambda: (
                not query(
                    "SELECT 1 FROM worker WHERE queue LIKE '%bulk' AND seen_at > now() - interval '13 s'"
                )
            )
        )
        job = submit(reports(2, "unserved"), coder)
        assert status(job).no_worker and "No worker is running" in stack.cli("jobs", job).stdout
    finally:
        worker.resume()
    assert ended(job).done == 2
