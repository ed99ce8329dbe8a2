"""The kinds that complete the comparison of CLEF 2018, and the context of a line."""

import random

import pytest

from icd_model.errors import UserError
from icd_model.models.evidence.ranking.line_context import LineContext
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label, Line, Span
from icd_model.records.passages import Passage
from icd_model.records.results import RankedCode
from icd_model.storage.artifact import load_model, save_model
from tests.models import samples


def first_codes(trained, *texts):
    documents = [Document(text, text, (Line(1, text),)) for text in texts]
    return [result.codes[0] for result in Predictor(trained).code(documents)]


def test_naive_bayes_gives_posteriors_and_points_at_the_telling_word():
    (code,) = first_codes(samples.certificate_model("naive-bayes"), "un infarctus")
    assert (code.code, code.evidence) == ("I21.9", (Span(3, 12),))
    document = Document("1", "choc", (Line(1, "choc"),))
    codes = Predictor(samples.certificate_model("naive-bayes")).code([document])[0].codes
    assert sum(code.score for code in codes) == pytest.approx(1, abs=1e-3)


def test_the_character_cnn_reads_a_typo_and_ignores_its_batch(tmp_path):
    trained = save_model(samples.certificate_model("seq2seq", encoder="cnn"), tmp_path / "model")
    (alone,) = first_codes(load_model(tmp_path / "model", "cpu"), "infarctus du myocrade")
    assert alone.code == "I21.9"
    assert first_codes(trained, "choc septique", "infarctus du myocrade", "x")[1] == alone


def test_an_ensemble_keeps_the_members_that_earn_their_place():
    figures = samples.certificate_model("ensemble").manifest.report.figures
    weights = {name: value for name, value in figures.items() if name.startswith("weight")}
    assert len(weights) == 3 and sum(weights.values()) == pytest.approx(1)
    assert figures["f1"] > 0.8


@pytest.mark.parametrize("members", ["evidence", "evidence,ensemble", "evidence,oracle"])
def test_an_ensemble_needs_two_other_kinds(members):
    with pytest.raises(UserError, match="two or more other kinds"):
        samples.certificate_model("ensemble", members=members)


def test_the_other_lines_choose_among_a_wordings_codes(tmp_path):
    rng, passages = random.Random(0), []
    for number in range(1500):
        other, usual, rare = rng.choice(
            [("prueba positiva", "U07.1", "U07.2"), ("sospecha", "U07.2", "U07.1")]
        )
        code = usual if rng.random() < 0.9 else rare
        passages += [Passage(number, other, 1), Passage(number, "COVID", 2, labels=(Label(code),))]
    LineContext.fit(passages).save(tmp_path)
    ranked = [[], [RankedCode("U07.1", "", 0.5, True), RankedCode("U07.2", "", 0.4, False)]]
    LineContext.load(tmp_path).rescore([Passage(0, "sospecha", 1), Passage(0, "covid", 2)], ranked)
    assert ranked[1][0].code == "U07.2" and ranked[1][0].score > 0.7
    assert sum(code.score for code in ranked[1]) == pytest.approx(0.9, abs=1e-3)
    assert LineContext.fit(passages[:200]) is None
