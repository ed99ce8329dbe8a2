import resource

import pytest

from icd_model.formats.options import ReadOptions
from icd_service.coders.editing import Edit
from icd_service.watches import watching
from infra.database import run_sql, transaction
from infra.store import bucket
from tests.formats.files import CASES, write
from tests.service.making import (
    CODE_SET,
    edit,
    ended,
    exported,
    fresh,
    new_coder,
    query,
    reports,
    retrain,
    write_jsonl,
)
from tests.service.stack import eventually

_FAR_OFF = "0 0 29 2 *"


@pytest.fixture
def watch_on(coder):
    made = []

    def make(location, coder=coder):
        made.append((str(location), fresh("watched")))
        with transaction() as session:
            return watching.set_watch(session, *made[-1], _FAR_OFF, "UTC", [coder], ReadOptions())

    yield make
    with transaction() as session:
        for location, dataset in made:
            watching.end_watch(session, location, dataset)


def look(watch):
    with transaction() as session:
        return watching.look(session, watch)


def take_all(watch, unsettled=0):
    """The outcomes by file, and the ids in the job that they led to."""
    ready, _ = eventually(lambda: (found := look(watch))[1] == unsettled and found)
    outcomes = {file.name: watching.take(watch, file) for file in ready}
    with transaction() as session:
        job = watching.submit_taken(session, watch)
    return outcomes, job and ended(job.id) and [record["id"] for record in exported(job.id)]


def test_a_folder_gives_each_whole_file_once_and_sets_a_bad_one_aside(watch_on, tmp_path):
    watch = watch_on(tmp_path)
    write_jsonl(tmp_path / "a.jsonl", reports(2, "a"))
    write_jsonl(tmp_path / "coming.jsonl.part", reports(2, "part"))
    (tmp_path / "b.txt").write_text("Fiebre.")
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.7")
    assert look(watch) == ([], 3)
    with write_jsonl(tmp_path / "slow.jsonl", reports(1, "slow")).open("a") as slow:
        look(watch)
        write_jsonl(tmp_path / "later.jsonl", reports(1, "later"))
        outcomes, coded = take_all(watch, unsettled=1)
        slow.write('{"id": "slow-end", "text": "Infarto."}\n')
    assert coded == ["a-0", "a-1", "b", "later-0"]
    assert "PDF" in outcomes["scan.pdf"] and not (tmp_path / "scan.pdf").exists()
    [reason] = (tmp_path / "rejected").glob("*scan.pdf.reason.txt")
    assert "PDF" in reason.read_text()
    assert take_all(watch)[1] == ["slow-0", "slow-end"]
    assert take_all(watch) == ({}, None)
    (tmp_path / "a.jsonl").rename(tmp_path / "renamed.jsonl")
    assert take_all(watch)[1] is None


def test_a_file_that_grows_while_it_is_read_is_left_for_later(watch_on, tmp_path):
    watch = watch_on(tmp_path)
    write_jsonl(tmp_path / "growing.jsonl", reports(1))
    [file] = eventually(lambda: look(watch)[0])
    write_jsonl(tmp_path / "growing.jsonl", reports(3))
    assert "still being written" in watching.take(watch, file)
    assert len(take_all(watch)[1]) == 3


def test_a_bucket_prefix_is_watched_like_a_folder(watch_on, tmp_path):
    prefix = fresh("inbox")
    watch = watch_on(f"s3://{bucket().name}/{prefix}/")
    bucket().upload(f"{prefix}/a.jsonl", write_jsonl(tmp_path / "a.jsonl", reports(2, "a")))
    bucket().put(f"{prefix}/night/1.txt", b"Fiebre.")
    bucket().put(f"{prefix}/empty/", b"")
    bucket().put(f"{prefix}/bad.jsonl", b"{broken")
    bucket().put(f"{prefix}-other/c.txt", b"Infarto.")
    assert take_all(watch)[1] == ["a-0", "a-1", "night/1"]
    aside = [item.key for item in bucket().objects(f"{prefix}/rejected/")]
    assert [key.partition("-bad")[2] for key in aside] == [".jsonl", ".jsonl.reason.txt"]
    assert take_all(watch) == ({}, None)


