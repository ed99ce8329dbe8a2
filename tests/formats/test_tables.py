"""Tables beside other tables and files: what is coded, what is labels, and what is said of the rest."""

import json
import random
import re

import pytest
import xlsxwriter

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.columns.codes import labels_in
from icd_model.formats.detect import read_documents
from icd_model.formats.input_account import UNREAD_PROSE
from icd_model.formats.options import ReadOptions
from icd_model.formats.rule_tables import read_rules
from icd_model.labels import check_labels, for_system
from icd_model.records.documents import Document, Label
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

SENTENCES = [
    "Admitted with sepsis, and treated with fluids.",
    "Cellulitis of the left leg, which settled.",
    "Pulmonary embolism after a long flight.",
]
PHRASES = ["Acute appendicitis", "Community acquired pneumonia", "Type 2 diabetes"]
CODES = ["A41.9", "L03.116", "I26.99"]
OWN, OTHERS, COUNTED, EMPTY = ["a1", "a2", "a3"], [201, 202, 203], [1, 2, 3], [None] * 3
TEXTS = [f"Seen for a cough that began {days} days ago." for days in COUNTED]


def rows(header, *columns):
    return [header.split(",")] * bool(header) + [list(row) for row in zip(*columns, strict=True)]


def beside(tmp_path, other, title="Feb"):
    return workbook(tmp_path / "a.xlsx", Jan=rows("id,text", OWN, TEXTS), **{title: other})


def saved(tmp_path, table):
    return write(tmp_path / "a.csv", csv_text(table)), workbook(tmp_path / "a.xlsx", S=table)


@pytest.mark.parametrize("ignore_labels", [True, False])
def test_the_cases(ignore_labels):
    assert len(read(CASES / "empty-code-column.xlsx", ignore_labels=ignore_labels)) == 63
    assert len(read(CASES / "table-beside-texts.zip", ignore_labels=ignore_labels)) == 6
    assert "sheet Feb has words" in refusal(CASES / "one-column-sheet.xlsx", ignore_labels=ignore_labels)


def test_reports_with_their_own_ids_are_coded_whatever_stands_beside_them(tmp_path):
    other = rows("id,Diagnosis,ICD-10", OTHERS, PHRASES, CODES)
    expected = [(str(key), text, [code]) for key, text, code in other[1:]]
    assert brief(read(beside(tmp_path, other)))[3:] == expected
    assert (
        brief(read(workbook(tmp_path / "b.xlsx", Feb=other, Jan=rows("id,text", OWN, TEXTS))))[:3] == expected
    )
    members = {"a.jsonl": '{"id": "a", "text": "Cough."}', "b.txt": csv_text(other, "\t")}
    assert brief(read(zipped(tmp_path / "a.zip", members)))[1:] == expected


def test_no_report_is_lost_from_any_mixture(tmp_path):
    """Each of the second table's reports is coded as a document of its own, or the input is refused."""
    choose, accepted = random.Random(29).choice, 0
    for _ in range(150):
        name = choose(["Clinical details", "Diagnosis", "Description", "Xyz", "Data", "Doctor", "Code", ""])
        texts, ids = choose([SENTENCES, SENTENCES, PHRASES]), choose([OTHERS, OTHERS, ["a1", 8, 9], OWN])
        codes = choose([EMPTY, CODES, [None, "I10", None]])
        if texts is PHRASES and (name in {"Data", "Doctor"} or (ids is OWN and codes is CODES)):
            continue  # Nothing tells these from a day, a doctor and the codes' descriptions.
        columns = [("id", ids)] * choose([1, 1, 0]) + [(name, texts)] + [("ICD-10", codes)] * choose([1, 0])
        names, cells = zip(*columns[:: choose([1, -1])], strict=True)
        other = [["Clinic"]] * choose([0, 1]) + rows(",".join(names) * choose([1, 1, 0]), *cells)
        members = {f"{key}.txt": text for key, text in zip(OWN, TEXTS, strict=True)}
        path = (
            beside(tmp_path, other)
            if choose([True, False])
            else zipped(tmp_path / "a.zip", members | {"clinic.csv": csv_text(other, choose(",;\t"))})
        )
        try:
            found = [document.text for document in read(path, ignore_labels=choose([True, False]))]
        except UserError as error:
            assert not any(word in str(error) for word in ("sepsis", "appendicitis", "--stay-column")), other
        else:
            accepted += 1
            assert len(found) >= 6 and all(any(text in x for x in found) for text in TEXTS + texts), other
    assert accepted > 20


def test_a_table_with_the_documents_ids_is_labels(tmp_path):
    path = beside(
        tmp_path, rows("id,ICD-10,Description,Comment", OWN, [*CODES[:2], None], PHRASES, SENTENCES)
    )
    assert [codes for _, _, codes in brief(read(path))] == [CODES[:1], CODES[1:2], None]
    assert remarks(account_of(path).left_out) == {UNREAD_PROSE: 3}
    assert account_of(path, ignore_labels=True).warnings == ["Not read: a.xlsx, sheet Feb (labels)."]
    path = beside(tmp_path, rows("id,ICD-10,Description", ["a1", "a2", "b3"], CODES, PHRASES))
    assert "sheet Feb, row 4: the label is for no document" in refusal(path, ignore_labels=True)


