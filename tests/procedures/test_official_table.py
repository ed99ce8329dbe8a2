"""The reader with the whole of the official table."""

from functools import cache
from pathlib import Path

import pytest

import icd_model
from benchmarks.procedures import figures, short_notes
from benchmarks.reading import coded
from icd_model.records.results import assigned_codes

TABLE = Path(__file__).parents[3] / "shared" / "data" / "official" / "cms_2026_pr.zip"
pytestmark = pytest.mark.skipif(not TABLE.exists(), reason="needs CMS's order file in ../shared/data")


@cache
def model():
    return icd_model.train(codes=TABLE)


def test_short_notes_of_every_specialty():
    notes = short_notes("en")
    assert len(notes) > 300 and figures(notes, coded(model(), notes))["f1"] > 0.97


def test_the_manuals_note_gets_the_manuals_codes():
    page = (Path(__file__).parents[2] / "docs" / "procedures.md").read_text(encoding="utf-8")
    given = [x for x in model().code([page.split("```text")[1].split("```")[0]])[0].codes if x.assigned]
    rows = [
        f"| {x.finding} | `{x.code}` | {x.description} | {'yes' if x.principal else 'no'} |" for x in given
    ]
    assert len(rows) == 3 and "\n".join(rows) in page


@pytest.mark.parametrize(
    ("diagnosis", "title", "codes"),
    [
        ("Burn of the left forearm", "Skin grafting from the right thigh", "0HREX74 0HBHXZZ"),
        (
            "Right scaphoid nonunion",
            "Screw fixation with distal radius bone graft",
            "0PSM04Z 0PUM07Z 0PBH0ZZ",
        ),
        ("Esophageal cancer", "Total esophagectomy with esophagogastrostomy", "0DT50ZZ"),
        ("Infection", "Removal of ventriculoperitoneal shunt", "00P60JZ"),
        ("Headache", "CT head without contrast", "BW28ZZZ"),
    ],
)
def test_codes(diagnosis, title, codes):
    result = model().code([f"POSTOPERATIVE DIAGNOSIS: {diagnosis}.\nPROCEDURE: {title}."])[0]
    assert assigned_codes(result.codes) == set(codes.split())
