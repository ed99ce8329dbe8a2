"""The everyday vocabulary and its abbreviations."""

from functools import cache
from pathlib import Path

import pytest

from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.formats.terminology.installed import read_installed_table
from icd_model.languages.language import load_language
from icd_model.languages.vocabulary import abbreviations_of, names_of
from icd_model.text.abbreviations import written_out
from icd_model.text.lexicon import Lexicon, build_vocabulary
from icd_model.text.tokeniser import tokenise

PROCEDURES = Path(__file__).parents[3] / "shared" / "data" / "official" / "cms_2026_pr.zip"
table = cache(read_installed_table)


@pytest.mark.parametrize(
    ("language", "least"), [("en", 2000), ("es", 400), ("fr", 200), ("it", 200), ("ru", 150)]
)
def test_every_code_is_valid_in_its_system(language, least):
    names, who = names_of(language), Hierarchy(table("icd10"))
    assert len(names) >= least
    assert {name.cm for name in names if name.cm and name.cm not in table("icd10cm")} == set()
    assert {name.who for name in names if name.who and not who.listed(name.who)} == set()


@pytest.mark.skipif(not PROCEDURES.exists(), reason="needs CMS's order file in ../shared/data")
def test_every_procedure_is_valid():
    code_set = read_code_table(str(PROCEDURES), System.PCS)
    codes = {code for language in ("en", "es") for name in names_of(language) for code in name.pcs.split()}
    assert len(codes) > 1400 and {code for code in codes if code not in code_set} == set()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("chf", "congestive heart failure"),
        ("severe AS", "severe aortic stenosis"),
        ("as needed", "as needed"),
        ("TAKEN AS NEEDED", "taken as needed"),
        ("2 L oxygen", "2 l oxygen"),
        ("Pleural effusion (PE). PE", "pleural effusion pleural effusion pleural effusion"),
    ],
)
def test_abbreviations(text, words):
    assert " ".join(written_out(tokenise([text]), abbreviations_of("en"))[0].words(0)) == words


def test_a_definition_holds_for_its_own_text_alone():
    tokens = written_out(tokenise(["Pleural effusion (PE)", "PE"]), abbreviations_of("en"))[0]
    assert tokens.words(1) == ["pulmonary", "embolism"]


@pytest.mark.parametrize(
    ("word", "known", "alike"),
    [
        ("hypokalemia", "hyperkalemia", False),
        ("atypical", "typical", False),
        ("hyperkalemai", "hyperkalemia", True),
    ],
)
def test_opposites_are_not_typos(word, known, alike):
    lexicon = Lexicon(build_vocabulary(load_language("en"), [known], []))
    tokens = lexicon.stem(tokenise([word]))
    assert (lexicon.stem_number(known) in tokens.readings[tokens.word[0]]) is alike
