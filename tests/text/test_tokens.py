import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System, parse_code
from icd_model.languages.folding import fold
from icd_model.languages.language import load_language
from icd_model.records.documents import Span
from icd_model.text.lexicon import Lexicon, build_vocabulary
from icd_model.text.spellings import Spellings
from icd_model.text.tokeniser import CLAUSE, SENTENCE, WORD, Symbol, tokenise

quick = settings(derandomize=True, deadline=None, max_examples=150)


@quick
@given(st.lists(st.text("abñÑй9 .,\n\r\u0301µﬁ😷_"), max_size=4))
def test_each_text_gets_its_own_words_with_their_offsets(texts):
    tokens = tokenise(texts)
    for number, text in enumerate(texts):
        wanted = list(re.finditer(r"[^\W_](?:[^\W_]|\u0301)*", text))
        assert tokens.spans(number) == [Span(*match.span()) for match in wanted]
        assert tokens.words(number) == [fold(match[0]) for match in wanted]


def test_punctuation_is_told_by_its_surroundings():
    symbols = [Symbol(symbol).name for symbol in tokenise(["- Post-op 36,5, ok\r\n"]).symbol]
    assert " ".join(symbols) == "DASH UPPER HYPHEN LOWER DIGIT NUMERIC DIGIT COMMA LOWER LINE_BREAK"


@quick
@given(st.lists(st.text(), max_size=3))
def test_tokens_of_any_text_lie_in_order_within_it(texts):
    tokens = Lexicon(build_vocabulary(load_language("es"), ["fiebre"], [])).stem(tokenise(texts))
    for number, text in enumerate(texts):
        own = slice(*tokens.starts[number : number + 2])
        edges = [edge for span in zip(tokens.start[own], tokens.end[own], strict=True) for edge in span]
        assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


def test_pauses():
    tokens = tokenise(["uno, dos. tres 3.5\ncuatro\n\ncinco E. coli"])
    assert tokens.pause[tokens.symbol >= WORD].tolist() == [
        SENTENCE,
        CLAUSE,
        SENTENCE,
        0,
        0,
        0,
        SENTENCE,
        0,
        CLAUSE,
    ]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("es", "Úlceras", "ulcera"),
        ("en", "anaemia", "anemias"),
        ("fr-CA", "cérébrales", "cerebral"),
        ("it", "embolie", "embolia"),
        ("hu", "betegségek", "betegség"),
        ("ru", "острый", "острого"),
    ],
)
def test_forms_of_a_word_share_a_stem(language, one, other):
    lexicon = Lexicon(build_vocabulary(load_language(language), [one], []))
    assert lexicon.stem_number(fold(one)) == lexicon.stem_number(fold(other)) >= 0


@pytest.mark.parametrize("written", ["i219", "I21.9", " I21,9", "I21.9†"])
def test_spellings_of_a_code(written):
    assert parse_code(written, System.WHO) == "I21.9"


@quick
@given(st.text("Ai019Z., †-", max_size=9), st.sampled_from(System))
def test_a_parsed_code_parses_to_itself(written, system):
    code = parse_code(written, system)
    assert code is None or parse_code(code, system) == code


def test_parents_take_the_words_that_their_children_share():
    rows = {
        "0VT00ZZ": "Resección de próstata, abordaje abierto",
        "0VT04ZZ": "Resección de próstata, abordaje cerrado",
    }
    assert build_code_set(System.PCS, "test", rows).describe("0VT0") == "Resección de próstata"


def lengths(forms):
    return np.array(list(map(len, forms)), int)


@quick
@given(st.lists(st.lists(st.text("abAñ9 .-\n"), max_size=3), max_size=5))
def test_batches_that_share_their_spellings_read_as_they_do_alone(batches):
    shared = Spellings()
    for texts in batches:
        tokens, alone = tokenise(texts, shared), tokenise(texts)
        assert list(map(tokens.words, range(len(texts)))) == list(map(alone.words, range(len(texts))))
        assert shared.each(lengths).tolist() == [*map(len, shared.forms), 0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("E.P.O.C. grave", "epoc grave"),
        ("H.T.A", "hta"),
        ("hepatitis B.Fiebre", "hepatitis b fiebre"),
        ("a.b", "a b"),
    ],
)
def test_initials_with_stops_are_one_word(text, words):
    tokens = tokenise([text])
    assert " ".join(tokens.words(0)) == words and SENTENCE not in tokens.pause[1:]
