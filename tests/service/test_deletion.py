import gzip
import io
import zipfile
from uuid import uuid4

import pytest
from msgspec.structs import replace

from icd_model.errors import UserError
from icd_model.formats.options import ReadOptions
from icd_service.accounts import access_log
from icd_service.coders import versions
from icd_service.coders.registry import find_coder
from icd_service.deletion import expiry, periods
from icd_service.jobs.submission import Order, submit_dataset, submit_path
from icd_service.review.decisions import Choice, finish_review
from icd_service.review.search import search_of
from icd_service.review.sheet import open_sheet
from icd_service.watches.watching import set_watch
from infra.database import transaction
from infra.store import bucket
from tests.service.making import (
    dump,
    ended,
    exported,
    fresh,
    ingest,
    live,
    marked,
    new_coder,
    query,
    reports,
    retrain,
    status,
    submit,
    write_jsonl,
)
from tests.service.stack import eventually

pytestmark = pytest.mark.usefixtures("stack")


class Marker:
    """A word that stays whole when it is stemmed, and the places that hold it."""

    def __init__(self):
        self.word = "zq" + "".join("bcdfghjklmnpqtvx"[int(x, 16)] for x in uuid4().hex[:10])
        self._earlier = set(bucket().objects(""))

    def into(self, documents):
        return marked(documents, dict.fromkeys(range(len(documents)), self.word))

    def places(self):
        new = set(bucket().objects("")) - self._earlier
        contents = [("postgres", dump("icdflow")), *((x.key, x.key.encode() + unpacked(x.key)) for x in new)]
        return {place.partition("/")[0] for place, content in contents if self.word.encode() in content}


def unpacked(key):
    content = bucket().get(key)
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    elif content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    return content.replace(b"\0", b"")


@pytest.fixture
def marker():
    return Marker()


def upload(path, documents, coder):
    with transaction() as session:
        job = submit_path(session, write_jsonl(path, documents), Order([coder], "test", reuse=True))
    return ended(job.id).id


def code_dataset(name, coder):
    with transaction() as session:
        return submit_dataset(session, name, Order([coder], "test")).id


def review_first(job, who):
    [(row,)] = query("SELECT document_id FROM result WHERE job_id = :job AND position = 0", job=job)
    with transaction() as session:
        [panel] = open_sheet(session, job, row, who)[0].panels
        choices = [Choice(panel.policy.coder, x.code, True) for x in panel.result.codes if x.assigned]
        finish_review(session, job, row, who, 0, choices)
    return panel


def read_by(who):
    with transaction() as session:
        return [(x.action, x.document) for x in access_log.entries(session, who, "", 10, 0)]


def age(dataset, days):
    query(
        "UPDATE source SET arrived_at = arrived_at - make_interval(days => :days) "
        "WHERE dataset_id = (SELECT id FROM dataset WHERE name = :name) RETURNING id",
        days=days,
        name=dataset,
    )


def numbers(name):
    with transaction() as session:
        return sorted(x.number for x in versions.versions_of(session, find_coder(session, name)))


def next_live(name, documents):
    ingest(f"{name}-train", documents)
    number = retrain(name).number
    with transaction() as session:
        versions.promote(session, find_coder(session, name), number, "test", "Newer")


def test_a_job_takes_its_upload_once_no_other_job_has_it(command, marker, tmp_path):
    name, who, documents = new_coder(reports(20)), fresh("reader"), marker.into(reports(3, "upload"))
    first = upload(tmp_path / f"{marker.word}.jsonl", documents, name)
    review_first(first, who)
    second = ended(code_dataset(status(first).dataset, name)).id
    assert "Give --yes" in command("delete", "job", first, fails=True) and len(exported(first)) == 3
    assert f"for job {second}" in command("delete", "job", first, "--yes")
    assert len(exported(second)) == 3 and marker.places() == {"postgres", "sources"}
    assert "3 documents, 1 of them reviewed" in command("delete", "job", second, "--yes")
    assert marker.places() == set() and read_by(who) == [("opened", "upload-0")]
    assert query("SELECT 1 FROM result WHERE job_id IN (:a, :b)", a=first, b=second) == []


def test_a_coder_and_then_its_dataset_go_whole_once_nothing_needs_them(command, coder, marker, tmp_path):
    name = new_coder(marker.into(reports(20)))
    dataset, watched = f"{name}-train", (str(tmp_path), fresh("watched"))
    review_first(ended(submit(marker.into(reports(2, "own")), name)).id, "ana")
    shared = ended(submit(reports(2, fresh("shared")), name, coder)).id
    with transaction() as session:
        set_watch(session, *watched, "0 0 29 2 *", "UTC", [name], ReadOptions())
    assert marker.places() == {"postgres", "sources", "models"}
    assert name in command("delete", "dataset", dataset, "--yes", fails=True)
    assert str(tmp_path) in command("delete", "coder", name, "--yes", fails=True)
    assert f"The watch on {tmp_path}" in command("delete", "dataset", watched[1], "--yes")
    assert f"too: {shared}." in command("delete", "coder", name, "--yes", fails=True)
    command("delete", "job", shared, "--yes")
    assert f"The dataset {dataset} stays" in command("delete", "coder", name, "--yes")
    assert marker.places() == {"postgres", "sources"}
    command("delete", "dataset", dataset, "--yes")
    assert marker.places() == set()


