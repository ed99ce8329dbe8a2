"""A stay's class sets its guidelines, and its discharge summary outranks its earlier notes."""

import msgspec
import pytest

from tests.formats.files import read, write
from tests.formats.messages import cda, hl7_file, mdm, section
from tests.rules.test_guidelines import english


def codes(documents, **options):
    """Each one's assigned codes, with the principal first."""
    return [[x.code for x in result.codes if x.assigned] for result in english().code(documents, **options)]


def stay(folder, *notes):
    sent = (mdm(f"N{at}", text, kind=kind, date=f"2026030{at}") for at, (kind, text) in enumerate(notes, 1))
    return read(hl7_file(folder, *sent))


def test_the_class_sets_the_guidelines_unless_an_option_does(tmp_path):
    text = "Assessment:\n1. Probable pneumonia\n2. Hypertension"
    documents = read(hl7_file(tmp_path, *(mdm("N", text, visit=x, f2=x) for x in "OIEU")))
    assert ["J18.9" in x for x in codes(documents)] == [False, True, False, True]
    assert all("J18.9" in x for x in codes(documents, guidelines="inpatient"))
    assert not any("J18.9" in x for x in codes(documents, guidelines="outpatient"))


@pytest.mark.parametrize(
    ("kind", "earlier", "summary", "expected"),
    [
        ("HP", "1. Pneumonia\n2. Hypertension", "Acute pancreatitis", "K85.90 I10"),
        ("PR", "1. Possible pulmonary embolism\n2. Hypokalemia", "Acute pancreatitis", "K85.90 E87.6"),
        ("CN", "Pulmonary embolism", "Acute pancreatitis\nPulmonary embolism was ruled out.", "K85.90"),
        ("PR", "Cellulitis of the left leg", "Cellulitis of the right leg", "L03.115"),
        ("PR", "Hypokalemia", "Hyponatremia", "E87.1 E87.6"),
        ("CN", "Acute systolic heart failure", "Heart failure", "I50.21"),
        ("DI", "Cholelithiasis", "Pneumonia", "J18.9"),
        ("PR", "1. Acute kidney injury\n2. Pneumonia", "1. Pneumonia\n2. Acute kidney injury", "J18.9 N17.9"),
        ("HP", "Pneumonia", "Sent home.", "J18.9"),
    ],
)
def test_the_summary_outranks_an_earlier_note(tmp_path, kind, earlier, summary, expected):
    notes = (kind, f"Principal diagnosis:\n{earlier}"), ("DS", f"Discharge diagnoses:\n{summary}")
    assert codes(stay(tmp_path, *notes)) == [expected.split()]


def test_an_addendum_may_deny_its_note_and_a_later_result_stands(tmp_path):
    summary = "Discharge diagnoses:\n1. Acute pancreatitis\n2. Pneumonia"
    messages = mdm("N1", summary, kind="DS"), mdm("N1", "Pneumonia was ruled out.", "T06", kind="DS")
    assert codes(read(hl7_file(tmp_path, *messages))) == [["K85.90"]]
    [found] = codes(
        stay(tmp_path, ("DS", "Diagnosis:\nPneumonia"), ("SP", "Diagnosis:\nChronic cholecystitis"))
    )
    assert found == ["J18.9", "K81.1"]


def test_a_heading_ends_with_its_note_or_its_section(tmp_path):
    notes = ("XX", "Past medical history:\nHypertension"), ("YY", "She has acute pancreatitis.")
    sections = section("Past history", "Hypertension"), section("Today we see", "She has acute pancreatitis.")
    documents = [*stay(tmp_path, *notes), *read(write(tmp_path / "a.xml", cda(*sections, visit="V2")))]
    assert all("K85.90" in x for x in codes(documents))


def test_rows_of_a_table_are_a_stay_too_and_jsonl_keeps_it(tmp_path):
    rows = (
        "encounter,note type,date,admission date,patient class,service,text\n"
        "E1,Admission note,2026-03-01,2026-03-01,inpatient,MED,Assessment: she has pneumonia.\n"
        "E1,Discharge summary,2026-03-05,2026-03-01,inpatient,MED,Diagnosis: she has acute pancreatitis.\n"
    )
    [document] = read(write(tmp_path / "a.csv", rows))
    record = document.stay
    assert [(x.kind, x.date.day) for x in record.notes] == [("admission", 1), ("discharge", 5)]
    assert (record.admission.day, record.setting, record.service) == (1, "inpatient", "MED")
    assert codes([document]) == [["K85.90"]]
    assert read(write(tmp_path / "a.jsonl", msgspec.json.encode(document))) == [document]


def test_a_sections_code_overrules_the_headings_within_it(tmp_path):
    table = "<table><tr><th>Diagnosis</th><th>Age</th></tr><tr><td>Gout</td><td>57</td></tr></table>"
    relatives = section("Kin", table).replace("<title>", '<code code="10157-6"/><title>')
    [found] = codes(read(write(tmp_path / "a.xml", cda(relatives, section("Diagnosis", "Pneumonia")))))
    assert found[0] == "J18.9" and not any(x.startswith("M10") for x in found)
