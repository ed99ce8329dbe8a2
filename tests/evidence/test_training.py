from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from msgspec.structs import replace

from icd_model.models.evidence.settings import FOLDS, PARTS, EvidenceSettings
from icd_model.models.evidence.training.fit_index import fit_proposer, locate_labels
from icd_model.models.evidence.training.folds import plan_folds
from icd_model.models.evidence.training.trials import run_trials
from icd_model.models.protocol import no_progress
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label, Span
from icd_model.storage.artifact import load_model, save_model
from icd_model.training.fitting import prepare, train_model
from icd_model.training.options import TrainOptions
from tests.evidence.corpus import TABLE, assigned, reports


def plan_of(train, spans=True):
    options = TrainOptions(language="es", spans=spans, device="cpu")
    return plan_folds(prepare(options, TABLE, train), EvidenceSettings())


def test_copies_of_a_document_share_a_fold():
    train = reports(30)
    plan = plan_of([*train, *(replace(x, id=f"copy {x.id}", text=x.text.upper()) for x in train)])
    assert plan.fold[:30].tolist() == plan.fold[30:60].tolist()
    assert len(set(plan.fold)) == FOLDS


def test_a_passage_is_never_matched_with_its_own_terms():
    once = Document("once", "Quiragra.", labels=(Label("M10.9", mentions=((Span(0, 8),),)),))
    plan = plan_of([once, *reports(20)])
    trials = run_trials(plan, partial(fit_proposer, plan.corpus), ThreadPoolExecutor(1), no_progress)[
        "reports"
    ]
    right = np.concatenate([trial.passages[trial.found.passage][trial.right] for trial in trials])
    assert 0 not in right and 1 in right


def test_mining_finds_the_words_that_were_marked():
    train = reports(120)
    corpus = plan_of(train, spans=False).corpus
    marked = [label.mentions[0][0] for document in train for label in document.labels]
    starts = corpus.batch.tokens.start[locate_labels(corpus).tokens[: len(marked), 0]]
    assert (
        np.mean([span.start <= start < span.end for span, start in zip(marked, starts, strict=True)]) > 0.95
    )


@pytest.mark.parametrize("part", PARTS)
def test_a_model_works_and_is_saved_without_any_one_part(part, tmp_path):
    trained = train_model(TrainOptions(language="es", settings={part: "false"}), TABLE, reports(40))
    trained, documents = save_model(trained, tmp_path / "model"), reports(5, seed=2)
    loaded = Predictor(load_model(tmp_path / "model"))
    assert loaded.code(documents) == Predictor(trained).code(documents)
    assert assigned(loaded, "Presenta fiebre.") == {"R50.9": "fiebre"}
