import random
from datetime import datetime
from itertools import permutations

import pytest

from icd_model.formats.reports.hospital import hl7_syntax
from icd_model.formats.reports.hospital.hl7_answers import acknowledgements
from icd_model.formats.reports.hospital.hl7_syntax import parse
from tests.formats.files import account_of, brief, read, refusal, remarks, write
from tests.formats.messages import adt, encoded, hl7_file, mdm, oru, results, segment
from tests.formats.saving import as_pdf


def texts(folder, *messages):
    """The notes of each document, by its id."""
    found = read(hl7_file(folder, *messages))
    return {x.id: [x.text[note.start : note.end] for note in x.stay.notes] for x in found}


def test_a_stay_keeps_its_notes_and_details_and_nothing_of_the_patient(tmp_path):
    who = {"name": "Zebulon", "patient": "99887766"}
    path = hl7_file(
        tmp_path,
        mdm("N2", "Diagnosis:\nGout.", kind="DS", date="202603051400", sent="20260305", **who),
        adt("A04", f2="E", f44="202603010830-0500", **who),
        adt("A06", f10="MED", sent="20260302", **who),
        mdm("N1", "Pain in the toe.", kind="HP", date="20260301", **who),
        oru("O1", *results("Zebulon", label="1^Patient name"), *results("Erosions."), sent="20260303", **who),
        adt(
            "A03",
            "DG1|1||M79.674^^I10|||A",
            "DG1|2||I10^^ICD-10-CM|||F",
            segment("DG1", f3="90560007^^SCT^M10.9^^I10", f6="F", f15="1"),
            "DG1|4||V58.69^^I9|||F",
            "PR1|1||0S9P3ZX^^I10P",
            sent="202603051600",
            f36="01",
            **who,
        ),
    )
    [stay] = read(path)
    assert stay.text == (
        "Admission note:\nPain in the toe.\n\nChest study:\nErosions.\n\n"
        "Discharge summary:\nDiagnosis:\nGout."
    )
    assert [(x.id, x.kind, x.date.day) for x in stay.stay.notes] == [
        ("N1", "admission", 1),
        ("O1", "other", 3),
        ("N2", "discharge", 5),
    ]
    record = stay.stay
    assert (record.admission, record.discharge) == (datetime(2026, 3, 1, 8, 30), datetime(2026, 3, 5, 16))
    assert (record.patient_class, record.service, record.disposition) == ("inpatient", "MED", "01")
    assert (stay.id, stay.sex, round(stay.age), stay.primary_cause) == ("V1", "female", 76, "M10.9")
    assert [x.code for x in stay.labels] == ["I10", "M10.9", "0S9P3ZX"]
    assert not any(x in repr((stay, account_of(path))) for x in ("Zebulon", "99887766", "1950"))
    assert [x.id for x in read(path, id_column="id")] == ["N2", "N1", "O1"]


FIRST = mdm("N1", "Gout.")
LATER = {"sent": "20260302"}
OTHER = mdm("X", "Other.", date="20260401")


@pytest.mark.parametrize(
    ("later", "standing"),
    [
        ([FIRST, mdm("N1", "Gout.", **LATER)], ["Gout."]),
        ([mdm("N1", "Asthma.", "T04", **LATER), mdm("N1", "Gout.", sent="20260303")], ["Asthma."]),
        ([mdm("N1", "Asthma.", "T06", **LATER)] * 2, ["Gout.", "Asthma."]),
        ([mdm("N1", "Gout.\nAsthma.", "T06", **LATER)], ["Gout.\nAsthma."]),
        ([mdm("N2", "Asthma.", "T06", parent="N1", visit="", **LATER)], ["Gout.", "Asthma."]),
        ([mdm("N2", "Asthma.", "T06", parent="N1"), mdm("N2", event="T11", **LATER)], ["Gout."]),
        ([mdm("N2", "Asthma.", "T06", parent="N1"), mdm("N1", event="T11", **LATER)], []),
        (
            [mdm("N2", "Asthma.", "T06", parent="N1"), mdm("N2", "Acne.", "T08", parent="N1", **LATER)],
            ["Gout.", "Acne."],
        ),
        ([mdm("N1", "Asthma.", "T10")], ["Asthma."]),
        ([mdm("N2", "Asthma.", "T10", parent="N1"), mdm("N3", "Acne.", "T10", parent="N2")], ["Acne."]),
        ([mdm("N2", "Asthma.", "T10", parent="N1"), mdm("N2", event="T11", **LATER)], []),
        ([mdm("N1", "Asthma.", "T10", **LATER), mdm("N1", "Gout.", "T10", sent="20260303")], ["Gout."]),
        ([mdm("N2", event="T09", parent="N1")], []),
        ([mdm("N1", event="T11", visit="", kind=""), FIRST], []),
        ([mdm("N1", event="T11", visit="", patient="2", sex="M")], ["Gout."]),
        ([mdm("N1", event="T03", **LATER)], ["Gout."]),
    ],
)
def test_later_messages_act_on_the_first_in_any_order(tmp_path, later, standing):
    for order in set(permutations([FIRST, *later])):
        assert texts(tmp_path, *order, OTHER) == {"V1": [*standing, "Other."]}


