import csv
import json
from pathlib import Path

import openpyxl
import pytest

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.export import spreadsheets
from icd_model.formats.export.options import ExportOptions, Format, Rows
from icd_model.formats.export.writers import write_results
from icd_model.formats.runs import read_run
from icd_model.records.documents import Document, Span
from icd_model.records.results import STATUSES, CodeWarning, RankedCode, Result, Uncoded

DIAGNOSES = [
    RankedCode(
        "J18.9", "Neumonía", 0.9, True, evidence=(Span(0, 15),), warnings=(CodeWarning("k", "Check."),)
    ),
    RankedCode("R05", "Tos", 0.25, False, "negated"),
]
PROCEDURES = [
    RankedCode(code, "=1,=2", 0.5, True, principal=code == "3E01", evidence=(Span(0, 8),))
    for code in ("0016", "3E01")
]
CODED = [
    (
        Document("007", "neumonía\r\nbasal"),
        [
            Result("007", "d", DIAGNOSES, System.CM, "e1"),
            Result("007", "p", PROCEDURES, System.PCS, "e2", True),
        ],
    ),
    (Document("=A1", ""), [Result("=A1", "d", [], System.CM, "e1")]),
]


def export(path, coded=CODED, **options):
    options = {"assigned_only": False} | options
    assert write_results(iter(coded), path, ExportOptions(**options)) == len(coded)
    return path


