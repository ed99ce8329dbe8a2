"""An account that is limited to some coders and datasets, on every route that a reviewer has."""

from types import SimpleNamespace

import pytest

from icd_model.errors import UserError
from icd_model.records.documents import Document
from icd_service.jobs.submission import Order, submit_dataset
from infra.database import transaction
from infra.tables.accounts import Role
from tests.service.making import fresh, ingest
from tests.web.console import DOUBTFUL, finished, listed, make_account, make_coder, run_job, with_token
from tests.web.test_access import REVIEWERS, run

LISTS = {"GET /jobs", "GET /api/jobs", "GET /review", "GET /review/next", "GET /dashboard"}
CODER_LISTS = {"GET /coders", "GET /api/coders", "GET /try", "GET /jobs", "GET /dashboard"}
SENDING = {"POST /try", "POST /jobs", "POST /api/code", "POST /api/jobs", "POST /api/jobs/file"}
POSTING = {f"POST /api/datasets/{{dataset_name}}/{x}" for x in ("hl7", "notes")}
ABOUT_NOTHING = {"GET /", "GET /docs", "POST /logout"}


@pytest.fixture(scope="module")
def ward(client, coder):
    """An account with one coder and one dataset, a job within both, and jobs beyond them in each way."""
    other, datasets = make_coder(), [fresh("ours"), fresh("theirs")]
    for dataset in datasets:
        ingest(dataset, [Document(fresh("case"), DOUBTFUL)])

    def job(dataset, *coders):
        with transaction() as session:
            made = submit_dataset(session, dataset, Order([x.name for x in coders], "test"))
        return finished(client, made.id)["id"]

    account = make_account()
    run("account", "limit", account.name, "--coder", coder.name, "--dataset", datasets[0])
    beyond = [
        job(datasets[1], coder),
        job(datasets[0], other),
        job(datasets[0], coder, other),
        run_job(client, coder, {fresh("upload"): DOUBTFUL}),
    ]
    within = job(datasets[0], coder)
    return SimpleNamespace(
        name=account.name, client=with_token(account), within=within, beyond=beyond, other=other
    )


def ask(caller, route, job, coder, spelled="{}"):
    method, path = route.split()
    [review] = listed(job).values()
    body = {"coder": coder.name, "words": "fiebre", "revision": 0, "choices": []}
    path = path.format(
        job_id=spelled.format(job), document_id=review.rpartition("/")[2], coder_name=coder.name
    )
    return caller.request(method, path, json=body if method == "POST" else None)


def test_every_route_of_a_reviewer_is_walked_here():
    named = {route for route in REVIEWERS if "{job_id}" in route or "{coder_name}" in route}
    assert REVIEWERS - named == LISTS | CODER_LISTS | SENDING | POSTING | ABOUT_NOTHING


def test_a_job_beyond_the_limits_does_not_exist(ward, client, coder):
    for route in (route for route in REVIEWERS if "{job_id}" in route):
        assert ask(ward.client, route, ward.within, coder).status_code in {200, 422}, route
        for job in ward.beyond:
            assert ask(ward.client, route, job, coder).status_code == 404, route
        assert ask(ward.client, route, ward.beyond[0], coder, "0{}.0").status_code == 404, route
    [theirs] = listed(ward.beyond[0]).values()
    assert ward.client.get(f"/review/{ward.within}/{theirs.rpartition('/')[2]}").status_code == 404


def test_a_coder_beyond_the_limits_is_not_named_shown_or_used(ward, client, coder):
    other = ward.other.name
    for route in (route for route in REVIEWERS if "{coder_name}" in route):
        assert "no coder named" in ask(ward.client, route, ward.within, ward.other).text
    for path in (route.split()[1] for route in CODER_LISTS):
        assert other in client.get(path).text and other not in ward.client.get(path).text, path
    assert other not in ward.client.get("/coders/nobody").text
    assert ward.client.get(f"/dashboard?coder={other}").status_code == 404
    run("account", "limit", (account := make_account()).name, "--coder", coder.name)
    sender = with_token(account)
    for path in (route.split()[1] for route in SENDING):
        for name, refused in ((other, True), (coder.name, False)):
            if path in {"/api/code", "/api/jobs"}:
                sent = {"json": {"coders": [name], "documents": [{"id": "a", "text": "Fiebre."}]}}
            else:
                sent = {"data": {"coders": name, "text": "Fiebre."}, "files": {"file": ("a.txt", b"Fiebre.")}}
            assert sender.post(path, **sent).is_client_error == refused, path
    for path in (route.split()[1].format(dataset_name=fresh("feed")) for route in POSTING):
        assert "no coder named" in sender.post(path, params={"coders": other}).text, path
        assert "no dataset" in ward.client.post(path).text, path


def test_lists_searches_and_the_dashboard_hold_only_what_is_within(ward, coder):
    assert [job["id"] for job in ward.client.get("/api/jobs").json()] == [ward.within]
    [path] = listed(ward.within).values()
    for search in ("", "view=all", "view=all&code=J18", "view=all&document=-"):
        page = ward.client.get(f"/review?{search}").text
        assert page.count('<td class="name"><a href="/review/') == 1 and path in page
    for job in ward.beyond:
        assert f'href="/jobs/{job}"' not in ward.client.get("/jobs").text
        assert f"/review/{job}/" not in ward.client.get(f"/review?job={job}").text
        assert ward.client.get(f"/review/next?job={job}").headers["location"].startswith("/review?")
    assert "0 of 1 coded document<" in ward.client.get("/dashboard").text
    own = run_job(ward.client, coder, {fresh("own"): DOUBTFUL})
    assert ward.client.get(f"/api/jobs/{own}/export").status_code == 200


def test_limits_are_listed_and_lifted_and_an_admin_has_none(ward, coder):
    assert f"coders: {coder.name}" in run("account", "list", env={"COLUMNS": "300"})
    run("account", "limit", ward.name, "--lift")
    assert ward.client.get(f"/api/jobs/{ward.beyond[0]}").status_code == 200
    with pytest.raises(UserError, match="cannot be limited"):
        run("account", "limit", make_account(Role.ADMIN).name, "--coder", coder.name)
