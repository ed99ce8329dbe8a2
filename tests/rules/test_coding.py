"""Context as users meet it: through a trained model."""

from functools import cache

import pytest

from icd_model.codes.spelling import System
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Line, Term
from icd_model.records.passages import passages_of
from icd_model.rules.checks.notices import training_notices
from icd_model.text.analysis import analyse
from icd_model.training.fitting import train_model
from tests.models import samples


@cache
def predictor(kind):
    terms = [Term("HTA", ("I10",)), Term("diabetes", ("E11.9",))]
    table, train = samples.report_table(), samples.coded_reports()
    return Predictor(train_model(samples.options(kind), table, train, dictionary=terms))


@pytest.mark.parametrize("kind", ["tfidf", "evidence"])
@pytest.mark.parametrize(
    ("text", "contexts"),
    [
        ("No presenta fiebre", {"R50.9": "negated"}),
        ("Niega HTA, diabetes y dislipemia", {"I10": "negated", "E11.9": "negated", "E78.5": "negated"}),
        ("Sin fiebre pero con disnea", {"R50.9": "negated", "R06.00": "affirmed"}),
        ("Sinusitis con fiebre", {"R50.9": "affirmed"}),
        ("No se puede descartar neumonía", {"J18.9": "uncertain"}),
        ("Diabetes mellitus sin complicaciones", {"E11.9": "affirmed"}),
        ("linfoma no Hodgkin", {"C85.90": "affirmed"}),
        ("Padre fallecido por cáncer de colon", {"C18.9": "family"}),
        ("La madre refiere que el niño tiene fiebre", {"R50.9": "affirmed"}),
    ],
)
def test_sentences_that_mislead_coding_tools(kind, text, contexts):
    [result] = predictor(kind).code([Document("1", text)])
    found = {code.code: code for code in result.codes}
    assert {code: found[code].context for code in contexts} == contexts
    assert not any(code.assigned for code in result.codes if code.context in ("negated", "family"))


def test_ignoring_context_leaves_the_models_ranking():
    trained, documents = samples.report_model("tfidf"), [Document("1", "No presenta fiebre. Tos.")]
    [result] = Predictor(trained).code(documents, context="ignore")
    assert result.codes == trained.model.predict(analyse(passages_of(documents), None), 100)[0]
    assert "R50.9" in samples.assigned(result.codes)


def test_a_procedure_with_a_negative_result_was_still_done():
    text = "Colonoscopia negativa. No se realizó gastroscopia."
    [result] = Predictor(samples.report_model("tfidf", System.PCS)).code([Document("1", text)])
    assert samples.assigned(result.codes) == ["0DJD8ZZ"]


def test_a_certificate_is_judged_line_by_line():
    lines = (Line(1, "pas de pneumonie, cachexie"), Line(2, "pneumonie"), Line(6, "sepsis ?"))
    document = Document("1", "\n".join(line.text for line in lines), lines)
    [result] = Predictor(samples.certificate_model("tfidf")).code([document])
    assert [(c.line, c.code, c.context, c.position) for c in result.codes] == [
        (1, "R64", "affirmed", 1),
        (1, "J18.9", "negated", None),
        (2, "J18.9", "affirmed", 1),
        (6, "A41.9", "uncertain", 1),
    ]


def test_a_language_without_cues_says_so_in_training_and_in_each_result():
    table = samples.report_table()
    [result] = Predictor(train_model(samples.options("tfidf", "ru"), table)).code(
        [Document("1", "No fiebre")]
    )
    assert result.notes == tuple(training_notices(table, "ru"))
    assert "no context cues" in result.notes[0]
    assert "R50.9" in samples.assigned(result.codes)
    assert training_notices(table, "es-MX") == []
