"""A trained model starts from the untrained reader, and moves only as far as its labels justify."""

import random

import pytest

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label
from icd_model.training.fitting import train_model
from icd_model.training.habits import Seen, fit_habits
from icd_model.training.options import TrainOptions
from icd_model.training.wordings import Open, recurring

NAMES = {
    "D64.9": "Anemia", "E03.9": "Hypothyroidism", "J18.9": "Pneumonia", "J45.909": "Asthma",
    "K35.80": "Acute appendicitis", "M10.9": "Gout", "N39.0": "Urinary tract infection", "R05.9": "Cough",
    "R50.9": "Fever", "Z87.01": "Personal history of pneumonia",
}  # fmt: skip
TABLE = build_code_set(System.CM, "small", NAMES)
DISEASES = ["D64.9", "E03.9", "J45.909", "M10.9", "N39.0"]


def report(number, text, codes):
    return Document(str(number), f"Bed {number}.\n{text}", labels=tuple(map(Label, codes)))


def discharges(count, names=NAMES):
    rng = random.Random(0)
    for number in range(count):
        codes = rng.sample(DISEASES, 2)
        yield report(number, "DISCHARGE DIAGNOSES:\n1. {}.\n2. {}.".format(*map(names.get, codes)), codes)


def train(reports, **options):
    return train_model(TrainOptions(language="en", device="cpu", **options), TABLE, list(reports))


def assigned(trained, text):
    return {x.code for x in Predictor(trained).code([Document("1", text)])[0].codes if x.assigned}


def test_a_few_labels_lose_nothing_that_the_untrained_model_knew():
    text = "HISTORY: Cough and fever.\nDISCHARGE DIAGNOSES:\n1. Pneumonia.\n2. Acute appendicitis."
    assert assigned(train(discharges(30)), text) == assigned(train([]), text) == {"J18.9", "K35.80"}


def test_a_sites_own_name_for_a_condition_is_learned():
    text = "DISCHARGE DIAGNOSES:\n1. Kings toe.\n2. Pneumonia."
    trained = train(discharges(40, NAMES | {"M10.9": "Kings toe"}), practice="official")
    assert assigned(train([]), text) == {"J18.9"} and assigned(trained, text) == {"J18.9", "M10.9"}


@pytest.mark.parametrize(("slips", "code"), [(1, "N39.0"), (9, "K35.80")])
def test_one_report_does_not_overrule_a_known_name(slips, code):
    text = "DISCHARGE DIAGNOSES:\n1. Urine infection."
    reports = [*discharges(30), *(report(100 + x, text, ["K35.80"]) for x in range(slips))]
    assert assigned(train(reports, practice="official"), text) == {code}


@pytest.mark.parametrize(("others", "learned"), [(0, {"although"}), (150, set())])
def test_a_word_is_not_given_a_code_that_is_missed_everywhere(others, learned):
    missed = [{"Z79.899"}] * others + [set()] * (200 - others)
    reports = [Open({"although"}, {"Z79.899"})] * 4 + [Open({str(n)}, x) for n, x in enumerate(missed)]
    assert {x.text for x in recurring(reports)} == learned


@pytest.mark.parametrize(("practice", "keeps_symptoms"), [("learned", True), ("official", False)])
def test_labels_of_every_mention_are_followed_only_as_a_learned_practice(practice, keeps_symptoms):
    kinds = [
        ("Cough and fever. Pneumonia.", ["R05.9", "R50.9", "J18.9"]),
        ("History of pneumonia. Gout.", ["J18.9", "M10.9"]),
        ("PLAN: Watch the anemia.\nASSESSMENT: Asthma.", ["D64.9", "J45.909"]),
        ("Possible urinary tract infection. Asthma.", ["N39.0", "J45.909"]),
    ]
    reports = (report(n, *x) for n, x in enumerate(kinds * 30))
    trained = train(reports, practice=practice, guidelines="outpatient")
    assert ("R05.9" in assigned(trained, "Cough. Pneumonia.")) is keeps_symptoms


@pytest.mark.parametrize(("share", "is_moved"), [(0.5, False), (0.05, True)])
def test_a_habit_moves_only_if_the_labels_differ_from_what_was_expected(share, is_moved):
    seen = [Seen(("kind",), 0.0, float(n // 3 % 20 < 20 * share), 1.0, n % 3) for n in range(240)]
    assert (fit_habits(seen, 3)[-1].get("kind", 0) < -1) is is_moved