def test_no_watched_file_replaces_anothers_patients(watch_on, tmp_path):
    watch = watch_on(tmp_path)
    for day, text in (("monday", "Fiebre."), ("tuesday", "Infarto.")):
        write(tmp_path / day / "report.txt", text)
        write(tmp_path / f"{day}.csv", f"texto\n{text}\n")
    for name in ("enero.csv", "febrero.csv"):
        write(tmp_path / name, (CASES / name).read_bytes())
    outcomes, coded = take_all(watch)
    assert coded == ["1", "2", "monday/report", "monday.csv/1", "tuesday/report", "tuesday.csv/1"]
    assert "Set aside" in outcomes["febrero.csv"] and "Columns used" in outcomes["enero.csv"]


def test_a_changed_file_corrects_its_own_documents_only(watch_on, tmp_path):
    watch = watch_on(tmp_path)
    write(tmp_path / "a.csv", "id,texto\n1,Fiebre.\n")
    write(tmp_path / "b.csv", "id,texto\n2,Infarto.\n")
    take_all(watch)
    write(tmp_path / "a.csv", "id,texto\n1,Fiebre alta.\n2,Otro paciente.\n")
    assert "(those of its documents 2)" in take_all(watch)[0]["a.csv"]
    look(watch)
    write(tmp_path / "a.csv", "id,texto\n1,Fiebre alta.\n3,Otro paciente.\n")
    outcomes, coded = take_all(watch)
    assert "1 new, 1 changed" in outcomes["a.csv"] and coded == ["1", "3"]


def test_a_local_fault_leaves_a_good_file_for_the_next_run(watch_on, tmp_path):
    watch = watch_on(tmp_path)
    write_jsonl(tmp_path / "big.jsonl", reports(100, "big"))
    write(tmp_path / "small.txt", "Fiebre.")
    files, limits = eventually(lambda: look(watch)[0]), resource.getrlimit(resource.RLIMIT_FSIZE)
    # As on a full disk, the input's copy cannot be written.
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        big, small = [watching.take(watch, file) for file in files]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert big.startswith(watching.LEFT) and "1 new" in small and not (tmp_path / "rejected").exists()
    assert len(take_all(watch)[1]) == 101


def test_a_watch_can_lose_more_files_than_a_statement_takes_parameters(watch_on, tmp_path):
    watch = watch_on(tmp_path)
    with transaction() as session:
        gone = "SELECT :id, number, '', 'taken' FROM generate_series(1, 66000) AS number"
        run_sql(session, f"INSERT INTO watched_file (watch_id, name, stamp, state) {gone}", id=watch.id)
    assert look(watch) == ([], 0)
    assert query("SELECT count(*) FROM watched_file WHERE watch_id = :id", id=watch.id) == [(0,)]


def test_a_coder_moves_to_the_next_edition_while_its_watch_keeps_running(watch_on, tmp_path):
    name = new_coder(reports(100), reports(120, "dev"))
    (inbox := tmp_path / "inbox").mkdir()
    watch = watch_on(inbox, name)

    def arrives(file):
        write(inbox / file, "Ingresa por cistitis.")
        take_all(watch)
        [(job,)] = query("SELECT max(id) FROM job WHERE dataset_id = :id", id=watch.dataset_id)
        [record] = exported(job)
        return job, (record["edition"], record["codes"][0]["code"])

    rows = {**CODE_SET.descriptions, "N39.01": "Categoria N39.01"}
    del rows["N39.0"]
    table = write(
        tmp_path / "next.csv", "code,description\n" + "".join(f"{x},{y}\n" for x, y in rows.items())
    )
    conversions = write(tmp_path / "conversions.csv", "New code,Year,Old code\nN39.01,2027,N39.0\n")
    edition = edit(name, Edit(codes=str(table), conversions=conversions)).edition
    earlier, answer = arrives("before.txt")
    assert answer == ("invented", "N39.0")
    version = retrain(name)
    assert version.live and "No worse than version 1 on 120" in version.verdict
    assert arrives("after.txt")[1] == (edition, "N39.01") and edition.startswith("next-")
    assert exported(earlier)[0]["codes"][0]["code"] == "N39.0"
