"""The underlying cause, with a history and without."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import icd_model
from icd_model.causes.chain import Condition
from icd_model.causes.selection import Selection, cause_threshold
from icd_model.causes.who_steps import _tables, _without_groups, select_by_steps
from icd_model.codes.ranges import read_ranges
from icd_model.codes.spelling import System, parse_code
from icd_model.errors import UserError
from icd_model.records.calibration import Acceptance
from icd_model.records.documents import Span
from icd_model.records.results import RankedCode, Result
from tests.causes.making import certificate, french, history, result


@pytest.mark.parametrize(
    ("lines", "code", "line"),
    [
        (["I46.9", "J18.9", "C34.9"], "C34.9", 3),
        (["I21.9", "R54"], "I21.9", 1),
        (["C78.7", "C79.5", "II:C18.9"], "C18.9", 6),
        (["C78.7"], "C80", None),
        (["C16.9", "I10"], "C16.9", 1),
        (["S06.5", "S02.1", "W19"], "W19", 3),
        (["J18.9", "S72.0"], "X59.0", None),
        (["N18.9", "I10"], "I12.0", None),
        (["I50.9", "N18.9", "I10"], "I13.2", None),
        (["J18.9", "J44.9"], "J44.0", None),
        (["I21.9", "I10"], "I21.9", 1),
        (["N18.9", "E11.9"], "E11.2", None),
        (["J18.9", "II:G30.9"], "G30.9", 6),
        (["R99"], "R99", 1),
    ],
)
def test_whos_steps(lines, code, line):
    cause = result(french(), *lines).underlying_cause
    assert (cause.code, cause.line, cause.calibrated) == (code, line, False)
    assert "uncalibrated" in cause.reason


def test_the_steps_hold_only_codes_and_ranges():
    tables = _tables()
    listed = [
        *tables.passed_over.values(),
        *tables.stand_ins,
        *(x for y in tables.linkages for x in (y.code, y.other)),
    ]
    listed += [
        x for own in (tables.due_only_to, tables.obviously_due_to) for pair in own.items() for x in pair
    ]
    for ranges in map(_without_groups, listed):
        assert read_ranges(ranges, "") == " ".join(ranges.split())


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.tuples(st.from_regex(r"[A-Z][0-9]{2}(\.[0-9])?", fullmatch=True), st.integers(0, 7)), min_size=1
    )
)
def test_the_steps_always_end_in_a_code_that_can_be_a_cause(pairs):
    code = select_by_steps(tuple(Condition(*pair) for pair in sorted(pairs, key=lambda x: x[1]))).code
    assert parse_code(code, System.WHO) == code and not "S00" <= code <= "T98~" and not "C77" <= code < "C80"


def test_an_uncalibrated_choice_is_never_accepted_unseen():
    assert result(french(), "I21.9").status == "accepted"
    assert result(french(), "J18.9", "C34.9").status == "needs-review"
    left_to_iris = result(french(underlying_cause=False), "J18.9", "C34.9")
    assert (bool(left_to_iris.underlying_cause), left_to_iris.status) == (False, "accepted")


def test_a_history_teaches_the_offices_practice_and_its_combinations(tmp_path):
    model, unseen = french(True), history(200, seed=1)
    model.save(tmp_path / "model")
    results = model.code(unseen)
    assert icd_model.score(unseen, results)["underlying_cause_accuracy"] > 0.99
    loaded = icd_model.load(tmp_path / "model")
    assert [loaded.code(document)[0] for document in unseen[:20]] == results[:20]
    joined = result(model, "N17.9", "C34.9", "II:E11.9", year=2031).underlying_cause
    assert (joined.code, joined.line, joined.calibrated) == ("E11.2", None, True)
    assert result(model, "J18.9", "C34.9").status == "accepted"


def test_a_cause_is_selected_from_text():
    found = result(french(True), "choc septique", "cancer du poumon")
    assert (found.underlying_cause.code, found.underlying_cause.line) == ("C34.9", 2)
    assert result(french(True), "xyzzy").underlying_cause is None


def test_doubt_counts_only_in_the_codes_that_decide():
    trained = french(True).trained

    def score(direct, disease):
        codes = [
            RankedCode("J18.9", "", direct, True, line=1),
            RankedCode("C34.9", "", disease, True, line=2),
        ]
        codes.append(RankedCode("C16.9", "", 1 - disease, False, evidence=(Span(0, 1),), line=2))
        found = Result("1", "", codes)
        Selection(trained.selector, trained.code_set, "").select(
            [certificate("pneumonie", "cancer")], [found]
        )
        return found.underlying_cause.score

    assert 0.9 < score(0.6, 1) < score(1, 1) - 0.03
    assert score(1, 0.6) == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize(
    ("lines", "details", "what"),
    [
        (["O72.1"], {}, "maternal"),
        (["J18.9"], {"age": 0.4}, "infant"),
        (["S06.5", "V89.2"], {}, "external"),
        (["J18.9", "II:A16.2"], {}, "own list"),
    ],
)
def test_some_deaths_always_go_to_review(lines, details, what):
    found = result(french(review_causes="a15-a19"), *lines, **details)
    assert found.status == "needs-review" and what in found.underlying_cause.warnings[0].message


def test_a_list_of_causes_is_checked_before_training():
    with pytest.raises(UserError, match="--review-causes has something that is no code"):
        french(review_causes="tuberculosis")


def test_a_cause_from_text_must_reach_the_precision_itself():
    level = Acceptance(0.98, 0.8, 0.9, 0.9)
    assert [cause_threshold(level, [RankedCode("I10", "", x, True)]) for x in (1.0, 0.99)] == [0.8, 0.98]
