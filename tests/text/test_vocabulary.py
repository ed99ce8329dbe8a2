"""The everyday vocabulary and its abbreviations."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

import icd_model
from icd_model.codes.code_set import build_code_set
from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.formats.terminology.installed import read_installed_table
from icd_model.languages.folders import known_languages
from icd_model.languages.folding import fold_phrase
from icd_model.languages.language import load_language
from icd_model.languages.vocabulary import abbreviations_of, causes_of, drugs_of, names_of
from icd_model.records.documents import Document, Line
from icd_model.rules.guidelines.drugs import drug_classes
from icd_model.text.abbreviations import written_out
from icd_model.text.lexicon import Lexicon, build_vocabulary
from icd_model.text.tokeniser import tokenise

PROCEDURES = Path(__file__).parents[3] / "shared" / "data" / "official" / "cms_2026_pr.zip"
table = cache(read_installed_table)


def assigned(lines, language):
    model = icd_model.train(codes="icd10", language=language)
    results = model.code([Document(x, x, (Line(1, x),)) for x in lines])
    return {x.id: sorted(y.code for y in x.codes if y.assigned) for x in results}


@pytest.mark.parametrize(
    ("language", "least"), [("en", 2000), ("es", 400), ("fr", 200), ("it", 200), ("ru", 150), ("hu", 3500)]
)
def test_every_code_is_valid_in_its_system(language, least):
    names, who = names_of(language), Hierarchy(table("icd10"))
    assert len(names) >= least
    assert {name.cm for name in names if name.cm and name.cm not in table("icd10cm")} == set()
    assert {name.who for name in names if name.who and not who.listed(name.who)} == set()


@pytest.mark.parametrize("language", known_languages())
def test_a_cause_of_death_has_one_full_code_of_who_and_no_other(language):
    causes, who = causes_of(language), Hierarchy(table("icd10"))
    assert {
        x.who for x in causes if x.who not in who.code_set or len(who.ends(x.who)[0]) > len(x.who) < 5
    } == set()
    assert not any(x.cm or x.pcs for x in causes)
    codes = defaultdict(set)
    for name in names_of(language) if causes else ():
        codes[fold_phrase(name.text)].add(name.who)
    assert {x.text for x in causes if codes[fold_phrase(x.text)] - {""} != {x.who}} == set()


def test_a_cause_of_death_leaves_a_diagnosis_its_clinical_code():
    found = [(x.cm, x.who) for x in names_of("en") if x.text == "urosepsis"]
    assert found == [("A41.9", ""), ("", "N39.0")]


def test_english_lines_get_their_causes_and_no_codes_of_like_names():
    lines = {
        "Atherosclerotic Cardiovascular Disease": ["I25.0"],
        "Hypertensive cardiovascular disease": ["I11.9"],
        "Chronic ethanolism": ["F10.2"],
        "Infection with novel Coronavirus (COVID-19)": ["U07.1"],
        "Frailty of old age": ["R54"],
        "Stomach cancer": ["C16.9"],
        "Carcinoma of the head of the pancreas": ["C25.0"],
        "Cocaine abuse": ["F14.1"],
    }
    assert assigned(lines, "en") == lines


def test_hungarian_lines_are_read_in_latin_and_as_they_sound():
    lines = {
        "Iszkémiás szívbetegség": ["I25.9"],
        "ISZB": ["I25.9"],
        "Insuff. card. chr.": ["I50.9"],
        "Dilatatív kardiomiopátia": ["I42.0"],
        "Cirrhosis hep. alc.": ["K70.3"],
        "Vastagbélrák májáttétekkel": ["C18.9", "C78.7"],
    }
    assert assigned(lines, "hu") == lines


def test_a_name_finds_its_code_in_an_older_table_that_pads_its_codes():
    rows = dict.fromkeys(["A41.90", "C79.80", "C80.H0", "I21.90", "I21.91", "I48.H0", "R57.00"], "title")
    older, current = Hierarchy(build_code_set(System.WHO, "BNO-10", rows)), Hierarchy(table("icd10"))
    codes = ["I21.9", "I48.9", "C79.9", "R57.2"]
    assert list(map(older.listed, codes)) == ["I21.90", "I48.H0", "C80.H0", "A41.90"]
    assert list(map(current.listed, codes)) == codes


@pytest.mark.parametrize("language", known_languages())
def test_every_drug_has_a_known_class(language):
    assert set(drugs_of(language).values()) <= set(drug_classes())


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
