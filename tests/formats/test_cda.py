import gzip
from datetime import datetime

import pytest

from tests.formats.files import account_of, read, refusal, write, zipped
from tests.formats.messages import cda, encoded, mdm, section
from tests.formats.saving import as_pdf

GOUT = section("Diagnosis", "Gout.")


def test_the_narrative_as_a_reader_sees_it(tmp_path):
    table = (
        "<table><thead><tr><th>Problem</th><th>State</th></tr></thead><tbody>"
        "<tr><td><content ID='p'>Asthma</content></td><td>Active</td></tr></tbody></table>"
    )
    listed = (
        "<list listType='ordered'><item>Acute <content revised='delete'>appendicitis</content>"
        "<content revised='insert'>cystitis</content></item><item>Na &lt; 130<br/>low</item></list>"
    )
    sections = section("Problems", table), section("Plan", ""), section("Diagnoses", listed)
    family = section("Family history", "", section("Father", "<paragraph>Gout</paragraph><!-- Acne -->"))
    path = write(tmp_path / "a.xml", cda(*sections, family, name="Zebulon", patient="99887766"))
    [document] = read(path)
    assert document.text == (
        "Problems:\nProblem | State\nAsthma | Active\n\nDiagnoses:\n1. Acute cystitis\n2. Na < 130\nlow\n\n"
        "Family history:\nFather:\nGout"
    )
    stay, [note] = document.stay, document.stay.notes
    assert (document.id, document.sex, round(document.age)) == ("V1", "female", 76)
    assert (stay.admission, stay.discharge.day, stay.setting) == (datetime(2026, 3, 1, 8, 30), 5, "inpatient")
    assert (note.id, note.kind) == ("C1", "discharge")
    starts = [(document.text[x.start :].split()[0], x.kind) for x in note.sections]
    assert starts == [("Problems:", None), ("Diagnoses:", None), ("Family", "family")]
    assert not any(x in repr((document, account_of(path))) for x in ("Zebulon", "99887766", "1950"))


@pytest.mark.parametrize(
    "text",
    [
        "<text>Asma.</text>",
        f'<text mediaType="application/pdf" representation="B64">\n{encoded(as_pdf("Asma."))}\n</text>',
        f'<text representation="B64" compression="GZ">{encoded(gzip.compress(b"Asma."))}</text>',
    ],
    ids=["plain", "pdf", "gzip"],
)
def test_a_body_that_is_no_xml(tmp_path, text):
    [document] = read(write(tmp_path / "a.txt", cda(body=f"<nonXMLBody>{text}</nonXMLBody>", visit="")))
    assert (document.id, document.text) == ("C1", "Asma.")


def related(kind):
    parent = '<parentDocument><id extension="C1"/></parentDocument>'
    return f'<relatedDocument typeCode="{kind}">{parent}</relatedDocument>'


@pytest.mark.parametrize(
    ("header", "ids"),
    [
        (related("RPLC"), ["N1", "C2"]),
        (related("APND"), ["N1", "C1", "C2"]),
        ('<setId extension="S"/><versionNumber value="2"/>', ["N1", "C2"]),
        ('<setId extension="T"/><versionNumber value="2"/>', ["N1", "C2", "C1"]),
    ],
)
def test_versions_and_other_formats_make_one_stay(tmp_path, header, ids):
    files = {
        "1.xml": cda(section("Diagnosis", "Asthma."), note="C2", header=header),
        "2.xml": cda(GOUT, header='<setId extension="S"/><versionNumber value="1"/>'),
        "3.hl7": mdm("N1", "Cough."),
        "cda.xsl": "<stylesheet/>",
    }
    [document] = read(zipped(tmp_path / "a.zip", files))
    assert [x.id for x in document.stay.notes] == ids


def with_doctype(doctype):
    return cda(section("A", "&x;")).replace("<ClinicalDocument", f"{doctype}<ClinicalDocument", 1)


def test_xml_is_parsed_safely(tmp_path):
    secret = write(tmp_path / "secret.dtd", '<!ENTITY x "SECRETO">').as_uri()
    bomb = f'<text representation="B64">{encoded(gzip.compress(bytes(40 * 2**20), 6))}</text>'
    for content, cause in (
        (with_doctype(f'<!DOCTYPE ClinicalDocument [<!ENTITY x SYSTEM "{secret}">]>'), "declares entities"),
        (with_doctype(f'<!DOCTYPE ClinicalDocument SYSTEM "{secret}">'), "has a DOCTYPE"),
        (cda(section("A", "<content>" * 3000 + "</content>" * 3000)), "damaged in line"),
        (cda(section("A", "<br/>" * 2_000_000)), "2,000,000 tags"),
        (cda(section("A", "SECRETO <")), "damaged in line 8"),
        (cda(body=f"<nonXMLBody>{bomb}</nonXMLBody>"), "unpacks to over the limit"),
    ):
        message = refusal(write(tmp_path / "a.xml", content))
        assert message.startswith("a.xml: ") and cause in message and "SECRETO" not in message