def test_labels_may_name_a_datasets_documents(tmp_path):
    def labelled(path, texts=TEXTS):
        def stored(ids):
            return [Document(key, text) for key, text in zip(OWN, texts, strict=True) if key in ids]

        return brief(read_documents(path, ReadOptions(), stored=stored))

    expected = [(key, text, [code]) for key, text, code in zip(OWN, TEXTS, CODES, strict=True)]
    for table in (
        rows("id,code", OWN, CODES),
        rows("", OWN, CODES),
        rows("id,code,description", OWN, CODES, PHRASES),
    ):
        assert labelled(saved(tmp_path, table)[0]) == expected
    # Where the descriptions are the dataset's texts, the file is their next version.
    assert [text for _, text, _ in labelled(tmp_path / "a.csv", ["Gout"] * 3)] == PHRASES
    path = workbook(
        tmp_path / "b.xlsx", New=[["id", "text"], ["b", "Gout."]], Codes=rows("id,code", OWN, CODES)
    )
    assert labelled(path) == [("b", "Gout.", None), *expected]
    assert "Labels go beside their reports" in refusal(saved(tmp_path, rows("id,code", OWN, CODES))[0])


def test_whatever_is_passed_over_is_a_warning(tmp_path):
    cover = [["General Hospital"], ["This workbook holds the summaries of January."]]
    assert account_of(beside(tmp_path, cover, "Cover page")).warnings == [
        "Not read: a.xlsx, sheet Cover page (neither documents nor labels)."
    ]
    assert "sheet Weekend cover has words" in refusal(beside(tmp_path, cover, "Weekend cover"))
    table = [["January"], *rows("id,text,Xyz", OWN, TEXTS, SENTENCES)]
    account = account_of(saved(tmp_path, table)[0], text_column="text")
    assert list(remarks(account.left_out).values()) == [1, 3] and account.rows()[-1][0] == "Warning"
    assert account.with_warnings_of(account) == account
    record = {"id": 1, "text": "Cough.", "addenda": [{"words": SENTENCES[0]}]}
    assert remarks(account_of(write(tmp_path / "a.jsonl", json.dumps(record))).left_out) == {UNREAD_PROSE: 1}
    split = zipped(tmp_path / "a.zip", {"text_files/a.txt": "Cough.", "more/b.txt": "Gout."})
    assert account_of(split).warnings == ["Not read: more (beside a CodiEsp split)."]
    assert not any(account_of(path).warnings for path in saved(tmp_path, rows("id,text", OWN, TEXTS)))


def test_text_outside_the_cells_is_a_warning(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "Cough."])
        sheet.write_comment(1, 0, SENTENCES[0])
        book.add_worksheet().insert_textbox(0, 0, SENTENCES[1])
    boxes, comments = account_of(tmp_path / "a.xlsx").warnings
    assert "text boxes" in boxes and "comments" in comments


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([[1, TEXTS[0]], ["id", "text"], [2, TEXTS[1]]], "row 1: a report lies above the header"),
        (rows("id,text,id,text", COUNTED, TEXTS, OTHERS, SENTENCES), "side by side"),
        ([*rows("id,text,ward", OWN, TEXTS, "ABC"), ["id", "ward", "text"]], "row 5: another table starts"),
        ([["id", *OTHERS], ["text", *SENTENCES]], "lists its fields down a column"),
        (rows("episode,text", ["1.23457E+11"] * 3, TEXTS), "has rounded the id in column A"),
    ],
)
def test_layouts_that_would_lose_or_mix_reports_are_refused(tmp_path, table, cause):
    for path in saved(tmp_path, table):
        assert cause in refusal(path)


def test_the_advice_for_a_table_with_no_header_works(tmp_path):
    table = rows("", OTHERS, SENTENCES, ["Ann Zebulon"] * 3, CODES)
    expected = [(str(key), text, [code]) for key, text, _, code in table]
    for path in saved(tmp_path, table):
        advice = dict(re.findall(r"--(\w+)-column ([A-Z])\b", refusal(path)))
        found = read(path, **{f"{name}_column": letter for name, letter in advice.items()})
        assert brief(found) == brief(read(path, text_column="b")) == expected
        assert "Zebulon" not in repr((found, account_of(path, text_column="B")))
        assert "has no column 'E'" in refusal(path, text_column="E")
    for header in ("id,text", "Xy,Zw"):
        for path in saved(tmp_path, rows(header, OTHERS, SENTENCES)):
            assert [x.text for x in read(path, id_column="A", text_column="B")] == SENTENCES
    for path in (write(tmp_path / "b.csv", "\n".join(SENTENCES)), *saved(tmp_path, rows("", SENTENCES))):
        assert [x.text for x in read(path, text_column="A")] == SENTENCES


