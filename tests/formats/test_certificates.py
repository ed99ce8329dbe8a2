import msgspec
import pytest

from icd_model.errors import UserError
from icd_model.formats.export.options import ExportOptions, Format
from icd_model.formats.export.writers import write_results
from icd_model.records.documents import Document, without_line_codes
from icd_model.records.results import RankedCode, Result
from tests.formats.files import (
    ALIGNED_HEADER,
    DATA,
    account_of,
    needs_data,
    read,
    refusal,
    remarks,
    workbook,
    write,
    zipped,
)

ALIGNED = ALIGNED_HEADER + (
    "01;2014;1;85;2;1;choc; sepsis;3;2;1-1;choc;R579\n"
    '02;2013;2;70;1;1;"HTA; AVC";NULL;NULL;1-1;HTA;I100\n'
    "01;2014;1;85;2;1;choc; sepsis;3;2;1-2;sepsis;A419\n"
    "01;2014;1;85;2;6;néant;NULL;NULL;NULL;NULL;NULL\n"
)
RAW = {
    "Brutes.csv": "DocID;YearCoded;LineID;RawText;IntervalText\n1;2015;1;età;2 anni\n1;2015;2;NULL;\n",
    "Calculees.csv": "DocID;YearCoded;LineID;Rank;StandardText;ICD10\n1;2015;3;1;;R54\n9;2015;1;1;;I10\n",
    "Ident_IT.csv": "DocID;YearCoded;Gender;Age;Causa\n1;2015;2;95;R54\n",
}
MEDCOD = "CertificateKey;LineNb;TextLine;CodeLine;IntervalLine;Own\nK1;0;- choc;;2 j;x\nK1;5;;;;y\n"
IDENT = "CertificateKey;Name;Address;Age;Sex;UCCode;FreeText\nK1;SECRETO;1 rue SECRETO;80;1;I219;\n"


