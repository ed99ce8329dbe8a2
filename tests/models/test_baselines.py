import math

import numpy as np
import pytest
from msgspec.structs import replace

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.metrics.scores import score_results
from icd_model.models.thresholds import best_first, thresholds_from
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label, Line
from icd_model.sample import CERTIFICATE_LANGUAGES
from icd_model.training.fitting import train_model
from tests.models import samples


def certificate(text, *codes, line=1):
    return Document(text, text, (Line(1, text),), labels=tuple(Label(code, line=line) for code in codes))


def test_tfidf_is_the_cosine_with_the_description():
    table = build_code_set(System.WHO, "test", {"R05": "Tos seca", "R51": "Cefalea"})
    model = train_model(samples.options("tfidf"), table)
    [[code]] = samples.ranked(model, [Document("1", "Tiene TOS.")], 10)
    assert (code.code, code.score) == ("R05", pytest.approx(1 / math.sqrt(2), abs=1e-6))
    assert [(span.start, span.end) for span in code.evidence] == [(6, 9)]


def test_a_parent_worded_like_its_child_is_not_given_beside_it():
    [codes] = samples.ranked(samples.report_model("tfidf"), [Document("1", "Neumonía")], 10)
    assert [code.code for code in codes] == ["J18.9"]


def test_tfidf_that_learns_is_worse_on_shuffled_labels():
    train = samples.coded_reports()
    shuffled = [replace(a, labels=b.labels) for a, b in zip(train, train[1:] + train[:1], strict=True)]

    def quality(documents):
        trained = train_model(samples.options("tfidf", learn=True), samples.report_table(), documents)
        return score_results(Predictor(trained).stream(train), System.CM)["map"].value

    assert quality(train) > quality(shuffled) + 0.2


def test_frequency_gives_the_two_commonest_codes_of_the_same_line():
    train = [
        certificate("Décès subit", "R96.0", "I46.9"),
        certificate("deces subit", "R99", "I46.9"),
        certificate("DECES  SUBIT", "R96.0", "I46.9"),
        certificate("cachexie", "R64", line=None),
    ]
    model = train_model(samples.options("frequency", "fr"), samples.certificate_data("fr")[0], train)
    known, raw, unknown = samples.ranked(
        model, [certificate(t) for t in ("décès Subit", "Cachexie", "décès")], 10
    )
    assert [(code.code, code.assigned) for code in known] == [
        ("I46.9", True),
        ("R96.0", True),
        ("R99", False),
    ]
    assert samples.assigned(raw) == ["R64"]
    assert unknown == []


def test_frequency_ranks_codes_for_a_new_report_by_their_share():
    [codes] = samples.ranked(samples.report_model("frequency"), [Document("1", "Otro informe")], 3)
    assert (codes[0].code, codes[0].score) == ("I10", 6 / 32)
    assert len(codes) == 3
    assert not samples.assigned(codes)


def test_the_threshold_has_the_best_f1_and_does_not_part_equal_scores():
    report, _ = thresholds_from([0.9, 0.6, 0.6, 0.6, 0.6, 0.6, 0.2], [1, 1, 0, 0, 0, 0, 0], gold_count=2)
    assert report.assigned == 0.9
    assert report.acceptance == ()


def test_acceptance_needs_enough_codes_to_show_the_precision():
    report, _ = thresholds_from(np.linspace(1, 0.5, 50), [1] * 45 + [0] * 5, gold_count=90)
    assert [(a.precision, a.share_of_gold) for a in report.acceptance] == [(0.9, 0.5), (0.95, 0.5)]


def test_best_first_breaks_ties_by_position():
    assert best_first(np.array([0.2, 0.0, 0.7, 0.2, 0.7]), 3).tolist() == [2, 4, 0]


@pytest.mark.parametrize("language", CERTIFICATE_LANGUAGES)
def test_the_sample_certificates_use_their_own_table(language):
    table, train, terms, uncoded = samples.certificate_data(language)
    model = train_model(samples.options("frequency", language), table, train, dictionary=terms)
    results = Predictor(model).code([*train, *uncoded])
    assert all(samples.assigned(result.codes) for result in results)
    assert not any(code.warnings for result in results for code in result.codes)
