"""A line that is a title of the table has that title's code."""

from functools import cache

import pytest

from icd_model.codes.code_set import build_code_set
from icd_model.codes.mortality import completed
from icd_model.codes.spelling import System
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.reading.line_titles import Titles
from icd_model.records.documents import Circumstances
from tests.causes.making import result
from tests.causes.test_external import english

TABLE = build_code_set(
    System.WHO,
    "test",
    {
        "A01.0": "Typical fever",
        "B16.9": "Acute hepatitis B",
        "C06.12": "Cancer of the mouth, stage II",
        "E11.9": "Type 2 diabetes",
        "K00.70": "Teething syndrome",
        "R13": "Dysphagia",
        "R47.0": "Dysphasia and aphasia",
    },
)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (" TEETHING SYNDROME.", "K00.70"),
        ("eething syndrome", "K00.70"),
        ("teething syndroem", "K00.70"),
        ("acute hepatittis B", "B16.9"),
        ("acute hepatitis C", None),
        ("type 1 diabetes", None),
        ("cancer of the mouth, stage III", None),
        ("atypical fever", None),
        ("dysphasia", None),
        ("teething syndrome, dysphagia", None),
        ("dysphagia?", None),
        ("", None),
    ],
)
def test_a_slip_leaves_a_title_its_code_and_another_meaning_does_not(line, code):
    codes = []
    assert Titles(TABLE).assign(line, codes) is bool(code)
    assert [x.code for x in codes] == [code] * bool(code)


def test_a_padded_code_stands_for_its_parent_of_the_same_title():
    assert [completed(x, TABLE) for x in ("K00.7", "C06.1", "B16.9")] == ["K00.70", "C06.1", "B16.9"]


@cache
def who():
    return read_code_table("icd10", System.WHO, ReadOptions())


def assigned(*lines, **details):
    return [x.code for x in result(english(), *lines, **details).codes if x.assigned]


@pytest.mark.parametrize("code", ["V13.4", "V43.6", "W08", "W67", "X72", "K71.1", "T79.3", "O24.0", "P01.0"])
def test_no_rule_takes_a_title_apart(code):
    title = who().describe(code)
    assert assigned(title) == assigned(title[:4] + title[5:]) == [code]


def test_the_manner_of_death_still_counts():
    describe, suicide = who().describe, Circumstances(manner="suicide")
    assert assigned(describe("T40.1"), circumstances=suicide) == ["T40.1", "X62"]
    assert assigned(describe("W67"), circumstances=suicide)[-1] == "X71"
    fall = Circumstances(manner="accident", injury="fell from a ladder")
    assert assigned(describe("I60"), circumstances=fall) == ["S06.6", "W11"]


def test_a_history_is_the_patients_own():
    assert assigned("history of hypertension") == ["I10"]
