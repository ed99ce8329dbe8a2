"""Wrapping, lists and sections."""

import random
import textwrap

import pytest

from icd_model.records.passages import Passage
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues
from icd_model.text.tokeniser import WORD, Symbol

PROSE = (
    "The patient came to the clinic last week and denies any fever, cough or chest pain since then. "
    "A scan of the abdomen was done and showed no evidence of appendicitis or free fluid."
)


def read(text):
    return analyse([Passage(0, text)], load_cues("en"))


def spoken(text):
    tokens = read(text).tokens
    return " ".join(tokens.forms[x] for x in tokens.form[(tokens.symbol >= WORD) & ~tokens.silent])


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize("width", [40, 55, 72])
def test_wrapping_changes_no_scope(width, case):
    assert read(textwrap.fill(case(PROSE), width)).scopes_of(0) == read(PROSE).scopes_of(0)


def test_one_long_line_does_not_hide_the_wrapping():
    text = textwrap.fill(" ".join([PROSE] * 3), 40) + "\n\n" + "x" * 90
    assert (read(text).tokens.symbol == Symbol.LINE_BREAK).sum() == 2


def test_a_small_letter_after_a_full_line_goes_on():
    assert read("The patient denies chest\npain, fever and cough.").scopes_of(0)[0].end == 46


@pytest.mark.parametrize("text", ["No fever\nCough\nGout", "no fever\ncough\ngout", "NO FEVER\nCOUGH\nGOUT"])
def test_short_lines_are_a_list(text):
    assert (read(text).tokens.symbol == Symbol.LINE_BREAK).sum() == 2
    assert [text[x.start : x.end].lower() for x in read(text).scopes_of(0)] == ["no fever"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("4. Kidney disease\n(5) Gout", "kidney disease gout"),
        ("Dx: 1. Gout 2. Diabetes type 3. Asthma", "gout diabetes type 3 asthma"),
        ("Aspirin 81 mg since 12/03/2020", "aspirin mg since"),
        ("2-year history\nE. coli", "year history e coli"),
        ("## **History of Present Illness**\nCough", "cough"),
    ],
)
def test_numbers_and_headings_are_no_clinical_words(text, words):
    assert spoken(text) == words


def test_a_heading_governs_its_block_or_its_line():
    text = (
        "MEDICATIONS\n\n- aspirin\n- senna\n\nHe fell.\nAllergies: latex\nHe slept.\nImpression: gout\nasthma"
    )
    found = [(x.section.name, text[x.start : x.end].split()[-1]) for x in read(text).sections_of(0)]
    assert found == [("MEDICATIONS", "senna"), ("ALLERGIES", "latex"), ("DIAGNOSES", "asthma")]


def test_any_text_has_the_same_analysis_in_any_batch():
    rng = random.Random(0)
    pieces = ["\n", "\n\n", "- ", "1. ", "2) ", "(a) ", "no ", "Denies:", "Plan:", "Assessment", "if "]
    pieces += ["in 2012", "fever ", "COUGH ", ", ", ". ", "\t", "*", "?", " or "]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(25))) for _ in range(400)]
    together = analyse([Passage(0, text) for text in texts], load_cues("en"))
    for number, text in enumerate(texts):
        assert together.scopes_of(number) == read(text).scopes_of(0), text
        assert together.sections_of(number) == read(text).sections_of(0), text
        assert all(0 <= x.start < x.end <= len(text) for x in together.scopes_of(number))
