"""What training learns from a site's labels: its rules, its principal diagnoses, and its edition."""

import datetime
import random

import pytest
from msgspec.structs import replace

import icd_model
from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label, Span, Term
from icd_model.records.findings import Finding
from icd_model.rules.guidelines.principal import _best_readings
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions

ROWS = {
    "A04.71": "Clostridium enterocolitis, recurrent",
    "A04.72": "Clostridium enterocolitis, not specified as recurrent",
    "J18.1": "Lobar pneumonia",
    "J18.9": "Pneumonia, unspecified organism",
    "M10.9": "Gout, unspecified",
    "R05.9": "Cough, unspecified",
    "R51.0": "Headache with orthostatic component",
    "R51.9": "Headache, unspecified",
}
TABLE = build_code_set(System.CM, "small", ROWS)


def site(*cases, table=TABLE, dictionary=()):
    rng = random.Random(0)
    documents = [
        Document(str(n), f"Bed {rng.randrange(999)}. {text}", labels=tuple(map(Label, codes.split())))
        for n, (text, codes) in enumerate(cases * 40)
    ]
    return train_model(TrainOptions(language="en", device="cpu"), table, documents, dictionary=dictionary)


def assigned(trained, text):
    return {code.code for code in Predictor(trained).code([Document("1", text)])[0].codes if code.assigned}


@pytest.mark.parametrize(("codes", "followed"), [("J18.9 R05.9", False), ("J18.9", True)])
def test_a_rule_is_kept_only_if_the_labels_follow_it(codes, followed):
    trained = site(("Cough. Pneumonia.", codes), ("Cough.", "R05.9"), ("Gout.", "M10.9"))
    assert trained.manifest.practice.rules["integral-symptoms"].is_followed is followed
    assert assigned(trained, "Cough. Pneumonia.") == set(codes.split())


def test_the_principal_diagnosis_is_learned_from_its_column(tmp_path):
    rows = "".join(f"{n},Bed {n}. Gout. Pneumonia.,J18.9,M10.9\n" for n in range(40))
    (tmp_path / "past.csv").write_text(f"id,text,principal diagnosis,DX2\n{rows}")
    trained = train_model(
        TrainOptions(language="en", device="cpu"), TABLE, icd_model.read(tmp_path / "past.csv")
    )
    [result] = Predictor(trained).code([Document("1", "Gout. Pneumonia.")])
    assert [code.code for code in result.codes if code.principal] == ["J18.9"]


def test_of_several_codes_for_the_same_words_only_the_likeliest_is_principal():
    findings = [Finding(code, "", score, (Span(0, 4),)) for code, score in (("M10.9", 0.9), ("J18.9", 0.6))]
    other = Finding("R05.9", "", 0.5, (Span(6, 11),))
    assert _best_readings([*findings, other]) == [findings[0], other]


def test_a_split_code_goes_to_its_unspecified_child():
    assert assigned(site(("Sore head.", "R51"), ("Gout.", "M10.9")), "Sore head.") == {"R51.9"}


def test_conversions_carry_old_labels():
    table = replace(TABLE, conversions={"A04.7": "A04.71"})
    assert assigned(site(("Bad gut.", "A04.7"), ("Gout.", "M10.9"), table=table), "Bad gut.") == {"A04.71"}


def test_a_dictionarys_term_outranks_the_labels():
    cases = ("Pneumonia.", "J18.9"), ("Gout.", "M10.9")
    assert assigned(site(*cases, dictionary=[Term("pneumonia", ("J18.1",))]), "Pneumonia.") == {"J18.1"}


def test_a_date_outside_the_edition_is_noted():
    table = replace(TABLE, valid=(datetime.date(2025, 10, 1), datetime.date(2026, 9, 30)))
    predictor = Predictor(train_model(TrainOptions(language="en", device="cpu"), table))
    inside, outside = predictor.code([Document("1", "Gout", date=datetime.date(2026, x, 1)) for x in (9, 10)])
    assert not inside.notes and "outside the edition small" in outside.notes[0]
