import random
from pathlib import Path

import pytest

from benchmarks.certificate_cases import certificate, french_example
from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.metrics.scores import score_results
from icd_model.models.evidence.training.alignment import align_certificates
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Label, Term
from icd_model.training.fitting import prepare, train_model
from icd_model.training.options import TrainOptions

FRENCH = TrainOptions(language="fr")
DATA = Path(__file__).parents[3] / "shared" / "data" / "short-texts" / "fr"
TABLE = build_code_set(
    System.WHO,
    "test",
    {
        "A41.9": "Sepsis, sans précision",
        "C34.9": "Tumeur maligne du poumon, sans précision",
        "I10": "Hypertension essentielle",
        "I21.9": "Infarctus aigu du myocarde, sans précision",
        "I46.9": "Arrêt cardiaque, sans précision",
        "I50.9": "Insuffisance cardiaque, sans précision",
        "J18.9": "Pneumopathie, sans précision",
        "K65.9": "Péritonite, sans précision",
        "N19": "Insuffisance rénale, sans précision",
    },
)
# Model-labelled.
CAUSES = {
    "choc septique": "A419",
    "cancer bronchique": "C349",
    "HTA": "I100",
    "IDM": "I219",
    "asystolie": "I469",
    "insuffisance cardiaque": "I509",
    "pneumopathie": "J189",
    "insuffisance rénale": "N19",
}


def history(count, seed, aligned=True):
    rng, documents = random.Random(seed), []
    for number in range(count):
        causes = rng.sample(sorted(CAUSES), 3)
        lines = [causes[:1], causes[1:], []]
        labels = [
            Label(CAUSES[cause], line=line if aligned else None)
            for line, own in enumerate(lines, 1)
            for cause in own
        ]
        documents.append(certificate(str(number), [", ".join(own) or "néant" for own in lines], labels))
    return documents


def coded(predictor, *lines):
    (result,) = predictor.code([certificate("one", lines, ())])
    return sorted((code.line, code.position, code.code) for code in result.codes if code.assigned)


@pytest.fixture(scope="module")
def from_dictionary():
    terms = [Term(text, (code,)) for text, code in CAUSES.items()]
    terms += [*french_example([])[0], Term("défaillance cardio-rénale", ("I509", "N19"))]
    return Predictor(train_model(FRENCH, TABLE, dictionary=terms))


@pytest.mark.parametrize("aligned", [True, False])
def test_learns_from_past_coding(aligned):
    predictor = Predictor(train_model(FRENCH, TABLE, history(80, 0, aligned)))
    assert score_results(predictor.stream(history(30, 1)), System.WHO)["f1"].value > 0.97
    assert coded(predictor, "IDM sur HTA", "néant", "HTA") == [
        (1, 1, "I21.9"),
        (1, 2, "I10.0"),
        (3, 1, "I10.0"),
    ]


def test_raw_codes_go_to_their_lines():
    found = align_certificates(prepare(FRENCH, TABLE, history(60, 0, aligned=False)))
    assert [[label.line for label in document.labels] for document in found] == [[1, 2, 2]] * 60


@pytest.mark.parametrize(
    ("line", "codes"),
    [
        ("pneumopatie", ["J18.9"]),
        ("INSUFISANCE RENALE", ["N19"]),
        ("insuf. card.", ["I50.9"]),
        ("bronchopneumopathie", ["J18.9"]),
        ("défaillance cardio-rénale", ["I50.9", "N19"]),
        ("", []),
    ],
)
def test_typos_abbreviations_and_compounds(from_dictionary, line, codes):
    assert sorted(code for _, _, code in coded(from_dictionary, line)) == codes


def test_a_code_names_its_term_and_its_place_in_the_line(from_dictionary):
    (result,) = from_dictionary.code([certificate("one", ["asystolie", "après choc septiqe"], ())])
    code = next(code for code in result.codes if code.line == 2)
    assert (code.code, code.term) == ("A41.9", "choc septique")
    assert (code.evidence[0].start, code.evidence[0].end) == (6, 18)


def test_the_french_example_from_a_small_dictionary(from_dictionary):
    scores = score_results(from_dictionary.stream([french_example([])[1]]), System.WHO)
    assert scores["f1"].value == 1


@pytest.mark.skipif(not DATA.exists(), reason="needs the French dictionary in ../shared/data")
def test_the_french_example_among_real_terms():
    terms, example = french_example(read_dictionary(DATA / "dictionary.csv")[::30])
    trained = train_model(FRENCH, TABLE, dictionary=terms)
    assert score_results(Predictor(trained).stream([example]), System.WHO)["f1"].value == 1
