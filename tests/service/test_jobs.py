import json
import shutil

import httpx
import pytest

from benchmarks.invented import write_tiny_bert
from icd_model import sample
from icd_model.errors import UserError
from icd_model.training.options import TrainOptions
from icd_service.coders.registry import find_coder
from icd_service.coders.versions import promote
from icd_service.errors import Conflict
from icd_service.jobs import control, leases
from icd_service.jobs.dispatching import jobs_by_queue, take_due
from icd_service.jobs.status import failures
from icd_service.jobs.submission import Order, submit_documents
from icd_service.jobs.workforce import BULK, GPU, beat
from icd_service.overview import overview
from infra.database import run_sql, transaction
from infra.settings import settings
from infra.store import bucket
from tests.service.making import (
    ended,
    exported,
    fresh,
    ingest,
    live,
    marked,
    new_coder,
    predicted,
    query,
    reports,
    retrain,
    status,
    submit,
)
from tests.service.stack import LEASE_SECONDS, eventually
from workers.interactive import code_now

pytestmark = pytest.mark.usefixtures("stack")


def metric(name):
    page = httpx.get(f"http://127.0.0.1:{settings().metrics_port}/metrics", trust_env=False).text
    return next(float(line.split()[-1]) for line in page.splitlines() if line.startswith(f"icdflow_{name} "))


def test_from_the_command_line_an_export_equals_predict(stack, tmp_path):
    files, name = sample.certificates("fr"), fresh("causes")
    stack.cli("ingest", files.train, "--dataset", name)
    options = ("--system", "who", "--language", "fr", "--model", "tfidf", "--device", "cpu")
    stack.cli(
        "coder",
        "create",
        name,
        "--train",
        name,
        "--codes",
        files.table,
        "--dictionary",
        files.dictionary,
        *options,
    )
    assert "is live" in stack.cli("retrain", name, "--wait").stdout
    job = int(stack.cli("submit", files.uncoded, "--coder", name, "--wait").stdout)
    stack.cli("download", name, "--out", tmp_path / "model")
    for layout in ("jsonl", "clef-aligned"):
        stack.cli("export", job, "--out", tmp_path / "job", "--format", layout)
        predict = ("predict", tmp_path / "model", files.uncoded, "--device", "cpu")
        stack.cli(*predict, "--out", tmp_path / "files", "--format", layout)
        assert (tmp_path / "job").read_bytes() == (tmp_path / "files").read_bytes() != b""
    shown = json.loads(stack.cli("jobs", job, "--json").stdout)
    assert (shown["state"], shown["done"], shown["failures"]) == ("done", shown["total"], [])

    run = live(name).flow_run_id
    steps = {"Freeze the data", "Filter the labels", "Fit", "Evaluate", "Store the version"}
    of_run = {"flow_runs": {"id": {"any_": [run]}}}
    eventually(lambda: {task["name"] for task in stack.prefect("task_runs/filter", of_run)} == steps)
    assert {artifact["type"] for artifact in stack.prefect("artifacts/filter", of_run)} == {
        "progress",
        "table",
    }
    job_run = eventually(lambda: status(job).flow_run_id)
    eventually(lambda: stack.prefect(f"flow_runs/{job_run}")["state_type"] == "COMPLETED")


def test_the_code_deployment_submits_a_dataset(stack, coder):
    dataset = fresh("from-ui")
    ingest(dataset, reports(5))
    deployment = stack.prefect("deployments/name/code/code")["id"]
    parameters = {"parameters": {"dataset": dataset, "coders": [coder]}}
    run = stack.prefect(f"deployments/{deployment}/create_flow_run", parameters)["id"]
    [(job,)] = eventually(lambda: query("SELECT id FROM job WHERE flow_run_id = :run", run=run))
    assert ended(job).done == 5


