"""No cause on a line is lost."""

import csv
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import icd_model
from icd_model.reading.line_causes import LineCauses, add_cause
from icd_model.records.documents import Span
from icd_model.records.results import RankedCode
from icd_model.sample import certificates
from tests.causes.making import certificate, french, result
from tests.formats.files import ALIGNED_HEADER, write


def assigned(found):
    return {code.code for code in found.codes if code.assigned}


@pytest.mark.parametrize(
    ("text", "codes", "uncoded"),
    [
        ("HTA, diabète type 2", {"I10", "E11.9"}, []),
        ("infarctus du myocarde massif depuis 3 jours", {"I21.9"}, []),
        ("infarctus du myocarde, maladie de Zorglub", {"I21.9"}, ["maladie de Zorglub"]),
        ("zorglubose sur infarctus du myocarde", {"I21.9"}, ["zorglubose"]),
        ("QZX", set(), ["QZX"]),
    ],
)
def test_each_cause_is_coded_or_reported(text, codes, uncoded):
    found = result(french(), text)
    assert (assigned(found), [text[x.start : x.end] for x in found.uncoded]) == (codes, uncoded)
    assert not uncoded or found.status == "needs-review"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data())
def test_a_word_is_reported_exactly_when_no_evidence_touches_it(data):
    words = data.draw(st.lists(st.sampled_from(["zorglub", "quuxite", "blorp"]), min_size=1, max_size=6))
    text = "".join(word + data.draw(st.sampled_from([" ", ", ", " - ", " de "])) for word in words)
    ends = st.sets(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    spans = [Span(*pair) for pair in data.draw(st.lists(ends, max_size=3))]
    codes = [RankedCode("I10", "", 1.0, True, evidence=(span,)) for span in spans]
    uncoded = LineCauses("fr").unexplained(text, codes)
    for word in re.finditer(r"\w{3,}", text):
        is_touched = any(x.start < word.end() and word.start() < x.end for x in spans)
        assert any(x.start <= word.start() and word.end() <= x.end for x in uncoded) is not is_touched


def test_a_cause_found_alone_joins_its_line():
    codes = [RankedCode("E11.9", "", 0.9, True), RankedCode("I10", "", 0.1, False)]
    assert not add_cause(codes, [RankedCode("E11.8", "", 0.95, True)], Span(9, 12))
    assert add_cause(codes, [RankedCode("I10", "", 0.95, True, evidence=(Span(0, 3),))], Span(9, 12))
    assert [(x.code, x.assigned, x.evidence) for x in codes] == [
        ("I10", True, (Span(9, 12),)),
        ("E11.9", True, ()),
    ]


@pytest.mark.parametrize(
    ("text", "term", "kept"), [("IRC", "arrêt IRA", False), ("IRC", "I.R.C.", True), ("HTA", "", True)]
)
def test_an_unknown_abbreviation_is_not_guessed(text, term, kept):
    code = RankedCode("N18.9", "Maladie rénale", 0.6, True, evidence=(Span(0, 3),), term=term)
    LineCauses("fr").abstain(text, [code])
    assert code.assigned is kept


def test_aligned_lines_keep_their_codes_and_wording_unless_recoded(tmp_path):
    rows = "1;2024;1;80;;1;choc septique;;;1-1;état de choc;R57X\n1;2024;1;80;;2;cancer du poumon;;;;;\n"
    source = write(tmp_path / "in.csv", ALIGNED_HEADER + rows)

    def exported(**options):
        icd_model.predict(french(), source, tmp_path / "out.csv", format="clef-aligned", **options)
        with (tmp_path / "out.csv").open() as file:
            return [(row["ICD10"], row["StandardText"]) for row in csv.DictReader(file, delimiter=";")]

    assert exported()[0] == ("R57X", "état de choc") and exported()[1][0] == "C349"
    assert exported(recode=True)[0][0] == "A419"


def test_an_english_table_lends_no_standard_text():
    model = icd_model.train(codes="icd10", language="fr", model="tfidf")
    code = next(code for code in result(model, "forte hypotension").codes if code.code.startswith("I95"))
    assert code.term == "hypotension"


def test_a_dictionary_takes_its_thresholds_from_dev():
    sample = certificates("fr")
    given = {"codes": sample.table, "dictionary": sample.dictionary, "system": "who", "language": "fr"}
    assert not icd_model.train(**given).manifest.report.lines.acceptance
    model = icd_model.train(**given, dev=list(icd_model.read(sample.train)) * 6)
    assert model.manifest.report.lines.reaching(0.95)
    assert model.code([certificate("infarctus du myocarde")])[0].status == "accepted"