def test_naming_one_sheets_columns_leaves_the_others_as_they_are(tmp_path):
    path = beside(tmp_path, rows("Xy,Zw", OTHERS, ["Gout", "Asthma", "Acne"]))
    assert "sheet Feb" in refusal(path) and "sheet Jan has no column" in refusal(
        path, id_column="Xyz", text_column="text", sheet="Jan"
    )
    assert [x.id for x in read(path, id_column="Xy", text_column="Zw")] == [*OWN, *map(str, OTHERS)]


@pytest.mark.parametrize("header", ["id,text", "episode,text", "No,Clinical details"])
def test_sheets_that_each_number_from_one_are_never_joined(tmp_path, header):
    path = workbook(
        tmp_path / "a.xlsx", Jan=rows(header, COUNTED, TEXTS), Feb=rows(header, COUNTED, SENTENCES)
    )
    assert "--sheet" in refusal(path) and "--stay-column" not in refusal(path)
    assert len(read(path, sheet="Feb")) == 3


def test_a_stay_column_is_suggested_only_for_real_ids_in_one_table(tmp_path):
    assert "--stay-column" in refusal(saved(tmp_path, rows("id,text", [80412] * 3, TEXTS))[0])
    assert "--stay-column" not in refusal(saved(tmp_path, rows("id,text", [1, 2, 1], TEXTS))[0])
    assert len(read(saved(tmp_path, rows("id,Visit no,text", OWN, [1, 1, 2], TEXTS))[0])) == 3


def test_malformed_labels_are_refused_with_every_row(tmp_path):
    def sheet(start, codes):
        return rows("id,text,codes", range(start, start + len(codes)), ["Cough."] * len(codes), codes)

    january = sheet(100, ["110", "I10", "080", "I1O", "E11.9; 401.9", "1219", "J18.O", "0DTJ4ZZ"])
    path = workbook(tmp_path / "a.xlsx", Jan=january, Feb=sheet(200, ["110"] * 30))
    assert "Jan, rows 2, 4, 5, 6, 7, 8; a.xlsx, sheet Feb, rows 2-31: a value is not" in refusal(path)
    assert len(read(path, ignore_labels=True)) == 38
    for name, content in {
        "a.jsonl": '{"id": 1, "text": "Cough.", "codes": ["110"]}',
        "b.csv": "DocID;LineID;RawText;ICD10\n1;1;HTA;110\n",
        "c.csv": "id,text,Principal diagnosis\n1,Cough.,0DTJ4ZZ\n",
    }.items():
        assert re.search(r"(row 2|line 1): a value is not", refusal(write(tmp_path / name, content)))
    notes = "T1\tDIAGNOSTICO 0 3\tHTA\n#1\tAnnotatorNotes T1\t110\n"
    path = zipped(tmp_path / "a.zip", {"a.txt": "HTA", "a.ann": notes, "b.txt": "HTA", "b.ann": notes})
    assert "a.ann, line 2; b.ann, line 2: a value is not" in refusal(path)
    with pytest.raises(UserError, match="Documents a, b: a value is not"):
        check_labels([Document(key, "", labels=(Label("110"),)) for key in "ab"], System.CM)


def test_a_label_that_is_accepted_can_be_learned():
    chance, accepted = random.Random(1), 0
    for _ in range(5000):
        cell = "".join(chance.choices("00112389.BDIJOXZ", k=chance.randint(3, 7)))
        try:
            labels = labels_in(cell, chance.choice([None, None, System.CM, System.PCS]))
        except UserError:
            continue
        document = Document("a", "", labels=tuple(labels))
        accepted += bool(for_system(document, System.CM).labels + for_system(document, System.PCS).labels)
    assert accepted > 500


def test_numbers_and_spaces_as_programs_and_people_write_them(tmp_path):
    labels = str(write(tmp_path / "labels.tsv", "1.01E+02\tI10\n"))
    path = write(tmp_path / "a.csv", 'id, text, age\n101.0, "Cough, fever", 7.1e+01\n102.0, Gout,\n')
    assert brief(read(path, labels=labels)) == [("101", "Cough, fever", ["I10"]), ("102", "Gout", None)]
    assert read(path)[0].age == 71
    assert [x.id for x in read(write(tmp_path / "a.csv", "id,text\n1.0,Cough\n1.1,Gout\n"))] == ["1.0", "1.1"]
    record = json.dumps({"id": 1, "text": 'A "NaN" reading', "age": float("nan")})
    assert brief(read(write(tmp_path / "a.jsonl", record))) == [("1", 'A "NaN" reading', None)]
    with pytest.raises(UserError, match="is empty"):
        read_rules(write(tmp_path / "rules.csv", ""), System.CM, "en")