def test_two_coders_give_one_record_a_document_and_a_row_a_code_in_sql(coder):
    other = new_coder(reports(20), options=TrainOptions(language="es", model="frequency", device="cpu"))
    documents = reports(60, "both")
    job = submit(documents, coder, other)
    assert ended(job).done == 60
    first, second = predicted(live(coder), documents), predicted(live(other), documents)
    expected = [
        (a["id"], [x["code"] for x in a["codes"] + b["codes"]]) for a, b in zip(first, second, strict=True)
    ]
    assert [(x["id"], [code["code"] for code in x["codes"]]) for x in exported(job)] == expected
    rows = "SELECT code, score FROM result_code WHERE (job_id, position, model) = (:job, 0, :model)"
    assert query(rows, job=job, model=first[0]["model"]) == [
        (x["code"], x["score"]) for x in first[0]["codes"]
    ]


def test_a_document_that_fails_is_listed_alone_and_can_be_retried(stack, coder):
    documents = marked(reports(50, "failing"), {0: "@raise@", 31: "@raise@"})
    job = submit(documents, coder)
    assert (ended(job).state, status(job).done, status(job).failed) == ("done", 48, 2)
    with transaction() as session:
        listed = failures(session, job)
    assert [x.document for x in listed] == ["failing-0", "failing-31"] and "ValueError" in listed[0].reason
    assert metric("documents_failed") >= 2
    records = exported(job)
    assert [x["id"] for x in records] == [x.id for x in documents]
    assert records[31]["codes"] == [] and "Not coded" in records[31]["notes"][0]
    (stack.home / "cured").touch()
    try:
        stack.cli("retry", job, "--wait")
    finally:
        (stack.home / "cured").unlink()
    assert exported(job) == predicted(live(coder), documents)


def test_cancel_keeps_what_is_done_and_retry_finishes_with_the_pinned_version(stack):
    name = new_coder(reports(10))
    first, documents = live(name), marked(reports(100, "cancelled"), {50: "@hold-cancel@"})
    with stack.holding("cancel") as held:
        job = submit(documents, name)
        eventually(lambda: held() and status(job).done > 70)
        assert status(job).seconds_left > 0 and metric("queue_depth") > 0
        with pytest.raises(Conflict, match="still running"):
            exported(job)
        stack.cli("cancel", job)
    records = exported(job)
    assert len(records) == 100 and records[0]["codes"] and "cancelled" in records[50]["notes"][0]
    ingest(f"{name}-train", reports(100, "more"))
    second = retrain(name)
    with transaction() as session:
        promote(session, find_coder(session, name), second.number, "test", "A change of model")
        control.retry(session, job)
    assert ended(job).state == "done"
    assert exported(job) == predicted(first, documents)
    later = submit(documents[:2], name)
    ended(later)
    assert exported(later)[0]["model"] == live(name).manifest.name != first.manifest.name


def test_a_slow_batch_renews_its_lease_and_a_single_text_does_not_wait_for_it(stack, coder):
    documents = marked(reports(46, "slow"), {0: "@hold-slow@", 45: "@hold-slow@"})
    with stack.holding("slow") as held:
        job = submit(documents, coder)
        eventually(lambda: len(held()) == 2)
        [[result]] = code_now([coder], reports(1))
        outlasted = "SELECT 1 FROM batch WHERE job_id = :job AND started_at < now() - :wait * interval '1 s'"
        eventually(lambda: query(f"{outlasted} AND state = 'running'", job=job, wait=LEASE_SECONDS + 2))
    best = sorted(result.codes, key=lambda code: -code.score)[:2]
    assert {code.code for code in best} == {label.code for label in reports(1)[0].labels}
    assert not query("SELECT id FROM quick_request")
    assert ended(job).done == 46
    assert query("SELECT max(attempt) FROM batch WHERE job_id = :job", job=job) == [(1,)]


def test_a_small_job_passes_a_large_one(stack, coder):
    with stack.holding("large") as held:
        large = submit(marked(reports(3000, "large"), dict.fromkeys(range(100), "@hold-large@")), coder)
        eventually(lambda: len(held()) == 2)
        small = submit(reports(3, "small"), coder)
    ended(small)
    before = """
        SELECT count(*) FILTER (WHERE started_at < (SELECT started_at FROM batch WHERE job_id = :small)),
            count(*)
        FROM batch WHERE job_id = :large
    """
    [(ahead, batches)] = query(before, small=small, large=large)
    assert ahead < 20 and batches > 100
    with transaction() as session:
        if control.find_job(session, large, locked=True).state == "running":
            control.cancel(session, large)


