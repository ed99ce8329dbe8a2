"""A mortality office in the service, with certificates that have only codes."""

import csv

from msgspec.structs import replace

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.training.options import TrainOptions
from icd_service.coders.artifacts import load_version
from icd_service.coders.registry import create_coder, find_coder
from icd_service.evaluation.findings import collect, examine
from icd_service.evaluation.report import store_findings
from icd_service.evaluation.tables import comparison_rows, tables_of
from icd_service.review.drafts import propose_causes
from infra.database import transaction
from infra.tables.review import Choice
from tests.causes.making import DIRECT, DISEASES, history
from tests.service.making import ended, exported, fresh, ingest, predicted, query, retrain, submit


def test_a_version_that_shifts_a_common_cause_waits(stack, command, tmp_path):
    name, documents = fresh("deaths"), history(1200)
    table = build_code_set(System.WHO, "invented", {x: x for x in [*DIRECT, *DISEASES, "E11.9", "E11.2"]})
    ingest(name, [replace(x, primary_cause=x.lines[1].codes[0]) for x in documents])
    with transaction() as session:
        options = TrainOptions(language="en", model="tfidf", device="cpu")
        create_coder(session, name, options, table, train=name).evaluate_cron = None
    first = retrain(name)
    assert first.live and first.measurement.figures["underlying_cause_accuracy"].value > 0.98
    new = [replace(x, labels=None, primary_cause=None) for x in history(60, seed=5)]
    before = submit(new, name)

    ingest(name, documents)
    with transaction() as session:
        coder = find_coder(session, name)
        findings = examine(load_version(first, "cpu"), collect(session, coder, first))
        store_findings(session, coder, first, findings, None)
    assert "Underlying cause fell" in findings.drops()[0]
    assert "Underlying cause" in tables_of(findings)["Metrics"][0]

    second = retrain(name)
    assert not second.live and "Waits for promote: it would shift the deaths by cause" in second.verdict
    diabetes = next(row for row in comparison_rows(second.comparison) if row["Cause"] == "Diabetes mellitus")
    assert (diabetes["Live"], diabetes["Clear shift"]) == ("0", "yes")
    assert "Underlying cause" in command("models", name)
    command("promote", name, 2)
    after = submit(new, name)
    assert ended(before) and ended(after)
    causes = [
        [x["underlying_cause"] for x in records] for records in (exported(after), predicted(second, new))
    ]
    assert causes[0] == causes[1]
    at = next(n for n, x in enumerate(new) if len(x.lines) == 2 and x.lines[0].codes != ("N17.9",))
    [[row]] = query("SELECT document_id FROM result WHERE job_id = :job AND position = :at", job=after, at=at)
    with transaction() as session:
        swap = [Choice(name, new[at].lines[1].codes[0], False, 2), Choice(name, "E11.9", True, 2)]
        again = propose_causes(session, after, row, swap)[name]
    assert again.calibrated and again.code != causes[0][at]["code"]
    command("tabulate", after, "--against", before, "--list", "european", "--out", tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        row = next(row for row in csv.DictReader(file) if row["cause"] == "Diabetes mellitus")
    assert (int(row["deaths"]), row["deaths_before"]) == (sum(len(x.lines) == 3 for x in new), "0")
