"""A stay's diagnoses and procedures in one review: findings, statements with no code, and axes."""

import csv
from itertools import product
from pathlib import Path

import httpx
import pytest
import xlsxwriter
from msgspec.structs import replace
from playwright.sync_api import Page, expect

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.records.documents import Span
from icd_model.records.results import RankedCode
from icd_service.datasets.forgetting import forget
from icd_service.review.procedures.axes import ProcedureAxes
from infra.database import transaction
from infra.tables.coders import Coder
from infra.tables.jobs import StoredResult
from infra.tables.review import WorkItem
from tests.service.making import dump, fresh, query
from tests.web.browsing import finish, move_to, pick, press, row_of, states
from tests.web.console import TABLE, finished, listed, make_coder, run_job

KNEES = {
    "M17.9": "Artrosis de rodilla, no especificada",
    "M17.11": "Artrosis primaria unilateral, rodilla derecha",
    "M17.12": "Artrosis primaria unilateral, rodilla izquierda",
    "R55": "Síncope y colapso",
}
OPERATIONS = {"T": "Resección", "B": "Escisión"}
PARTS = {"4": "vesícula biliar", "1": "lóbulo hepático, derecho"}
APPROACHES = {"0": "abierto", "3": "percutáneo", "4": "endoscópico percutáneo"}
PROCEDURES = build_code_set(
    System.PCS,
    "test",
    {
        f"0F{x}{y}{z}Z{last}": f"{OPERATIONS[x]} de {PARTS[y]}, {'diagnóstica, ' * (last == 'X')}"
        f"abordaje {APPROACHES[z]}"
        for x, y, z, last in product(OPERATIONS, PARTS, APPROACHES, "XZ")
        if x == "B" or (z != "3" and last == "Z")
    },
)
STAY = "😀\nDiagnósticos:\n1. Neumonía.\n2. Artrosis de rodilla.\n3. Zorglubosis aguda.\n\nSe opera."
type Coders = tuple[Coder, Coder]


@pytest.fixture(scope="module")
def coders(stack: object) -> Coders:
    diagnoses = make_coder(code_set=build_code_set(System.CM, "test", TABLE | KNEES), model="evidence")
    return diagnoses, make_coder(code_set=PROCEDURES)


@pytest.fixture
def job(client: httpx.Client, coders: Coders) -> int:
    """Its procedures, and an alternative, are set here, so that no reader's choices decide these tests."""
    made: int = run_job(client, coders[0], {fresh("stay"): STAY}, also=coders[1:])
    words = (Span(STAY.index("opera"), len(STAY) - 1),)
    with transaction() as session:
        stored = session.get_one(StoredResult, (made, 0))
        first, second = stored.results
        codes = [replace(x, alternatives=("J15.9",)) if x.principal else x for x in first.codes]
        codes = [*(x for x in codes if x.code != "J15.9"), RankedCode("J15.9", TABLE["J15.9"], 0.1, False)]
        procedures = [
            RankedCode("0FT40ZZ", "Resección", 0.6, True, evidence=words, principal=True, finding="opera"),
            RankedCode("0FB10ZX", "Escisión", 0.5, True, evidence=words, missing=("body part",)),
        ]
        stored.results = [replace(first, codes=codes), replace(second, codes=procedures, uncoded=())]
    return made


def sheet(client: httpx.Client, job: int) -> dict[str, str]:
    text = client.get(f"/api/jobs/{job}/export?format=csv&rows=document").content.decode("utf-8-sig")
    [row] = csv.DictReader(text.splitlines(), delimiter=";")
    return row


def test_axes_take_their_words_from_the_titles_and_offer_only_valid_values() -> None:
    axes = ProcedureAxes(PROCEDURES, "es")
    assert [(x.name, x.words) for x in axes.of("0FB14ZX")] == [
        ("Section", "Medical and Surgical"),
        ("Body system", "Hepatobiliary System and Pancreas"),
        ("Operation", "Escisión"),
        ("Body part", "Lóbulo hepático, derecho"),
        ("Approach", "Abordaje endoscópico percutáneo"),
        ("Device", "None"),
        ("Qualifier", "Diagnóstica"),
    ]
    assert [x.code for x in axes.choosing("0FT40ZZ", 4).values] == ["0FT40ZZ", "0FT44ZZ"]
    assert [x.code for x in axes.choosing("0FB43ZX", 2).values] == ["0FB43ZX", "0FT40ZZ"]
    assert [x.words for x in axes.of("0FT4")][3:] == ["Vesícula biliar", "", "", ""]
    assert axes.choosing("0FT4", 4).code == "0FT40ZZ" and axes.choosing("W", 0).code in PROCEDURES


def test_a_table_of_free_titles_or_of_stubs_gives_only_the_words_that_are_sure() -> None:
    free = ProcedureAxes(build_code_set(System.PCS, "test", {"0FT44ZZ": "Colecistectomía"}), "es")
    assert [x.words for x in free.of("0FT44ZZ")][2:5] == ["Resection", "", "Percutaneous Endoscopic"]
    stubs = ProcedureAxes(build_code_set(System.PCS, "test", {"0FT4": "Colecistectomía"}), "es")
    assert stubs.choosing("0FT4", 4).values == []


