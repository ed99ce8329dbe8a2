import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icd_model.codes.code_set import build_code_set
from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.ranges import Ranges, covers
from icd_model.codes.spelling import System
from icd_model.codes.tabular_list import installed_tabular_list
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label, Term
from icd_model.records.results import RankedCode
from icd_model.rules.checks.checker import Checker
from icd_model.rules.checks.notices import training_notices
from icd_model.storage.artifact import load_model, save_model
from tests.models import samples

CM = "C50.911 C50.921 C61 E10.9 E11.9 G30.9 G59 I10 J18.1 J18.9 O80 P07.30 S72.001A S72.001D W19.XXXA"


def table(system=System.CM, codes=CM):
    notes = installed_tabular_list().instructions.excludes1 if system is System.CM else None
    return build_code_set(system, "2026", dict.fromkeys(codes.split(), "Title"), excludes1=notes)


def warnings_on(codes, code_set=None, **patient):
    ranked = [RankedCode(code, "", 1.0, True) for code in codes.split()]
    Checker(Hierarchy(code_set or table())).check(Document("1", "", **patient), ranked)
    return {code.code: [(w.kind, *w.related) for w in code.warnings] for code in ranked if code.warnings}


@pytest.mark.parametrize(
    ("code", "warning"),
    [
        ("J18", ("not-billable", "J18.1", "J18.9")),
        ("S72.0", ("not-billable", "S72.00")),
        ("S72.001", ("seventh-character", "S72.001A", "S72.001D")),
        ("W19", ("seventh-character", "W19.XXXA")),
        ("W19.XXX", ("seventh-character", "W19.XXXA")),
        ("I10.0", ("not-in-edition",)),
    ],
)
def test_a_code_is_checked_against_its_edition(code, warning):
    assert warnings_on(code) == {code: [warning]}


def test_a_procedure_group_lists_its_complete_codes():
    procedures = table(System.PCS, "0DTJ0ZZ 0DTJ4ZZ")
    assert warnings_on("0DTJ 0DTJ4ZZ", procedures) == {"0DTJ": [("not-billable", "0DTJ0ZZ", "0DTJ4ZZ")]}


def test_sound_codes_have_no_warning():
    assert warnings_on("I10 E11.9 J18.9 S72.001A C61", sex="male", age=70) == {}


@pytest.mark.parametrize(("first", "second"), [("E10.9", "E11.9"), ("G59", "E11.41")])
def test_both_codes_of_an_excludes1_pair_are_warned(first, second):
    found = warnings_on(f"{first} I10 {second}", table(codes=f"{first} I10 {second}"))
    assert found == {first: [("excludes1", second)], second: [("excludes1", first)]}


def test_a_note_on_one_subdivision_does_not_bar_the_whole_category():
    assert warnings_on("G59 E11.9") == {}


@pytest.mark.parametrize(
    ("code", "patient", "kinds"),
    [
        ("C61", {"sex": "female"}, ["sex"]),
        ("C50.911", {"sex": "male"}, ["sex"]),
        ("C50.921", {"sex": "male"}, []),
        ("O80", {"sex": "male", "age": 80}, ["sex", "age"]),
        ("O80", {"sex": "female", "age": 64.9}, []),
        ("O80", {}, []),
        ("G30.9", {"age": 0}, ["age"]),
        ("P07.30", {"age": 0.5}, []),
        ("P07.30", {"age": 40}, []),
    ],
)
def test_sex_and_age(code, patient, kinds):
    assert [kind for (kind,) in warnings_on(code, **patient).get(code, [])] == kinds


def test_a_procedure_is_checked_against_sex():
    assert warnings_on("0UT90ZZ", table(System.PCS, "0UT90ZZ"), sex="male") == {"0UT90ZZ": [("sex",)]}


def test_a_saved_model_with_a_spanish_table_warns_without_blocking(tmp_path):
    save_model(samples.report_model("tfidf"), tmp_path / "model")
    document = Document(
        "1", "Diabetes mellitus tipo 1. Diabetes mellitus tipo 2. Niega próstata.", sex="female"
    )
    [result] = Predictor(load_model(tmp_path / "model", "cpu")).code([document])
    found = {code.code: code for code in result.codes}
    assert found["E10.9"].assigned
    assert "E11.9" in found["E10.9"].warnings[0].related
    assert found["C61"].warnings == ()
    assert result.edition == samples.report_table().edition


def test_training_names_the_labels_that_the_edition_lacks():
    train = [Document("1", "", labels=(Label("i100"), Label("j18,9"), Label("0DTJ4ZZ", System.PCS)))]
    [notice] = training_notices(table(), "fr", train, [Term("sdra", ("J800",)), Term("SDRA", ("J80.0",))])
    assert "2026 lacks 2 of the labels' codes: J80.0, I10.0." in notice


@settings(derandomize=True, deadline=None)
@given(st.lists(st.from_regex(r"[A-C0][019A][05](\.[05])?", fullmatch=True), min_size=3, max_size=3))
def test_the_heads_of_a_range_leave_out_no_code_that_it_covers(codes):
    low, code, high = sorted(codes)
    assert covers(f"{low}-{high}", code) and code[:2] in Ranges(f"{low}-{high}").heads
    assert Ranges(code).heads == {code[:2]}
