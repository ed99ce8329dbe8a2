"""Files as people really save them. Each in `cases/` stands for a kind, and others of that kind follow it."""

import csv
import datetime

import openpyxl
import pytest
import xlsxwriter

import icd_model
from icd_model import sample
from icd_model.codes.spelling import System
from icd_model.labels import codes_of, for_system
from icd_model.records.passages import passages_of
from tests.formats.files import (
    CASES,
    account_of,
    brief,
    csv_text,
    read,
    refusal,
    remarks,
    workbook,
    write,
    zipped,
)


def texts(path, **options):
    return [document.text for document in read(path, **options)]


def codes(path, system=System.CM):
    return [sorted(codes_of(for_system(document, system))) for document in read(path)]


def table(tmp_path, *rows):
    return write(tmp_path / "a.csv", csv_text(rows, ";"))


def test_each_column_of_prose_is_a_section():
    [document] = read(CASES / "sections.csv")
    assert document.converted and document.text == (
        "Antecedentes:\nHTA y diabetes mellitus tipo 2\n\n"
        "Evolución:\nBuena evolución durante el ingreso en planta\n\n"
        "Juicio clínico:\nNeumonía adquirida en la comunidad"
    )
    assert texts(CASES / "sections.csv", text_column="Antecedentes") == ["HTA y diabetes mellitus tipo 2"]


def test_prose_is_told_from_names_wards_and_descriptions_of_codes(tmp_path):
    row = {
        "id": "1",
        "Paciente": "María del Carmen Zebulon López",
        "Hospital": "Hospital universitario de la zona norte",
        "Informe": "Acude por tos.",
        "Xyz": "Se añade una neumonía basal derecha",
        "Alergias": "no",
        "Código": "R05",
        "Descripción": "Tos sin otra especificación clínica",
    }
    [document] = read(table(tmp_path, row, row.values()))
    assert (
        document.text
        == "Informe:\nAcude por tos.\n\nXyz:\nSe añade una neumonía basal derecha\n\nAlergias: no"
    )
    assert list(document.cells) == ["Hospital", "Descripción"]


@pytest.mark.parametrize(
    "name",
    ["Nombre", "Apellidos", "patient_name", "Prénom", "Cognome", "Beteg neve", "ФИО", "Dirección", "Adresse",
     "Indirizzo", "Lakcím", "Адрес", "Teléfono", "DNI", "homeAddress", "Fecha de nacimiento"],
)  # fmt: skip
def test_names_and_addresses_are_dropped(tmp_path, name):
    value = "Zebulon de la calle mayor número siete"
    paths = [
        table(tmp_path, ["id", name, "texto"], ["1", value, "tos"]),
        write(tmp_path / "a.jsonl", f'{{"id": 1, "{name}": "{value}", "text": "tos"}}'),
        write(tmp_path / "b.csv", f"DocID;{name};LineID;RawText\n1;{value};1;tos\n"),
    ]
    for path in paths[: 2 if "nacimiento" in name else 3]:
        assert texts(path) == ["tos"] and "Zebulon" not in repr(read(path))


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Episodio", {}),
        ("encounter_id", {}),
        ("HADM_ID", {}),
        ("Séjour", {}),
        ("Xyz", {"stay_column": "xyz"}),
    ],
)
@pytest.mark.parametrize("has_note_ids", [True, False])
def test_the_notes_of_a_stay_are_one_document(tmp_path, header, options, has_note_ids):
    rows = [
        ["note_id", header, "Tipo", "Texto", "CIE-10"],
        ["1", "100", "Ingreso", "Acude por tos seca.", "R05"],
        ["2", "200", "Alta", "Cefalea.", ""],
        ["3", "100", "Alta", "Neumonía basal derecha.", "J18.9"],
    ]
    assert brief(read(table(tmp_path, *(row[not has_note_ids :] for row in rows)), **options)) == [
        ("100", "Ingreso:\nAcude por tos seca.\n\nAlta:\nNeumonía basal derecha.", ["R05", "J18.9"]),
        ("200", "Cefalea.", None),
    ]


