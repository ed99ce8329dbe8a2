"""Invented files, each of a kind that was once misread. Their codes are model-labelled."""

from pathlib import Path

import pytest
from msgspec.structs import replace

import icd_model
from icd_model.formats.io.pages import ocr
from icd_model.rules.acceptance import needs_person
from tests.formats.files import refusal, write
from tests.rules.test_guidelines import assigned
from tests.web.test_rules import POLICY, REPORT, code, result

CASES = Path(__file__).with_name("cases")
CODES = dict(line.split("\t") for line in (CASES / "codes.tsv").read_text().splitlines())


@pytest.mark.parametrize("name", CODES)
def test_each_file_gives_its_codes(name):
    if name.startswith("scan") and not ocr.is_installed():
        pytest.skip("the extra `ocr` is not installed")
    [document] = icd_model.read(CASES / name)
    assert assigned(document) == set(CODES[name].split())
    assert document.scanned == name.startswith("scan")


def test_a_clinics_name_in_a_margin_is_no_diagnosis():
    text = (
        "Diabetes and Stroke Center | Diagnosis: gout\n―――\nShe has asthma.\n―――\nDepartment of Hypertension"
    )
    assert assigned(text) == {"M10.9", "J45.909"}


def test_a_grids_header_opens_no_section():
    assert assigned("Diagnoses:\nCondition | Yes | No\nGout | X |\nAsthma | | X") == {"M10.9"}


def test_a_scan_always_needs_a_person():
    sure = [result(code("I10", 0.99))]
    assert not needs_person(REPORT, sure, [POLICY])
    assert needs_person(replace(REPORT, scanned=True), sure, [POLICY])


@pytest.mark.parametrize("opening", ['{"a":', '{"resourceType":"Bundle","entry":[{"resource":'])
@pytest.mark.parametrize("depth", [400, 100_000])
def test_deeply_nested_json_is_refused(tmp_path, opening, depth):
    closing = "}]}" if "[" in opening else "}"
    assert "a.json" in refusal(write(tmp_path / "a.json", opening * depth + "{}" + closing * depth))
