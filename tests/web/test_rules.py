"""The review rules that need no server."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icd_app.web.highlights import cut
from icd_app.web.messages import in_console_words
from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.records.calibration import Acceptance, Calibration, Thresholds
from icd_model.records.documents import Document, Line, Span
from icd_model.records.results import CodeWarning, RankedCode, Result
from icd_model.rules.acceptance import weigh
from icd_service.review.acceptance import Policy
from icd_service.review.outcome import apply_decisions
from icd_service.review.search import CodeSearch
from icd_service.review.sheet import panel_for
from icd_service.review.triage import in_audit_sample
from icd_service.review.wordings import Wording
from icd_service.timetables import in_words, next_ticks
from infra.tables.review import Decision

MEASURED = Thresholds(0.4, (Acceptance(0.95, 0.9, 0.5, 0.5),))
POLICY = Policy(
    1, "dx", System.CM, 1, "", audit_share=0.05, report=Calibration(MEASURED, MEASURED), target_precision=0.95
)
REPORT = Document("r", "some text")


def code(name, score, assigned=True, **more):
    return RankedCode(name, name, score, assigned, **more)


def result(*codes):
    return Result("r", "model", list(codes), chance=0.99)


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ([code("I10", 0.9), code("R05", 0.2, False)], (0, 0.9)),
        ([code("I10", 0.99), code("R05", 0.6)], (1, 0.6)),
        ([code("I10", 0.99, context="uncertain")], (1, 0.5)),
        ([code("I10", 0.99), code("R05", 0.99, False, context="negated")], (0, 0.99)),
        ([code("I10", 0.99, warnings=(CodeWarning("sex", "A clash."),))], (1, 0.99)),
        ([code("R05", 0.2, False)], (1, 0.0)),
    ],
    ids=["sure", "below the threshold", "uncertain", "negated", "warning", "nothing assigned"],
)
def test_what_is_doubtful(codes, expected):
    assert weigh(REPORT, [result(*codes)], [POLICY]) == expected


def test_a_report_with_no_procedure_is_not_doubtful_for_that():
    assert weigh(REPORT, [result(code("I10", 0.95)), result()], [POLICY, POLICY]) == (0, 0.95)


def test_sure_codes_do_not_skip_review_while_one_may_be_missing():
    for chances, doubts in (([None], 1), ([0.94], 1), ([0.95], 0), ([0.97, 0.97], 1)):
        results = [Result("r", "model", [code("I10", 0.99)], chance=chance) for chance in chances]
        assert weigh(REPORT, results, [POLICY] * len(results))[0] == doubts


def test_a_written_line_with_no_code_is_doubtful():
    lines = (Line(1, "choc"), Line(2, "illisible"), Line(3, " "))
    assert weigh(Document("c", "", lines), [result(code("R57.9", 0.99, line=1))], [POLICY]) == (1, 0.0)


def test_a_precision_out_of_reach_preaccepts_nothing():
    report = Thresholds(0.4, (Acceptance(0.9, 0.7, 0.6, 0.5), Acceptance(0.95, 0.85, 0.4, 0.3)))
    assert report.reaching(0.95).threshold == report.reaching(0.92).threshold == 0.85
    assert report.reaching(0.98) is None
    assert not replace(POLICY, target_precision=0.98).preaccepts(code("I10", 1.0))


def test_an_audit_shows_nothing_preaccepted():
    coded = result(code("I10", 0.99), code("R05", 0.6), code("R50.9", 0.9, False, context="negated"))
    assert [row.state for row in panel_for(POLICY, coded).rows] == ["accepted", "pending", "aside"]
    assert [row.state for row in panel_for(POLICY, coded, audit=True).rows] == ["pending", "pending", "aside"]


def test_the_audit_sample_has_its_share_even_of_identical_texts():
    drawn = sum(in_audit_sample(Document(str(number), "paro cardiaco"), 0.05) for number in range(10_000))
    assert 430 < drawn < 570
    assert in_audit_sample(REPORT, 1)
    assert not in_audit_sample(REPORT, 0)


def test_decisions_replace_the_models_and_put_the_principal_first():
    coded = result(code("I10", 0.99), code("R05", 0.6), code("R50.9", 0.9, False, context="negated"))
    decisions = [
        Decision("I10", "", "reject"),
        Decision("R05", "", "accept"),
        Decision("R50.9", "", "accept"),
        Decision("J18.9", "Neumonía", "add", principal=True, evidence=(Span(0, 4),)),
    ]
    reviewed = apply_decisions(REPORT, coded, decisions)
    assert reviewed.reviewed
    assert [(each.code, each.assigned, each.principal, each.context) for each in reviewed.codes] == [
        ("J18.9", True, True, "affirmed"),
        ("R05", True, False, "affirmed"),
        ("R50.9", True, False, "affirmed"),
        ("I10", False, False, "affirmed"),
    ]
    assert coded.codes[0].assigned


def test_a_reviewed_certificate_is_numbered_again():
    coded = result(
        code("A41.9", 0.9, line=1, position=1), code("K63.1", 0.9, line=2, evidence=(Span(9, 12),))
    )
    decisions = [
        Decision("A41.9", "", "reject", 1),
        Decision("K63.1", "", "accept", 2, evidence=(Span(9, 12),)),
        Decision("R64", "", "add", 2),
        Decision("K65.9", "", "add", 2, evidence=(Span(0, 5),)),
    ]
    numbered = {
        each.code: (each.line, each.position)
        for each in apply_decisions(Document("c", "", (Line(1, ""),)), coded, decisions).codes
    }
    assert numbered == {"A41.9": (1, None), "K65.9": (2, 1), "K63.1": (2, 2), "R64": (2, 3)}


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("j189", "J18.9"),
        (" J18,9", "J18.9"),
        ("NEUMONIA no esp", "J18.9"),
        ("neumoni\u0301a lob", "J18.1"),
        ("tension alta", "I10"),
        ("I10.0", "I10.0"),
        ("Z99.9", None),
        ("%", None),
    ],
)
def test_search_by_code_or_words(query, first):
    rows = {"J18.1": "Neumonía lobar", "J18.9": "Neumonía, no especificada", "I10": "Hipertensión"}
    found = CodeSearch(build_code_set(System.CM, "test", rows, {"I10": ("Tensión alta",)})).find(query)
    assert (found[0].code if found else None) == first


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("hipertensión arterial", "I10"),
        ("HTA", "I10"),
        ("neumonia", "J18.9"),
        ("nuemonia", "J18.9"),
        ("neumonias lobares", "J18.1"),
        ("insuficiencia renal aguda", "N17.9"),
        ("riñón parado", "N17.9"),
    ],
)
def test_search_knows_terms_everyday_names_typos_and_what_is_common(query, first):
    rows = {
        "I10": "Hipertensión esencial (primaria)",
        "R03.0": "Lectura elevada de presión, sin diagnóstico de hipertensión arterial",
        "J12.9": "Neumonía viral",
        "J18": "Neumonía, organismo no especificado",
        "J18.1": "Neumonía lobar",
        "J18.9": "Neumonía, organismo no especificado",
        "N17.9": "Fallo renal agudo, no especificado",
        "O90.4": "Insuficiencia renal aguda posparto",
    }
    terms = [Wording("riñón parado", "N17.9", is_term=True), Wording("riñón parado", "Z99.2", is_term=True)]
    search = CodeSearch(build_code_set(System.CM, "test", rows), "es", terms, {"J18.9": 20})
    assert search.find(query)[0].code == first


@pytest.mark.parametrize(
    ("cron", "words"),
    [("0 3 * * 0", "At 03:00 on Sunday"), ("0 3-3 * * *", "By the cron expression 0 3-3 * * *")],
)
def test_a_schedule_is_put_in_words_only_as_prefect_reads_it(cron, words):
    assert in_words(cron) == words


def test_a_tick_keeps_its_hour_across_a_change_of_clocks():
    assert [tick.hour for tick in next_ticks("0 3 1 1,7 *", "Europe/Madrid", 3)] == [3, 3, 3]


def test_a_message_loses_its_commands_and_names_options_by_their_labels():
    message = "Give --dev another, or --text-column. Then run `icdflow retrain x --wait`. That is all."
    assert in_console_words(message) == "Give “Dev dataset” another, or “Text column”. That is all."


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(max_size=30), st.data())
def test_pieces_rebuild_the_text_and_cover_exactly_each_span(text, data):
    offsets = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    spans = data.draw(st.lists(st.tuples(offsets.map(lambda pair: Span(*pair)), st.sampled_from("abc"))))
    pieces = cut(text, spans)
    assert "".join(piece.text for piece in pieces) == text
    covering = [piece.keys for piece in pieces for _ in piece.text]
    assert covering == [sorted({key for s, key in spans if s.start <= at < s.end}) for at in range(len(text))]
