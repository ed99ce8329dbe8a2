"""Stays that grow by messages, through the API, a watch and uploads."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlmodel import col, select

from icd_model.formats.options import ReadOptions
from icd_service.accounts.reach import set_limits
from icd_service.datasets.forgetting import forget
from icd_service.datasets.ingestion import ingest_path
from icd_service.datasets.registry import find_dataset
from icd_service.errors import Conflict
from icd_service.review.worklist import Listing, entries
from icd_service.watches import watching
from infra.database import run_sql, transaction
from infra.settings import scratch
from infra.store import bucket
from infra.tables.accounts import Account
from infra.tables.datasets import Dataset, StoredDocument
from tests.formats.files import write
from tests.formats.messages import adt, cda, encoded, hl7_file, mdm, oru, results, section
from tests.service.making import exported, fresh
from tests.service.test_watching import take_all
from tests.web.console import DOUBTFUL, finished, make_account, with_token


def stored(dataset):
    """The current documents by id, each with its labels."""
    with transaction() as session:
        query = select(StoredDocument).join(Dataset).where(Dataset.name == dataset, StoredDocument.current)
        rows = session.exec(query.order_by(col(StoredDocument.place)))
        return {x.name: (x.content, [y.code for y in x.labels or ()]) for x in rows}


def notes(dataset, name="V1"):
    document, _ = stored(dataset)[name]
    return [document.text[x.start : x.end] for x in document.stay.notes]


def everything_kept(dataset):
    """Every row of every table, and the dataset's objects in the store."""
    with transaction() as session, scratch() as folder:
        tables = run_sql(session, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()").all()
        kept = [x for (table,) in tables for (x,) in run_sql(session, f'SELECT t::text FROM "{table}" t')]
        for item in bucket().objects(f"sources/{find_dataset(session, dataset).id}/"):
            bucket().download(item.key, folder / "copy")
            kept += [item.key, (folder / "copy").read_text()]
    return "\n".join(kept)


def post(client, dataset, content, **options):
    answer = client.post(f"/api/datasets/{dataset}/hl7", content=content.encode(), params=options)
    verdicts = [x.split("|")[1:] for x in answer.text.split("\r") if x.startswith("MSA")]
    assert (answer.status_code == 200) == all(x[0] == "AA" for x in verdicts), answer.text
    return verdicts[0]


def ingest(path, dataset, **options):
    with transaction() as session:
        return ingest_path(session, path, dataset, ReadOptions(**options))


def test_each_post_acts_on_what_came_before_and_no_header_is_kept(client, coder):
    dataset, marker, word = fresh("feed"), fresh("Marker").replace("-", ""), fresh("word").replace("-", "")
    who = {"name": marker, "patient": f"{marker}7"}

    def send(content, **options):
        verdict, control, remark = post(client, dataset, content, **options)
        assert (verdict, control) == ("AA", "C1") and marker not in remark
        return int(remark.rpartition("Job ")[2].rstrip(".")) if "Job " in remark else None

    assert send(adt("A01", f10="MED", f44="202603010830", **who), coders=coder.name) is None
    assert stored(dataset) == {}
    first = mdm("N1", f"{DOUBTFUL} {word}", sent="20260302", **who)
    job = finished(client, send(first, coders=coder.name))["id"]
    assert send(first, coders=coder.name) is None and notes(dataset) == [f"{DOUBTFUL} {word}"]

    def is_listed():
        with transaction() as session:
            return job in {x.item.job_id for x in entries(session, Listing(document="V1"), 1000, 0)}

    assert is_listed()
    addendum = mdm("N2", "Con náuseas.", "T06", parent="N1", visit="", sent="20260303", **who)
    send(addendum), send(addendum)
    assert notes(dataset) == [f"{DOUBTFUL} {word}", "Con náuseas."] and not is_listed()
    send(mdm("N3", "Hipertensión.", "T10", parent="N1", sent="20260304", **who)), send(first)
    assert notes(dataset) == ["Hipertensión."] and word in exported(job)[0]["text"]

    letter = cda(section("Diagnóstico", "Neumonía."), **who)
    answer = client.post(f"/api/datasets/{dataset}/notes", content=letter).json()
    assert (answer["added"], answer["changed"]) == (0, 1)
    patient = {"resourceType": "Patient", "id": f"{marker}7", "identifier": [{"value": f"{marker}7"}]}
    report = {
        "resourceType": "DiagnosticReport",
        "id": "r1",
        "subject": {"reference": f"Patient/{marker}7", "display": marker},
        "encounter": {"reference": "Encounter/V1"},
        "text": {"div": marker},
        "issued": "2026-03-06",
        "presentedForm": [{"data": encoded(cda(section("", "Disnea."), **who)), "title": marker}],
    }
    resources = "\n".join(map(json.dumps, [patient | {"name": [{"family": marker}]}, report]))
    client.post(f"/api/datasets/{dataset}/notes", content=resources).raise_for_status()
    send(mdm("N3", event="T11", visit="", sent="20260306", **who))
    send(adt("A03", "DG1|1||J18.9^^I10|||F", "PR1|1||0B9F8ZX^^I10P", sent="20260307", f45="20260305", **who))
    [(document, labels)] = stored(dataset).values()
    assert notes(dataset) == ["Diagnóstico:\nNeumonía.", "Disnea."] and labels == ["J18.9", "0B9F8ZX"]
    stay = document.stay
    assert (stay.admission.hour, stay.discharge.day, stay.service, stay.setting) == (8, 5, "MED", "inpatient")

    kept = everything_kept(dataset)
    assert word in kept and marker not in kept and "19500301" not in kept
    with transaction() as session:
        forget(session, ["V1"], dataset)
    assert word not in everything_kept(dataset)


def test_a_post_is_stored_whole_or_not_at_all_and_only_where_the_account_may(client, tmp_path):
    dataset, other = fresh("feed"), fresh("history")
    bad = oru("O2", *results("^application^pdf^Base64^SECRETO!", kind="ED"))
    verdict, _, remark = post(client, dataset, mdm("N1", "Tos.") + bad)
    assert verdict == "AE" and "message 2" in remark and "SECRETO" not in remark and stored(dataset) == {}
    assert (
        post(client, dataset, "Tos.")[0] == post(client, dataset, mdm("N1", "Tos."), coders="none")[0] == "AE"
    )
    assert client.post(f"/api/datasets/{dataset}/notes", content="Tos.").status_code == 422

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: post(client, dataset, mdm(f"N{n % 4}", f"Día {n % 4}.")), range(8)))
    assert sorted(notes(dataset)) == [f"Día {n}." for n in range(4)]
    post(client, dataset, mdm("N9", "Asma.", sex="M", born="19900101", patient="2"))
    assert list(stored(dataset)) == ["V1", "V1 (2)"]

    ingest(write(tmp_path / "a.csv", "id,text\nV1,Tiene fiebre alta.\n"), other)
    labelling, sender = adt("A03", "DG1|1||R50.9^^I10|||F"), make_account()
    assert post(client, other, labelling)[0] == "AE"
    with transaction() as session:
        set_limits(session.get(Account, sender.id), None, [find_dataset(session, other)])
    with with_token(sender) as limited:
        assert [post(limited, x, labelling)[0] for x in (dataset, other)] == ["AE", "AA"]
        assert post(limited, other, mdm("N1", "Tos."))[0] == "AE"
    [(document, labels)] = stored(other).values()
    assert (document.text, labels) == ("Tiene fiebre alta.", ["R50.9"])


