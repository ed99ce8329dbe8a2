import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icd_model.codes.spelling import System
from icd_model.formats import limits
from icd_model.labels import codes_of, for_system
from tests.formats.files import account_of, brief, csv_text, read, refusal, workbook, write

ROWS = [
    ["id", "text", "codes"],
    ["007", 'Neumonía; niño, 38,5 ºC.\nTAC "normal", 5 µg', "J18.9; R50.9"],
    ["b", "Derivación", "0016 3E01"],
    ["c", "", ""],
]
CLEAN = [("007", ROWS[1][1], ["J18.9", "R50.9"]), ("b", "Derivación", ["0016", "3E01"]), ("c", "", None)]


@pytest.mark.parametrize("language", ["es", None])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_any_delimiter_and_encoding(tmp_path, delimiter, encoding, language):
    path = write(tmp_path / "A.CSV", csv_text(ROWS, delimiter, "\r\n"), encoding)
    assert brief(read(path, language=language)) == CLEAN


@pytest.mark.parametrize(
    "rows",
    [
        [["Informes, códigos"], ["Fecha:", "01/02/2024", ""], [], *ROWS],
        [["sep=;"], *ROWS],
        [ROWS[0], [], ROWS[1], ["", "", ""], *ROWS[2:], []],
        [["", *row, ""] for row in ROWS],
        [row[::-1] for row in ROWS],
        [*ROWS[:2], ROWS[0], *ROWS[2:]],
        [*ROWS, ["Total", "", "4"]],
    ],
    ids=["title", "sep", "empty rows", "empty columns", "order", "repeated header", "totals"],
)
def test_untidy_tables(tmp_path, rows):
    assert brief(read(write(tmp_path / "a.csv", csv_text(rows, ";")))) == CLEAN
    assert brief(read(workbook(tmp_path / "a.xlsx", Hoja1=rows))) == CLEAN


@pytest.mark.parametrize(
    "header",
    [
        [" ID ", "TEXT", "Codes"],
        ["Nº Episodio", "Informe de alta", "Códigos CIE-10"],
        ["NHC", "Texto del informe", "CIE10"],
        ["Numéro de séjour", "Compte rendu", "Codes CIM-10"],
        ["Ricovero", "Referto", "Codici"],
        ["Azonosító", "Zárójelentés", "BNO kód"],
        ["Номер", "Текст", "Код МКБ-10"],
        ["documentId", "noteText", "icd10_codes"],
    ],
)
def test_usual_column_names(tmp_path, header):
    assert brief(read(write(tmp_path / "a.csv", csv_text([header, *ROWS[1:]])))) == CLEAN


@pytest.mark.parametrize(
    ("language", "encoding", "text"),
    [("hu", "cp1250", "Tüdőgyulladás, szívműtét"), ("ru", "cp1251", "Пневмония"), ("fr", "cp1252", "Œdème")],
)
def test_the_language_picks_the_code_page(tmp_path, language, encoding, text):
    assert (
        read(write(tmp_path / "a.csv", f"id;text\n1;{text}\n", encoding), language=language)[0].text == text
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Острый инфаркт миокарда"),
        ("cp1252", "Été à Nîmes"),
        ("cp1252", "età"),
        ("cp1252", "5 µg, 38 ºC ¿sí?"),
    ],
)
def test_with_no_language_cyrillic_is_told_from_western(tmp_path, encoding, text):
    assert read(write(tmp_path / "a.csv", f"id;text\n1;{text}\n", encoding))[0].text == text


def test_a_chart_column_can_be_the_text(tmp_path):
    path = write(tmp_path / "a.csv", "NHC;Nombre;Historia clínica\n1;Ana Gil;Acude por tos seca\n")
    assert brief(read(path)) == [("1", "Acude por tos seca", None)]


@pytest.mark.parametrize(
    "cells", [["01/02/2024", "12/31/2023"], ["2/1/24", "31.12.2023"], ["45293", "20231231"]]
)
def test_dates_follow_their_column(tmp_path, cells):
    found = read(write(tmp_path / "a.csv", csv_text([["text", "date"], *(["x", cell] for cell in cells)])))
    assert [(str(x.date), x.year) for x in found] == [("2024-01-02", 2024), ("2023-12-31", 2023)]