def csv_rows(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def test_jsonl_has_a_line_a_document(tmp_path):
    joint, empty = map(json.loads, export(tmp_path / "r.jsonl", assigned_only=True).read_text().splitlines())
    assert [(x["code"], x["system"]) for x in joint["codes"]] == [
        ("J18.9", "cm"),
        ("0016", "pcs"),
        ("3E01", "pcs"),
    ]
    assert joint["codes"][0]["evidence"] == [{"start": 0, "end": 15}]
    assert [(x["edition"], x["reviewed"]) for x in joint["coders"]] == [("e1", False), ("e2", True)]
    assert (empty["id"], empty["model"], empty["codes"]) == ("=A1", "d", [])


def test_csv_is_safe_in_excel(tmp_path):
    rows = csv_rows(path := export(tmp_path / "r.csv"))
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert [row["code"] for row in rows] == ["J18.9", "R05", "\t0016", "\t3E01", ""]
    assert [row["id"] for row in rows] == ["\t007"] * 4 + ["'=A1"]
    assert [row["reviewed"] for row in rows] == ["no", "no", "yes", "yes", "no"]
    assert [rows[0][name] for name in ("score", "evidence", "warnings")] == [
        "0.9",
        "neumonía basal",
        "Check.",
    ]
    assert rows[2]["description"] == "'=1, =2"
    assert [row["principal"] for row in rows] == ["", "", "", "yes", ""]


def test_csv_is_for_the_excel_of_the_language(tmp_path):
    assert csv_rows(export(tmp_path / "r.csv", language="es"), ";")[0]["score"] == "0,9"
    assert csv_rows(export(tmp_path / "r.csv", language="es", delimiter=","))[0]["score"] == "0.9"


def test_xlsx_keeps_text_as_text(tmp_path):
    header, *rows = openpyxl.load_workbook(export(tmp_path / "r.xlsx")).active.iter_rows()
    columns = {name.value: [row[index].value for row in rows] for index, name in enumerate(header)}
    assert columns["id"] == ["007"] * 4 + ["=A1"]
    assert columns["code"] == ["J18.9", "R05", "0016", "3E01", None]
    assert columns["score"][0] == 0.9
    assert not any(cell.data_type == "f" for row in rows for cell in row)
    assert export(tmp_path / "again.xlsx").read_bytes() == (tmp_path / "r.xlsx").read_bytes()


def test_a_row_a_document(tmp_path):
    first, second = csv_rows(export(tmp_path / "r.csv", rows=Rows.DOCUMENT))
    assert (first["codes"], first["scores"]) == ("J18.9 | 3E01 | 0016", "0.90 | 0.50 | 0.50")
    assert (first["warnings"], second["codes"]) == ("J18.9: Check.", "")


def test_nothing_is_cut_silently_at_excels_limits(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(spreadsheets, "EXCEL_ROWS", 3)
    book = openpyxl.load_workbook(export(tmp_path / "r.xlsx"))
    assert [sheet.max_row for sheet in book] == [3, 3, 2]
    export(tmp_path / "r.csv")
    assert "r.csv has more rows than" in caplog.text
    long = [
        (
            Document("a", "😀" * 20_000),
            [Result("a", "m", [RankedCode("R05", "", 1, True, evidence=(Span(0, 20_000),))])],
        )
    ]
    evidence = csv_rows(export(tmp_path / "r.csv", long))[0]["evidence"]
    assert "cut at Excel's limit" in evidence
    assert len(evidence.encode("utf-16-le")) // 2 <= 32_767


def test_codiesp_runs(tmp_path):
    assert export(tmp_path / "r.tsv").read_text() == "007\tj18.9\n007\tr05\n007\t0016\n007\t3e01\n"
    rows = export(tmp_path / "r.tsv", format=Format.CODIESP_X).read_text().splitlines()
    assert rows == [
        "007\t0 15\tDIAGNOSTICO\tj18.9",
        "007\t0 8\tPROCEDIMIENTO\t0016",
        "007\t0 8\tPROCEDIMIENTO\t3e01",
    ]


@pytest.mark.parametrize("name", ["r.jsonl", "r.csv", "r.xlsx"])
def test_a_failure_leaves_the_earlier_file(tmp_path, name):
    def failing():
        yield CODED[0]
        raise UserError("bad row")

    before = export(tmp_path / name).read_bytes()
    with pytest.raises(UserError, match="bad row"):
        write_results(failing(), tmp_path / name, ExportOptions())
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx", "r.jsonl"])
def test_only_spreadsheets_leave_out_the_suggestions_by_default(tmp_path, name):
    run = read_run(export(tmp_path / name, CODED[:1], assigned_only=None))
    [(_, answers)] = run.documents
    assert ("R05" in [answer.code for answer in answers]) == (name == "r.jsonl")


@pytest.mark.parametrize("rows", Rows)
def test_a_document_that_was_not_coded_is_told_from_one_with_no_finding(tmp_path, rows):
    results = [
        Result(status, "m", [], notes=("Not coded: it crashed.",), status=status) for status in STATUSES
    ]
    found = csv_rows(export(tmp_path / "r.csv", [(Document(x.id, ""), [x]) for x in results], rows=rows))
    assert [row["status"] for row in found] == list(STATUSES)
    assert [row["reason"] for row in found] == ["", "", "", "Not coded: it crashed."]


def test_a_row_a_document_has_a_column_a_code_and_the_users_own_columns(tmp_path):
    diagnoses = [RankedCode(code, "", 0.9, True, principal=code == "I10") for code in ("R05", "I10")]
    coded = [
        (Document("a", "", cells={"Servicio": "=UCI", "status": "alta"}), CODED[0][1]),
        (Document("b", "", cells={"Cama": "12"}), [Result("b", "d", diagnoses, System.CM)]),
    ]
    first, second = csv_rows(export(tmp_path / "r.csv", coded, rows=Rows.DOCUMENT))
    assert list(first)[:9] == [
        "id",
        "status",
        "Servicio",
        "status (input)",
        "Cama",
        "code_1",
        "code_2",
        "procedure_1",
        "procedure_2",
    ]
    assert list(first.values())[2:9] == ["'=UCI", "alta", "", "J18.9", "", "\t3E01", "\t0016"]
    assert list(second.values())[2:9] == ["", "", "12", "I10", "R05", "", ""]
    assert [[x.code for x in answers] for _, answers in read_run(tmp_path / "r.csv").documents][1] == [
        "I10",
        "R05",
    ]


def test_a_reports_findings_and_uncoded_statements_end_each_export(tmp_path: Path) -> None:
    knee = RankedCode("M17.9", "", 0.9, True, finding="=artrosis", missing=("side", "type"))
    statements = (Uncoded(None, 0, 9),)
    results = [Result("a", "d", [knee], System.CM, uncoded=statements), CODED[0][1][1]]
    coded = [
        (Document("a", "=mal\nraro. artrosis"), results),
        (Document("b", "=mal raro"), [Result("b", "d", [], System.CM, uncoded=statements)]),
    ]
    first, *_, last = csv_rows(export(tmp_path / "r.csv", coded))
    assert list(first)[-4:] == ["reason", "finding", "missing", "uncoded"]
    assert list(first.values())[-3:] == ["'=artrosis", "side, type", "'=mal raro"]
    assert list(last.values())[-3:] == ["", "", "'=mal raro"]
    book = openpyxl.load_workbook(export(tmp_path / "r.xlsx", coded, rows=Rows.DOCUMENT))
    header, row, _ = book.active.iter_rows()
    cells = {name.value: cell.value for name, cell in zip(header, row, strict=True) if cell.data_type != "f"}
    assert list(cells.values())[-4:] == ["=artrosis |  | ", "M17.9: side, type", "=mal raro", "3E01"]
    assert cells["principal"] is None
    joint = json.loads(export(tmp_path / "r.jsonl", coded).read_text().splitlines()[0])
    assert joint["uncoded"] == [{"line": None, "start": 0, "end": 9}]
    condition = json.loads(export(tmp_path / "r.json", coded, format=Format.FHIR).read_text())["entry"][0]
    assert condition["resource"]["code"]["text"] == "=artrosis"
