"""The chance that a document is wholly right, and the choice of a filter."""

import random
from statistics import fmean

import pytest
from msgspec.structs import replace

from icd_model.models.completeness import Tried, chance_of, fit_completeness
from icd_model.pipeline.predictor import Predictor
from icd_model.training.fitting import train_model
from tests.models import samples


def tried(count, seed, missed):
    """Codes are right as often as they score, and a long text also has a code that is not listed."""
    rng, found = random.Random(seed), []
    for number in range(count):
        score, characters = rng.choice([0.7, 0.9, 0.995]), rng.choice([30, 3000])
        is_right = rng.random() < score and rng.random() >= missed * (characters > 30)
        found.append(Tried(number, characters, [(score, True)], is_right))
    return found


def test_what_skips_is_right_at_its_target_on_new_documents():
    fitted = fit_completeness(tried(3000, 0, 0.5))
    skips = [x for x in tried(3000, 1, 0.5) if chance_of(fitted, x.scores, x.characters) >= 0.95]
    assert len(skips) > 300 and fmean(x.is_right for x in skips) >= 0.95
    assert {x.characters for x in skips} == {30}
    reported = next(level for level in fitted.skipping if level.target == 0.95)
    assert reported.share == pytest.approx(1 / 6, abs=0.03) and reported.wholly_right > 0.95


def test_it_promises_no_more_than_it_has_seen():
    long_only = [x for x in tried(2000, 0, 0.5) if x.characters > 30]
    assert chance_of(fit_completeness(long_only), [(0.9999, True)], 5) < 0.7
    assert (
        chance_of(fit_completeness([Tried(n, 9, [(1, True)], True) for n in range(20)]), [(1, True)], 9)
        < 0.95
    )


def test_the_chance_does_not_depend_on_how_many_codes_are_listed():
    predictor, documents = Predictor(samples.report_model("evidence")), samples.uncoded_reports()
    few, many = ([result.chance for result in predictor.code(documents, top)] for top in (0, 100))
    assert few == many and all(0 <= chance < 0.95 for chance in few)


def test_the_best_filter_is_the_one_with_the_best_held_out_map():
    options = replace(samples.options("tfidf"), filter="best")
    manifest = train_model(options, samples.report_table(), samples.coded_reports()).manifest
    tried = {
        x.removeprefix("map_with_filter_"): y for x, y in manifest.report.figures.items() if "filter" in x
    }
    assert {"all", "min-count:1", "min-count:2"} <= tried.keys() and len(set(tried.values())) > 1
    assert tried[manifest.filter] == max(tried.values())