def exported(documents, codes, tmp_path, out_format, **options):
    # Documents come back from the database as JSON.
    documents = msgspec.json.decode(msgspec.json.encode(documents), type=list[Document])
    coded = [(document, [Result(document.id, "m", codes.get(document.id, []))]) for document in documents]
    write_results(coded, tmp_path / "out.csv", ExportOptions(format=out_format, **options))
    rows = [row.rpartition(";") for row in (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()]
    assert [status for _, _, status in rows] == ["Status"] + ["needs-review"] * (len(rows) - 1)
    return [row for row, _, _ in rows]


def cause(code, line, position, assigned=True):
    return RankedCode(code, "titre", 0.9, assigned, line=line, position=position, term="terme")


def test_aligned(tmp_path):
    first, second = read(write(tmp_path / "a.csv", ALIGNED))
    assert (first.id, first.sex, first.age, first.year) == ("01", "male", 85, 2014)
    assert [(x.number, x.text, x.interval) for x in first.lines] == [
        (1, "choc; sepsis", "3 2"),
        (6, "néant", None),
    ]
    assert [(x.code, x.line, x.standard_text) for x in first.labels] == [
        ("R579", 1, "choc"),
        ("A419", 1, "sepsis"),
    ]
    assert (second.text, second.sex) == ("HTA; AVC", "female")


def test_aligned_rows_come_back_with_codes_in_reading_order(tmp_path):
    codes = {"01": [cause("A41.9", 1, 2), cause("R57.9", 1, 1), cause("I10", 1, None, assigned=False)]}
    assert exported(read(write(tmp_path / "a.csv", ALIGNED)), codes, tmp_path, Format.CLEF_ALIGNED) == [
        ALIGNED_HEADER.strip(),
        '01;2014;1;85;2;1;"choc; sepsis";3;2;1-1;terme;R579',
        '01;2014;1;85;2;1;"choc; sepsis";3;2;1-2;terme;A419',
        "01;2014;1;85;2;6;néant;NULL;NULL;;;",
        '02;2013;2;70;1;1;"HTA; AVC";NULL;NULL;;;',
    ]


def test_columns_in_any_case_and_order_are_carried_through(tmp_path):
    (document,) = read(write(tmp_path / "a.csv", "rawtext;Own;LINEID;gender;docid\nHTA;x;1;1;7\n"))
    assert document.labels is None
    assert exported(
        [document], {"7": [cause("A09.H0", 1, 1)]}, tmp_path, Format.CLEF_ALIGNED, dotted=True
    ) == [
        "rawtext;Own;LINEID;gender;docid;CauseRank;StandardText;ICD10",
        "HTA;x;1;1;7;1-1;terme;A09.H0",
    ]


def test_unquoted_semicolons_in_the_standard_text_too(tmp_path):
    (document,) = read(write(tmp_path / "a.csv", ALIGNED_HEADER + "1;2014;1;85;2;1;a;b;;;1-1;c;d;e;I10\n"))
    assert (document.text, document.labels[0].standard_text, document.labels[0].code) == (
        "a;b",
        "c;d;e",
        "I10",
    )


def test_raw(tmp_path):
    for name, content in RAW.items():
        write(tmp_path / "raw" / name, content, "latin-1")
    (document,) = read(tmp_path / "raw", language="it", primary_cause_column="causa")
    assert (document.text, document.sex, document.age, document.primary_cause) == (
        "età\n",
        "female",
        95,
        "R54",
    )
    assert [(label.code, label.line) for label in document.labels] == [("R54", None)]
    assert remarks(account_of(tmp_path / "raw").left_out) == {"gold rows of certificates with no lines": 1}
    assert exported([document], {"1": [cause("R54", 1, 1)]}, tmp_path, Format.CLEF_RAW) == [
        "DocID;YearCoded;LineID;Rank;StandardText;ICD10;IntervalText",
        "1;2015;1;1;terme;R54;2 anni",
        "1;2015;2;;;;",
    ]


def test_a_number_used_again_in_another_year_is_another_certificate(tmp_path):
    path = write(tmp_path / "a.csv", "DocID;YearCoded;LineID;RawText\n1;2013;1;HTA\n1;2014;1;AVC\n")
    assert [(x.id, x.text) for x in read(path)] == [("1/2013", "HTA"), ("1/2014", "AVC")]
    assert exported(read(path), {}, tmp_path, Format.CLEF_RAW)[1:] == ["1;2013;1;;;", "1;2014;1;;;"]


@pytest.mark.parametrize("row", ["1;2014;1;AVC", ";2014;2;AVC", "1;2014;x;AVC", "1;2014"])
def test_a_bad_line_is_reported(tmp_path, row):
    assert "row 3" in refusal(
        write(tmp_path / "a.csv", f"DocID;YearCoded;LineID;RawText\n1;2014;1;HTA\n{row}\n")
    )


def test_iris_gets_its_own_rows_back(tmp_path):
    (document,) = read(zipped(tmp_path / "lot.zip", {"LotMedCod.csv": MEDCOD, "LotIdent.csv": IDENT}))
    assert (document.sex, document.age, document.primary_cause, document.labels) == ("male", 80, "I219", None)
    assert [line.number for line in document.lines] == [1, 6]
    rows = exported([document], {"K1": [cause("R57.9", 1, 1), cause("I10", 1, 2)]}, tmp_path, Format.IRIS)
    assert rows == [f"{MEDCOD.splitlines()[0]};CodeOnly", "K1;0;- choc;R579 I10;2 j;x;1", "K1;5;;;;y;0"]


@pytest.mark.parametrize("kind", ["folder", "txt", "zip", "workbook", "joined"])
def test_names_and_addresses_are_never_stored(tmp_path, tmp_path_factory, kind):
    tables = {"MedCod.csv": MEDCOD, "Ident.csv": IDENT}
    if kind == "folder":
        write(tmp_path / "MedCod.csv", MEDCOD)
        source = write(tmp_path / "Ident.csv", IDENT).parent
    elif kind == "txt":
        source = zipped(tmp_path / "lot.zip", {"MedCod.txt": MEDCOD, "Ident.txt": IDENT})
    elif kind == "zip":
        source = zipped(tmp_path / "lot.zip", tables)
    elif kind == "workbook":
        sheets = {name[:-4]: [row.split(";") for row in text.splitlines()] for name, text in tables.items()}
        source = workbook(tmp_path / "lot.xlsx", **sheets)
    else:
        source = write(tmp_path / "a.csv", "CertificateKey;Name;LineNb;TextLine\nK1;SECRETO;0;choc\n")
    stored = write(
        tmp_path_factory.mktemp("kept") / "a.jsonl", msgspec.json.Encoder().encode_lines(read(source))
    )
    assert b"choc" in stored.read_bytes()
    assert b"SECRETO" not in stored.read_bytes()
    assert read(stored) == read(source)


def test_ident_alone_is_refused(tmp_path):
    assert "has no certificate text" in refusal(write(tmp_path / "Ident.csv", IDENT))


def test_a_report_has_no_certificate_layout(tmp_path):
    with pytest.raises(UserError, match="not a certificate"):
        exported([Document("a", "tos")], {}, tmp_path, Format.IRIS)


@needs_data
def test_real_lines_out_equal_lines_in(tmp_path):
    documents = read(DATA / "short-texts" / "ru" / "train.csv")
    assert len(exported(documents, {}, tmp_path, Format.CLEF_ALIGNED)) - 1 == 2470
    assert [x.lines for x in read(tmp_path / "out.csv")] == [without_line_codes(x).lines for x in documents]
