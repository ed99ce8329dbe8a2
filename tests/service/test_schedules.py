from datetime import UTC, datetime, timedelta

from flows.launch import TICK, await_schedules, refused_schedules
from icd_service.coders.registry import find_coder, set_schedule
from icd_service.coders.versions import versions_of
from icd_service.timetables import next_ticks
from infra.database import transaction
from infra.store import bucket
from tests.service.making import (
    WORDS,
    ended,
    exported,
    fresh,
    ingest,
    live,
    new_coder,
    predicted,
    query,
    reports,
    shuffled,
    write_jsonl,
)
from tests.service.stack import eventually

EVERY_MINUTE = "* * * * *"


def second_version(name):
    with transaction() as session:
        return next((x for x in versions_of(session, find_coder(session, name)) if x.number == 2), None)


def test_real_schedules_ingest_code_promote_refuse_and_alert(stack, coder, tmp_path):
    dev, train = reports(120, "dev"), reports(100)
    better = new_coder(reports(20, "few", tuple(WORDS)[:4]), dev)
    ingest(f"{better}-train", train)
    worse = new_coder(train, dev)
    ingest(f"{worse}-train", shuffled(train))
    dropping = new_coder(train, dev)
    ingest(f"{dropping}-train", shuffled(reports(60, "later")))
    dataset, dropped = fresh("nightly"), reports(4, "dropped")
    write_jsonl(tmp_path / "night.jsonl", dropped)
    with transaction() as session:
        set_schedule(session, better, retrain=EVERY_MINUTE)
        set_schedule(session, worse, retrain=EVERY_MINUTE)
    try:
        stack.cli("ingest", tmp_path, "--dataset", dataset, "--watch", EVERY_MINUTE, "--coder", coder)
        stack.cli("schedule", dropping, "--evaluate", EVERY_MINUTE, "--timezone", "Europe/Madrid")
        deployment = stack.prefect(f"deployments/name/evaluate/evaluate {dropping}")
        schedule = deployment["schedules"][0]["schedule"]
        assert (schedule["cron"], schedule["timezone"]) == (EVERY_MINUTE, "Europe/Madrid")

        of_dataset = "SELECT job.id FROM job JOIN dataset ON dataset.id = dataset_id WHERE name = :name"
        [(job,)] = eventually(lambda: query(of_dataset, name=dataset), 240)
        assert ended(job).done == 4 and exported(job) == predicted(live(coder), dropped)
        assert eventually(lambda: second_version(better), 240).live
        refused = eventually(lambda: second_version(worse), 240)
        assert "Not shown to be no worse" in refused.verdict and live(worse).number == 1
        failed = {"deployment_id": {"any_": [deployment["id"]]}, "state": {"type": {"any_": ["FAILED"]}}}
        run = eventually(lambda: stack.prefect("flow_runs/filter", {"flow_runs": failed}), 240)[0]
        assert "has got worse. Labels since training" in run["state"]["message"]
        tables = stack.prefect("artifacts/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})
        assert {"Metrics", "Dev set by chapter", "Confidence"} <= {table["description"] for table in tables}
        report = bucket().get(next(bucket().objects(f"reports/{dropping}/")).key)
        assert b"data:image/png" in report and b"MAP fell" in report
    finally:
        with transaction() as session:
            for name in (better, worse, dropping):
                set_schedule(session, name, "off", "off")
        stack.cli("ingest", tmp_path, "--dataset", dataset, "--watch", "off")
    names = [deployment["name"] for deployment in stack.prefect("deployments/filter", {})]
    assert not [name for name in names if dataset in name or dropping in name]


def test_cron_means_what_it_means_to_prefect(stack):
    first, second = next_ticks("0 3-3 * * *", count=2)
    assert second - first == timedelta(hours=1)
    assert next_ticks("0 0 * * L5")[0].weekday() == 4


def test_a_stored_expression_that_prefect_refuses_stops_no_other_schedule(stack):
    refused, later = sorted(new_coder(reports(10)) for _ in range(2))
    try:
        with transaction() as session:
            find_coder(session, refused).retrain_cron = "0 0 LW * *"
            set_schedule(session, later, retrain="0 0 29 2 *")
        assert await_schedules(60) and refused_schedules() == [f"train {refused}"]
        assert len(stack.prefect(f"deployments/name/train/train {later}")["schedules"]) == 1
    finally:
        with transaction() as session:
            for name in (refused, later):
                set_schedule(session, name, "off")


def test_a_nights_missed_ticks_give_one_run(stack):
    deployment = stack.prefect("deployments/name/retention/retention")["id"]
    start, server = datetime.now(UTC), stack.process("flows")

    def add_run(minutes_ago, tags):
        due = {"scheduled_time": (start - timedelta(minutes=minutes_ago)).isoformat()}
        body = {"state": {"type": "SCHEDULED", "name": "Late", "state_details": due}, "tags": tags}
        return stack.prefect(f"deployments/{deployment}/create_flow_run", body)["id"]

    server.suspend()
    try:
        ticks = [add_run(minutes, [TICK]) for minutes in range(480, 0, -10)]
        by_hand = add_run(-600, [])
    finally:
        server.resume()
    eventually(lambda: stack.prefect(f"flow_runs/{ticks[-1]}")["state_type"] == "COMPLETED")
    left = stack.prefect("flow_runs/filter", {"flow_runs": {"id": {"any_": [*ticks, by_hand]}}})
    assert {run["id"] for run in left} == {ticks[-1], by_hand}