def test_a_watch_codes_each_stay_once_as_it_stands(coder, tmp_path):
    dataset = fresh("watched")
    with transaction() as session:
        watch = watching.set_watch(
            session, str(tmp_path), dataset, "0 0 29 2 *", "UTC", [coder.name], ReadOptions()
        )
    hl7_file(tmp_path, mdm("N3", event="T11", visit="", sent="20260309"), name="0.hl7")
    hl7_file(tmp_path, mdm("N1", "Fiebre."), mdm("N3", "Disnea."), name="1.hl7")
    hl7_file(tmp_path, mdm("N2", "Neumonía."), mdm("M1", "Náuseas.", visit="V2"), name="2.txt")
    hl7_file(tmp_path, oru("L1", *results("7", kind="NM")), adt("A01", visit="V3"), name="3.dat")
    assert take_all(watch)[1] == ["V1", "V2"] and notes(dataset) == ["Fiebre.", "Neumonía."]
    hl7_file(tmp_path, adt("A08", f10="MED"), mdm("M1", event="T11", visit="V2"), name="4.hl7")
    hl7_file(tmp_path, mdm("K1", "Disnea.", visit="V3"), name="5.hl7")
    assert take_all(watch)[1] == ["V3"] and list(stored(dataset)) == ["V1", "V3"]
    hl7_file(tmp_path, adt("A08", visit="V3", f2="O", sent="20260310"), name="6.hl7")
    assert take_all(watch)[1] == ["V3"] and not (tmp_path / "rejected").exists()
    with transaction() as session:
        watching.end_watch(session, str(tmp_path), dataset)


def test_a_later_row_of_a_stay_makes_a_new_revision(stack, tmp_path):
    dataset = fresh("notes")

    def rows(*given, **options):
        path = write(tmp_path / "a.csv", "\n".join(["note_id,encounter,sex,text", *given]))
        return ingest(path, dataset, stay_column="encounter", **options)

    rows("n1,V1,F,Tiene fiebre alta.")
    assert rows("n2,V1,F,Sigue con tos.").changed == 1 and not rows("n1,V1,F,Tiene fiebre alta.").changed
    for other in ("n2,V1,F,Sigue sin tos.", "n3,V1,male,Tiene asma grave."):
        with pytest.raises(Conflict):
            rows(other)
    rows("n2,V1,F,Sigue sin tos.", update=True)
    assert notes(dataset) == ["Tiene fiebre alta.", "Sigue sin tos."]
