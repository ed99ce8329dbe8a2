import ipaddress
import json
import sys
import threading
from base64 import b64encode
from contextlib import contextmanager

import psutil
import pytest
from redis import Redis

from flows.launch import await_schedules
from icd_app.cli.main import main
from icd_model.errors import UserError
from icd_model.formats.options import ReadOptions
from icd_model.storage.artifact import load_model
from icd_service.coders import retraining
from icd_service.coders.registry import find_coder
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.datasets.forgetting import forget
from icd_service.datasets.ingestion import ingest_path
from icd_service.jobs.submission import Order, submit_dataset
from icd_service.watches.watching import end_watch, set_watch
from infra.database import connection, run_sql, transaction
from infra.settings import scratch, settings
from infra.store import bucket
from tests.formats.files import CASES
from tests.service.making import (
    dump,
    ended,
    exported,
    fresh,
    ingest,
    live,
    marked,
    new_coder,
    reports,
    status,
    submit,
    write_jsonl,
)
from tests.service.refused import refused_files, refused_labels
from tests.service.stack import eventually
from tests.web.console import make_account, with_token
from workers.interactive import code_now


def spellings(marker):
    """As it is, and inside base64 at each of the three alignments, as in a Celery message."""
    return [marker.encode(), *(b64encode(b"x" * shift + marker.encode())[4:-4] for shift in range(3))]


@contextmanager
def redis_traffic():
    commands, end = [], fresh("end")
    with Redis.from_url(settings().redis_url, socket_timeout=None) as broker, broker.monitor() as monitor:

        def listen():
            while end not in (command := monitor.next_command()["command"]):
                commands.append(command)

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        yield commands
        broker.echo(end)
        listener.join(30)


def refusals_by_the_commands(paths, capsys, monkeypatch):
    for path in paths:
        table = ["--codes", "icd10cm", "--language", "es"]
        monkeypatch.setattr(sys, "argv", ["icdflow", "train", str(path), *table, "--out", f"{path}.model"])
        with pytest.raises(SystemExit, match="1"):
            main()
        yield "".join(capsys.readouterr())


def refusals_by_a_watch(stack, folder, count):
    dataset = fresh("refusing")
    with transaction() as session:
        watch = set_watch(session, str(folder), dataset, "0 0 29 2 *", "UTC", [], ReadOptions())
    await_schedules(60)
    [deployment] = stack.prefect("deployments/filter", {"deployments": {"name": {"like_": dataset}}})
    run = stack.prefect(f"deployments/{deployment['id']}/create_flow_run", {"state": {"type": "SCHEDULED"}})[
        "id"
    ]
    eventually(lambda: stack.prefect(f"flow_runs/{run}")["state_type"] == "COMPLETED")
    with transaction() as session:
        end_watch(session, watch.location, dataset)
    reasons = [path.read_text() for path in (folder / "rejected").glob("*.reason.txt")]
    assert len(reasons) == count
    return reasons


def test_a_marker_in_good_and_bad_documents_reaches_no_log_message_or_prefect_table(
    stack, tmp_path, capsys, monkeypatch
):
    marker = fresh("Zebulonmarker").replace("-", "")
    train = marked(reports(30, "secret"), dict.fromkeys(range(30), marker))
    coder, said = new_coder(train[:20]), []
    bad = refused_files(tmp_path / "inbox", marker)
    bad_labels = refused_labels(tmp_path / "inbox", marker)
    with redis_traffic() as commands:
        for path in bad[:2]:
            said.append(stack.refusal("ingest", path, "--dataset", f"{coder}-train"))
        said += refusals_by_the_commands([*bad, *bad_labels], capsys, monkeypatch)
        with with_token(make_account()) as client:
            for path in bad:
                upload = {"file": (path.name, path.read_bytes())}
                answer = client.post("/api/jobs/file", files=upload, data={"coders": coder})
                assert answer.status_code == 422, path.name
                said.append(answer.text)
        said += refusals_by_a_watch(stack, tmp_path / "inbox", len(bad) + len(bad_labels))
        said.append(
            stack.cli(
                "ingest", write_jsonl(tmp_path / "good.jsonl", train), "--dataset", f"{coder}-train"
            ).stderr
        )
        said.append(stack.cli("retrain", coder, "--wait").stderr)
        job = submit(marked(train, {3: "@raise@"}), coder)
        assert ended(job).failed == 1
        code_now([coder], train[:1])
        with pytest.raises(UserError) as refused:
            code_now([coder], marked(train[:1], {0: "@raise@"}))
        said += [
            str(refused.value),
            stack.cli("jobs", job).stdout,
            stack.cli("evaluate", coder, "--wait").stdout,
        ]
        # Postgres's own message for this quotes the row.
        with pytest.raises(Exception, match=marker), transaction() as session:
            run_sql(session, "INSERT INTO dataset (id, name) VALUES (NULL, :name)", name=marker)
    run = eventually(lambda: status(job).flow_run_id)
    eventually(lambda: stack.prefect(f"flow_runs/{run}")["state_type"] == "FAILED")
    logs = {"logs": {"flow_run_id": {"any_": [run]}}}
    eventually(lambda: any("1 failed" in log["message"] for log in stack.prefect("logs/filter", logs)))

    files = [*(stack.home / "logs").iterdir(), *(stack.home / "prefect").glob("storage/*")]
    places = {
        "Redis": "".join(commands).encode(),
        "Prefect": dump("icdflow_prefect"),
        "the commands": "".join(said).encode(),
        **{path.name: path.read_bytes() for path in files},
    }
    assert b"code_batch" in places["Redis"] and coder.encode() in places["Prefect"]
    assert b"ValueError" in places["the commands"] and b"not-null" in places["postgres.log"]
    assert [name for name, content in places.items() if any(x in content for x in spellings(marker))] == []
    assert marker[:6] not in "".join(said)


