"""Trying a reader, training with one, and asking it through batch files."""

import json
import sys

import pytest

import icd_model
from icd_app.cli.main import main
from icd_model import Document, Label, UserError
from icd_model.records.results import assigned_codes
from tests.llm.serving import CODE_SET, completion, knowing


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "codes.tsv"
    path.write_text("".join(f"{code}\t{title}\n" for code, title in CODE_SET.descriptions.items()))
    return {"codes": path, "system": "cm", "language": "en"}


@pytest.fixture
def run(capsys, monkeypatch):
    def status_and_output(*arguments):
        monkeypatch.setattr(sys, "argv", ["icdflow", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return status_and_output


def answer(folder, spoil=lambda request: None):
    """Overwrites the last responses, as a careless user would."""
    requests = [json.loads(x) for x in (folder / "requests.jsonl").read_text().splitlines()]
    assert all((x["method"], x["url"]) == ("POST", "/v1/chat/completions") for x in requests)
    lines = (
        {"custom_id": x["custom_id"], **(spoil(x) or {"response": {"body": completion(knowing(x["body"]))}})}
        for x in reversed(requests)
    )
    (folder / "responses.jsonl").write_text("".join(json.dumps(x) + "\r\n" for x in lines), "utf-8-sig")


def test_batch_files_need_no_server(folder, tmp_path, run):
    (source := tmp_path / "note.txt").write_text("pneumonia, and the disease of kings")
    batch, out = tmp_path / "batch", tmp_path / "out.jsonl"
    command = "predict", folder, source, "--out", out, "--reader", "strong", "--reader-batch", batch

    def spoil(request):
        is_first = request["body"]["seed"] == 0 and "of kings" in str(request)
        return is_first and {"response": None, "error": {"message": "It went wrong."}}

    rounds = 0
    while (ended := run(*command))[0] == 3:
        assert "hold patients' text" in ended[1] and not out.exists() and (rounds := rounds + 1) < 6
        assert not (batch / "requests.jsonl").stat().st_mode & 0o077
        answer(batch, spoil)
    assert ended[0] == 0 and "2 retries, and 0 documents left" in ended[1]
    result = json.loads(out.read_text())
    assert {x["code"] for x in result["codes"] if x["assigned"]} == {"J18.9", "M10.9"}
    assert result["reader"]["model"] == "strong" and not (batch / "requests.jsonl").exists()

    (batch / "responses-2.jsonl").write_text("pneumonia\n")
    status, said = run(*command)
    assert status == 1 and "responses-2.jsonl, line 1" in said and "pneumonia" not in said
    assert "--reader-batch needs a reader" in run(*command[:5], *command[7:])[1]


def test_a_weak_model_is_refused_with_both_figures_before_it_sees_a_patient(folder, served, tmp_path, run):
    served.respond = lambda body: (200, completion({"findings": []}))
    (source := tmp_path / "note.txt").write_text("A marker word.")
    status, said = run("predict", folder, source, "--out", tmp_path / "out.csv", "--reader", "weak")
    assert status == 1 and "its F1 is 0.00, and the built-in reader's is 0." in said
    assert served.requests and not served.messages("marker") and not (tmp_path / "out.csv").exists()


def test_labels_calibrate_a_reader_and_teach_it_the_sites_habits(table, served, tmp_path):
    text = "Bed {}. She has pneumonia, and gave up smoking."
    reports = [Document(str(n), text.format(n), labels=(Label("J18.9"),)) for n in range(70)]
    model = icd_model.train(reports, reader="strong", **table)
    assert len(served.messages("Bed")) == len(reports)
    model.save(tmp_path / "model")
    assert served.url not in "".join(x.read_text("latin-1") for x in (tmp_path / "model").iterdir())

    served.requests.clear()
    [result] = icd_model.load(tmp_path / "model").code(text.format("x"))
    assert (assigned_codes(result.codes), result.status, len(served.requests)) == ({"J18.9"}, "accepted", 1)
    [other] = icd_model.load(tmp_path / "model", reader="another").code(text.format("x"))
    assert (assigned_codes(other.codes), other.status) == ({"J18.9", "Z87.891"}, "needs-review")
    served.requests.clear()
    [plain] = icd_model.load(tmp_path / "model", reader="none").code(text.format("x"))
    assert not plain.reader and not served.requests
    served.respond = lambda body: (500, {})
    [failed] = model.code(text.format("y"))
    assert failed.status == "needs-review" and assigned_codes(failed.codes)


def test_a_taught_model_needs_no_server_and_pre_accepts_nothing(table, served, tmp_path, monkeypatch):
    (source := tmp_path / "reports.jsonl").write_text(
        "".join(
            json.dumps({"id": n, "text": f"Bed {n}.\nDIAGNOSIS: the disease of kings."}) + "\n"
            for n in range(40)
        )
    )
    model = icd_model.train(reader="strong", unlabelled=source, **table)
    monkeypatch.delenv("ICDFLOW_READER_URL")
    [result] = model.code("DIAGNOSIS: the disease of kings.")
    assert (assigned_codes(result.codes), result.status) == ({"M10.9"}, "needs-review")
    assert (model.manifest.reader, model.manifest.teaching.reports) == (None, 40)
    assert not model.manifest.report.reports.acceptance


def test_a_readers_name_is_no_address(folder):
    with pytest.raises(UserError, match="name of a served model"):
        icd_model.load(folder, reader="http://127.0.0.1:1/v1")
