"""Whatever edits the rules ask for, a passage's findings stay sound."""

from hypothesis import given, settings
from hypothesis import strategies as st

from icd_model.codes.code_set import build_code_set
from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.reading.axes import Axes
from icd_model.reading.naming import Naming
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Combine, Drop, Edit, Findings, Lead, Replace

CODES = ["I10", "I11.0", "I50.9", "J18.9", "N18.4", "R05.9"]
UNKNOWN = "Q99.9"
AXES = Axes(Naming(Hierarchy(build_code_set(System.CM, "small", {x: f"Disease {x}" for x in CODES})), "en"))
STARTS = st.lists(st.tuples(st.sampled_from(CODES), st.floats(0.5, 1)), min_size=1, max_size=5)
EXAMPLES = settings(derandomize=True, deadline=None, max_examples=150)


def led(starts: list[tuple[str, float]]) -> Findings:
    own = [Finding(code, "", score, (Span(n, n + 1),)) for n, (code, score) in enumerate(starts)]
    findings = Findings(own, AXES)
    findings.apply([Lead(own[0])])
    return findings


def edit_of(data: st.DataObject, findings: Findings, codes: list[str]) -> Edit:
    """One that leaves the report a code for each finding that it touches."""
    one, other = (data.draw(st.sampled_from(findings.assigned())) for _ in range(2))
    code = data.draw(st.sampled_from(codes))
    edits: list[Edit] = [Add(code, one, "added"), Replace(one, code, "replaced")]
    if one is not other:
        edits.append(Combine(code, (one, other), (one, other)))
        edits += [Drop(one, "dropped", other), Lead(other)] if codes == CODES else []
    return data.draw(st.sampled_from(edits))


@EXAMPLES
@given(STARTS, st.data())
def test_there_is_always_one_principal_code_and_it_comes_first(
    starts: list[tuple[str, float]], data: st.DataObject
) -> None:
    findings = led(starts)
    for _ in range(6):
        findings.apply([edit_of(data, findings, CODES)])
        ranked = findings.ranked([], None)
        assert [x.principal for x in ranked] == [True] + [False] * (len(ranked) - 1)
        assert len({x.code for x in ranked}) == len(ranked) and ranked[0].assigned
        assert {x.code for x in ranked if x.assigned} == {x.code for x in findings.assigned()}


@EXAMPLES
@given(STARTS, st.data(), st.floats(0.1, 1))
def test_what_an_edit_adds_or_drops_has_its_reason_and_evidence_and_a_bounded_score(
    starts: list[tuple[str, float]], data: st.DataObject, most: float
) -> None:
    findings = led(starts)
    read = findings.assigned()
    for _ in range(6):
        findings.apply([edit_of(data, findings, CODES)], most)
    assert all(x in findings.all and (x.assigned or x.reason) for x in read)
    assert all(x.reason and x.evidence and x.score <= most for x in findings.all if x not in read)
    assert findings.assigned("I10-I50") == [x for x in findings.all if x.assigned and x.code[0] == "I"]


@EXAMPLES
@given(STARTS, st.data())
def test_an_edit_whose_code_the_table_lacks_does_nothing(
    starts: list[tuple[str, float]], data: st.DataObject
) -> None:
    findings = led(starts)
    before = findings.ranked([], None)
    findings.apply([edit_of(data, findings, [UNKNOWN])])
    assert findings.ranked([], None) == before


def test_a_combination_of_a_doubted_part_is_doubted() -> None:
    findings = led([("I10", 0.9), ("I50.9", 0.9)])
    sure, doubted = findings.assigned()
    doubted.context = "uncertain"
    findings.apply([Combine("I11.0", (sure, doubted), (sure,))])
    assert [(x.code, x.context) for x in findings.assigned("I11")] == [("I11.0", "uncertain")]
