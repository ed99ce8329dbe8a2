"""What the API and the pages say of an input, and of each document's status."""

import csv
import io

from icd_service.datasets.forgetting import forget
from icd_service.jobs.submission import Order, submit_dataset
from icd_service.review.worklist import View
from infra.database import transaction
from tests.formats.files import CASES
from tests.service.making import fresh, query
from tests.web.console import DOUBTFUL, SURE, finished, listed, make_coder, run_job
from tests.web.test_loop import FINDINGS, finish


def upload(client, coder, name, content):
    answer = client.post("/api/jobs/file", files={"file": (name, content)}, data={"coders": coder.name})
    return finished(client, answer.raise_for_status().json()["id"])


def documents_of(client, job):
    return {each["id"]: each for each in client.get(f"/api/jobs/{job}/results").json()["documents"]}


def test_a_job_accounts_for_its_input_in_the_api_on_its_page_and_in_the_command(stack, client, coder):
    content = "id;Nombre;<b>Sala;edad;texto\n1;Ana Gil;3;mucha;Fiebre.\n2;Eva Paz;4;;Disnea.\nTotal;;;;2\n"
    job = upload(client, coder, "altas.csv", content)
    assert job["account"]["columns_unused"] == ["Nombre (personal, dropped)", "<b>Sala (kept for export)"]
    assert job["account"]["not_understood"] == [
        {"what": "age unreadable", "count": 1, "first": "altas.csv, row 2"}
    ]
    page = client.get(f"/jobs/{job['id']}").text
    assert "&lt;b&gt;Sala" in page and "rows of totals: 1" in page
    assert "age unreadable: 1" in stack.cli("jobs", job["id"]).stdout
    assert upload(client, coder, "months.xlsx", (CASES / "months.xlsx").read_bytes())["done"] == 11


def test_every_document_has_its_status_in_results_and_exports(client, coder):
    texts = {"sure": SURE, "open": DOUBTFUL, "done": DOUBTFUL + " ", "broken": "@raise@"}
    job = run_job(client, coder, texts)
    finish(client, listed(job)["done"], coder, FINDINGS).raise_for_status()
    wanted = {"sure": "accepted", "open": "needs-review", "done": "reviewed"}
    assert {name: each["status"] for name, each in documents_of(client, job).items()} == wanted
    exported = client.get(f"/api/jobs/{job}/export?format=csv").content.decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(exported), delimiter=";")
    assert {row["id"]: row["status"] for row in rows} == wanted | {"broken": "not-coded"}


def test_markup_in_a_request_is_converted_and_its_text_comes_back(client, coder):
    given = [
        {"id": "a", "text": "<p>Acude con <b>fiebre</b>.</p><p>Niega disnea</p>"},
        {"id": "b", "text": SURE},
    ]
    body = {"coders": [coder.name], "documents": given}
    now = client.post("/api/code", json=body | {"assigned_only": True}).json()["documents"]
    later = documents_of(client, run_job(client, coder, {each["id"]: each["text"] for each in given}))
    for converted, plain in (now, later.values()):
        [span] = converted["results"][0]["codes"][0]["evidence"]
        assert converted["text"] == "Acude con fiebre.\nNiega disnea" and "text" not in plain
        assert converted["text"][span["start"] : span["end"]] in {"fiebre", "disnea"}
        assert plain["status"] == "accepted"
    assert [code["code"] for code in now[0]["results"][0]["codes"]] == ["R50.9"]


def test_a_certificates_lines_count_together_against_the_limit(client, coder):
    lines = [{"number": number, "text": "a" * 700_000} for number in range(3)]
    answer = client.post(
        "/api/jobs", json={"coders": [coder.name], "documents": [{"id": "a", "lines": lines}]}
    )
    assert answer.status_code == 422 and "over the limit" in answer.text


def test_a_review_counts_in_earlier_and_later_jobs_on_the_same_stored_text(client):
    coder, name = make_coder(), fresh("twice")
    first = run_job(client, coder, {name: DOUBTFUL})

    def again():
        with transaction() as session:
            job = submit_dataset(session, finished(client, first)["dataset"], Order([coder.name], "test"))
        return finished(client, job.id)["id"]

    second = again()
    finish(client, listed(second)[name], coder, ["J18.9"], FINDINGS[:2]).raise_for_status()
    for job in (first, second, again()):
        document = documents_of(client, job)[name]
        assert document["status"] == "reviewed" and listed(job) == {}
        assert [code["code"] for code in document["results"][0]["codes"] if code["assigned"]] == ["J18.9"]
        assert client.get(listed(job, View.REVIEWED)[name]).text.count('data-state="rejected"') == 2


def test_forget_clears_the_title_and_the_file_can_be_coded_again(client, coder):
    patient = fresh("Zebulon")
    content = f"id;edad;texto\n{patient[-6:]};x;Fiebre.\nb;;Disnea.\n"
    job = upload(client, coder, f"{patient}.csv", content)
    with transaction() as session:
        forget(session, [patient[-6:]], job["dataset"])
    assert not query(
        "SELECT FROM job, source WHERE job::text || source::text LIKE :name", name=f"%{patient}%"
    )
    again = upload(client, coder, "again.csv", content)
    assert (again["done"], finished(client, job["id"])["done"]) == (2, 1)
    assert upload(client, coder, "again.csv", content)["id"] == again["id"]