def test_a_version_goes_unless_it_is_live_or_coding_and_its_jobs_stay(stack, command):
    name = new_coder(reports(20))
    next_live(name, reports(5, "second"))
    prefix = live(name).prefix
    with stack.holding("delete") as held:
        job = submit(marked(reports(2, fresh("held")), {0: "@hold-delete@"}), name)
        eventually(held)
        assert "is live" in command("delete", "version", name, 2, "--yes", fails=True)
        next_live(name, reports(5, "third"))
        assert f"running jobs: {job}" in command("delete", "version", name, 2, "--yes", fails=True)
        assert "still running" in command("delete", "job", job, "--yes", fails=True)
    before = exported(ended(job).id)
    command("delete", "version", name, 2, "--yes")
    assert [x.key for x in bucket().objects(prefix)] == [f"{prefix}codes.json"] and exported(job) == before
    assert search_of(review_first(job, "ana").policy.prefix).find("I10")
    assert "no version 2" in command("promote", name, 2, fails=True)
    assert "has been deleted" in command("retry", job, fails=True)
    assert "Version 1 of" in command("rollback", name)
    command("delete", "version", name, 3, "--yes")
    assert retrain(name).number == 4 and numbers(name) == [1, 4]


def test_forget_takes_many_ids_everywhere_and_replaces_the_versions_that_learned_them(
    command, marker, tmp_path
):
    stem = fresh("patient")
    secret = marker.into(reports(6, stem))
    name = new_coder(reports(20), reports(3, "dev"))
    next_live(name, secret)
    next_live(name, reports(3, "later"))
    job = upload(tmp_path / "night.jsonl", [*secret[:2], *reports(1, "other")], name)
    (ids := tmp_path / "ids.txt").write_text("".join(f"{x.id}\r\n" for x in secret[1:]))
    assert "--all-datasets" in command("forget", secret[0].id, fails=True)
    assert marker.places() == {"postgres", "sources", "models"}
    said = command("forget", secret[0].id, "typo", "--ids", ids, "--all-datasets", "--retrain", fails=True)
    assert "deleted: 2, 3." in said and "not found: typo." in said
    assert marker.places() == set() and (live(name).number, numbers(name)) == (4, [1, 4])
    assert [x["id"] for x in exported(job)] == ["other-0"] and ended(submit(reports(2), name)).done == 2


@pytest.fixture
def no_periods_afterwards():
    yield
    query("DELETE FROM retention RETURNING id")


@pytest.mark.usefixtures("no_periods_afterwards")
def test_retention_removes_the_text_and_leaves_counts_and_the_access_log(stack, command, marker, tmp_path):
    name, who, kept = new_coder(reports(20)), fresh("reader"), fresh("kept")
    job = upload(tmp_path / f"{marker.word}.jsonl", marker.into(reports(3, "old")), name)
    review_first(job, who)
    again = upload(tmp_path / "again.jsonl", documents := reports(2, fresh("again")), name)
    ingest(kept, reports(2))
    for dataset in (status(job).dataset, status(again).dataset, kept, f"{name}-train"):
        age(dataset, 31)
    upload(tmp_path / "again.jsonl", documents, name)
    command("retention", "forever", "--dataset", kept)
    assert "Give --yes" in command("retention", 30, fails=True) and "No period" in command("retention")
    assert status(job).dataset in command("retention", 30, "--yes", "--now")
    [schedule] = stack.prefect("deployments/name/retention/retention")["schedules"]
    assert schedule["schedule"]["cron"] == periods.NIGHTLY
    assert marker.places() == set() and read_by(who) == [("opened", "old-0")]
    after = status(job)
    assert (after.total, after.done, after.expired["reviewed"], sum(after.expired.values())) == (3, 3, 1, 3)
    with pytest.raises(UserError, match="Only its counts"):
        exported(job)
    assert len(exported(again)) == 2 and retrain(name) is None
    assert ended(code_dataset(kept, name)).done == 2
    assert "falls under the service's retention" in command("coder", "edit", name, "--without", "train")


@pytest.mark.usefixtures("no_periods_afterwards")
def test_a_datasets_own_period_waits_for_jobs_and_reaches_revisions_and_old_versions(stack, marker):
    old = marker.into(reports(6, "old"))
    name = new_coder([*old, *reports(1, "returning")], reports(3, "dev"))
    dataset = f"{name}-train"
    age(dataset, 8)
    corrected = replace(old[0], text="Ingresa por fiebre. @hold-expiry@")
    next_live(name, [*reports(1, "returning"), *reports(10, "new")])
    ingest(dataset, [corrected], update=True)
    with transaction() as session:
        periods.set_period(session, dataset, 7, "test")
    with stack.holding("expiry") as held:
        job = code_dataset(dataset, name)
        eventually(held)
        assert str(job) in expiry.enforce().postponed[0]
    ended(job)
    assert expiry.enforce() == expiry.Expiry({dataset: 6})
    assert [x["id"] for x in exported(job)][:2] == ["old-0", "returning-0"] and marker.places() == {"models"}
    next_live(name, reports(1, "third"))
    assert expiry.enforce().versions == {name: [1]}
    next_live(name, reports(1, "fourth"))
    assert expiry.enforce().versions == {name: [2]} and marker.places() == set()
