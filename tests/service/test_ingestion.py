import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from icd_model.errors import UserError
from icd_model.formats.options import ReadOptions
from icd_model.records.documents import Document, Label, Line, Span
from icd_service.datasets.ingestion import ingest_path
from icd_service.datasets.merging import likeness
from icd_service.datasets.revisions import revised
from icd_service.jobs.export import results_page
from icd_service.jobs.submission import Order, submit_dataset
from infra.database import run_sql, transaction
from infra.store import bucket
from tests.formats.files import CASES, read
from tests.service.making import ended, exported, fresh, ingest, query, reports, write_jsonl
from tests.service.stack import eventually

pytestmark = pytest.mark.usefixtures("stack")


def everything_stored():
    tables = ("dataset", "document", "source_document")
    # A row's xmin changes if it is so much as written again.
    rows = [query(f"SELECT count(*), sum(xmin::text::bigint) FROM {table}") for table in tables]
    # A source that arrives again is kept for a whole retention period again, so its row does change.
    return rows, query("SELECT id, digest FROM source ORDER BY id"), list(bucket().objects("sources/"))


def current(dataset):
    listing = """
        SELECT document.name, labels -> 0 ->> 'code' FROM document JOIN dataset ON dataset.id = dataset_id
        WHERE dataset.name = :name AND current ORDER BY place
    """
    return query(listing, name=dataset)


def test_the_same_input_twice_changes_nothing(stack, tmp_path):
    path, dataset = write_jsonl(tmp_path / "cases.jsonl", reports(1200)), fresh("twice")
    assert "1,200 new" in stack.cli("ingest", path, "--dataset", dataset).stderr
    before = everything_stored()
    with transaction() as session:
        again = ingest_path(session, path, dataset)
    assert (again.added, again.changed, again.relabelled) == (0, 0, 0)
    assert everything_stored() == before
    bucket().download(f"{again.source.prefix}documents.jsonl", tmp_path / "kept.jsonl")
    assert read(tmp_path / "kept.jsonl") == read(path)


def test_a_changed_text_keeps_its_place_and_leaves_a_finished_job_alone(coder):
    dataset, documents = fresh("changed"), reports(3)
    ingest(dataset, documents)
    with transaction() as session:
        job = submit_dataset(session, dataset, Order([coder], "test")).id
    ended(job)
    before = exported(job)
    later = [Document("added", "Infarto."), Document("case-2", "Solo fiebre."), Document("case-0", "Nada.")]
    changed = ingest(dataset, later, update=True)
    assert (changed.added, changed.changed) == (1, 2)
    assert [name for name, _ in current(dataset)] == ["case-0", "case-1", "case-2", "added"]
    assert exported(job) == before
    with transaction() as session:
        assert [x.document.text for x in results_page(session, job)] == [x.text for x in documents]


def test_labels_are_replaced_by_new_ones_but_not_lost_to_an_uncoded_copy():
    dataset, document = fresh("labels"), Document("007", "Fiebre.", labels=(Label("R50.9"),))
    ingest(dataset, [document])
    ingest(dataset, [replace(document, labels=None)])
    ingest(dataset, [replace(document, labels=None, age=40)])
    assert current(dataset) == [("007", "R50.9")]
    assert ingest(dataset, [replace(document, labels=(Label("A09"),), age=40)]).relabelled == 1
    assert current(dataset) == [("007", "A09")]
    ingest(dataset, [Document("007", "A corrected text.")], update=True)
    assert current(dataset) == [("007", "A09")]
    ingest(dataset, [Document("007", "A corrected text.", labels=())])
    assert current(dataset) == [("007", None)]


@pytest.mark.parametrize(
    ("last_row", "cause"),
    [
        ('{"id": "z", "text": "Tos.", "codes": ["I2"]}', "code"),
        ('{"id": "case-0", "text": "Otra."}', "the id is also"),
        ("{broken", "301"),
    ],
)
def test_a_bad_row_at_the_end_leaves_nothing_stored(tmp_path, last_row, cause):
    path = write_jsonl(tmp_path / "bad.jsonl", reports(300))
    path.write_text(path.read_text() + last_row)
    before = everything_stored()
    with pytest.raises(UserError, match=cause), transaction() as session:
        ingest_path(session, path, fresh("bad"))
    assert everything_stored() == before


def test_a_failure_after_the_upload_removes_the_stored_source(tmp_path):
    before = everything_stored()
    with pytest.raises(UserError), transaction() as session:
        ingest_path(session, write_jsonl(tmp_path / "cases.jsonl", reports(2)), "undone")
        submit_dataset(session, "undone", Order(["nobody"], "test"))
    assert everything_stored() == before


def test_no_text_reaches_the_store_while_the_merge_can_still_fail():
    before, waiting = list(bucket().objects("sources/")), "SELECT 1 FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor(1) as pool, transaction() as session:
        run_sql(session, "LOCK TABLE source_document IN SHARE MODE")
        ingesting = pool.submit(ingest, fresh("held"), reports(2))
        eventually(lambda: query(waiting))
        assert list(bucket().objects("sources/")) == before
    assert len(list(bucket().objects(ingesting.result().source.prefix))) == 1


