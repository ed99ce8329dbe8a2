import pytest

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.detect import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.records.documents import Term
from tests.formats.files import csv_text, workbook, write

ROWS = [["A00", "Cólera"], ["L81.3", '"Café con leche", manchas']]


def table(path, system=System.WHO, language="es"):
    return read_code_table(str(path), system, ReadOptions(language=language))


def test_every_way_to_save_a_table_gives_one_edition(tmp_path):
    untidy = [["Tabla"], ["Capítulo", "Descripción", "Código"], ["I", "Infecciones", "A00-B99"]]
    untidy += [["I", wording, code.replace(".", "").lower()] for code, wording in ROWS]
    found = [
        table(write(tmp_path / "t.tsv", "".join(f"{code}\t{wording}\n" for code, wording in ROWS))),
        table(write(tmp_path / "t.csv", csv_text([["I", "Infecciones"], *ROWS], ";", "\r\n"), "cp1252")),
        table(workbook(tmp_path / "t.xlsx", Notas=[["Edición"]], Tabla=untidy)),
    ]
    assert found[0] == found[1] == found[2]
    assert list(found[0].descriptions) == ["A00", "L81", "L81.3"]
    assert found[0].describe("L81.3") == ROWS[1][1]
    assert table(write(tmp_path / "t.tsv", "A00\tCólera\n")).edition != found[0].edition


@pytest.mark.parametrize("header", ["", "code\tEspañol\tEnglish\n"])
def test_the_language_picks_the_column(tmp_path, header):
    path = write(tmp_path / "t.tsv", header + "0016\t\t\n0016070\tDerivación\tBypass\n3E01\t\t\nDHYB\t\t\n")
    assert table(path, System.PCS, "en").describe("0016") == "Bypass"
    assert table(path, System.PCS).descriptions == {
        "0016": "Derivación",
        "0016070": "Derivación",
        "3E01": "",
        "DHYB": "",
    }


def test_a_repeated_code_gives_a_synonym(tmp_path):
    assert table(write(tmp_path / "t.tsv", "I10\tHipertensión\nI10\tHTA\n")).synonyms == {"I10": ("HTA",)}


@pytest.mark.parametrize(
    ("content", "system"),
    [("0016070\tBypass\n", System.WHO), ("A00.0\tCholera\n", System.PCS), ("", System.WHO)],
)
def test_a_table_of_another_system(tmp_path, content, system):
    with pytest.raises(UserError, match="Check --system"):
        table(write(tmp_path / "t.tsv", content), system)


def test_installed_tables():
    cm = read_code_table("icd10cm", None)
    assert cm.describe("W19.XXXA") == "Unspecified fall, initial encounter"
    assert "high blood pressure" in cm.synonyms["I10"]
    assert "E11" in cm.excludes1["E10"]
    assert "B20" in cm
    assert not any("-" in code for code in cm.descriptions)
    who = read_code_table("icd10", None)
    assert (who.system, who.edition, who.describe("A00")) == (System.WHO, "ICD-10 2019", "Cholera")
    with pytest.raises(UserError, match="of the system who"):
        read_code_table("icd10", System.PCS)


@pytest.mark.parametrize(
    "content",
    [
        "DiagnosisText;Icd1;IcdC;Icd2\nHTA;I100;X99;NULL\nchoc; sepsis;R579;;A419\nsans code;NULL;;\n",
        "code\tterme\nI100\tHTA\nR579 A419\tchoc; sepsis\n",
        "HTA\tI100\nchoc; sepsis\tR579, A419\n",
    ],
)
def test_dictionaries(tmp_path, content):
    expected = [Term("HTA", ("I100",)), Term("choc; sepsis", ("R579", "A419"))]
    assert read_dictionary(write(tmp_path / "d.csv", content)) == expected


def test_a_bad_dictionary_row(tmp_path):
    with pytest.raises(UserError, match="row 3: a value is not"):
        read_dictionary(write(tmp_path / "d.csv", "DiagnosisText;Icd1\nHTA;I10\nHTA;I1\n"))
