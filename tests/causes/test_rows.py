"""A row a certificate, in and out."""

import csv
import json

import pytest

import icd_model
from icd_model.errors import UserError
from tests.causes.making import french, history
from tests.formats.files import workbook, write

DORIS = (
    "CertificateKey,Sex,DateBirth,DateDeath,CauseOfDeathA,CauseOfDeathTextA,IntervalA,CauseOfDeathB,"
    "CauseOfDeathTextB,CauseOfDeathPart2,UnderlyingCauseOfDeath,Surname\n"
    '007,2,1944-01-01,2024-06-01,"J18.9,A41.9",,P2D,,cancer du poumon,I10,C349,Zzyzx\n'
)
BRAZIL = (
    "CONTADOR;DTOBITO;IDADE;SEXO;LINHAA;LINHAB;LINHAC;LINHAD;LINHAII;CAUSABAS\n"
    "1;1022019;{};1;*A419*J189;*C349;;;*I10X;C349\n"
)
PERU = (
    "Nº|SEXO|EDAD|TIEMPO EDAD|AÑO|DEBIDO A (CAUSA A)|CAUSA A (CIE-X)|DEBIDO A (CAUSA B)|CAUSA B (CIE-X)|"
    "DEBIDO A (CAUSA F)|CAUSA F (CIE-X)\n"
    "9|FEMENINO|6|MESES|2021|choc septique|R572|HTA|SIN REGISTRO|SIN REGISTRO|SIN REGISTRO\n"
)


def only(tmp_path, content):
    (document,) = icd_model.read(write(tmp_path / "in.csv", content))
    return document


def exported(tmp_path, content, **options):
    icd_model.predict(
        french(), write(tmp_path / "in.csv", content), tmp_path / "out.csv", format="doris", **options
    )
    with (tmp_path / "out.csv").open() as file:
        (row,) = csv.DictReader(file)
    return row


def test_doris_is_read_with_text_codes_or_both(tmp_path):
    document = only(tmp_path, DORIS)
    assert (document.id, document.sex, int(document.age), document.year) == ("007", "female", 80, 2024)
    lines = [(x.number, x.text, x.codes, x.interval, x.pending) for x in document.lines]
    assert lines == [
        (1, "", ("J18.9", "A41.9"), "P2D", False),
        (2, "cancer du poumon", (), None, True),
        (6, "", ("I10",), None, False),
    ]
    assert document.primary_cause == "C349" and "Zzyzx" not in repr(document) and "1944" not in repr(document)


def test_doris_comes_back_with_its_lines_filled_and_the_given_cause_kept(tmp_path):
    row = exported(tmp_path, DORIS.replace("C349", "I10"))
    assert (row["CauseOfDeathA"], row["CauseOfDeathB"], row["Age"]) == ("J18.9,A41.9", "C349", "P80Y")
    assert (row["UnderlyingCauseOfDeath"], row["UnderlyingCauseOfDeath (input)"]) == ("C349", "I10")
    assert exported(tmp_path, (tmp_path / "out.csv").read_text())["UnderlyingCauseOfDeath (input)"] == "I10"


@pytest.mark.parametrize(
    ("written", "age"), [("465", 65), ("465.0", 65), ("306", 0.5), ("503", 103), ("999", None)]
)
def test_brazils_columns(tmp_path, written, age):
    document = only(tmp_path, BRAZIL.format(written))
    assert (document.age, str(document.date), document.primary_cause) == (age, "2019-02-01", "C349")
    assert [line.codes for line in document.lines] == [("A419", "J189"), ("C349",), ("I10X",)]
    row = exported(tmp_path, BRAZIL.format(written), recode=True)
    assert (row["LINHAA"], row["LINHAII"], row["CAUSABAS"]) == ("*A419*J189", "*I10X", "C349")


def test_perus_columns(tmp_path):
    document = only(tmp_path, PERU)
    assert (document.id, document.sex, document.age, document.year) == ("9", "female", 0.5, 2021)
    row = exported(tmp_path, PERU)
    assert (row["CAUSA A (CIE-X)"], row["CAUSA B (CIE-X)"]) == ("R572", "I10X")


def test_plain_columns_of_text_get_columns_of_codes_and_plain_codes_stay(tmp_path):
    row = exported(tmp_path, "line_a,line_b,part2\nchoc septique,cancer du poumon,\n")
    assert (row["CertificateKey"], row["CauseOfDeathB"], row["UnderlyingCauseOfDeath"]) == (
        "1",
        "C349",
        "C349",
    )
    again = only(tmp_path, (tmp_path / "out.csv").read_text())
    assert [(x.text, x.codes) for x in again.lines] == [
        ("choc septique", ("A419",)),
        ("cancer du poumon", ("C349",)),
    ]
    row = exported(tmp_path, "line_a,line_b\nR572,C349\n")
    assert only(tmp_path, (tmp_path / "out.csv").read_text()).lines[1].codes == ("C349",)


def test_a_workbook_reads_as_the_csv_does(tmp_path):
    path = workbook(tmp_path / "in.xlsx", Deaths=[["Deaths of 2024"], *csv.reader(DORIS.splitlines())])
    assert icd_model.read(path) == [only(tmp_path, DORIS)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DORIS.replace("I10", "secret"), "row 2: a value is not an ICD-10 code"),
        (DORIS.replace("C349", "C349 I10"), "more than one code"),
        (DORIS.replace("007", ""), "id is empty"),
        (DORIS + DORIS.splitlines()[1], "the id is also that of"),
        (DORIS.replace('"', ""), "does not have the header's 12 cells"),
    ],
)
def test_a_bad_row_is_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message) as error:
        only(tmp_path, content)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.jsonl", {}), ("a.csv", {"format": "doris"}), ("a.csv", {}), ("a.xlsx", {"rows": "document"})],
)
def test_every_export_with_a_cause_can_be_scored_and_counted(tmp_path, name, options):
    documents = history(30, seed=2)
    results = french().code(documents)
    icd_model.write(tmp_path / name, documents, results, language="fr", **options)
    expected = icd_model.score(documents, results).metrics
    assert (
        list(expected) == ["underlying_cause_accuracy"]
        and 0.4 < expected["underlying_cause_accuracy"].value < 0.9
    )
    assert icd_model.score(documents, tmp_path / name).metrics == expected
    assert icd_model.tabulate(tmp_path / name, by="age,year") == icd_model.tabulate(results, by="age,year")


def test_fhir_marks_the_cause(tmp_path):
    source = write(tmp_path / "in.csv", "CauseOfDeathA,CauseOfDeathB\nN189,I10\n")
    icd_model.predict(french(), source, tmp_path / "out.ndjson", format="fhir")
    resources = map(json.loads, (tmp_path / "out.ndjson").read_text().splitlines())
    assert [x["code"]["coding"][0]["code"] for x in resources if "underlying-cause" in str(x["meta"])] == [
        "I12.0"
    ]


def test_part_two_may_have_the_name_that_us_certificates_give_it(tmp_path):
    document = only(tmp_path, "cause_a,Other significant conditions\nchoc septique,cancer du poumon\n")
    assert [(x.number, x.text) for x in document.lines] == [(1, "choc septique"), (6, "cancer du poumon")]
