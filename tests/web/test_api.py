"""The API, as a program uses it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.making import fresh
from tests.web.console import DOUBTFUL, SURE, finished, make_account, run_job, with_token


def test_texts_are_coded_at_once(client, coder):
    documents = [
        {"id": "007", "text": "😀 Niega fiebre. Disnea."},
        {"id": 8, "lines": [{"number": 2, "text": "neumonía"}]},
        {"id": "empty", "text": ""},
    ]
    answer = client.post("/api/code", json={"coders": [coder.name], "documents": documents}).json()
    report, certificate, empty = (document["results"][0]["codes"] for document in answer["documents"])
    assert [document["id"] for document in answer["documents"]] == ["007", "8", "empty"]
    assert [(code["code"], code["evidence"]) for code in report if code["assigned"]] == [
        ("R06.00", [{"start": 16, "end": 22}])
    ]
    assert {code["line"] for code in certificate} == {2}
    assert empty == []
    [shown] = [each for each in client.get("/api/coders").json() if each["name"] == coder.name]
    assert shown["thresholds"]["reports"] == 0.7 and "threshold" not in shown


def test_a_retried_request_makes_no_second_job(client, coder):
    body = {"coders": [coder.name], "documents": [{"id": fresh("a"), "text": SURE}]}

    def submit(key=None, sender=client, **changes):
        return sender.post("/api/jobs", json=body | changes, headers={"Idempotency-Key": key} if key else {})

    with ThreadPoolExecutor(3) as pool:
        [keyed] = {response.json()["id"] for response in pool.map(submit, ["one"] * 3)}
    assert submit().json()["id"] == submit().json()["id"]
    assert submit("two").json()["id"] != keyed
    assert submit("one", with_token(make_account())).json()["id"] != keyed
    assert submit("one", documents=[{"id": "b", "text": SURE}]).status_code == 409


def test_a_file_is_coded_paged_and_exported(client, admin_client, reviewer, coder):
    names = [fresh(f"00{number}") for number in range(5)]
    table = "episodio;informe\r\n" + "".join(f"{name};{DOUBTFUL}\r\n" for name in names)
    upload = {"files": {"file": ("../../alta.csv", table.encode("cp1252"))}, "data": {"coders": coder.name}}
    job = client.post("/api/jobs/file", **upload).json()["id"]
    assert client.post("/api/jobs/file", **upload).json()["id"] == job
    status = finished(client, job)
    assert (status["title"], status["state"], status["done"]) == ("alta.csv", "done", 5)

    seen, start = [], 0
    while start is not None:
        page = client.get(f"/api/jobs/{job}/results", params={"limit": 2, "start": start}).json()
        seen, start = seen + page["documents"], page["next"]
    exported = [json.loads(line) for line in client.get(f"/api/jobs/{job}/export").text.splitlines()]
    assert [document["id"] for document in seen] == names
    assert [x["results"][0] | {"id": x["id"], "status": x["status"]} for x in seen] == exported

    log = admin_client.get("/access", params={"document": names[3], "who": reviewer.name}).text
    assert (log.count("Fetched its codes"), log.count("Exported")) == (1, 1)


def test_a_failed_document_is_listed_without_its_text(client, coder):
    job = run_job(client, coder, {"good": SURE, "bad": "@raise@ secreto"})
    [failure] = client.get(f"/api/jobs/{job}/failures").json()
    page = client.get(f"/jobs/{job}").text
    assert failure["document"] == "bad" and "Failed documents" in page
    assert "secreto" not in failure["reason"] + page


def test_a_running_job_gives_no_pages_and_can_be_cancelled(stack, client, admin_client, coder):
    with stack.holding("web"):
        body = {"coders": [coder.name], "documents": [{"id": "held", "text": "@hold-web@ fiebre"}]}
        job = client.post("/api/jobs", json=body).json()["id"]
        assert [client.get(f"/api/jobs/{job}/{end}").status_code for end in ("results", "export")] == [
            409,
            409,
        ]
        admin_client.post(f"/jobs/{job}/cancel")
        assert finished(client, job)["state"] == "cancelled"
    admin_client.post(f"/jobs/{job}/retry")
    assert finished(client, job)["done"] == 1


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        ([], "documents"),
        ([{"id": "a", "texto": "secreto"}], "texto"),
        ([{"id": "a"}], "either text or lines"),
        ([{"id": "a", "text": "secreto\0"}], "text"),
        ([{"id": "a", "text": "secreto\ud800"}], "text"),
        ([{"id": "a", "text": "secreto", "age": "secreto"}], "age"),
        ([{"id": "a", "text": "secreto"}] * 2, "the same id"),
    ],
)
def test_bad_documents_get_one_line_that_quotes_nothing(client, coder, documents, cause):
    body = json.dumps({"coders": [coder.name], "documents": documents})
    response = client.post("/api/jobs", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert cause in response.json()["detail"] and "secreto" not in response.text


def test_a_bad_upload_names_its_cause(client, coder):
    def upload(path, name, content, coders=(coder.name,)):
        return client.post(path, files={"file": (name, content)}, data={"coders": list(coders)})

    assert "PDF" in upload("/api/jobs/file", "alta.pdf", b"%PDF-1.7").json()["detail"]
    assert upload("/api/jobs/file", "a.txt", b"fiebre", ["nobody"]).status_code == 404
    assert "at least one coder" in upload("/jobs", "a.txt", b"fiebre", []).text
    unclear = upload("/jobs", "a.csv", b"uno,dos\n1,2\n")
    assert unclear.status_code == 422 and "“Text column”" in unclear.text


def test_the_reference_shows_every_operation(client):
    page, paths = client.get("/docs").text, client.get("/openapi.json").json()["paths"]
    assert {"/api/code", "/api/jobs/{job_id}/deaths"} < paths.keys()
    assert all(path.startswith("/api/") and f"<code>{path}</code>" in page for path in paths)
