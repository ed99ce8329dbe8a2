"""French and Italian lines of certificates, coded with no labels and no table in their language."""

import pytest

import icd_model
from icd_model.records.documents import Document, Line

LINES = {
    "fr": {
        "HTA, DNID, ACFA": ["E11.9", "I10", "I48.9"],
        "Néo du sein gauche": ["C50.9"],
        "Anévrysme de l'aorte abdominale rompu": ["I71.3"],
        "Pneumopathie d'inhalation sur troubles de la déglutition": ["J69.0", "R13"],
        "Infection à SARS-CoV-2": ["U07.1"],
        "Syndrome de glissement": ["R53"],
        "ADK colique avec métastases pulmonaires": ["C18.9", "C78.0"],
        "Métastases osseuses, hépatiques et pulmonaires": ["C78.0", "C78.7", "C79.5"],
    },
    "it": {
        "Arresto cardiocircolatorio": ["I46.9"],
        "ETP pancreas": ["C25.9"],
        "BPCO riacutizzata": ["J44.1"],
        "Marasma senile": ["R54"],
        "Carcinoma del colon con metastasi polmonari": ["C18.9", "C78.0"],
        "Polmonite da stasi": ["J18.2"],
        "Stasi polmonare": ["J81"],
        "Poliartrosi": ["M15.9"],
        "Poliartrite": ["M13.0"],
    },
}


@pytest.mark.parametrize("language", LINES)
def test_a_line_gets_the_codes_of_its_causes_and_no_others(language):
    model = icd_model.train(codes="icd10", language=language)
    results = model.code([Document(x, x, (Line(1, x),)) for x in LINES[language]])
    assert {x.id: sorted(y.code for y in x.codes if y.assigned) for x in results} == LINES[language]
