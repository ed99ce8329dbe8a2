from dataclasses import replace

import lightgbm
import numpy as np
import pytest

from icd_model.errors import UserError
from icd_model.models.evidence.ranking.decode import Names, assign_line, decode
from icd_model.models.evidence.ranking.network import forward, reading_from
from icd_model.models.evidence.ranking.ranker import make_ranker
from icd_model.models.evidence.ranking.trees import leaf_sums
from icd_model.models.evidence.training.boosting import averaged_trees, fit_trees
from icd_model.records.documents import Span
from icd_model.records.results import RankedCode
from tests.evidence.corpus import learn, propose, reports


@pytest.fixture(scope="module")
def learned():
    return learn(reports(60))


def ranked(learned, text, *rerankers):
    ranker = make_ranker(learned.networks["reports"], learned.proposer.tables.catalogue)
    _, query, found, _ = propose(learned, text)
    scored = replace(ranker, rerankers=[*ranker.rerankers, *rerankers]).rank(query, found)
    return decode(query, scored, Names(learned.codes, str, learned.entries), 0.5, 10)[0]


class AgainstCapitals:
    def rerank(self, query, scored):
        tokens, best = query.batch.tokens, scored.leader
        places = (
            scored.matches.passage[best],
            tokens.start[scored.matches.first[best]],
            tokens.end[scored.matches.last[best]],
        )
        shouted = [
            query.passages[at].text[start:end].isupper() for at, start, end in zip(*places, strict=True)
        ]
        return scored.logit - 20 * np.array(shouted)


def test_a_reranker_reads_the_text_at_each_matchs_offsets(learned):
    text = "Presenta FIEBRE. Ingresa por disnea."
    assert {code.code for code in ranked(learned, text) if code.assigned} == {"R50.9", "R06.00"}
    assert {code.code for code in ranked(learned, text, AgainstCapitals()) if code.assigned} == {"R06.00"}


def test_a_rows_output_owes_nothing_to_its_batch(learned):
    network = learned.networks["reports"].matches
    rows = propose(learned, *(document.text for document in reports(20, seed=3))).candidates.features
    alone = np.vstack([forward(network, rows[at : at + 1]) for at in range(len(rows))])
    assert (forward(network, rows) == alone).all()


def test_a_network_finds_its_columns_by_name_when_others_are_added_or_moved(learned):
    network, saved = learned.networks["reports"].matches, learned.proposer.columns
    rows = propose(learned, "Presenta fiebre y tos.").candidates.features
    moved = np.hstack((np.full((len(rows), 1), 9, np.float32), rows[:, ::-1]))
    rebound = reading_from(network, saved, ["match.new", *saved[::-1]])
    assert (forward(rebound, moved) == forward(network, rows)).all()
    with pytest.raises(UserError, match=r"match\.coverage"):
        reading_from(network, saved, [name for name in saved if name != "match.coverage"])


@pytest.mark.parametrize("rows", [3, 100, 700])
def test_trees_score_as_the_library_that_grew_them(rows, monkeypatch):
    rng, grown, train = np.random.default_rng(rows), [], lightgbm.train
    features = rng.integers(0, 9, (rows, 6)).astype(np.float32)
    right = features[:, 0] * features[:, 5] + rng.normal(0, 4, rows) > 16
    monkeypatch.setattr(lightgbm, "train", lambda *given: grown.append(train(*given)) or grown[-1])
    trees = fit_trees(features, np.zeros(rows), right, np.arange(rows) % 4, 0)[-1]
    sums = leaf_sums(trees, features[:, :4].copy(), np.arange(rows)[::-1].copy(), features[::-1, 4:].copy())
    assert np.ptp(sums[::-1] - grown[-1].predict(features, raw_score=True)) < 1e-4
    assert rows < 700 or ((sums[::-1] > 0) == right).mean() > 0.85


def test_trees_grow_from_the_codes_of_a_single_document():
    logit = np.linspace(-3, 3, 200, dtype=np.float32)
    members = fit_trees(logit[:, None], logit, logit > 0, np.zeros(200, int), 0)
    scores = leaf_sums(
        averaged_trees(members), logit[:, None].copy(), np.array([0, 199]), logit[[0, 199], None]
    )
    assert scores[0] < 0 < scores[1]


def test_trees_that_saw_no_wrong_code_leave_a_poor_match_poor():
    logit = np.full(200, 3, np.float32)
    trees = fit_trees(logit[:, None], logit, np.ones(200, bool), np.arange(200) % 4, 0)[-1]
    poor = np.full((1, 1), -4, np.float32)
    assert trees.start * -4 + leaf_sums(trees, poor, np.arange(1), poor) < -3


def test_a_lines_code_displaces_its_parent_from_the_same_words():
    places = {"J80.0": Span(0, 9), "J80": Span(0, 9), "J80.1": Span(4, 9), "J81": Span(0, 9)}
    codes = [RankedCode(code, "", 0.6, False, evidence=(span,)) for code, span in places.items()]
    assign_line(codes, 0.4)
    assert [code.code for code in codes if code.assigned] == ["J80.0", "J80.1", "J81"]
