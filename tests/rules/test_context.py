import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.context import LANGUAGES, judge, sentences
from icd_model.reading.context import Contexts
from icd_model.records.documents import Span
from icd_model.records.passages import Passage
from icd_model.records.results import RankedCode
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues

SPELLINGS = {
    "as written": str,
    "capitals": lambda text: text.upper().replace("\\N", "\\n").replace("PCS: ", "pcs: "),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "CRLF": lambda text: text.replace("\\n", "\r\n"),
    "typographic": lambda text: text.replace("'", "’").replace("fi", "ﬁ").replace(" :", "\xa0:") + " 🙂",
}


def mentioned(text, *mentions, code="R69", description="", term=None):
    spans = tuple(Span(text.index(words), text.index(words) + len(words)) for words in mentions)
    return RankedCode(code, description, 0.9, True, evidence=spans, term=term)


def scopes_in(text):
    return analyse([Passage(0, text)], load_cues("es")).scopes_of(0)


def in_context(text, *codes):
    return Contexts(text, scopes_in(text)).apply(list(codes))


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_development_sentences(language, spelling):
    verdicts = [
        v for line in sentences("development", language) for v in judge(SPELLINGS[spelling](line), language)
    ]
    assert len(verdicts) > 50
    assert [verdict for verdict in verdicts if verdict.given != verdict.wanted] == []


def test_a_form_that_has_lost_its_line_breaks():
    text = "Fiebre: no Tos seca: no Disnea: sí"
    codes = in_context(text, *(mentioned(text, word, code=word) for word in ("Fiebre", "Tos seca", "Disnea")))
    assert [code.code for code in codes if code.assigned] == ["Disnea"]


def test_negated_codes_go_last_with_their_cue_and_keep_their_score():
    text = "🙂 Neumoni\u0301a probable. No presenta fiebre. Padre con asma. Tos."
    codes = in_context(
        text, *(mentioned(text, word, code=word) for word in ("fiebre", "asma", "Neumon", "Tos"))
    )
    assert [(c.code, c.context, c.assigned, c.cue and text[c.cue.start : c.cue.end]) for c in codes] == [
        ("Neumon", "uncertain", True, "probable"),
        ("Tos", "affirmed", True, None),
        ("fiebre", "negated", False, "No presenta"),
        ("asma", "family", False, "Padre"),
    ]
    assert {code.score for code in codes} == {0.9}


def test_one_affirmed_mention_is_enough_and_comes_first():
    text = "Sin fiebre al ingreso. Posible febrícula. Después tuvo un pico febril."
    [code] = in_context(text, mentioned(text, "fiebre", "febrícula", "pico febril"))
    assert (code.context, code.assigned, code.cue) == ("affirmed", True, None)
    assert [text[span.start : span.end] for span in code.evidence] == ["pico febril", "febrícula", "fiebre"]


@pytest.mark.parametrize(
    ("text", "mention", "details", "context"),
    [
        ("Hernia inguinal sin obstrucción", "Hernia inguinal sin obstrucción", {}, "affirmed"),
        ("Hernia sin obstrucción", "obstrucción", {"description": "Hernia, sin obstrucción"}, "affirmed"),
        ("Hernia sin obstrucción", "obstrucción", {"description": "Obstrucción intestinal"}, "negated"),
        ("No fiebre", "No fiebre", {"description": "Fiebre, no especificada"}, "negated"),
        ("Sin hogar", "Sin hogar", {"term": "sin hogar"}, "affirmed"),
        ("Ausencia de riñón", "riñón", {"description": "Ausencia adquirida de riñón"}, "affirmed"),
        ("Antecedentes familiares de cáncer", "cáncer", {"code": "Z80.9"}, "affirmed"),
        ("Sin antecedentes familiares de cáncer", "cáncer", {"code": "Z80.9"}, "negated"),
        ("Neumonía probable", "Neumonía probable", {"term": "neumonía probable"}, "uncertain"),
    ],
)
def test_a_cue_can_be_part_of_the_name(text, mention, details, context):
    assert in_context(text, mentioned(text, mention, **details))[0].context == context


@pytest.mark.parametrize(
    ("text", "mention", "code", "context"),
    [
        ("Padre con cáncer", "cáncer", "Z80.9", "affirmed"),
        ("Marido con cáncer", "cáncer", "Z80.9", "family"),
        ("Marido con tuberculosis", "tuberculosis", "Z20.1", "affirmed"),
        ("Madre con preeclampsia", "preeclampsia", "P00.0", "affirmed"),
        ("Historia familiar de infarto prematuro", "prematuro", "P07.30", "family"),
    ],
)
def test_which_codes_a_relative_supports(text, mention, code, context):
    assert in_context(text, mentioned(text, mention, code=code))[0].context == context


@pytest.mark.parametrize(("who", "is_partners"), [("Esposa", True), ("Hermana", False)])
def test_a_mention_tells_a_partner_from_kin(who, is_partners):
    text = f"{who}: asma"
    mention = Contexts(text, scopes_in(text)).mention(Span(len(text) - 4, len(text)))
    assert (mention.context, mention.is_partners) == ("family", is_partners)


@pytest.mark.parametrize(
    "text", ["Riesgos", "Riesgos:", "ddx:\n", "riesgos de", "riesgos como", "(-)", "s/", "no se ha"]
)
def test_a_cue_may_end_the_text(text):
    assert all(scope.end <= len(text) for scope in scopes_in(text))


@pytest.mark.parametrize(
    "unit", ["ddx: a, ", "no se ha ", "no ", "sin fiebre, ", "madre ", "negativo ", "? ", "fiebre: no\n"]
)
def test_scopes_stay_short_however_often_a_cue_is_repeated(unit):
    scopes = scopes_in(unit * 1000)
    assert max((scope.end - scope.start for scope in scopes), default=0) <= 500


PIECES = re.split(" ", "no sin ni madre negativo probable vs y o con fiebre é ﬁ ß , . : ? ( - \u0301 \r\n")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.just(" ") | st.characters(), max_size=30),
    st.sampled_from(["", " "]),
)
def test_scopes_and_cues_lie_within_any_text(pieces, separator):
    text = separator.join(pieces)
    for scope in scopes_in(text):
        assert 0 <= scope.start <= scope.cue.start < scope.cue.end <= scope.end <= len(text)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join), max_size=4))
def test_a_texts_scopes_owe_nothing_to_its_batch(texts):
    analysis = analyse([Passage(0, text) for text in texts], load_cues("es"))
    assert [analysis.scopes_of(number) for number in range(len(texts))] == list(map(scopes_in, texts))
