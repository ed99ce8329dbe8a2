"""Counts, small cells and comparability ratios."""

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import icd_model
from icd_model.errors import UserError
from icd_model.formats.deaths import Death
from icd_model.tabulation.cause_lists import groups_of, read_list
from icd_model.tabulation.comparison import Comparison
from tests.formats.files import write

CATEGORIES = [f"{letter}{number:02}" for letter in "ABCDEFGHIJKLMNOPQRVWXY" for number in range(100)]


def deaths(**counts):
    causes = [code for code, count in counts.items() for _ in range(count)]
    return [Death(str(number), cause, "female", 72, 2024) for number, cause in enumerate(causes)]


def by_cause(table, *columns):
    rows = [dict(zip(table.header, row, strict=True)) for row in table.rows]
    return {row["cause"]: row[columns[0]] if len(columns) == 1 else [row[x] for x in columns] for row in rows}


def test_no_code_is_in_two_of_a_lists_smallest_groups():
    nchs, european = [x for x in read_list("nchs-113") if x.key], read_list("european")
    leaves = [x for x in european if not any(other.key.startswith(f"{x.key}.") for other in european)]
    assert (len(nchs), len(european)) == (113, 87)
    for groups in (nchs, leaves, read_list("chapters")):
        assert max(len(groups_of(f"{code}.{last}", groups)) for code in CATEGORIES for last in (0, 2, 9)) == 1


def test_every_death_is_counted_somewhere(tmp_path):
    given = [*deaths(C349=3, I219=2, Z515=1), Death("x", None, None, 0.2, None, True)]
    table = icd_model.tabulate(given, tmp_path / "out.xlsx", list="european")
    assert {name: count for name, count in by_cause(table, "deaths").items() if count} == {
        "All causes": 7,
        "Neoplasms": 3,
        "Malignant neoplasms": 3,
        "Malignant neoplasm of trachea, bronchus and lung": 3,
        "Diseases of the circulatory system": 2,
        "Ischaemic heart diseases": 2,
        "Acute myocardial infarction": 2,
        "Causes in no group of the list": 1,
        "No underlying cause yet": 1,
    }
    assert table.notes[0] == "1 of the 7 certificates still need review."
    assert next(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(2, values_only=True))[-1] == 7
    totals = [row for row in icd_model.tabulate(given, by="year,sex,age").rows if "All causes" in row]
    assert [(*row[:3], row[-1]) for row in totals] == [
        ("2024", "female", "70 to 74", 6),
        ("unknown", "unknown", "under 1", 1),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "name;codes\n=Lung;c33 – c34, C39.9\n",
        "=Lung,C33-C34\n",
        "=Lung, C33, C34\n",
        "Causa,CIE\n=Lung,C33,C34\n",
    ],
)
def test_an_offices_own_list(tmp_path, content):
    table = icd_model.tabulate(
        deaths(C349=3, I219=2), tmp_path / "out.csv", list=write(tmp_path / "list.csv", content)
    )
    assert by_cause(table, "deaths")["=Lung"] == 3
    assert "'=Lung" in (tmp_path / "out.csv").read_text()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(["C349", "C169", "C509", "D480", "I219", "I251", "I64", "J189"]),
        st.integers(1, 12),
        min_size=1,
    )
)
def test_no_sum_gives_a_hidden_count_back(counts):
    table = icd_model.tabulate(deaths(**counts), list="european", hide_below=5)
    cells = {row[0] or "all": row[-1] for row in table.rows}
    assert all(cell == "hidden" or not 0 < cell < 5 for cell in cells.values())
    for key, cell in cells.items():
        parts = [x for own, x in cells.items() if own != "all" and (own.rpartition(".")[0] or "all") == key]
        assert not parts or [cell, *parts].count("hidden") != 1


def test_two_runs_are_compared_cause_by_cause():
    table = icd_model.tabulate(deaths(C349=300, I219=700), against=deaths(C349=200, I219=801))
    rows = by_cause(table, "deaths", "deaths_before", "ratio", "ratio_low", "ratio_high", "clear_shift")
    assert rows["Neoplasms"] == [300, 200, 1.5, 1.385, 1.625, "yes"]
    assert rows["All causes"] == [1000, 1000, 1, 1, 1, ""]
    assert "1 certificates are in only one of the runs" in table.notes[0]


def test_a_small_or_rare_change_is_no_clear_shift():
    assert not Comparison("", 10_200, 10_000, 200).is_clear_shift(50_000)
    assert not Comparison("", 15, 0, 15).is_clear_shift(200)
    assert Comparison("", 0, 40, 40).is_clear_shift(200)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "region"}, "--by takes sex"),
        ({"list": "who"}, "--list must be"),
        ({"out": "table.pdf"}, "End it in .csv or .xlsx"),
        ({"against": [Death("other", "I10")]}, "share no certificate"),
        ({"against": [Death("0", None)]}, "has no underlying causes"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(UserError, match=message):
        icd_model.tabulate(deaths(C349=1), **options)