def test_a_repeated_request_makes_no_second_job(coder):
    key, documents = fresh("key"), reports(2, fresh("again"))
    assert submit(documents, coder, key=key) == submit(documents, coder, key=key)
    assert submit(documents, coder, reuse=True) == submit(documents, coder, reuse=True)
    with pytest.raises(Conflict):
        submit(reports(3), coder, key=key)


def test_only_the_latest_claim_stores_results(coder):
    # Nothing is committed, so the running dispatcher and workers never see this job.
    with transaction() as session:
        job = submit_documents(session, reports(1, "fenced"), "fenced", Order([coder], "test"))
        batch = run_sql(session, "SELECT id FROM batch WHERE job_id = :job", job=job.id).scalar_one()
        first = leases.claim(session, batch, "first")
        assert leases.claim(session, batch, "duplicate") is None
        leases.report_crash(session, batch, "first", "It froze")
        session.flush()
        second = leases.claim(session, batch, "second")
        documents = leases.documents_of(session, second)
        assert not leases.finish(session, first, documents, ["Too late."])
        assert leases.finish(session, second, documents, ["In time."])
        assert not leases.finish(session, second, documents, ["Twice."])
        session.flush()
        assert [failure.reason for failure in failures(session, job.id)] == ["In time."]
        session.rollback()


def test_a_damaged_model_fails_the_job_by_name_until_it_is_restored(stack, coder):
    name = new_coder(reports(12, "damaged"))
    key = f"{live(name).prefix}terms.json"
    whole = bucket().get(key)
    bucket().put(key, whole.replace(b"fiebre", b"liebre"))
    job = submit(reports(2), name)
    assert ended(job).state == "failed"
    assert "terms.json fails its checksum" in stack.cli("jobs", job).stdout
    bucket().put(key, whole)
    with transaction() as session:
        control.retry(session, job)
    assert ended(job).done == 2


def test_too_many_texts_at_once_are_refused(coder):
    with pytest.raises(UserError, match="Submit a job"):
        code_now([coder], reports(101))


@pytest.mark.parametrize("encoder", ["ngrams", "pretrained"])
def test_a_job_equals_predict_with_each_kind_of_encoder(stack, encoder, tmp_path):
    chosen = encoder if encoder == "ngrams" else str(write_tiny_bert(tmp_path / "bert"))
    name = new_coder(
        reports(60), options=TrainOptions(language="es", settings={"encoder": chosen, "folds": "2"})
    )
    shutil.rmtree(tmp_path / "bert", ignore_errors=True)
    documents = reports(150, fresh("encoded"))
    assert ended(job := submit(documents, name)).done == len(documents)
    assert [x["codes"] for x in exported(job)] == [x["codes"] for x in predicted(live(name), documents)]
    if encoder == "ngrams":
        assert_only_its_batches_go_to_a_gpu(name, documents)


def assert_only_its_batches_go_to_a_gpu(encoded, documents):
    """In a transaction that is undone, so that the dispatcher sees neither the jobs nor the worker."""
    plain = new_coder(reports(40))
    with transaction() as session:
        jobs = [
            submit_documents(session, documents, "routed", Order([x], "test")).id for x in (encoded, plain)
        ]
        assert set(jobs) <= set(jobs_by_queue(session)[BULK])
        beat(session, "gpu@elsewhere", BULK, 1, "cuda: a card")
        routed = jobs_by_queue(session)
        assert routed[GPU] == jobs[:1] and jobs[1] in routed[BULK]
        run_sql(session, "UPDATE batch SET due = now() WHERE job_id = ANY(:jobs)", jobs=jobs)
        assert not take_due(session, GPU, jobs[:1], 99) and take_due(session, GPU, jobs[:1], 0)
        assert {x["device"] for x in overview(session)["devices"]} == {"cpu", "cuda: a card"}
        session.rollback()
