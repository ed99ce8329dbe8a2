"""WHO's table with its real columns, and our export of that shape in a spreadsheet."""

import csv
import random
import re

import openpyxl
import pytest

import icd_model
from icd_model.errors import UserError
from icd_model.formats.columns.guards import marked, unmarked
from icd_model.records.documents import Circumstances
from tests.causes.making import certificate, french
from tests.formats.files import CASES, csv_text, write

ROW = {
    "CertificateKey": "007",
    "ICDVersion": "ICD11",
    "Sex": "2",
    "DateBirth": "",
    "DateDeath": "2024-06-01",
    "EstimatedAge": "P80Y",
    "CauseOfDeathTextA": "choc septique",
    "CauseOfDeathCodeA": "",
    "CauseOfDeathURIA": "",
    "IntervalA": "1-2",
    "CauseOfDeathTextPart2": "cancer du poumon",
    "MannerOfDeath": "0",
    "MannerOfDeathDescriptionExternalCause": "",
    "MaternalDeathWasPregnant": "9",
    "UnderlyingCauseOfDeath": "",
}
URI = "http://id.who.int/icd/entity/1824431894"


def table(tmp_path, case=str, **cells):
    row = ROW | cells
    return write(tmp_path / "in.csv", csv_text([map(case, row), row.values()]))


def exported(source, name="out.csv", **options):
    icd_model.predict(french(), source, out := source.with_name(name), format="doris", **options)
    if out.suffix == ".xlsx":
        return out, dict(zip(*openpyxl.load_workbook(out).active.values, strict=True))
    with out.open(newline="") as file:
        return out, next(csv.DictReader(file))


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    "age", [{}, {"EstimatedAge": "", "DateBirth": "1944-01-01"}, {"EstimatedAge": "", "DateBirth": "16072"}]
)
def test_the_real_columns_in_any_case_come_back_with_the_age(tmp_path, case, age):
    source = table(tmp_path, case, **age)
    out, row = exported(source)
    for (document,) in map(icd_model.read, (source, out)):
        assert (document.id, document.sex, int(document.age), document.year) == ("007", "female", 80, 2024)
        assert document.circumstances == Circumstances("natural")
    assert (row[case("CauseOfDeathCodeA")], row["CauseOfDeathCodePart2"]) == ("A419", "C349")
    assert row[case("ICDVersion")] == "ICD10" and "1944" not in str(row) and "16072" not in str(row)


@pytest.mark.parametrize(
    ("name", "ages"), [("doris-upper.csv", [0.19]), ("doris-serial.csv", [74.19, 82.18, 63.62])]
)
def test_the_age_is_read_from_the_dates(name, ages):
    assert [round(x.age, 2) for x in icd_model.read(CASES / name)] == ages


def test_a_year_of_birth_is_no_serial_number(tmp_path):
    assert icd_model.read(table(tmp_path, EstimatedAge="", DateBirth="1944"))[0].age is None


@pytest.mark.parametrize(
    "cells",
    [
        *(
            {"CauseOfDeathCodeA": x}
            for x in ("1G41", "CA40.Z", "BA00", "2C25.Z&XK8G", "J18.9,ba41.z", "5A11/GB61.5")
        ),
        {"CauseOfDeathURIA": URI},
    ],
)
def test_icd_11_is_refused_by_name_unless_the_text_is_coded_again(tmp_path, cells):
    with pytest.raises(UserError, match=r"row 2: this is coded in ICD-11.*--recode"):
        exported(table(tmp_path, **cells))
    _, row = exported(table(tmp_path, **cells), recode=True)
    assert (row["CauseOfDeathCodeA"], row["CauseOfDeathURIA"]) == ("A419", "")


def test_an_icd_11_cause_is_no_history(tmp_path):
    with pytest.raises(UserError, match="ICD-11"):
        icd_model.read(table(tmp_path, UnderlyingCauseOfDeath="1G41"))


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_text_stays_text_and_reads_back_unchanged(tmp_path, name):
    texts = {
        "CauseOfDeathTextA": '=HYPERLINK("x");+choc septique',
        "MannerOfDeathDescriptionExternalCause": "- chute",
    }
    (before,) = icd_model.read(source := table(tmp_path, **texts))
    out, row = exported(source, name)
    if name == "out.csv":
        assert not any(re.search(r"(^|;)\s*[=+@-]", cell) for cell in row.values())
        assert (row["CertificateKey"], row["IntervalA"], row["DateDeath"]) == ("\t007", "\t1-2", "2024-06-01")
    else:
        assert {x.data_type for x in openpyxl.load_workbook(out).active[2] if x.value} == {"s"}
    (after,) = icd_model.read(out)
    assert (after.id, after.text, after.circumstances) == (before.id, before.text, before.circumstances)
    assert after.lines[0].interval == "1-2"
    _, again = exported(out, f"again{out.suffix}")
    assert all(again[x] == row[x] for x in ("CertificateKey", *texts))


def test_marks_come_off_any_cell_and_leave_no_formula():
    rng, pieces = random.Random(0), [*"'=+-@,;\"\t\n ＝a01.", "true", "2024-06-01", "3E01"]
    for _ in range(20_000):
        cell = "".join(rng.choices(pieces, k=rng.randrange(7)))
        assert unmarked(marked(cell)) == cell
        assert not re.search(r'^\s*[=+@＝-]|[,;\t\n]"*[=+@-]', marked(cell))


def test_no_code_of_the_iris_export_has_a_dot(tmp_path):
    write(
        tmp_path / "in/MedCod.csv",
        "CertificateKey;LineNb;TextLine;CodeLine\n1;0;;J18.9(1.5Days) C61\n1;1;HTA;\n",
    )
    documents = [*icd_model.read(tmp_path / "in"), certificate("cancer du poumon", "I21.9", key="2")]
    for document, expected in zip(documents, (["J189(1.5Days) C61", "I10"], ["C349", "I219"]), strict=True):
        icd_model.write(
            tmp_path / "out.csv", [document], french().code([document]), format="iris", dotted=True
        )
        with (tmp_path / "out.csv").open() as file:
            assert [row["CodeLine"] for row in csv.DictReader(file, delimiter=";")] == expected
