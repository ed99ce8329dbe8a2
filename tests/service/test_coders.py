import json

import pytest
from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.records.documents import Label
from icd_model.records.results import RankedCode
from icd_service.coders import retraining, versions
from icd_service.coders.artifacts import load_version, training_documents
from icd_service.coders.corpus import gather
from icd_service.coders.registry import find_coder, set_schedule
from icd_service.errors import Conflict
from icd_service.evaluation.breakdown import Move, largest_moves, output_of
from icd_service.evaluation.chapters import chapter_of
from icd_service.evaluation.findings import collect, examine
from infra.database import transaction
from infra.tables.coders import Part
from tests.formats.files import write
from tests.formats.test_official import INDEX, ORDER
from tests.service.making import (
    LEARNING,
    WORDS,
    fresh,
    ingest,
    live,
    marked,
    new_coder,
    reports,
    retrain,
    shuffled,
)

pytestmark = pytest.mark.usefixtures("stack")


def parts(name):
    with transaction() as session:
        return {x.document.id: x.part for x in gather(session, find_coder(session, name)).members}


def findings(name):
    with transaction() as session:
        coder = find_coder(session, name)
        return examine(load_version(live(name), "cpu"), collect(session, coder, live(name)))


def test_retraining_is_skipped_until_its_own_data_changes():
    train = reports(20)
    name = new_coder(train, reports(5, "dev"))
    ingest(f"{name}-dev", reports(5, "more-dev"))
    procedure = Label("0DTJ4ZZ", System.PCS)
    ingest(f"{name}-train", [replace(train[0], labels=(*train[0].labels, procedure))])
    assert retrain(name) is None
    ingest(f"{name}-train", [replace(train[0], labels=(Label("Z00.00"),))])
    assert retrain(name).number == 2
    with transaction() as session:
        assert training_documents(session, live(name))[0].labels == train[0].labels


def test_a_coder_is_never_trained_twice_at_once(stack, coder):
    with transaction() as session:
        assert retraining.take_turn(session, find_coder(session, coder))
        assert "already being trained" in stack.cli("retrain", coder, "--wait", "--force").stdout


def test_a_split_outlasts_new_documents_new_texts_and_copies():
    train = reports(100)
    name = new_coder(train)
    before = parts(name)
    held_out = [x for x in train if before[x.id] is Part.JUDGE]
    assert 10 < len(held_out) < 30
    ingest(f"{name}-train", [replace(x, id=f"copy-{x.id}") for x in train])
    corrected = marked(train, dict.fromkeys(range(100), "Corregido."))
    ingest(f"{name}-train", [*corrected, *reports(50, "new")], update=True)
    version, after = retrain(name), parts(name)
    assert all(after[key] is part is after[f"copy-{key}"] for key, part in before.items())
    with transaction() as session:
        assert not {x.id for x in training_documents(session, version)} & {x.id for x in held_out}


def test_with_too_few_unseen_documents_a_version_waits_for_a_person(command):
    train = reports(30)
    # Copies of training documents would bring the number to 100, but cannot judge.
    name = new_coder(train, [*reports(99, "dev"), *(replace(x, id=f"copy-{x.id}") for x in train)])
    for stem in ("second", "third"):
        ingest(f"{name}-train", reports(30, stem))
        version = retrain(name)
        assert not version.live and "Waits for promote: 99 " in version.verdict
    command("promote", name, 2, "--why", "Checked on paper")
    with transaction() as session:
        coder = find_coder(session, name)
        versions.promote(session, coder, 3, "ana", "Newer")
        assert versions.rollback(session, coder, "ana", "Slower").number == 2
    command("rollback", name)
    shown = json.loads(command("models", name, "--json"))
    assert [x["version"] for x in shown["versions"] if x["live"]] == [1]
    assert [(x["action"], x["version"]) for x in reversed(shown["history"])] == [
        ("promote", 1), ("promote", 2), ("promote", 3), ("rollback", 2), ("rollback", 1),
    ]  # fmt: skip
    assert shown["history"][3]["why"] == "Checked on paper" and all(x["who"] for x in shown["history"])
    with pytest.raises(Conflict, match="no earlier"), transaction() as session:
        versions.rollback(session, coder, "ana", "Again")
    assert retrain(name) is None


