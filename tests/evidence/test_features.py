import numpy as np
import pytest

from icd_model.models.evidence.features.columns import COMPETITION_COLUMNS, KEY_NAMES, KEYS, Competition, Key
from icd_model.models.evidence.features.competition import competition
from icd_model.models.evidence.features.target_counts import Tally, encode_targets, salts_of, sieve_of
from tests.evidence.corpus import features, learn, propose, reports


@pytest.fixture(scope="module")
def learned():
    return learn(reports(20))


def test_every_column_has_a_name_of_its_own(learned):
    names = [*learned.proposer.columns, *COMPETITION_COLUMNS]
    assert len(set(names)) == len(names)
    assert propose(learned, "Fiebre.").candidates.features.shape[1] == len(learned.proposer.columns)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Apendicitis aguda.", {"exact": 1, "in_order": 1, "gap": 0, "negated": 0, "opens_clause": 1}),
        ("Aguda. Apendicitis.", {"in_order": 0, "crosses_sentence": 1}),
        ("Apendisitis aguda.", {"exact": 0, "misspelt": 1, "complete": 1}),
        ("Apendicitis.", {"complete": 0, "missing_stems": 1}),
        ("Niega tos, fiebre, dolor, náuseas y apendicitis aguda.", {"negated": 1}),
        ("Sin tos, pero con apendicitis aguda.", {"negated": 0}),
        ("Apendicitis sin tos aguda.", {"split_by_negator": 1}),
    ],
)
def test_features_of_a_match(learned, text, wanted):
    found = features(learned, text, "K35.80")
    assert {name: found[f"match.{name}"] for name in wanted} == wanted


def encoded(counts, keys):
    columns = np.zeros((len(keys), 2 * KEYS), np.float32)
    encode_targets(counts, sieve_of(counts), keys, columns)
    return columns


def test_target_counts_count_passages_and_are_found_by_their_keys_names():
    keys = np.zeros((4, KEYS), np.int64)
    keys[:, Key.CODE] = 7
    tally = Tally()
    tally.add(keys, np.array([0, 0, 1, 2]), np.array([True, True, True, False])[:, None].repeat(KEYS, 1))
    counts = tally.counts()
    log_odds, log_count = encoded(counts, keys)[0].reshape(-1, 2)[Key.CODE]
    assert (np.exp(log_odds), np.exp(log_count)) == pytest.approx(
        (2.3 / 2.3 * 1.3 / 0.3, 4.3 / 1.3), rel=1e-5
    )
    # As if the model had been saved when the key in that place had another name.
    moved = counts._replace(salts=salts_of({KEY_NAMES[Key.ENTRY]: Key.CODE}))
    assert not encoded(moved, keys).any()
    assert encoded(moved, np.full_like(keys, 7))[0].reshape(-1, 2)[Key.ENTRY, 1] == log_count


def test_a_match_is_told_of_a_longer_one_on_its_words(learned):
    found = propose(learned, "Tos ferina.").candidates
    logit = np.where(found.code == learned.codes.index("A37.90"), 2, -2).astype(np.float32)
    cough = competition(found, logit, learned.proposer.tables.catalogue)[
        found.code == learned.codes.index("R05")
    ]
    assert cough[0, Competition.LONGER] == pytest.approx(1 / (1 + np.exp(-2)))
    assert cough[0, Competition.MARGIN] == -4


@pytest.mark.parametrize("seed", range(4))
def test_a_margin_is_over_the_best_other_code_on_any_word_whichever_rows_are_asked_for(learned, seed):
    rng, catalogue = np.random.default_rng(seed), learned.proposer.tables.catalogue
    found = propose(learned, "Tos ferina. Hepatitis A aguda.", "Hepatitis B aguda con tos ferina.").candidates
    logit = rng.integers(-4, 3, len(found.code)).astype(np.float32)
    field, words = competition(found, logit, catalogue), [set(row) - {-1} for row in found.tokens.tolist()]
    for row, own in enumerate(words):
        rivals = [logit[at] for at, x in enumerate(words) if x & own and found.code[at] != found.code[row]]
        assert field[row, Competition.MARGIN] == np.clip(logit[row] - max(rivals, default=-7), -5, 3)
    rows = rng.permutation(len(logit))[: len(logit) // 2]
    assert len(rows) > 3 and (competition(found, logit, catalogue, rows) == field[rows]).all()


def test_the_sieve_hides_no_key_that_was_counted():
    keys, tally = np.random.default_rng(0).integers(0, 300, (400, KEYS)), Tally()
    tally.add(keys[:200], np.arange(200), keys[:200] % 3 == 0)
    counts, unsieved = tally.counts(), np.zeros((len(keys), 2 * KEYS), np.float32)
    encode_targets(counts, np.full(8, 255, np.uint8), keys, unsieved)
    assert unsieved.any() and (encoded(counts, keys) == unsieved).all()
