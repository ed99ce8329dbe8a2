"""What is passed over or refused in a table reaches the user by every way in."""

import pytest

from icd_model.errors import UserError
from icd_model.formats.options import ReadOptions
from icd_service.datasets.ingestion import ingest_path
from icd_service.watches import watching
from infra.database import transaction
from infra.tables.accounts import Role
from tests.formats.files import CASES, workbook, write
from tests.service.making import fresh, query
from tests.service.stack import eventually
from tests.web.console import finished, make_account, signed_in
from tests.web.test_inputs import upload

COVER = "Not read: b.xlsx, sheet Cover (neither documents nor labels)."


def test_an_upload_that_opens_an_earlier_job_warns_of_what_it_passed_over(client, coder, tmp_path):
    reports = [["id", "texto"], [fresh("a"), "Fiebre."]]
    first = upload(client, coder, "a.xlsx", workbook(tmp_path / "a.xlsx", S=reports).read_bytes())
    assert first["account"]["warnings"] == [] and "passed over" not in client.get(f"/jobs/{first['id']}").text
    content = workbook(tmp_path / "b.xlsx", Cover=[["Altas"]], S=reports).read_bytes()
    for _ in range(2):
        again = upload(client, coder, "b.xlsx", content)
        assert (again["id"], again["account"]["warnings"]) == (first["id"], [COVER])
    assert COVER in client.get(f"/jobs/{first['id']}").text and "Part passed over" in client.get("/jobs").text


def test_a_dataset_refuses_malformed_labels_and_takes_labels_for_its_documents(stack, tmp_path):
    admin, dataset = signed_in(make_account(Role.ADMIN)), fresh("labelled")

    def fill(content):
        return admin.post("/datasets", files={"file": ("a.csv", content)}, data={"dataset": dataset})

    refused = fill("id,text,codes\n" + "".join(f"{n},Fiebre {n}.,110\n" for n in range(7)))
    assert refused.status_code == 422 and "rows 2, 3, 4, 5, 6, 7, 8: a value" in refused.text
    fill("id,text\n1,Fiebre.\n2,Disnea.\n")
    assert fill("id,code\n2,R06.00\n").headers["location"].endswith("added=0&changed=0&relabelled=1")
    with pytest.raises(UserError, match="row 3: the label is for no document"), transaction() as session:
        ingest_path(session, write(tmp_path / "b.csv", "id,code\n1,R50.9\n3,I10\n"), dataset)
    stored = (
        "SELECT labels->0->>'code' FROM document d JOIN dataset s ON s.id = dataset_id WHERE s.name = :name"
    )
    assert [row[0] for row in query(f"{stored} ORDER BY place", name=dataset)] == [None, "R06.00"]


def test_a_watch_codes_every_table_or_sets_it_aside(client, coder, tmp_path):
    for name in ("empty-code-column.xlsx", "table-beside-texts.zip", "one-column-sheet.xlsx"):
        write(tmp_path / name, (CASES / name).read_bytes())
    workbook(tmp_path / "b.xlsx", Cover=[["Altas"]], S=[["id", "texto"], ["b1", "Fiebre."]])
    place = str(tmp_path), fresh("watched")
    with transaction() as session:
        watch = watching.set_watch(session, *place, "0 0 29 2 *", "UTC", [coder.name], ReadOptions())

    def ready():
        with transaction() as session:
            files, settling = watching.look(session, watch)
        return not settling and files

    outcomes = {file.name: watching.take(watch, file) for file in eventually(ready)}
    with transaction() as session:
        job = watching.submit_taken(session, watch)
        watching.end_watch(session, *place)
    assert outcomes["one-column-sheet.xlsx"].startswith("Set aside: one-column-sheet.xlsx, sheet Feb")
    done = finished(client, job.id)
    assert (done["done"], done["account"]["warnings"]) == (70, [COVER])
