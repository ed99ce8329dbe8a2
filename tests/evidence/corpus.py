"""A small invented Spanish corpus, model-labelled."""

import random

import numpy as np

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.models.evidence.batches import make_batch
from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.training.fit import fit_model
from icd_model.records.documents import Document, Label, Span
from icd_model.records.passages import Passage
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues
from icd_model.text.lexicon import Lexicon
from icd_model.training.fitting import prepare
from icd_model.training.options import TrainOptions

TABLE = build_code_set(
    System.CM,
    "test",
    {
        "A37.90": "Tos ferina, no especificada, sin neumonía",
        "B15.9": "Hepatitis A aguda sin coma hepático",
        "B16.9": "Hepatitis B aguda sin coma hepático",
        "C64.9": "Neoplasia maligna de riñón no especificado",
        "E11.9": "Diabetes mellitus tipo 2 sin complicaciones",
        "E87.0": "Hiperosmolaridad e hipernatremia",
        "G43.909": "Migraña, no especificada",
        "I10": "Hipertensión esencial (primaria)",
        "I50.9": "Insuficiencia cardiaca, no especificada",
        "J18.9": "Neumonía, microorganismo no especificado",
        "K35.80": "Apendicitis aguda no especificada",
        "M10.9": "Gota, no especificada",
        "N17.9": "Insuficiencia renal aguda, no especificada",
        "R05": "Tos",
        "R06.00": "Disnea, no especificada",
        "R50.9": "Fiebre, no especificada",
        "R51": "Cefalea",
    },
)
WORDINGS = {
    "E11.9": ["diabetes mellitus tipo 2", "DM2"],
    "I10": ["HTA", "hipertensión arterial"],
    "I50.9": ["insuficiencia cardiaca", "fallo de bomba"],
    "J18.9": ["neumonía", "pulmonía"],
    "N17.9": ["insuficiencia renal aguda"],
    "R05": ["tos"],
    "R06.00": ["disnea", "ahogo"],
    "R50.9": ["fiebre", "síndrome febril"],
    "R51": ["cefalea", "dolor de cabeza"],
}
_OPENINGS = ["Presenta ", "Se objetiva ", "Ingresa por ", "Durante la noche comienza con "]
_ASIDES = ["Vive con su familia. ", "Analítica anodina. ", "Evolución favorable. ", "Se pauta reposo. "]


def reports(count, seed=0):
    rng, documents = random.Random(seed), []
    for number in range(count):
        text, labels = f"Paciente de {rng.randint(20, 90)} años. ", []
        for code in rng.sample(sorted(WORDINGS), rng.randint(1, 3)):
            text += rng.choice(_OPENINGS)
            wording = rng.choice(WORDINGS[code])
            labels.append(Label(code, mentions=((Span(len(text), len(text) + len(wording)),),)))
            text += f"{wording}. {rng.choice(_ASIDES)}"
        documents.append(Document(f"case-{number}", text, labels=tuple(labels)))
    return documents


def assigned(predictor, text):
    """Each assigned code with the words of its best evidence."""
    (result,) = predictor.code([Document("one", text)])
    return {c.code: text[c.evidence[0].start : c.evidence[0].end] for c in result.codes if c.assigned}


def learn(train=(), dictionary=(), table=TABLE, **settings):
    data = prepare(TrainOptions(language="es", device="cpu"), table, train, dictionary=dictionary)
    return fit_model(data, EvidenceSettings(**settings))[0]


def propose(learned, *texts, proposer=None):
    analysis = analyse([Passage(number, text) for number, text in enumerate(texts)], load_cues("es"))
    batch = make_batch(analysis, lexicon := Lexicon(learned.vocabulary))
    every = np.arange(len(texts))
    return next((proposer or learned.proposer).propose(analysis.passages, batch, every, lexicon.words))


def features(learned, text, code):
    """By name, those of the code's fullest match."""
    found = propose(learned, text).candidates
    rows = found.features[found.code == learned.codes.index(code)].tolist()
    named = [dict(zip(learned.proposer.columns, row, strict=True)) for row in rows]
    return max(named, key=lambda row: row["match.near_coverage"])