def test_notes_keep_their_ids_if_no_stay_has_two_or_if_the_user_says_so(tmp_path):
    path = table(tmp_path, ["id", "episodio", "texto"], ["a", "1", "Tos."], ["b", "2", "Asma."])
    assert [document.id for document in read(path)] == ["a", "b"]
    path = table(tmp_path, ["id", "episodio", "texto"], ["a", "1", "Tos."], ["b", "1", "Asma."])
    assert [document.id for document in read(path, id_column="id")] == ["a", "b"]


@pytest.mark.parametrize("column", ["NHC", "Sexo"])
def test_two_patients_are_never_joined(tmp_path, column):
    path = table(tmp_path, ["episodio", column, "texto"], ["7", "1", "Tos."], ["7", "2", "Asma."])
    assert "row 3: the id is also that of a.csv, row 2, which is another patient's" in refusal(path)


def test_every_sheet_is_read_whatever_it_calls_its_text():
    assert len(read(CASES / "months.xlsx")) == 11
    assert len(account_of(CASES / "months.xlsx").sheets_used) == 3


def test_a_sheet_that_may_hold_reports_is_refused_and_a_cover_is_listed(tmp_path):
    sheets = {"Portada": [["Altas de enero"]], "Enero": [["id", "texto"], [1, "tos"]]}
    assert account_of(workbook(tmp_path / "a.xlsx", **sheets)).sheets_unused == [
        "a.xlsx, sheet Portada (neither documents nor labels)"
    ]
    path = workbook(tmp_path / "a.xlsx", **sheets, Otros=[["Xy", "Zw"], ["b7", "Neumonía muy grave"]])
    assert "sheet Otros" in refusal(path)
    assert len(read(path, sheet="Portada, Enero")) == 1


def test_a_hidden_sheet_is_listed_and_not_read():
    assert [document.id for document in read(CASES / "hidden-sheet.xlsx")] == ["m1"]
    assert account_of(CASES / "hidden-sheet.xlsx").sheets_unused == [
        "hidden-sheet.xlsx, sheet febrero (hidden)"
    ]


def test_a_member_of_no_known_kind_is_refused_by_name(tmp_path):
    assert "e.xml is not a kind of file" in refusal(CASES / "mixed3.zip")
    path = zipped(
        tmp_path / "a.zip", {"a.txt": "Tos.", "b.text": "Asma.", "c.html": "<p>Gota</p>", "README": "."}
    )
    assert (texts(path), account_of(path).files_unused) == (["Tos.", "Asma.", "Gota"], ["README"])


@pytest.mark.parametrize("language", ["es", None])
def test_garbled_accents_give_the_clean_text_or_the_row(language):
    for name in ("mojibake.csv", "cp850.csv"):
        assert texts(CASES / name, language=language) == ["Neumonía, hipertensión y migraña"]
    assert "stray-byte.csv, line 3" in refusal(CASES / "stray-byte.csv", language=language)


@pytest.mark.parametrize(
    ("language", "encoding", "text"),
    [
        ("fr", "cp850", "Fièvre élevée, œdème et dyspnée après une hémorragie".replace("œ", "oe")),
        ("es", "mac-roman", "Neumonía, hipertensión, vómitos y migraña"),
        ("hu", "cp852", "Tüdőgyulladás és szívelégtelenség"),
        ("ru", "cp866", "Острый инфаркт миокарда"),
    ],
)
def test_the_code_pages_of_dos_and_the_mac(tmp_path, language, encoding, text):
    assert texts(write(tmp_path / "a.csv", f"id;text\n1;{text}\n", encoding), language=language) == [text]


@pytest.mark.parametrize("read_as", ["utf-8", "latin-1", "cp1251"])
@pytest.mark.parametrize("text", ["отёк лёгких, «острый»", "тромбоз вен"])
def test_cyrillic_is_mended_only_where_it_was_garbled(tmp_path, text, read_as):
    assert texts(write(tmp_path / "a.txt", text.encode().decode(read_as))) == [text]