def test_first_accent_far_into_the_file(tmp_path):
    rows = [ROWS[0], *([str(n), "tos " * 200, ""] for n in range(500)), ["z", "niño", ""]]
    assert read(write(tmp_path / "a.csv", csv_text(rows), "cp1252"))[-1].text == "niño"


def test_encoding_option(tmp_path):
    path = write(tmp_path / "a.csv", "id,text\n1,niño\n", "cp850")
    assert read(path, encoding="cp850")[0].text == "niño"
    assert "--encoding" in refusal(path, encoding="utf-8")
    assert "Unknown encoding" in refusal(path, encoding="klingon")


def test_excel_unicode_text_is_a_table(tmp_path):
    assert brief(read(write(tmp_path / "a.txt", csv_text(ROWS, "\t", "\r\n"), "utf-16"))) == CLEAN


@pytest.mark.parametrize("cell", ["i219", "I21.9", " I21,9", "I21.9†", "I21. 9", "I21.9 - Infarto, agudo"])
def test_one_code_however_spelled(tmp_path, cell):
    (document,) = read(write(tmp_path / "a.csv", csv_text([ROWS[0], ["1", "x", cell]])))
    assert codes_of(for_system(document, System.CM)) == {"I21.9"}


@pytest.mark.parametrize(
    "cell",
    ["I21,9,I10", "I21.9|I10", "I21.9\nI10", "['I21.9', 'I10']", "I21.9†I10*", "I21.9 (infarto) / I10"],
)
def test_several_codes_in_a_cell(tmp_path, cell):
    (document,) = read(write(tmp_path / "a.csv", csv_text([ROWS[0], ["1", "x", cell]])))
    assert codes_of(for_system(document, System.CM)) == {"I21.9", "I10"}


def test_columns_of_diagnoses_and_procedures(tmp_path):
    header = "Episodio;Informe;Diagnóstico principal;DX2;Procedimientos;Diagnóstico\n"
    (document,) = read(write(tmp_path / "a.csv", header + "1;tos;I219;E119;B020ZZZ;infarto agudo\n"))
    assert codes_of(for_system(document, System.CM)) == {"I21.9", "E11.9"}
    assert codes_of(for_system(document, System.PCS)) == {"B020ZZZ"}


def test_one_column_of_both_systems(tmp_path):
    procedures = {"BW20", "5A1D", "10D0", "0016", "B246ZZ4"}
    (document,) = read(
        write(tmp_path / "a.csv", f"id;text;codes\n1;tos;B20 S72.001A {' '.join(procedures)}\n")
    )
    assert codes_of(for_system(document, System.CM)) == {"B20", "S72.001A"}
    assert codes_of(for_system(document, System.PCS)) == procedures


def test_a_row_a_code(tmp_path):
    path = write(tmp_path / "a.csv", "id,text,code\n1,tos,R05\n2,hta,I10\n,,E11.9\n1,tos,R50.9\n1,,J18.9\n")
    assert brief(read(path)) == [("1", "tos", ["R05", "R50.9", "J18.9"]), ("2", "hta", ["I10", "E11.9"])]


@pytest.mark.parametrize("labels", ["1\tR05\n\n1\tI10\n", "episodio;códigos\n1;R05, I10\n", "1,R05,I10\n"])
def test_a_separate_label_file(tmp_path, labels):
    path = write(tmp_path / "a.csv", "id,text\n1,tos\n2,sano\n")
    found = read(path, labels=str(write(tmp_path / "labels.csv", labels)))
    assert brief(found) == [("1", "tos", ["R05", "I10"]), ("2", "sano", None)]


@pytest.mark.parametrize(
    "labels",
    ["doc1\tR05\ndoc2\tN39.0\n", "doc1\tDIAGNOSTICO\tr05\ttos\t0 1\ndoc2\tDIAGNOSTICO\tn39.0\tCR\t0 1\n"],
)
def test_data_that_reads_like_column_names_is_no_header(tmp_path, labels):
    path = write(tmp_path / "a.csv", "id,text\ndoc1,informe\ndoc2,texto 2\n")
    found = read(path, labels=str(write(tmp_path / "labels.tsv", labels)))
    assert [codes_of(for_system(document, System.CM)) for document in found] == [{"R05"}, {"N39.0"}]


