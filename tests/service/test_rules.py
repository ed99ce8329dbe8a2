"""Correcting a coder at once, and what reviewers' corrections lead to."""

import shlex

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.records.documents import Document
from icd_model.training.options import TrainOptions
from icd_service.coders.registry import create_coder
from icd_service.review.decisions import Choice, finish_review
from icd_service.review.sheet import load_sheet
from infra.database import transaction
from tests.service.making import (
    WORDS,
    ended,
    exported,
    fresh,
    ingest,
    new_coder,
    predicted,
    query,
    reports,
    retrain,
    submit,
)
from workers.interactive import code_now


def assigned(record):
    return {code["code"]: code["reason"] for code in record["codes"] if code["assigned"]}


def test_a_rule_changes_the_very_next_job_and_no_earlier_one(stack, command, tmp_path):
    coder = new_coder(reports(40))
    documents = [Document("1", "Neumonia. @hold-rules@")]
    with stack.holding("rules"):
        earlier = submit(documents, coder, reuse=True)
        said = command("coder", "rule", coder, "--replace", "j189", "A09", "--why", "Our practice.")
        assert "Added local rule 1: give A09 for J18.9" in said
        later = submit(documents, coder, reuse=True)
    assert later != earlier and ended(earlier) and ended(later)
    before, after = assigned(exported(earlier)[0]), assigned(exported(later)[0])
    assert before["J18.9"] is None and not any(before.values())
    assert after["A09"] == "local rule 1: give A09 for J18.9" and "J18.9" not in after
    assert code_now([coder], [Document("1", "neumonia")])[0][0].codes[0].code == "A09"

    assert "Keep one of them" in command("coder", "rule", coder, "--never", "A09", fails=True)
    command("coder", "rule", coder, "--out", tmp_path / "rules.csv")
    command("coder", "rule", coder, "--withdraw", "1")
    assert code_now([coder], [Document("1", "neumonia")])[0][0].codes[0].code == "J18.9"
    assert "Added local rule 3" in command("coder", "rule", coder, "--rules", tmp_path / "rules.csv")
    listing = command("coder", "rule", coder)
    assert "Our practice." in listing and "withdraw rule 1" in listing


def test_three_corrections_are_proposed_as_a_rule_and_outweigh_old_labels(stack, command):
    coder, names = fresh("coder"), {**WORDS, "J18.9": "neumonia no especificada", "J18.1": "neumonia lobar"}
    ingest(coder, reports(300))
    with transaction() as session:
        table = build_code_set(System.CM, "invented", names)
        create_coder(
            session, coder, TrainOptions(language="es", device="cpu"), table, train=coder
        ).audit_share = 0
    retrain(coder)
    job = submit(reports(3, "new", ("J18.9", "I10")), coder)
    ended(job)
    for (row,) in query("SELECT document_id FROM work_item WHERE job_id = :job", job=job):
        assert "Proposed" not in command("coder", "rule", coder)
        with transaction() as session:
            kept = [x.code for x in load_sheet(session, job, row).panels[0].result.codes if x.assigned]
            choices = [Choice(coder, code, code != "J18.9") for code in kept]
            finish_review(
                session, job, row, "ana", 0, [*choices, Choice(coder, "J18.1", True, replaces="J18.9")]
            )

    (result,) = predicted(retrain(coder), [Document("1", "Ingresa por neumonia con fiebre.")])
    assert set(assigned(result)) == {"J18.1", "R50.9"}
    proposed = command("coder", "rule", coder).partition("3 of 3")[2].splitlines()[0]
    assert "is J18.1" in command(*shlex.split(proposed)[1:])
    assert "Proposed" not in command("coder", "rule", coder)