def test_a_garbled_header_and_garbled_lines(tmp_path):
    def garbled(name, content):
        return write(tmp_path / name, content.encode().decode("cp1252"))

    assert codes(garbled("a.csv", "id;evolución;código\n1;tos;R05\n")) == [["R05"]]
    assert texts(garbled("b.csv", "DocID;LineID;RawText\n1;1;arrêt cardiaque\n")) == ["arrêt cardiaque"]


def test_markup_in_a_column_gives_its_plain_text():
    assert texts(CASES / "html.csv") == ["No presenta fiebre.", "Neumonía e hipertensión", "Neumonía"]


def test_a_first_row_of_data_is_not_quoted():
    message = refusal(CASES / "no-header.csv")
    assert "header" in message and not any(word in message for word in ("Nombre", "Apellido", "VIH"))


def test_a_quote_that_swallows_rows_is_refused_and_a_text_of_several_lines_is_not(tmp_path):
    assert "quote.csv, row 2: a quote" in refusal(CASES / "quote.csv")
    swallowed = write(tmp_path / "a.csv", 'nhc,text,age\nA17,"Cough,4\nA903,Says wheezy",5\n')
    assert "a.csv, row 2: a quote" in refusal(swallowed)
    assert len(read(write(tmp_path / "a.csv", 'id,text\n1,"Dosis:\n12,5 mg"\n'))) == 1


def test_formulas_with_no_result_and_errors_are_refused_with_their_cell(tmp_path):
    assert "row 3: the cell in column B holds a formula" in refusal(CASES / "formula-text.xlsx")
    assert "row 3: the cell in column B holds a spreadsheet's error" in refusal(CASES / "error-cells.xlsx")
    assert "column B" in refusal(table(tmp_path, ["id", "texto"], ["1", "#¡VALOR!"]))
    for result in ("Tos seca", 0):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["id", "texto"])
            sheet.write(1, 0, "a")
            sheet.write_formula(1, 1, '="Tos"&" seca"', None, result)
        assert texts(tmp_path / "a.xlsx") == [result] if result else "formula" in refusal(tmp_path / "a.xlsx")


def test_columns_full_of_codes_are_labels():
    assert codes(CASES / "desc-codes.csv") == [["J18.9", "R50.9"], ["E11.9", "I10"], ["I10", "J45.909"]]
    assert codes(CASES / "poa.csv") == codes(CASES / "unknowncol.csv") == [["I10", "J18.9", "R50.9"]]
    assert codes(CASES / "padded-codes.csv") == [["I10"], ["J90"], ["I10"]]


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("D51.9 Anemia por déficit de vitamina B12", ["D51.9"]),
        ("E11.9 Diabetes tipo 2, I10 HTA", ["E11.9", "I10"]),
        ("N18.3 CKD stage 3", ["N18.3"]),
        ("Neumonía (J18.9)", ["J18.9"]),
        ("I10 (S)", ["I10"]),
        ("I10 y E119", ["E11.9", "I10"]),
        ("QA0.0101", ["QA0.0101"]),
        ("QA00101", ["QA0.0101"]),
    ],
)
def test_codes_among_words(tmp_path, cell, meant):
    path = table(tmp_path, ["id", "texto", "códigos"], ["1", "tos", cell])
    assert (codes(path), codes(path, System.PCS)) == ([meant], [[]])


def test_a_rare_column_of_codes_is_found_and_beds_and_years_are_not_codes(tmp_path):
    rows = [[str(n), "tos", "A12", "2024", "I10" * (n == 400)] for n in range(401)]
    assert codes(table(tmp_path, ["id", "texto", "Cama", "Xyz", "D15"], *rows))[-2:] == [[], ["I10"]]