def test_the_stack_listens_and_talks_on_loopback_only_and_keeps_its_secrets(stack):
    processes = stack.process("postgres").parent().children(recursive=True)
    addresses = set()
    for process in processes:
        try:
            sockets = process.net_connections("inet")
        except psutil.NoSuchProcess:
            continue
        addresses |= {address.ip for socket in sockets for address in (socket.laddr, socket.raddr) if address}
    assert addresses and all(ipaddress.ip_address(address).is_loopback for address in addresses)
    assert stack.prefect("admin/settings")["server"]["analytics_enabled"] is False
    assert stack.process("minio").environ()["MINIO_UPDATE"] == "off"
    for name in ("local.env", "stack.json", "redis.conf", "supervisord.conf"):
        assert (stack.home / name).stat().st_mode & 0o077 == 0


def test_forget_reaches_revisions_sources_results_and_a_batch_in_a_workers_hands(stack, command, tmp_path):
    marker = fresh("Zebulonforgotten")
    documents = marked(reports(12, "forget"), {4: marker, 5: "@hold-forget@"})
    coder = new_coder(documents, reports(3, "dev"))
    dataset = f"{coder}-train"
    with transaction() as session:
        finished = submit_dataset(session, dataset, Order([coder], "test")).id
        ingest_path(
            session,
            write_jsonl(tmp_path / "again.jsonl", marked(documents, {4: "Revisado."})),
            dataset,
            ReadOptions(update=True),
        )
    ended(finished)
    with stack.holding("forget") as held:
        with transaction() as session:
            running = submit_dataset(session, dataset, Order([coder], "test")).id
        eventually(held)
        assert f"{coder} version 1 (live)" in command("forget", "forget-4", "--dataset", dataset)
    others = [document.id for document in documents if document.id != "forget-4"]
    for job in (finished, running):
        assert (ended(job).total, [record["id"] for record in exported(job)]) == (11, others)
    stored = dump("icdflow") + b"".join(bucket().get(item.key) for item in bucket().objects("sources/"))
    assert b"forget-3" in stored and marker.encode() not in stored
    assert "has no document" in command("forget", "forget-4", "--dataset", dataset, fails=True)


def test_a_model_that_learned_a_document_forgotten_meanwhile_is_not_stored(stack):
    name = new_coder(reports(10), reports(3, "dev"))
    ingest(f"{name}-train", reports(1, "late"))
    models = list(bucket().objects("models/"))
    with pytest.raises(UserError, match="forgotten"), transaction() as session, scratch() as folder:
        coder = find_coder(session, name)
        frozen, vocabulary = retraining.freeze(coder), vocabulary_of(coder)
        trained = retraining.fit_model(
            frozen, vocabulary, retraining.filter_labels(frozen, vocabulary, print), folder
        )
        with transaction() as other:
            forget(other, ["late-0"], f"{name}-train")
        retraining.store_version(session, frozen, trained, retraining.judge(frozen, trained), "test", None)
    assert list(bucket().objects("models/")) == models


def test_a_backup_restores_into_an_empty_database_and_bucket(stack, coder, tmp_path):
    job = submit(reports(5, "kept"), coder)
    ended(job)
    bucket().put("inbox/", b"")
    bucket().put("inbox/night.txt", b"Fiebre.")
    stack.cli("backup", tmp_path / "backup")
    assert "would destroy" in stack.refusal("restore", tmp_path / "backup")
    name = fresh("restored").replace("-", "")
    with connection() as opened:
        opened.exec_driver_sql(f"CREATE DATABASE {name}")
    elsewhere = {
        "ICDFLOW_DATABASE_URL": f"{settings().database_url.rpartition('/')[0]}/{name}",
        "ICDFLOW_S3_BUCKET": name,
    }
    stack.cli("restore", tmp_path / "backup", env=elsewhere)
    stack.cli("export", job, "--out", tmp_path / "run.jsonl", env=elsewhere)
    stack.cli("download", coder, "--out", tmp_path / "model", env=elsewhere)
    assert [json.loads(line) for line in (tmp_path / "run.jsonl").read_text().splitlines()] == exported(job)
    assert load_model(tmp_path / "model", "cpu").manifest == live(coder).manifest


def test_a_hidden_sheet_is_never_stored_and_forget_reaches_one_that_was(command):
    def is_anywhere():
        for item in bucket().objects("sources/"):
            if item.key.endswith(".xlsx") or b"ZZHIDDEN" in bucket().get(item.key):
                return True
        return b"ZZHIDDEN" in dump("icdflow")

    dataset, path = fresh("hidden"), CASES / "hidden-sheet.xlsx"
    with transaction() as session:
        source = ingest_path(session, path, dataset).source
    assert not is_anywhere()
    with transaction() as session:
        # As release 0.1.0 kept it.
        run_sql(session, "UPDATE source SET is_original = true WHERE id = :id", id=source.id)
        bucket().upload(source.prefix + path.name, path)
        ingest_path(session, path, dataset, ReadOptions(sheet="febrero"))
    assert is_anywhere()
    command("forget", "f1", "--dataset", dataset)
    assert not is_anywhere() and b"m1" in bucket().get(f"{source.prefix}documents.jsonl")