def test_a_replacement_can_move_a_note_to_another_stay(tmp_path):
    moved = mdm("N1", "Asthma.", "T10", visit="V2", **LATER)
    assert texts(tmp_path, FIRST, moved) == {"V2": ["Asthma."]}
    # Where each stay numbers its own notes, one stay's cancellation is not another's.
    own = mdm("N1", "Acne.", visit="V2"), mdm("N1", event="T11", visit="V2", **LATER)
    assert texts(tmp_path, FIRST, *own) == {"V1": ["Gout."]}


def test_results_are_corrected_and_withdrawn(tmp_path):
    first, other = (
        oru("O1", *results("Mass."), visit=""),
        oru("O1", *results("Cyst."), visit="", title="Liver"),
    )
    corrected = oru("O1", *results("Scar.", "C"), *results("Mass.", "D"), "NTE|1||Wrong", visit="", **LATER)
    assert texts(tmp_path, first, other, corrected) == {"O1": ["Cyst.", "Scar."]}
    assert texts(tmp_path, first, oru("O1", *results("7", "W", "NM"), visit="")) == {"O1": ["Mass."]}
    assert texts(tmp_path, first, oru("O1", status="X", app="LAB", visit="")) == {"O1": ["Mass."]}
    for gone in (oru("O1", *results("Mass.", "W"), visit=""), oru("O1", status="X", visit="")):
        assert "holds no documents, only stays with no note" in refusal(hl7_file(tmp_path, first, gone))


@pytest.mark.parametrize("other", [{"patient": "2"}, {"sex": "M", "born": "19900101"}])
def test_two_patients_are_never_one_stay(tmp_path, other):
    assert texts(tmp_path, FIRST, mdm("N1", "Asthma.", **other)) == {"V1": ["Gout."], "V1 (2)": ["Asthma."]}
    assert "another patient" in account_of(tmp_path / "a.hl7").warnings[0]
    crowd = [mdm("N1", "Gout.", patient=str(number)) for number in range(30)]
    assert "message 21: over 20 patients share its id" in refusal(hl7_file(tmp_path, *crowd))


ACCENTED = mdm("N1", "Neumonía~sin derrame.") + mdm("N2", "Tos.", visit="V2")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.hl7", ACCENTED.replace("\r", "\n").encode("utf-8-sig")),
        ("a.txt", ACCENTED.replace("\r", "\r\n\r\n").encode("utf-16")),
        ("a", f"\n\x0b{ACCENTED}\x1c\r".encode("cp1252")),
        ("a.dat", f"FHS|^~\\&|A\rBHS|^~\\&|A\r{ACCENTED}BTS|2\rFTS|1\r".encode()),
        ("a.hl7", ACCENTED.replace("~sin", "\nsin").encode()),
        ("a.hl7", ACCENTED.replace("~sin", "~s\rADD|in").encode()),
        ("a.hl7", ACCENTED.replace("í", "\\XED\\").translate(str.maketrans("|^~\\", "#*!%")).encode()),
    ],
)
def test_however_the_file_is_saved(tmp_path, name, content):
    path = write(tmp_path / name, content)
    expected = [("V1", "Neumonía\nsin derrame.", None), ("V2", "Tos.", None)]
    assert brief(read(path, language="es")) == brief(read(tmp_path, language="es")) == expected


