"""What every kind of model must do."""

import pytest

from icd_model.errors import UserError
from icd_model.models.kinds import KINDS
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document
from icd_model.storage.artifact import load_model, save_model
from icd_model.training.fitting import train_model
from tests.evidence.corpus import TABLE, reports
from tests.evidence.test_certificates import TABLE as CAUSES
from tests.evidence.test_certificates import history
from tests.models import samples


def documents():
    odd = ["", " \n", "tos", "…", "🙂 neumoni\u0301a ﬁebre", "palabradesconocida " * 3]
    return [*samples.uncoded_reports()[:4], *(Document(f"odd-{at}", text) for at, text in enumerate(odd))]


def model_and_input(kind):
    if kind in ("frequency", "seq2seq", "naive-bayes", "ensemble"):
        return samples.certificate_model(kind), [*samples.certificate_data("fr")[3], *documents()]
    return samples.report_model(kind), [*documents(), *samples.certificate_data("fr")[3]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_document_has_the_same_result_alone_in_a_batch_and_after_loading(kind, tmp_path):
    trained, batch = model_and_input(kind)
    trained = save_model(trained, tmp_path / "model")
    together = Predictor(trained).code(batch)
    loaded = Predictor(load_model(tmp_path / "model", "cpu"))
    assert [loaded.code([document])[0] for document in batch] == together
    assert loaded.code(batch[::-1]) == together[::-1]
    assert loaded.code([]) == []


@pytest.mark.parametrize("kind", KINDS)
def test_results_are_well_formed(kind):
    trained, batch = model_and_input(kind)
    for document, codes in zip(batch, samples.ranked(trained, batch, 5), strict=True):
        texts = {line.number: line.text for line in document.lines} or {None: document.text}
        assert len({(code.line, code.code) for code in codes}) == len(codes)
        for code in codes:
            assert 0 <= code.score <= 1
            assert code.code in trained.code_set
            assert code.evidence or not code.assigned
            assert all(0 <= span.start < span.end <= len(texts[code.line]) for span in code.evidence)
        if not document.text.strip():
            assert codes == []


@pytest.mark.parametrize("kind", KINDS)
def test_top_never_cuts_an_assigned_code(kind):
    trained, batch = model_and_input(kind)
    few, many = (list(map(samples.assigned, samples.ranked(trained, batch, top))) for top in (1, 100))
    assert few == many
    assert any(many)


@pytest.mark.parametrize("kind", KINDS)
def test_the_same_seed_gives_the_same_model(kind, tmp_path):
    settings = {"epochs": 1} if "epochs" in samples.QUICK.get(kind, ()) else {}

    def name(seed):
        options = samples.options(kind, seed=seed, **settings)
        trained = train_model(options, samples.report_table(), samples.coded_reports())
        return save_model(trained, tmp_path / "model").manifest.checksums

    first = name(3)
    assert name(3) == first
    if settings:
        assert name(4) != first


@pytest.mark.parametrize("kind", ["frequency", "attention", "seq2seq"])
def test_a_model_that_needs_labels_says_so(kind):
    with pytest.raises(UserError, match="needs a labelled corpus"):
        train_model(samples.options(kind), samples.report_table())


@pytest.mark.parametrize("kind", ["evidence", "tfidf"])
@pytest.mark.parametrize(("learned", "other"), [("reports", "lines"), ("lines", "reports")])
def test_only_the_kind_of_passage_that_was_measured_can_be_accepted_unseen(kind, learned, other):
    plain = [report for report in reports(900) if len(report.labels) == 1]
    table, train, language = (TABLE, plain, "es") if learned == "reports" else (CAUSES, history(80, 0), "fr")
    settings = {"learn": True} if kind == "tfidf" else {}
    report = train_model(samples.options(kind, language, **settings), table, train).manifest.report
    assert report.mainly == learned and report.of(learned).reaching(0.9)
    assert report.of(other).acceptance == ()


def test_a_mixed_corpus_gives_each_kind_its_own_thresholds():
    report = train_model(samples.options("evidence"), TABLE, [*reports(80), *history(80, 0)]).manifest.report
    assert report.reports.reaching(0.95) and report.lines.reaching(0.95)
    assert report.reports != report.lines
