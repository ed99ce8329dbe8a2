"""From the worklist to decisions, labels and exports."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy.exc import DBAPIError

from icd_service.coders.corpus import gather
from icd_service.coders.registry import find_coder
from icd_service.datasets.forgetting import forget
from icd_service.jobs.status import job_status
from icd_service.review.worklist import View
from infra.database import run_sql, transaction
from infra.tables.coders import Part
from tests.service.making import fresh
from tests.web.console import DOUBTFUL, SURE, THRESHOLD, listed, make_account, make_coder, run_job, with_token

FINDINGS = ("R50.9", "R06.00", "J18.9")


def finish(client, path, coder, accepted, rejected=(), revision=0, extra=()):
    choices = [{"code": code, "accepted": code in accepted} for code in (*accepted, *rejected)]
    body = {"revision": revision, "choices": [{"coder": coder.name} | each for each in (*choices, *extra)]}
    return client.post(path, json=body)


def labelled(coder):
    with transaction() as session:
        members = gather(session, coder).members
    return {each.document.id: (each.part, {label.code for label in each.document.labels}) for each in members}


@pytest.fixture(scope="module")
def unfinished(client, coder):
    return listed(run_job(client, coder, {"unfinished": DOUBTFUL}))["unfinished"]


def test_only_what_a_person_finished_is_learned_from_or_marked_reviewed(client):
    coder = make_coder()
    texts = {"sure": SURE, "doubtful": DOUBTFUL, "blank": "Sin hallazgos.", "open": "Posible neumonía."}
    job = run_job(client, coder, texts)
    assert list(listed(job)) == ["blank", "open", "doubtful"]
    assert list(listed(job, View.SKIPPED)) == ["sure"]
    assert labelled(coder) == {}

    path = listed(job)["doubtful"]
    finish(client, path, coder, FINDINGS).raise_for_status()
    finish(client, path, coder, ["J18.9"], FINDINGS[:2], revision=1).raise_for_status()
    finish(client, listed(job)["blank"], coder, []).raise_for_status()
    assert labelled(coder) == {"doubtful": (Part.TRAIN, {"J18.9"}), "blank": (Part.TRAIN, set())}
    assert list(listed(job)) == ["open"]
    results = {x["id"]: x["results"][0] for x in client.get(f"/api/jobs/{job}/results").json()["documents"]}
    assert {name for name, result in results.items() if result["reviewed"]} == {"doubtful", "blank"}
    assert [code["code"] for code in results["doubtful"]["codes"] if code["assigned"]] == ["J18.9"]


def test_the_audit_sample_is_shown_blind_and_judges(client, admin_client):
    coder = make_coder()
    admin_client.post(f"/coders/{coder.name}/policy", data={"target_precision": 0.95, "audit_percent": 100})
    path = listed(run_job(client, coder, {"drawn": SURE}), View.AUDIT)["drawn"]
    assert "R50.9" not in (page := client.get(path).text) and "<mark" not in page
    page = client.get(f"{path}?reveal=true").text
    assert 'data-state="pending"' in page and 'data-state="accepted"' not in page
    finish(client, path, coder, ["R50.9"]).raise_for_status()
    assert labelled(coder) == {"drawn": (Part.JUDGE, {"R50.9"})}


def test_two_people_cannot_overwrite_each_other(client, reviewer, coder):
    job = run_job(client, coder, {fresh("a"): DOUBTFUL, fresh("b"): DOUBTFUL})
    first, second = listed(job).values()
    colleague = with_token(make_account())
    assert client.get(f"/review/next?job={job}", follow_redirects=True).url.path == first
    assert colleague.get(f"/review/next?job={job}", follow_redirects=True).url.path == second
    assert f"{reviewer.name} opened this document" in colleague.get(first).text
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda each: finish(each, first, coder, FINDINGS), (client, colleague)))
    assert sorted(answer.status_code for answer in answers) == [200, 409]


@pytest.mark.parametrize(
    ("accepted", "extra", "cause"),
    [
        (FINDINGS[:2], [], "Accept or reject J18.9"),
        (FINDINGS, [{"code": "Z99.9"}], "not in the edition"),
        (FINDINGS, [{"code": "r509"}], "twice"),
        (FINDINGS, [{"code": "I10", "span": [30, 99]}], "outside the text"),
        (FINDINGS, [{"code": "I10", "line": 1}], "lines"),
        (FINDINGS, [{"code": "I10", "coder": "other"}], "did not use"),
        (FINDINGS, [{"code": code, "principal": True} for code in ("I10", "R11.0")], "Only one"),
    ],
)
def test_an_unsound_review_is_refused(client, coder, unfinished, accepted, extra, cause):
    response = finish(
        client, unfinished, coder, accepted, extra=[each | {"accepted": True} for each in extra]
    )
    assert response.status_code == 422 and cause in response.json()["detail"]


def test_decisions_are_append_only_until_the_document_is_forgotten(client, reviewer, coder):
    name = fresh("gone")
    job = run_job(client, coder, {name: DOUBTFUL, "kept": SURE})
    path = listed(job)[name]
    finish(client, path, coder, FINDINGS).raise_for_status()
    assert f"Reviewed by {reviewer.name}" in client.get(path).text
    for statement in ("UPDATE review SET who = 'other'", "DELETE FROM review"):
        with pytest.raises(DBAPIError, match="append-only"), transaction() as session:
            run_sql(session, f"{statement} WHERE job_id = :job", job=job)
    with transaction() as session:
        forget(session, [name], job_status(session, job).dataset)
        for table in ("review", "work_item", "access"):
            assert not run_sql(
                session, f"SELECT 1 FROM {table} WHERE document_id = {path.split('/')[-1]}"
            ).all()
    assert client.get(path).status_code == 404


def test_schedules_are_set_from_the_coders_page(admin_client):
    coder = make_coder()
    path = f"/coders/{coder.name}/schedule"
    assert "not a cron" in admin_client.post(path, data={"retrain": "often", "timezone": "UTC"}).text
    admin_client.post(path, data={"retrain": "0 3 29 2 *", "evaluate": "", "timezone": "Europe/Madrid"})
    with transaction() as session:
        saved = find_coder(session, coder.name)
    assert (saved.retrain_cron, saved.evaluate_cron, saved.timezone) == ("0 3 29 2 *", None, "Europe/Madrid")


def test_a_threshold_measured_on_reports_lets_no_certificate_skip_review(client, coder):
    report, certificate = fresh("report"), fresh("certificate")
    job = run_job(client, coder, {report: SURE, certificate: [SURE]})
    assert (list(listed(job, View.SKIPPED)), list(listed(job))) == ([report], [certificate])
    [shown] = [each for each in client.get("/api/coders").json() if each["name"] == coder.name]
    assert shown["thresholds"] == {"reports": THRESHOLD, "lines": None}
