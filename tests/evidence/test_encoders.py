import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import normalize

import icd_model
from benchmarks.invented import write_tiny_bert
from icd_model.errors import UserError
from icd_model.models.encoders.contrastive import Worded, teach
from icd_model.models.encoders.ngrams import NgramEncoder
from icd_model.models.encoders.pretrained import PretrainedEncoder
from icd_model.models.encoders.search import Searcher, cluster, rounded
from icd_model.records.documents import Document, Label, Span, Term
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions
from tests.evidence.corpus import TABLE, learn, propose, reports

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PAIRS = {
    "pump failure": "weak heart",
    "sugar sickness": "diabetes",
    "water infection": "cystitis",
    "fit": "seizure",
}


def trained(encoder, train=(), foreign=(), **options):
    chosen = TrainOptions(language="es", device="cpu", settings={"encoder": str(encoder)}, **options)
    return icd_model.Model(train_model(chosen, TABLE, train, foreign=foreign))


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return write_tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="module", params=["ngrams", "pretrained"])
def saved(request, bert, tmp_path_factory):
    """A model whose encoder's own folder is gone."""
    folder = tmp_path_factory.mktemp("encoded")
    source = shutil.copytree(bert, folder / "source")
    trained("ngrams" if request.param == "ngrams" else source, reports(60)).save(folder / "model")
    shutil.rmtree(source)
    return folder / "model"


@pytest.mark.parametrize("kind", ["ngrams", "pretrained"])
def test_teaching_brings_a_codes_wordings_together(kind, bert):
    words = " ".join([*PAIRS, *PAIRS.values()]).split()
    encoder = (
        NgramEncoder.untrained(words, 0, "cpu")
        if kind == "ngrams"
        else PretrainedEncoder(bert, "mean", "cpu")
    )
    untaught, codes = encoder.copy(), np.arange(len(PAIRS))

    def found(own):
        return (own.encode(list(PAIRS)) @ own.encode(list(PAIRS.values())).T).argmax(dim=1).tolist()

    before = found(untaught)
    teach(encoder, [Worded(list(PAIRS), codes)], Worded(list(PAIRS.values()), codes), 500, 0)
    assert found(encoder) == codes.tolist() != before == found(untaught)


def test_an_encoder_that_overflows_in_half_precision_computes_in_full(bert, monkeypatch):
    """A CPU never computes in half precision, so the overflow is put in by hand."""
    encoder = PretrainedEncoder(bert, "mean", "cpu")
    expected, compute = encoder.encode(list(PAIRS)), encoder._vectors
    monkeypatch.setattr(
        encoder, "_vectors", lambda texts, half: compute(texts, None) * (torch.inf if half else 1)
    )
    assert torch.equal(encoder.encode(list(PAIRS)), expected)
    monkeypatch.setattr(encoder, "_vectors", lambda texts, half: compute(texts, None) * torch.nan)
    with pytest.raises(icd_model.UserError, match="not numbers"):
        encoder.encode(list(PAIRS))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 1500), st.integers(0, 40), st.integers(0, 99))
def test_the_search_of_a_few_clusters_is_exact_whatever_the_batch(size, asked, seed):
    random = torch.Generator().manual_seed(seed)
    vectors, queries = (rounded(normalize(torch.randn(x, 32, generator=random))) for x in (size, asked))
    clusters, order = cluster(vectors, "cpu")
    places, cosines = Searcher(clusters, "cpu").nearest(queries, 5)
    products = queries.astype(int) @ vectors.astype(int).T
    for query, own, row in zip(queries, places, products, strict=True):
        assert row[order[own[own >= 0]]].tolist() == sorted(row, reverse=True)[:5]
        assert (Searcher(clusters, "cpu").nearest(query[None], 5)[0] == own).all()
    assert ((cosines == -1) == (places < 0)).all()