def test_each_message_has_its_own_character_set(tmp_path):
    parts = (("V1", "Tüdőgyulladás", "8859/2", "iso8859-2"), ("V2", "Пневмония", "8859/5", "iso8859-5"))
    content = b"".join(mdm("N", text, visit=visit, charset=x).encode(y) for visit, text, x, y in parts)
    assert [x.text for x in read(write(tmp_path / "a.hl7", content))] == [x[1] for x in parts]


def test_any_text_survives_its_escapes():
    draw = random.Random(1)
    escapes = {"|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "\\": "\\E\\", "&": "\\T\\", "\n": "\\.br\\"}
    for _ in range(500):
        text = "".join(draw.choices([*escapes, *"FEHNX.é0 ", ".br"], k=draw.randrange(12)))
        written = text.translate(str.maketrans(escapes))
        assert parse(["MSH|^~\\&|", f"OBX|1|FT|||{written}|"])[1].text(5) == text
    assert parse(["MSH|^~\\&|", r"OBX|||||\H\L4\N\\L5\.sp2\C:\x\y"])[1].text(5) == "L4\\L5\nC:\\x\\y"


def test_attachments_and_titled_parts(tmp_path):
    def text(*segments):
        return read(hl7_file(tmp_path, oru("O1", *segments)))[0].text

    pdf = encoded(as_pdf("Asma grave."))
    pieces = [f"^AP^PDF^Base64^{x}" for x in (pdf[:101], pdf[101:])]
    assert text(*results("\n".join(pieces), kind="ED")) == "Asma grave."
    assert text(*results(f"^text^html^Hex^{b'<p>Tos</p>'.hex()}", kind="ED")) == "Tos"
    assert text(*results(r"{\E\rtf1 Neumo" + "\n" + r"nia\E\par}")) == "Neumonia"
    parts = *results("Cough.", label="1^History"), *results("Asthma.", label="2^Diagnosis"), "NTE|1||Called."
    assert text(*parts, *results("^IM^JPEG^Base64^AAAA", kind="ED")) == (
        "History:\nCough.\n\nDiagnosis:\nAsthma.\n\nComments:\nCalled."
    )
    assert remarks(account_of(tmp_path / "a.hl7").not_understood) == {"attachments that were not read": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            FIRST + oru("O", *results("^AP^PDF^Base64^SECRETO!", kind="ED")),
            "message 2: the attachment's data",
        ),
        (FIRST + adt("A03", "DG1|1||SECRETO^^I10|||F"), "message 2: a code in DG1-3 is not one of ICD-10"),
        (FIRST.replace("TXA", "ZXA"), "message 1: the MDM message has no TXA"),
        (f"{FIRST}DSC|SECRETO", "one of several fragments"),
        (mdm("SECRETO" * 50, "Gout."), "an id is not of up to 200"),
        (f"SECRETO\n{FIRST}", "does not start with an MSH segment"),
        (mdm("N1", "SECRETO" * 300_000), "over the limit of 2,000,000 characters"),
        (mdm("N1", "\n".join(["SECRETO"] * 200)), "or of 100 segments"),
    ],
    ids=range(8),
)
def test_a_bad_message_is_refused_with_its_place(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(hl7_syntax, "MOST_SEGMENTS", 100)
    message = refusal(write(tmp_path / "a.txt", content))
    assert cause in message and "SECRETO" not in message


def test_an_acknowledgement_answers_its_sender(tmp_path):
    [answer] = acknowledgements(hl7_file(tmp_path, FIRST), "AE", "One | two\nthree.")
    header, verdict, error = parse(answer.decode().rstrip("\r").split("\r"))
    assert (header.get(5), header.get(6), header.raw(9)) == ("EHR", "GENERAL", "ACK^T02^ACK")
    assert (verdict.get(1), verdict.get(2), error.text(8)) == ("AE", "C1", "One | two three.")
