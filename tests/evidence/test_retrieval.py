from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from icd_model.models.evidence.propose import Proposer
from icd_model.models.evidence.retrieval import matching
from icd_model.models.evidence.retrieval.candidates import Retrieval, retrieve, unworded
from icd_model.models.evidence.retrieval.matching import SEARCHES, Matcher
from icd_model.models.evidence.retrieval.sparse_rows import SparseRows, largest_products, products_at
from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.terminology.gates import gates_of
from icd_model.numerics.arrays import descending, keep_best, owners_of, stable_order
from icd_model.records.documents import Document, Label
from tests.evidence.corpus import learn, propose, reports

quick = settings(derandomize=True, deadline=None, max_examples=60)
MATCHER_ALONE = {"classifier": False, "neighbours": False}


def found_in(learned, text):
    _, query, found, _ = propose(learned, text)
    tokens = query.batch.tokens
    spans = zip(found.code, tokens.start[found.first], tokens.end[found.last], strict=True)
    return {(learned.codes[code], text[start:end]) for code, start, end in spans}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Aguda, la apendicitis.", "Aguda, la apendicitis"),
        ("Una apendicitis flemonosa aguda.", "apendicitis flemonosa aguda"),
        ("Una apendisitis aguda.", "apendisitis aguda"),
    ],
)
def test_the_matcher_allows_any_order_gaps_and_typos(text, words):
    assert ("K35.80", words) in found_in(learn(**MATCHER_ALONE), text)


def test_without_lookalikes_a_typo_matches_nothing():
    assert found_in(learn(everyday=False, **MATCHER_ALONE), "cefalia") == {("R51", "cefalia")}
    assert found_in(learn(lookalikes=False, **MATCHER_ALONE), "cefalia") == set()


@pytest.mark.parametrize("source", ["classifier", "neighbours"])
def test_the_whole_passage_proposes_a_code_that_no_wording_matches(source):
    train = [Document(str(n), "Gota. Coma.", labels=(Label("M10.9"),)) for n in range(3)]
    assert ("M10.9", "coma") in found_in(learn(train, **MATCHER_ALONE | {source: True}), "coma")


@dataclass
class EveryPassage:
    """Proposes one code for every passage, and describes every candidate by its passage's length."""

    code: int
    columns = ("length",)

    def search(self, query, found):
        lengths, passage = np.array([len(x.text) for x in query.passages]), np.arange(len(query.passages))
        matches = unworded(passage, np.full(len(passage), self.code), query.batch.tokens.starts[:-1])
        return Retrieval(matches, lambda every: lengths[every.passage, None])


def test_a_source_adds_candidates_and_describes_those_of_the_others():
    learned = learn(everyday=False)
    tables, query = learned.proposer.tables, propose(learned, "Cefalea.", "Con migraña.").query
    sources = [
        Matcher(tables.entries, tables.counts, SEARCHES["fast"]),
        EveryPassage(0),
    ]
    matches, [lengths] = retrieve(sources, query)
    codes = [learned.codes[code][:3] for code in tables.entries.code[matches.entry]]
    assert list(dict.fromkeys(zip(codes, lengths[:, 0], strict=True))) == [
        ("R51", 8),
        ("A37", 8),
        ("G43", 12),
        ("A37", 12),
    ]
    assert (matches.start + np.diff(tables.entries.starts)[matches.entry] <= len(matches.sense)).all()


@quick
@given(st.lists(st.integers(1, 9), max_size=12), st.integers(1, 5))
def test_a_top_k_list_equals_a_stable_sort(offered, size):
    items, values = np.full(size, -1), np.zeros(size)
    for item, value in enumerate(offered):
        keep_best(items, values, item, float(value), size - 1)
    assert items[items >= 0].tolist() == sorted(range(len(offered)), key=lambda item: -offered[item])[:size]


@quick
@given(st.integers(0, 1000))
def test_sparse_rows_agree_with_dense_arithmetic(seed):
    left, right = (sparse.random_array(x, density=0.4, format="csr", rng=seed) for x in ((4, 5), (5, 6)))
    rows = [
        SparseRows(x.indptr.astype(np.int64), x.indices, x.data.astype(np.float32)) for x in (left, right)
    ]
    terms = left.toarray()[:, :, None] * right.toarray()
    chosen = np.random.default_rng(seed).integers(6, size=(4, 3), dtype=np.int32)
    for summed, wanted in ((True, terms.sum(axis=1)), (False, terms.max(axis=1))):
        found = products_at(*rows, 6, summed, 3 * np.arange(5), chosen.ravel())
        assert found == pytest.approx(np.take_along_axis(wanted, chosen, 1).ravel(), abs=1e-6)
    best, wanted = largest_products(*rows, 2, 5), terms.sum(axis=1)[:, :5]
    assert np.diff(best.starts).tolist() == np.minimum((wanted > 0).sum(axis=1), 2).tolist()
    assert best.value == pytest.approx([x for row in wanted for x in np.sort(row)[::-1][:2] if x], abs=1e-6)
    assert best.value == pytest.approx(wanted[owners_of(best.starts), best.column], abs=1e-6)


@pytest.mark.parametrize("search", SEARCHES)
def test_gates_shut_out_no_match(search, monkeypatch):
    learned, texts = learn(reports(30), search=search), [document.text for document in reports(40, seed=5)]
    texts += [" ".join(texts[at : at + 8]) for at in range(0, 40, 8)]
    gated = propose(learned, *texts).candidates
    monkeypatch.setattr(matching, "gates_of", lambda index, _: gates_of(index, -1))
    tables, settings = learned.proposer.tables, EvidenceSettings(classifier=False, neighbours=False)
    free = propose(learned, *texts, proposer=Proposer(tables, learned.proposer.search, settings)).candidates
    assert len(gated.entry) > 200 and gated.entry.tolist() == free.entry.tolist()


@quick
@given(st.lists(st.integers(-(2**40), 2**40) | st.integers(-2, 2)), st.lists(st.floats(-9, 9, width=32)))
def test_the_quick_orders_equal_a_stable_sort(keys, values):
    keys, values = np.array(keys, np.int64), np.array([*values, 0.0, -0.0, *values], np.float32)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
    assert descending(values).tolist() == np.argsort(-values, kind="stable").tolist()