def test_the_encoder_finds_a_code_that_no_wording_of_it_matches():
    terms = [Term(f"ahogo {word}", ("R06.00",)) for word in ("nocturno", "brusco", "creciente", "intenso")]
    plain = {
        "everyday": False,
        "lookalikes": False,
        "substitutions": False,
        "classifier": False,
        "neighbours": False,
    }

    def best(learned):
        found = propose(learned, "ahogobrusco").candidates
        return [learned.codes[code][:3] for code in found.code[:1]]

    assert best(learn(dictionary=terms, **plain)) == []
    assert best(learn(dictionary=terms, encoder="ngrams", **plain)) == ["R06"]


def test_a_saved_model_codes_alone_as_in_a_batch_with_evidence_and_context(saved):
    model, documents = icd_model.load(saved), reports(12, seed=5)
    odd = [
        Document("empty", ""),
        Document("signs", "?? -- 12"),
        Document("no", "Niega fiebre. Presenta pulmonía."),
    ]
    together = model.code([*documents, *odd])
    assert together == [model.code([document])[0] for document in (*documents, *odd)]
    assert icd_model.score(documents, together[:12]).metrics["f1"].value > 0.9
    assert [(x.code, x.evidence[0]) for x in together[-1].codes if x.assigned] == [("J18.9", Span(23, 31))]
    assert model.manifest.gains_from_gpu


def test_with_no_labels_an_encoders_own_codes_are_listed_and_never_assigned():
    [plain], [encoded] = (trained(x).code(["Dolores migrañosísimos. Gota."]) for x in ("none", "ngrams"))
    assert [x.code for x in plain.codes if x.assigned] == [x.code for x in encoded.codes if x.assigned] != []
    assert {x.code for x in encoded.codes} >= {x.code for x in plain.codes}


def test_a_real_encoder_knows_what_words_mean(tmp_path):
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(MINILM, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    except OSError:
        pytest.skip(f"needs {MINILM} from Hugging Face")
    (tmp_path / "codes.tsv").write_text("R51\tHeadache\nR50.9\tFever\nR11.10\tVomiting\nL29.9\tItching\n")
    options = {"encoder": folder, "everyday": False}
    icd_model.train(codes=tmp_path / "codes.tsv", system="cm", language="en", settings=options).save(
        tmp_path / "m"
    )
    use = "import icd_model; print(icd_model.load('m').code(['Fever. Puking.'])[0].codes)"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    assert b"R11" in subprocess.check_output([sys.executable, "-c", use], cwd=tmp_path, env=offline)


def test_an_encoder_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(UserError, match="cannot be loaded"):
        trained(tmp_path)


def test_attention_takes_an_encoders_vectors(bert):
    options = TrainOptions(
        language="es", device="cpu", model="attention", settings={"encoder": str(bert), "epochs": "3"}
    )
    model = icd_model.Model(train_model(options, TABLE, reports(40)))
    assert model.trained.model._network.words.shape[1] == 64
    assert all(result.codes for result in model.code(reports(3, seed=2)))


def test_a_model_learns_from_translations_and_from_other_languages():
    train = reports(60)
    english = {"R51": "Sore head.", "R50.9": "Feverish today.", "R05": "Hacking."}
    translations = [Document(x.id, " ".join(english.get(y.code, "Unwell.") for y in x.labels)) for x in train]
    mention = ((Span(0, 7),),)
    french = [
        Document(f"fr-{n}", f"Chiragre depuis {n} jours.", labels=(Label("M10.9", mentions=mention),))
        for n in range(5)
    ]
    alone, together = trained("none", train), trained("none", train, translations + french)
    for text, code in (("Chiragre.", "M10.9"), ("Hacking.", "R05")):
        assert [[x.code for x in own.code([text])[0].codes[:1]] for own in (alone, together)] == [[], [code]]
    with pytest.raises(UserError, match="no document to learn from"):
        trained("none", train, [Document("stranger", "Fever.")])