def test_a_stay_is_reviewed_by_keyboard_and_exported(page: Page, client: httpx.Client, job: int) -> None:
    before = sheet(client, job)
    assert (before["uncoded"], before["missing"]) == ("Zorglubosis aguda", "M17.9: side | 0FB10ZX: body part")
    [(_, path)] = listed(job).items()
    assert "A code is missing" in client.get(f"/review?job={job}").text
    page.goto(f"{path}?job={job}")
    expect(row_of(page, "M17.9")).to_contain_text("Not stated: side")
    move_to(page, "J18.9")
    press(page, "1", "1")
    assert (states(page)["J18.9"], states(page)["J15.9"]) == ("accepted", "rejected")
    press(page, "1")
    move_to(page, "M17.9")
    press(page, "a")

    move_to(page, "0FT40ZZ")
    expect(page.locator(".current .axes")).to_contain_text("Abordaje abierto")
    press(page, "e")
    expect(page.locator("#axes [role=option] b")).to_have_text(["0", "4"])
    press(page, "ArrowDown", "Enter")
    expect(row_of(page, "0FT44ZZ").locator(".axes")).to_contain_text("Abordaje endoscópico percutáneo")
    move_to(page, "0FB10ZX")
    press(page, "e", "ArrowDown", "7", "ArrowDown", "Enter")
    expect(page.locator(".code.current")).to_have_attribute("data-code", "0FB40ZZ")
    pick(page, "n", "R55")

    expect(page.locator("#left")).to_have_text("1 statement with no code")
    page.locator("mark[data-state=uncoded]").click()
    expect(page.get_by_label("Code or words")).to_have_value("Zorglubosis aguda")
    press(page, "Escape")
    with page.expect_response(lambda x: x.url.endswith("/draft") and "I10" in (x.request.post_data or "")):
        pick(page, "f", "I10")
    page.reload()
    expect(page.locator("#left")).to_have_text("All decided")
    expect(page.locator("mark[data-state=uncoded], .statement:visible")).to_have_count(0)
    finish(page)

    after = sheet(client, job)
    assert set(after["codes"].split(" | ")) == {"J15.9", "M17.9", "R55", "I10", "0FT44ZZ", "0FB40ZZ"}
    assert (after["code_1"], after["principal"]) == ("J15.9", "J15.9")
    assert (after["procedure_1"], after["principal_procedure"]) == ("0FT44ZZ", "0FT44ZZ")
    assert after["findings"].startswith("Neumonía |") and "Zorglubosis aguda" in after["evidence"]
    assert after["uncoded"] == ""


def test_a_rejected_principal_procedure_needs_another(
    page: Page, client: httpx.Client, coders: Coders, job: int
) -> None:
    [path] = listed(job).values()
    choices = [{"coder": coders[0].name, "code": x, "accepted": True} for x in ("J18.9", "M17.9")]
    for accepted, marked, refusal in ((False, False, "Choose the"), (True, True, "Only one code can be the")):
        own = [
            {"coder": coders[1].name, "code": "0FT40ZZ", "accepted": accepted, "principal": marked},
            {"coder": coders[1].name, "code": "0FB10ZX", "accepted": True, "principal": marked},
        ]
        answer = client.post(path, json={"revision": 0, "choices": choices + own})
        assert f"{refusal} principal procedure" in answer.json()["detail"]
    page.goto(f"{path}?job={job}")
    for code, key in {"J18.9": "a", "M17.9": "a", "0FT40ZZ": "r", "0FB10ZX": "a"}.items():
        move_to(page, code)
        press(page, key)
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Choose the principal procedure")
    press(page, "p")
    finish(page)
    assert [sheet(client, job)[x] for x in ("principal", "principal_procedure")] == ["J18.9", "0FB10ZX"]


def test_a_blind_audit_gives_away_no_finding_statement_or_procedure(client: httpx.Client, job: int) -> None:
    [path] = listed(job).values()
    answers = ("Not stated", 'id="statement-', "<mark", "0FT40ZZ", "J15.9", "data-leading")
    assert all(x in client.get(path).text for x in answers)
    with transaction() as session:
        session.get_one(WorkItem, {"job_id": job, "document_id": int(path.rpartition("/")[2])}).audit = True
    assert not any(x in client.get(path).text for x in answers)


def test_a_finding_reaches_the_api_and_no_view_and_goes_with_its_document(
    client: httpx.Client, coders: Coders, tmp_path: Path
) -> None:
    marker, text = "RoDiLLa", STAY.replace("de rodilla", "\0de RoDiLLa")
    with xlsxwriter.Workbook(tmp_path / "stay.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["id", "secret"])
        book.worksheets()[0].write_column(0, 1, ["text", text])
    upload = {"file": ("stay.xlsx", (tmp_path / "stay.xlsx").read_bytes())}
    sent = client.post("/api/jobs/file", files=upload, data={"coders": coders[0].name})
    job = finished(client, sent.raise_for_status().json()["id"])
    [result] = client.get(f"/api/jobs/{job['id']}/results").json()["documents"][0]["results"]
    [statement] = result["uncoded"]
    assert statement["line"] is None and text[statement["start"] : statement["end"]] == "Zorglubosis aguda"
    assert any(marker in (code["finding"] or "") for code in result["codes"])
    rows = query("SELECT * FROM result_code WHERE job_id = :job", job=job["id"])
    assert rows and marker not in repr(rows)
    with transaction() as session:
        forget(session, ["secret"], job["dataset"])
    assert marker.encode() not in dump("icdflow")