def test_dev_documents_that_a_filter_looked_at_never_judge():
    name = new_coder(reports(30), reports(120, "dev"), replace(LEARNING, filter="and"))
    assert live(name).measurement.flattered
    ingest(f"{name}-train", reports(30, "more"))
    assert "Waits for promote: 0 " in retrain(name).verdict
    ingest(f"{name}-dev", reports(100, "later"))
    ingest(f"{name}-train", reports(100, "still-more"))
    assert "on 100 held-out documents" in retrain(name).verdict


def test_evaluation_tells_a_real_drop_from_chance():
    name = new_coder(reports(80), reports(60, "dev"))
    assert list(findings(name).subsets) == ["dev"]
    ingest(f"{name}-train", [*reports(40, "new", tuple(WORDS)[:3]), *shuffled(reports(2, "slips"))])
    steady = findings(name)
    assert steady.subsets["new"].measurement.documents == 42 and not steady.drops()
    assert list(steady.moves) == ["new"]
    ingest(f"{name}-train", shuffled(reports(40, "wrong")))
    [drop] = (fallen := findings(name)).drops()
    assert drop.startswith("Labels since training (82 documents): MAP fell")
    worst = fallen.subsets["new"].worst_codes[0]
    assert worst.missed + worst.wrong and worst.description == f"Categoria {worst.name}"
    assert sum(x.right + x.missed for x in fallen.subsets["new"].chapters) == 2 * 82


def test_shifts_name_the_codes_that_moved_most():
    fever, cough, rash = (RankedCode(code, "", 0.9, True) for code in ("R50.9", "R05", "R21"))
    before = output_of([[fever, rash], [fever], [fever], [cough]])
    after = output_of([[rash], [], [replace(cough, score=0.5)], [replace(cough, score=0.4)]])
    assert largest_moves(before, after) == [Move("R50.9", 0.75, 0), Move("R05", 0.25, 0.5)]
    assert (before.mean_confidence, after.mean_confidence) == pytest.approx((0.9, 0.6))


@pytest.mark.parametrize(
    ("code", "chapter"),
    [("B99", "Infections"), ("D3A.00", "Neoplasms"), ("D50.9", "Blood and immunity"), ("H60", "Ear")],
)
def test_chapters(code, chapter):
    assert chapter_of(code, System.CM) == chapter


@pytest.mark.parametrize(
    "change",
    [
        *({"retrain": x} for x in ("nightly", "0 0 * * 5L", "0 0 LW * *", "0 0 * * 1#2,5", "0 0 2 * * *")),
        {"evaluate": "0 0 30 2 *"},
        {"timezone": "Mars"},
    ],
)
def test_a_schedule_that_cannot_fire_is_refused(coder, change):
    with pytest.raises(UserError, match="is not a"), transaction() as session:
        set_schedule(session, coder, **change)


def test_a_coder_keeps_its_index_and_its_guidelines(command, tmp_path):
    name, files = (
        fresh("official"),
        {"order_2026.txt": ORDER, "index.xml": INDEX, "1.txt": "Possible hemicrania."},
    )
    order, index, note = (write(tmp_path / file, content) for file, content in files.items())
    command("coder", "create", name, "--codes", order, "--index", index, "--guidelines", "outpatient")
    retrain(name)
    job = int(command("submit", note, "--coder", name, "--wait").split()[0])
    command("export", job, "--out", tmp_path / "run.jsonl")
    best = json.loads((tmp_path / "run.jsonl").read_text())["codes"][0]
    assert (best["code"], best["assigned"], best["reason"]) == (
        "R51.9",
        False,
        "not established, in an outpatient",
    )
