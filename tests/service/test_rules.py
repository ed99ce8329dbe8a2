"""Correcting a coder at once, and what reviewers' corrections lead to."""

import csv
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.models.protocol import no_progress
from icd_model.records.documents import Document
from icd_model.records.local_rules import LocalRule
from icd_model.storage.artifact import TrainedModel
from icd_model.training.options import TrainOptions
from icd_service.coders import retraining
from icd_service.coders.registry import create_coder
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.review.decisions import Choice, finish_review
from icd_service.review.sheet import load_sheet
from infra.database import transaction
from infra.settings import scratch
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

ADMISSION = "Ingresa por neumonia. Tiene hipertension y diabetes."

type Command = Callable[..., str]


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


def coder_with(*own: LocalRule) -> str:
    """It codes ADMISSION from its table alone, and its model has these rules of its own."""
    table = build_code_set(System.CM, "invented", {**WORDS, "J15.9": "infeccion bacteriana"})
    options = TrainOptions(language="es", model="tfidf", device="cpu")
    with transaction() as session:
        coder = create_coder(session, fresh("coder"), options, table)
        coder.audit_share, coder.evaluate_cron = 0, None
    with transaction() as session, scratch() as folder:
        frozen, vocabulary = retraining.freeze(coder), vocabulary_of(coder)
        data = retraining.filter_labels(frozen, vocabulary, no_progress)
        plain = retraining.fit_model(frozen, vocabulary, data, folder)
        trained = TrainedModel(replace(plain.manifest, rules=own), plain.code_set, plain.model)
        retraining.store_version(session, frozen, trained, retraining.judge(frozen, trained), "test", None)
    return coder.name


def principals(record: dict[str, Any]) -> list[str]:
    return [code["code"] for code in record["codes"] if code["principal"]]


def admission_job(*coders: str) -> int:
    job: int = submit([Document(fresh("case"), ADMISSION)], *coders)
    assert ended(job).done == 1
    return job


@pytest.mark.parametrize(
    ("own", "rule", "first", "others"),
    [
        ((), "--replace J18.9 J15.9", "J15.9", {"I10", "E11.9"}),
        ((), "--replace J18.9 E11.9", "E11.9", {"I10"}),
        ((), "--replace I10 J18.9", "J18.9", {"E11.9"}),
        ((), "--never J18", "I10", {"E11.9"}),
        ((LocalRule("replace", old="J18.9", code="J15.9"),), "--never J15", "I10", {"E11.9"}),
        ((LocalRule("never", old="J15"),), "--replace J18.9 J15.9", "I10", {"E11.9"}),
    ],
    ids=[
        "replaced",
        "replaced by a code that the report has",
        "another replaced by it",
        "barred",
        "the model's replacement barred",
        "its replacement barred by the model",
    ],
)
def test_the_principal_diagnosis_outlasts_a_rule_and_a_review(
    command: Command, tmp_path: Path, own: tuple[LocalRule, ...], rule: str, first: str, others: set[str]
) -> None:
    coder = coder_with(*own)
    command("coder", "rule", coder, *rule.split())
    [[quick]] = code_now([coder], [Document("1", ADMISSION)], top=1)
    assert [x.code for x in quick.codes if x.principal] == [first]
    job = admission_job(coder)

    def check_exports() -> None:
        [record] = exported(job)
        assert principals(record) == [first] and set(assigned(record)) == {first, *others}
        command("export", job, "--out", tmp_path / "run.csv", "--rows", "document", "--delimiter", ",")
        [row] = csv.DictReader((tmp_path / "run.csv").read_text("utf-8-sig").splitlines())
        assert row["code_1"] == first

    check_exports()
    [(row,)] = query("SELECT document_id FROM work_item WHERE job_id = :job", job=job)
    with transaction() as session:
        assert load_sheet(session, job, row).principal() == (coder, first)
        finish_review(session, job, row, "ana", 0, [Choice(coder, x, True) for x in (*others, first)])
    check_exports()


def test_two_coders_have_one_principal_diagnosis_whatever_the_first_is_barred_from(command: Command) -> None:
    coders = coder_with(), coder_with()
    for barred, wanted in (("J18", "I10"), ("I10", "E11.9"), ("E11", "J18.9")):
        command("coder", "rule", coders[0], "--never", barred)
        assert principals(exported(admission_job(*coders))[0]) == [wanted]


@pytest.mark.parametrize(
    "rules", [("--replace J18.9 J15.9", "--never J15"), ("--never J15", "--replace J18.9 J15.9")]
)
def test_a_coder_cannot_both_give_and_bar_a_code(command: Command, rules: tuple[str, str]) -> None:
    coder = coder_with()
    command("coder", "rule", coder, *rules[0].split())
    assert "Keep one of them" in command("coder", "rule", coder, *rules[1].split(), fails=True)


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