def test_ingesting_and_submitting_load_no_compiler():
    program = "import sys, flows.ingest, icd_service.jobs.submission; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_any_character_survives_storage(coder):
    dataset, document = fresh("odd"), Document("'; --\\ é", 'Fiebre \0 "\\ 😀 e\u0301\r\n')
    ingest(dataset, [document])
    with transaction() as session:
        job = submit_dataset(session, dataset, Order([coder], "test")).id
    assert ended(job).done == 1
    with transaction() as session:
        assert results_page(session, job)[0].document == document


def test_names_in_an_iris_table_are_stored_nowhere(tmp_path):
    (tmp_path / "MedCod.csv").write_text("CertificateKey;LineNb;TextLine;CodeLine\nc1;0;choc septique;A419\n")
    (tmp_path / "Ident.csv").write_text("CertificateKey;Name;Address;Age;Sex\nc1;Zebulon;Rue Zebulon;80;1\n")
    with transaction() as session:
        ingested = ingest_path(session, tmp_path, fresh("iris"))
    stored = b"".join(bucket().get(item.key) for item in bucket().objects(ingested.source.prefix))
    assert b"choc septique" in stored and b"Zebulon" not in stored
    assert not query("SELECT id FROM document WHERE content::text LIKE '%Zebulon%'")


def test_row_numbers_never_replace_the_documents_of_another_file(tmp_path):
    dataset, monday, tuesday = (
        fresh("no-ids"),
        tmp_path / os.fsdecode(b"mi\xe9rcoles.csv"),
        tmp_path / "next.csv",
    )
    monday.write_text("texto\nfiebre alta\n")
    tuesday.write_text("texto\ntos seca\n")
    for _ in range(2):
        with transaction() as session:
            ingest_path(session, monday, dataset)
    for update in (False, True):
        with pytest.raises(UserError, match="has no ids"), transaction() as session:
            ingest_path(session, tuesday, dataset, ReadOptions(update=update))


def stored(dataset):
    listing = """
        SELECT content ->> 'text', labels FROM document JOIN dataset ON dataset.id = dataset_id
        WHERE dataset.name = :name AND current ORDER BY place
    """
    return [(text, sorted(x["code"] for x in labels)) for text, labels in query(listing, name=dataset)]


def test_another_months_patients_replace_nobody(stack):
    dataset = fresh("months")
    printed = stack.cli("ingest", CASES / "enero.csv", "--dataset", dataset).stderr
    assert "Labels read: 2" in printed and "Columns used: id (id); texto (text); codigos (codes)" in printed
    before = everything_stored()
    refused = stack.cli("ingest", CASES / "febrero.csv", "--dataset", dataset, check=False)
    assert refused.returncode and "documents 1, 2" in refused.stderr and "--update" in refused.stderr
    assert everything_stored() == before


def test_labels_that_a_file_does_not_speak_of_are_kept(stack):
    dataset = fresh("kept")
    with transaction() as session:
        for name in ("febrero.csv", "febrero-codes.csv"):
            ingest_path(session, CASES / name, dataset)
    assert (
        "1 changed"
        in stack.cli("ingest", CASES / "febrero-corregido.csv", "--dataset", dataset, "--update").stderr
    )
    assert stored(dataset) == [
        ("Anciana con ictus isquémico.", ["I63.9"]),
        ("Niño con apendicitis aguda", ["0DTJ4ZZ", "K35.80"]),
    ]
    before = everything_stored()
    with transaction() as session:
        assert ingest_path(session, CASES / "febrero-codes.csv", dataset).relabelled == 0
    assert everything_stored() == before


def test_a_correction_keeps_only_the_evidence_that_is_still_in_place():
    labels = tuple(
        Label(code, mentions=((Span(*span),),)) for code, span in (("R05", (0, 3)), ("R50.9", (5, 11)))
    )
    after = revised(Document("a", "Tos. Fiebre.", labels=labels), Document("a", "Tos y fiebre."))
    assert after.labels == (labels[0], Label("R50.9"))


def test_a_certificate_of_another_year_is_another_document_whatever_its_words():
    dataset, death = fresh("years"), Document("1", "paro", (Line(1, "paro"),), year=2023)
    ingest(dataset, [death])
    with pytest.raises(UserError, match="other documents"):
        ingest(dataset, [replace(death, year=2024)])


@settings(derandomize=True, deadline=None)
@given(st.text("ab \n\r\t\x1c\x85\xa0\u2003\u200b"))
def test_a_likeness_is_the_digest_of_the_words_as_stored_ones_are(text):
    words = " ".join(text.split()).encode()
    assert likeness(Document("any", text)).bytes == hashlib.sha256(words).digest()[:16]
