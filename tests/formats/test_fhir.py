import base64
import gzip
import json

import pytest
from fhir.resources.R4B import get_fhir_model_class
from fhir.resources.R4B.bundle import Bundle

from icd_model.codes.spelling import System
from icd_model.formats.export.options import ExportOptions, Format
from icd_model.formats.export.writers import write_results
from icd_model.records.documents import Document, Span
from icd_model.records.results import RankedCode, Result
from tests.formats.files import CASES, account_of, brief, read, refusal, remarks, write
from tests.formats.messages import cda, section
from tests.formats.saving import as_pdf

PATIENT = {
    "resourceType": "Patient",
    "id": "p1",
    "gender": "female",
    "birthDate": "1944-03-05",
    "name": [{"family": "Zebulon"}],
}


def attachment(content, kind="text/plain"):
    data = content if isinstance(content, bytes) else content.encode()
    return {"contentType": kind, "data": base64.b64encode(data).decode()}


def reference(name, *attachments, **more):
    content = [{"attachment": each} for each in attachments]
    usual = {"status": "current", "subject": {"reference": "Patient/p1"}, "date": "2024-03-05T10:00:00Z"}
    return {"resourceType": "DocumentReference", "id": name, **usual, "content": content, **more}


def saved(folder, layout, resources):
    bundle = {"resourceType": "Bundle", "type": "collection", "entry": [{"resource": x} for x in resources]}
    if layout in {"bundle", "indented"}:
        return write(folder / "a.json", json.dumps(bundle, indent=2 if layout == "indented" else None))
    for resource in resources:
        with (folder / f"{resource['resourceType'] if layout == 'bulk' else 'a'}.ndjson").open("a") as file:
            print(json.dumps(resource), file=file)
    return folder if layout == "bulk" else folder / "a.ndjson"


@pytest.mark.parametrize("layout", ["bundle", "indented", "ndjson", "bulk"])
def test_documents_in_any_format_with_their_patient(tmp_path, layout):
    resources = [
        reference("a", attachment("Neumonía.".encode("latin-1"), "text/plain; charset=ISO-8859-1")),
        reference("b", attachment(b"\0", "image/tiff"), attachment("<p>Tos</p>", "text/html")),
        reference("c", {"url": "Binary/b1"}),
        reference("d", attachment("Error."), status="entered-in-error"),
        {"resourceType": "Binary", "id": "b1", **attachment(as_pdf("Asma."), "application/pdf")},
        {"resourceType": "Observation", "id": "o1"},
        PATIENT,
    ]
    documents = read(source := saved(tmp_path, layout, resources))
    assert brief(documents) == [("a", "Neumonía.", None), ("b", "Tos", None), ("c", "Asma.", None)]
    assert {(x.sex, round(x.age), x.year) for x in documents} == {("female", 80, 2024)}
    assert "Zebulon" not in repr(documents)
    assert remarks(account_of(source).left_out) == {
        "FHIR resources of other types": 1,
        "documents marked entered-in-error": 1,
    }


def test_the_documents_of_an_encounter_are_one(tmp_path):
    stay = {"encounter": [{"reference": "Encounter/e1"}]}
    notes = [reference(x, attachment(f"Tos {x} días."), type={"text": x.upper()}, context=stay) for x in "ab"]
    assert brief(read(saved(tmp_path, "bundle", notes))) == [
        ("e1", "A:\nTos a días.\n\nB:\nTos b días.", None)
    ]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"url": "Binary/elsewhere"}, "no attachment has its data here"),
        ({"contentType": "text/plain", "data": "SECRETO!"}, "the attachment's data is not base64"),
        (attachment("SECRETO", "application/pdf"), "the attachment is a damaged PDF"),
    ],
)
def test_a_document_that_cannot_be_read_is_refused_with_its_place(tmp_path, given, cause):
    message = refusal(saved(tmp_path, "bundle", [PATIENT, reference("a", given)]))
    assert f"entry 2: {cause}" in message and "SECRETO" not in message


@pytest.mark.parametrize("name", ["out.json", "out.ndjson"])
def test_the_export_is_valid_and_names_each_system(tmp_path, name):
    def result(system, code, status, **more):
        codes = [RankedCode(code, "", 0.9, True, **more), RankedCode("R69", "", 0.1, False)]
        return Result("a", "m", codes, system, status=status)

    coded = [
        (
            Document("a", "", cells={"subject": "Patient/p1"}),
            [
                result(System.CM, "J18.9", "reviewed", principal=True),
                result(System.PCS, "0DTJ4ZZ", "reviewed"),
            ],
        ),
        (Document("b", ""), [result(System.WHO, "I10", "needs-review")]),
        (Document("c", ""), [Result("c", "m", [], status="not-coded")]),
    ]
    write_results(coded, tmp_path / name, ExportOptions(format=Format.FHIR))
    content = (tmp_path / name).read_text()
    if name == "out.json":
        Bundle.model_validate_json(content)
        resources = [entry["resource"] for entry in json.loads(content)["entry"]]
    else:
        resources = [json.loads(line) for line in content.splitlines()]
    pneumonia, procedure, cause, outcome = (get_fhir_model_class(x["resourceType"])(**x) for x in resources)
    assert [x["resourceType"] for x in resources] == [
        "Condition",
        "Procedure",
        "Condition",
        "OperationOutcome",
    ]
    assert [(x.code.coding[0].system, x.code.coding[0].code) for x in (pneumonia, procedure, cause)] == [
        ("http://hl7.org/fhir/sid/icd-10-cm", "J18.9"),
        ("http://www.cms.gov/Medicare/Coding/ICD10", "0DTJ4ZZ"),
        ("http://hl7.org/fhir/sid/icd-10", "I10"),
    ]
    assert [x.verificationStatus.coding[0].code for x in (pneumonia, cause)] == ["confirmed", "provisional"]
    assert (pneumonia.subject.reference, outcome.meta.tag[0].code) == ("Patient/p1", "not-coded")
    assert [tag.code for tag in pneumonia.meta.tag] == ["reviewed", "principal"]