def test_an_ambiguous_sex_is_unknown_and_counted():
    assert [x.sex for x in read(CASES / "sexHMF.csv", language="es")] == [None, "female", None, "male"]
    assert remarks(account_of(CASES / "sexHMF.csv", language="es").not_understood) == {
        "sex unknown or ambiguous": 2
    }
    assert [x.sex for x in read(CASES / "sexFN.csv", language="en")] == ["female", "female", None]
    assert [x.sex for x in read(CASES / "sexFN.csv")] == [None] * 3


def test_ages_and_dates_are_read_or_counted():
    ages = [document.age for document in read(CASES / "ages.csv")]
    assert ages[:8] == pytest.approx([0.25, 0.25, 2.25, 45, 0.25, 90, 85, 18 / 8766])
    assert sum(remarks(account_of(CASES / "ages.csv").not_understood).values()) == ages.count(None)
    dates = [document.date for document in read(CASES / "dates.csv", language="es")]
    assert dates[:7] == [datetime.date(2024, 3, 5)] * 3 + [None] + [datetime.date(2024, 3, 5)] * 3
    assert sum(
        remarks(account_of(CASES / "dates.csv", language="es").not_understood).values()
    ) == dates.count(None)


@pytest.mark.parametrize(
    "cell", ["March 5th, 2024", "mardi 5 mars 2024", "2024. március 5.", "5 марта 2024", "20240305101500"]
)
def test_dates_in_other_languages(tmp_path, cell):
    [document] = read(table(tmp_path, ["texto", "fecha", "fecha de nacimiento"], ["tos", cell, "1944-03-05"]))
    assert (document.date, round(document.age)) == (datetime.date(2024, 3, 5), 80)


@pytest.mark.parametrize(
    "last", [["Total", "2"], ["", "TOTAL: 2 informes"], ["Total general", ""], ["Итого:", "2"]]
)
def test_a_row_of_totals_is_no_document(tmp_path, last):
    path = table(tmp_path, ["id", "texto"], ["1", "Total hip replacement"], ["Total", "Neumonía"], last)
    assert texts(path) == ["Total hip replacement", "Neumonía"]
    assert remarks(account_of(path).left_out) == {"rows of totals": 1}


def test_a_sum_below_a_sheet_is_no_document(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", S=[["id", "texto"], [1, "tos"]]))
    book.active.append(["Total", "=COUNTA(B2:B2)"])
    book.save(tmp_path / "a.xlsx")
    assert texts(tmp_path / "a.xlsx") == ["tos"]


def test_a_certificates_lines_count_together_and_have_small_numbers(tmp_path):
    assert "bigline.jsonl, line 1: a line's number" in refusal(CASES / "bigline.jsonl")
    rows = "".join(f"1;{number};{'a' * 700_000}\n" for number in range(3))
    assert "over the limit" in refusal(write(tmp_path / "a.csv", f"DocID;LineID;RawText\n{rows}"))


def test_iris_keeps_what_people_entered_and_takes_what_we_add(tmp_path):
    files = sample.certificates("fr")
    model = icd_model.train(codes=files.table, dictionary=files.dictionary, system="who", language="fr")

    def exported(**options):
        icd_model.predict(model, CASES / "lot", tmp_path / "out.csv", format="iris", **options)
        with (tmp_path / "out.csv").open(encoding="utf-8") as file:
            return [(row["CodeLine"], row["CodeOnly"]) for row in csv.DictReader(file, delimiter=";")]

    assert exported() == [
        ("A419", "1"),
        ("K659 K631", "1"),
        ("I219(2Days)", "0"),
        ("I469", "0"),
        ("I219", "1"),
    ]
    assert [codes for codes, _ in exported(recode=True)][1:3] == ["K659 K631", "I219"]


def test_a_rejected_certificates_empty_line_is_not_a_label():
    rejected = read(CASES / "lot")[1]
    assert round(rejected.age) == 85
    assert [(x.text, len(x.labels)) for x in passages_of([rejected], labelled=True)] == [
        ("arrêt cardiaque", 1)
    ]
