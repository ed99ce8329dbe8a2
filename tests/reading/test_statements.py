"""From a report's lists of diagnoses to statements."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icd_model.reading.statements import Form, statements_of
from icd_model.records.passages import Passage
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import Section, load_cues

quick = settings(derandomize=True, deadline=None, max_examples=80)
NAMES = ["Gout", "Acute cholecystitis", "Type 2 diabetes", "Fracture of the left wrist", "Anemia"]


def statements(text, language="en"):
    return statements_of(analyse([Passage(0, text)], load_cues(language)), 0)


def titles(text, language="en"):
    return [text[x.span.start : x.span.end] for x in statements(text, language) if x.form is Form.TITLE]


@quick
@given(
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=5),
    st.sampled_from(["{n}. {name}.", "{n}) {name}", "- {name}", "* {name}.", "{name}."]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_each_item_of_a_list_is_a_title_however_it_is_laid_out(names, item, end):
    listed = end.join(item.format(n=n, name=name) for n, name in enumerate(names, 1))
    assert titles(f"DISCHARGE DIAGNOSES:{end}{listed}{end}MEDICATIONS: Aspirin.") == names


@quick
@given(
    st.lists(st.sampled_from([*NAMES, "ASSESSMENT:", "PLAN:", "1.", "2.", "-", ":", ".", ",", "\n", "😷"]))
)
def test_statements_lie_in_the_text_in_order_and_apart(pieces):
    text = " ".join(pieces)
    edges = [0, *(y for x in statements(text) for y in (x.span.start, x.span.end)), len(text)]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("Hernia - umbilical", "Hernia - umbilical"),
        ("Diabetes: type 1, well controlled", "Diabetes: type 1"),
        ("Gout - she has had two flares since the spring", "Gout"),
    ],
)
def test_a_few_words_after_a_dash_qualify_a_title_and_more_are_its_plan(line, title):
    assert titles(f"Assessment:\n1. {line}") == [title]


def test_a_surgeons_first_word_is_told_from_the_last():
    found = statements("PREOPERATIVE DIAGNOSIS: Neck mass.\nPOSTOPERATIVE DIAGNOSIS: Lipoma.")
    assert [x.section is Section.PROVISIONAL for x in found] == [True, False]


def test_a_spanish_list_on_one_line():
    assert titles("Juicio clínico: ICC. FA paroxística. DM2.", "es") == ["ICC", "FA paroxística", "DM2"]
