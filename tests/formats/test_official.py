"""CDC's and CMS's files, in small copies of their layouts."""

import datetime
from zipfile import ZipFile

import pytest

import icd_model
from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.formats.terminology.indexes import read_indexes
from tests.formats.files import write

ROWS = {
    "A0471": "Enterocolitis, recurrent",
    "A0472": "Enterocolitis, not specified as recurrent",
    "C3490": "Malignant neoplasm of unspecified part of unspecified lung",
    "R510": "Headache with orthostatic component",
    "R519": "Headache, unspecified",
}
ORDER = "".join(
    f"{n:05} {code:<7} 1 {text[:20]:<60} {text}\r\n" for n, (code, text) in enumerate(ROWS.items())
)
INDEX = """<ICD10CM.index><letter>
<mainTerm><title>Headache<nemod>(daily)</nemod></title><code>R51</code>
  <term><title>postural, upright</title><code>R51.0</code></term></mainTerm>
<mainTerm><title>Hemicrania</title><see>Headache</see></mainTerm>
<mainTerm><title>Pulmonary blastoma</title>
<see>Neoplasm, lung, malignant</see></mainTerm></letter></ICD10CM.index>"""
NEOPLASMS = """<ICD10CM.index><indexHeading><head>Neoplasm</head></indexHeading>
<letter><mainTerm><title>Neoplasm</title>
<term><title>lung</title><cell>C34.9-</cell><cell>-</cell></term></mainTerm></letter></ICD10CM.index>"""
TABULAR = """<ICD10CM.tabular><version>2024</version>
<chapter><section><diag><name>W19</name><desc>Fall</desc>
<inclusionTerm><note>Tumble</note></inclusionTerm><excludes1><note>dive (W16.-)</note></excludes1>
<sevenChrDef><extension char="A">initial encounter</extension></sevenChrDef>
</diag></section></chapter></ICD10CM.tabular>"""


def axes(*labels):
    return "".join(f'<axis><label code="{label[0]}">{label[1:]}</label></axis>' for label in labels)


PROCEDURES = (
    f"<ICD10PCS.tabular><pcsTable>{axes('0Surgical', 'DGastrointestinal', 'TResection')}"
    f"<pcsRow>{axes('JAppendix', '0Open', 'ZNo Device', 'ZNo Qualifier')}</pcsRow>"
    "</pcsTable></ICD10PCS.tabular>"
)
PROCEDURE_INDEX = """<ICD10PCS.index><letter>
<mainTerm><title>Appendectomy</title>
<see>Resection, Appendix<codes>0DTJ</codes></see></mainTerm></letter></ICD10PCS.index>"""
KEY = """<ICD10PCS.definitions><section code="0"><axis pos="4">
<terms><title>Appendix</title>
<includes>Vermiform process</includes></terms></axis></section></ICD10PCS.definitions>"""


def zipped(path, **members):
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_dot_", "."), content)
    return path


def first(model, text):
    return model.code([text])[0].codes[0].code


def test_an_order_file_is_read_from_its_zip_with_its_year(tmp_path):
    path = zipped(
        tmp_path / "cms.zip", icd10cm_order_2026_dot_txt=ORDER, addenda_dot_txt="Add: R51", a_dot_pdf="%PDF"
    )
    table = read_code_table(str(path), None)
    assert table.system is System.CM and table.descriptions["C34.90"] == ROWS["C3490"]
    assert table.valid == (datetime.date(2025, 10, 1), datetime.date(2026, 9, 30))
    codes = write(tmp_path / "codes.txt", "".join(f"{code:<7} {text}\n" for code, text in ROWS.items()))
    assert read_code_table(str(codes), System.CM).descriptions == table.descriptions


def test_a_tabular_list_gives_seventh_characters_and_notes(tmp_path):
    table = read_code_table(str(write(tmp_path / "tabular.xml", TABULAR)), System.CM)
    assert table.descriptions["W19.XXXA"] == "Fall, initial encounter"
    assert (table.synonyms, table.excludes1) == ({"W19": ("Tumble",)}, {"W19": ("W16",)})


def test_an_entry_is_its_whole_path_and_follows_its_cross_reference(tmp_path):
    path = zipped(tmp_path / "cdc.zip", index_dot_xml=INDEX, neoplasm_dot_xml=NEOPLASMS)
    assert set(read_indexes([path], System.CM).entries) >= {
        ("R51.0", "Headache (daily), postural upright"),
        ("R51.0", "Hemicrania, postural upright"),
        ("C34.9", "malignant, Neoplasm, lung"),
        ("C34.9", "Pulmonary blastoma"),
    }
    model = icd_model.train(codes=write(tmp_path / "order.txt", ORDER), index=path)
    assert (first(model, "Hemicrania"), first(model, "Pulmonary blastoma")) == ("R51.9", "C34.90")
    assert model.trained.code_set.index is None


def test_procedures_come_from_the_tables_the_index_and_the_key(tmp_path):
    path = zipped(
        tmp_path / "pcs.zip", tables_dot_xml=PROCEDURES, index_dot_xml=PROCEDURE_INDEX, key_dot_xml=KEY
    )
    model = icd_model.train(codes=path, index=path)
    assert first(model, "Appendectomy") == first(model, "Resection of the vermiform process") == "0DTJ0ZZ"


def test_conversions_lead_to_the_least_particular_new_code(tmp_path):
    rows = "Current code,Effective,Previous\nA04.71,2017,A04.7\nA04.72,2017,A04.7\n"
    rows += "R51.0,2020,R51\nR51.9,2020,R51\n"
    order, conversions = write(tmp_path / "order.txt", ORDER), write(tmp_path / "conversions.csv", rows)
    assert read_code_table(str(order), None, conversions=conversions).conversions == {
        "A04.7": "A04.72",
        "R51": "R51.9",
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"codes": "icd10pcs"}, "from CMS"),
        ({"codes": "index.xml"}, "--index"),
        ({"codes": "order.txt", "system": "pcs"}, "of the system cm"),
        ({"codes": "order.txt", "index": "order.txt"}, "no official index"),
        ({"codes": "order.txt", "index": "cut.xml"}, "damaged"),
    ],
)
def test_the_wrong_file_is_named(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    for name, content in (("index.xml", INDEX), ("order.txt", ORDER), ("cut.xml", INDEX[:-30])):
        write(tmp_path / name, content)
    with pytest.raises(UserError, match=cause):
        icd_model.train(**options)