def test_an_export_of_nothing_is_a_valid_bundle(tmp_path):
    write_results([], tmp_path / "out.json", ExportOptions(format=Format.FHIR))
    assert Bundle.model_validate_json((tmp_path / "out.json").read_text()).entry is None


def test_a_withdrawn_note_is_not_read_and_every_part_of_one_is():
    assert brief(read(CASES / "docstatus.json")) == [("e1", "Hypertension.", None)]
    assert brief(read(CASES / "two-parts.json")) == [("a", "Pneumonia.\n\nHypertension.", None)]


@pytest.mark.parametrize(
    "cited",
    ["Encounter/e1", "https://h.example/fhir/Encounter/e1/_history/2", "urn:uuid:7", "Encounter?_id=e1"],
)
def test_every_kind_of_note_joins_its_encounter_however_that_is_cited(tmp_path, cited):
    visit, period = {"reference": cited}, {"start": "2024-03-01T09:00:00+01:00", "end": "2024-03-05"}
    narrative = {"div": '<div xmlns="http://www.w3.org/1999/xhtml"><p>Gout.</p></div>'}
    zipped = attachment(gzip.compress(cda(section("Plan", "Rest."), name="Zebulon").encode()), "TEXT/Plain")
    resources = [
        reference("a", zipped, context={"encounter": [visit], "period": period}),
        {"resourceType": "DiagnosticReport", "id": "a", "encounter": visit, "issued": "2024-03-02"}
        | {"presentedForm": [attachment("Lungs: clear.")], "conclusion": "Erosions.", "text": narrative},
        {"resourceType": "Composition", "id": "c", "encounter": visit, "date": "2024-03-05"}
        | {"title": "Discharge summary of Zebulon", "section": [{"title": "Diagnosis", "text": narrative}]},
        {"resourceType": "Encounter", "id": "e1", "class": {"code": "EMER"}, "period": period},
        PATIENT,
    ]
    entries = [{"resource": x, "fullUrl": f"urn:uuid:{at + 4}"} for at, x in enumerate(resources)]
    [document] = read(write(tmp_path / "a.json", json.dumps({"resourceType": "Bundle", "entry": entries})))
    notes = document.stay.notes
    assert [(x.date.day, document.text[x.start : x.end]) for x in notes] == [
        (1, "Plan:\nRest."),
        (2, "Lungs: clear.\n\nConclusion:\nErosions."),
        (5, "Diagnosis:\nGout."),
    ]
    assert (document.id, document.stay.setting, notes[2].kind) == ("e1", "outpatient", "discharge")
    assert "Zebulon" not in repr(document)

    codes = [RankedCode("M10.9", "", 0.9, True, evidence=(Span(x.start, x.end),)) for x in notes[1:2]]
    result = Result("e1", "m", codes, System.CM)
    write_results([(document, [result])], tmp_path / "out.ndjson", ExportOptions(format=Format.FHIR))
    condition = get_fhir_model_class("Condition").model_validate_json((tmp_path / "out.ndjson").read_text())
    assert [x.reference for x in condition.evidence[0].detail] == ["DiagnosticReport/a"]


@pytest.mark.parametrize(
    ("relation", "text"),
    [
        ({"code": "replaces", "target": {"reference": "DocumentReference/a/_history/1"}}, "Asthma."),
        ({"code": "replaces", "target": {"identifier": {"value": "A-1"}}}, "Asthma."),
        (
            {"code": "appends", "target": {"reference": "DocumentReference/a"}},
            "Note:\nGout.\n\nAddendum:\nAsthma.",
        ),
    ],
)
def test_a_note_gives_way_only_to_one_that_replaces_it(tmp_path, relation, text):
    first = reference("a", attachment("Gout."), status="superseded", identifier=[{"value": "A-1"}])
    assert brief(read(saved(tmp_path, "bundle", [first]))) == [("a", "Gout.", None)]
    later = reference("b", attachment("Asthma."), relatesTo=[relation])
    assert brief(read(saved(tmp_path, "bundle", [later, first]))) == [("a", text, None)]


@pytest.mark.parametrize("cited", ["Patient/99887766", "Patient?identifier=urn:mrn|99887766"])
def test_a_reference_that_is_the_patients_number_is_not_kept(tmp_path, cited):
    patient = PATIENT | {"id": "99887766", "identifier": [{"value": "99887766"}]}
    note = reference("a", attachment("Gout."), subject={"reference": cited})
    assert "99887766" not in repr(read(saved(tmp_path, "bundle", [note, patient])))


def test_a_null_is_an_absent_field_and_broken_json_is_refused_with_its_line(tmp_path):
    path = saved(tmp_path, "indented", [reference("a", attachment("Gout."), type=None, relatesTo=[None])])
    assert brief(read(path)) == [("a", "Gout.", None)]
    assert "line 3: the JSON is broken" in refusal(write(path, path.read_text().replace('"collection"', "x")))


def test_a_bundle_of_too_many_values_is_refused_before_it_is_parsed(tmp_path):
    path = write(tmp_path / "a.json", '{"resourceType": "Bundle", "entry": [' + "{}," * 6_000_000 + "{}]}")
    assert "over the limit of 10,000,000 values" in refusal(path)