def test_a_label_for_no_document(tmp_path):
    labels = write(tmp_path / "labels.csv", "id,code\n1,R05\n9,I10\n")
    message = refusal(write(tmp_path / "a.csv", "id,text\n1,tos\n"), labels=str(labels))
    assert "labels.csv, row 3: the label is for no document" in message


def test_sheets_of_months_and_of_labels(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx",
        Portada=[["Hospital"]],
        Enero=[["id", "texto"], [1, "tos"]],
        Febrero=[["id", "texto"], [2.0, "hta"]],
        Codigos=[["id", "código"], [2, "I10"]],
    )
    assert brief(read(path)) == [("1", "tos", None), ("2", "hta", ["I10"])]
    assert brief(read(path, sheet="enero")) == [("1", "tos", None)]
    assert "Enero, Febrero" in refusal(path, sheet="Marzo")


def test_numbers_shown_with_zeros_keep_them(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", S=[ROWS[0], [7, "a_x000D_\nb", 16]]))
    book.active["A2"].number_format = "000"
    book.active["C2"].number_format = "0000"
    book.save(tmp_path / "a.xlsx")
    assert brief(read(tmp_path / "a.xlsx")) == [("007", "a\r\nb", ["0016"])]


def test_named_columns(tmp_path):
    path = write(tmp_path / "a.csv", "Listado\nA;B;C;D\n1;tos;R05;I10\n")
    assert "--text-column" in refusal(path)
    assert brief(read(path, id_column="a", text_column="B", codes_column="C,D")) == [
        ("1", "tos", ["R05", "I10"])
    ]


def test_full_rows_above_the_header_are_not_passed_over_silently(tmp_path):
    assert len(read(write(tmp_path / "a.csv", "1,tos\nid,text\n2,hta\n"))) == 1
    assert "rows above row 2 were taken for a title" in account_of(tmp_path / "a.csv").notes[0]


def test_one_column_of_texts_is_numbered(tmp_path):
    path = write(tmp_path / "a.csv", "texto\nfiebre, tos\ndolor, disnea\n")
    assert brief(read(path)) == [("1", "fiebre, tos", None), ("2", "dolor, disnea", None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,nombre,xyz\n1,SECRETO,tos\n", "no known text column"),
        ("SECRETO,informe\nOtro,tos\n", "--id-column"),
        ("código,texto,cie10\n00123,SECRETO,R05\n", "--id-column"),
        ("caso,registro,texto\n1,2,SECRETO\n", "--id-column"),
        ("1,SECRETO,R05\n2,tos,R05\n", "no header row"),
        ("id,text,codes\n1,SECRETO,R05\n\n1,tos,R05\n", "row 4: the id is also that of a.csv, row 2"),
        ("id,text\n1,SECRETO\n1,SECRETO\n", "row 3: the id is also"),
        ("id,text\n,SECRETO\n2,tos\n,dolor\n", "row 2; a.csv, row 4: the id is empty"),
        ("id,text\n1,tos, SECRETO\n", "row 2: the row does not have"),
        ("id,text,codes\n1,tos\nSECRETO,R05\n", "row 2; a.csv, row 3: the row does not have"),
        ('id,text\n1,"SECRETO\n2,tos\n', "row 2: a quote opens"),
        ("id,text,codes\n1,tos,SECRETO\n", "row 2: a value is not an ICD-10 code"),
        ("id,text,codes\n1,SECRETO,I2\n", "row 2: a value is not"),
        ("id,text\n", "holds no documents"),
        ("", "holds no documents"),
        ("%PDF-1.4 SECRETO", "a.csv is a PDF file"),
        ("id,text\n1,\0\0SECRETO", "binary"),
    ],
)
def test_bad_tables_name_the_cause_and_no_text(tmp_path, content, cause):
    message = refusal(write(tmp_path / "a.csv", content))
    assert cause in message
    assert "SECRETO" not in message


def test_bad_codes_do_not_stop_coding(tmp_path):
    path = write(tmp_path / "a.csv", "id,text,codes\n1,tos,pendiente\n")
    assert brief(read(path, ignore_labels=True)) == [("1", "tos", None)]


@pytest.mark.parametrize("name", ["a.pdf", "a.DOCX", "a.xls", "a.xlsx", "a.zip"])
def test_binaries_are_refused_by_name(tmp_path, name):
    assert name in refusal(write(tmp_path / name, b"\x01\x02"))


def test_a_document_past_the_limit(tmp_path):
    text = "a" * (limits.DOCUMENT_CHARACTERS + 1)
    for name, content in {
        "a.csv": f"id,text\n1,{text}",
        "a.txt": text,
        "a.jsonl": f'{{"id":1,"text":"{text}"}}',
    }.items():
        assert "over the limit of 2,000,000" in refusal(write(tmp_path / name, content))


@pytest.mark.parametrize(
    ("language", "cells", "meant"),
    [
        ("es", ["H", "M"], ["male", "female"]),
        ("es", ["M", "F"], ["male", "female"]),
        ("es", ["M", "Varón"], [None, "male"]),
        ("hu", ["F", "N"], ["male", "female"]),
        ("fr", ["1", "2", "9"], ["male", "female", None]),
        ("ru", ["М", "Женский"], ["male", "female"]),
    ],
)
def test_sex_is_read_with_the_rest_of_its_column(tmp_path, language, cells, meant):
    path = write(tmp_path / "a.csv", csv_text([["text", "sexo"], *(["x", cell] for cell in cells)]))
    assert [document.sex for document in read(path, language=language)] == meant


def test_age_and_date(tmp_path):
    path = write(
        tmp_path / "a.csv", "id;texto;Edad;Fecha de alta\n1;x;6 meses;01/02/2024\n2;x;4,5;2023-12-31 10:00\n"
    )
    first, second = read(path, language="es")
    assert (first.age, first.date) == (0.5, datetime.date(2024, 2, 1))
    assert (second.age, second.date) == (4.5, datetime.date(2023, 12, 31))
    unsure = read(path, language="en")[0]
    assert (unsure.date, unsure.year) == (None, 2024)
    assert [document.id for document in read(path, years="-2023")] == ["2"]
    assert "not a range of years" in refusal(path, years="2024-2020")


def test_jsonl(tmp_path):
    lines = [
        '{"ID": 7, "Texto": "tos", "codes": "R05; I10", "sex": "female", "age": 3}',
        "",
        '{"id": "007", "text": "", "codes": []}',
        '{"id": "c", "text": "rx", "codes": [{"code": "B020ZZZ", "system": "pcs"}]}',
        '{"id": "d", "text": "a\u2028b"}',
    ]
    found = read(write(tmp_path / "a.jsonl", "\r\n".join(lines), "utf-8-sig"))
    assert brief(found) == [
        ("7", "tos", ["R05", "I10"]),
        ("007", "", []),
        ("c", "rx", ["B020ZZZ"]),
        ("d", "a\u2028b", None),
    ]
    assert (found[0].sex, found[0].age, found[2].labels[0].system) == ("female", 3, System.PCS)


@pytest.mark.parametrize(
    "line",
    [
        '{"id": 1, "text": "SECRETO"}',
        '{"id": 2, "text": "SECRETO',
        '{"id": 2}',
        '{"id": 2, "text": "", "codes": [5]}',
    ],
)
def test_a_bad_json_line_is_named(tmp_path, line):
    message = refusal(write(tmp_path / "a.jsonl", f'{{"id": 1, "text": "tos"}}\n{line}\n'))
    assert "a.jsonl, line 2" in message
    assert "SECRETO" not in message


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    texts=st.lists(st.text('añ ,;|\t"\n\r😀', max_size=12), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_text_comes_back_untouched(tmp_path_factory, texts, delimiter):
    rows = [["id", "text"], *([f"d{n}", text] for n, text in enumerate(texts))]
    path = write(tmp_path_factory.getbasetemp() / "any.csv", csv_text(rows, delimiter, "\r\n"))
    assert [document.text for document in read(path, language="es")] == texts
