from pathlib import Path

import numpy as np
import pytest
import torch

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.detect import read_documents
from icd_model.labels import for_system
from icd_model.labels.filters import filter_codes
from icd_model.metrics.scores import score_results
from icd_model.models.attention import network as network_module
from icd_model.models.attention.batches import Batcher
from icd_model.models.attention.network import Network
from icd_model.models.attention.settings import AttentionSettings
from icd_model.models.attention.word2vec import read_word2vec
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label
from icd_model.training.fitting import train_model
from tests.models import samples

CODIESP = Path(__file__).parents[3] / "shared/data/codiesp"
WORDS = list("abcdefg")
CODES = torch.arange(5)


def small_network(window):
    torch.manual_seed(0)
    settings = AttentionSettings(window=window, start="random")
    network = Network(torch.randn(len(WORDS), 8), torch.randn(len(CODES), 8), settings).double().eval()
    return network, Batcher({word: row for row, word in enumerate(WORDS)}, 8, window, "cpu")


@pytest.mark.parametrize("window", [2, 3])
def test_the_network_computes_the_papers_equations_whatever_the_padding(window):
    network, batcher = small_network(window)
    x = network.words[[WORDS.index(word) for word in "badge"]]
    convolution = network.ngrams.convolution
    kernel = convolution.weight.view(8, window, 8).mT
    d1 = torch.nn.functional.conv1d(x.T, kernel, convolution.bias).T
    l1 = network.descriptions
    l2 = torch.tanh(network.codes.projection(l1))
    d2 = torch.tanh(network.ngrams.projection(d1))
    d3 = torch.relu((d2 @ l1.T).softmax(dim=0).T @ d2)
    logits = network(batcher.batch([list("badge"), list("cabbagefaced")]), CODES)
    torch.testing.assert_close(logits[0], (d3 * l2).sum(dim=1))


def test_a_text_computed_in_blocks_has_the_same_logits_and_gradients(monkeypatch):
    def run():
        network, batcher = small_network(3)
        logits = network(batcher.batch([list("cabbagefacedbadge")]), CODES)
        logits.sum().backward()
        return logits, network.words.grad.to_dense(), network.ngrams.convolution.weight.grad

    whole = run()
    monkeypatch.setattr(network_module, "BATCH_WORDS", 4)
    torch.testing.assert_close(run(), whole)


def test_a_long_document_is_read_to_its_end():
    text = "Paciente en revisión. " * 3000 + "Colelitiasis."
    [codes] = samples.ranked(samples.report_model("attention"), [Document("1", text)], 3)
    [span] = next(code for code in codes if code.code == "K80.20").evidence
    assert text[span.start : span.end] == "Colelitiasis"


def test_the_peaks_leave_the_cue_outside_so_that_context_applies():
    [result] = Predictor(samples.report_model("attention")).code(
        [Document("1", "Sin fiebre pero con disnea")]
    )
    contexts = {code.code: code.context for code in result.codes}
    assert (contexts["R50.9"], contexts["R06.00"]) == ("negated", "affirmed")


@pytest.mark.parametrize("settings", [{}, {"window": 3}, {"loss": "plain"}, {"codes_per_step": 20}])
def test_training_from_a_random_start_learns(settings):
    train = samples.coded_reports()

    def quality(epochs):
        options = samples.options(
            "attention", start="random", rate=0.01, epochs=epochs, patience=9, **settings
        )
        trained = train_model(options, samples.report_table(), train, train)
        reached = score_results(Predictor(trained).stream(train, context="ignore"), System.CM)["map"].value
        if "codes_per_step" not in settings:
            assert reached == pytest.approx(trained.manifest.report.figures["best_epoch_map"], abs=1e-3)
        return reached

    assert quality(6) > quality(1) + 0.1


def test_codes_under_the_threshold_are_dropped():
    documents = samples.uncoded_reports()[:1]
    [every] = samples.ranked(samples.report_model("attention"), documents, 100)
    [kept] = samples.ranked(samples.report_model("attention", threshold=0.5), documents, 100)
    assert kept == [code for code in every if code.score >= 0.5] != every


def test_one_short_document_is_enough_to_train():
    train = [Document("1", "tos", labels=(Label("R05"),))]
    model = train_model(samples.options("attention"), samples.report_table(), train)
    assert samples.ranked(model, train, 1)[0][0].code == "R05"


def write_vectors(path, vectors):
    with path.open("wb") as file:
        file.write(f"{len(vectors)} 16\n".encode())
        for word, vector in vectors.items():
            values = vector.tobytes() if path.suffix == ".bin" else " ".join(map(str, vector)).encode()
            file.write(word.encode() + b" " + values + b"\n")
    return path


@pytest.mark.parametrize("name", ["vectors.vec", "vectors.bin"])
def test_a_word2vec_file_makes_a_word_unseen_in_training_find_its_code(name, tmp_path):
    first, second = np.random.default_rng(0).standard_normal((2, 16), dtype=np.float32)
    path = write_vectors(tmp_path / name, {"Neumonía": first, "pulmonía": first, "neumonia": second})
    assert read_word2vec(path, {"neumonia"})["neumonia"].tolist() == first.tolist()
    model = samples.report_model("attention", vectors=path, epochs=1)
    assert samples.ranked(model, [Document("1", "pulmonía")], 1)[0][0].code == "J18.9"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot read"),
        (b"", "not a whole word2vec"),
        (b"tos 1 2\n", "not a whole word2vec"),
        (b"2 2\ntos 1 2\n", "not a whole word2vec"),
        (b"1 2\ntos 1 nan\n", "not a whole word2vec"),
        (b"1 2\ncough 1 2\n", "no word of the corpus"),
    ],
)
def test_bad_vectors_are_refused_with_the_cause(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "bad.vec").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_word2vec(tmp_path / "bad.vec", {"tos"})


@pytest.mark.skipif(not CODIESP.is_dir(), reason="CodiEsp is not at ../shared/data/codiesp")
def test_the_filters_keep_the_papers_numbers_of_codes():
    splits = [list(read_documents(CODIESP / name, samples.SPANISH)) for name in ("train", "dev")]
    counts = [
        len(
            filter_codes(
                name, (), *([for_system(document, system) for document in split] for split in splits)
            )
        )
        for name in ("and", "or")
        for system in (System.CM, System.PCS)
    ]
    assert counts == [731, 211, 2194, 727]
