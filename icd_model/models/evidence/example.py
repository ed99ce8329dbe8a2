"""A model of three codes, for following one text through the stages. Each stage's docstring uses it."""

from functools import cache

import numpy as np

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.models.evidence.batches import make_batch
from icd_model.models.evidence.propose import Proposal
from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.storage import Learned
from icd_model.models.evidence.training.fit import fit_model
from icd_model.models.protocol import TrainingData
from icd_model.records.passages import Passage
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues
from icd_model.text.lexicon import Lexicon

_ROWS = {"A37": "Whooping cough", "N17": "Acute kidney failure, unspecified", "R05": "Cough"}
TABLE = build_code_set(System.CM, "example", _ROWS)


@cache
def learned() -> Learned:
    """From the table alone, and with the matcher as its only source."""
    settings = EvidenceSettings(everyday=False, classifier=False, neighbours=False)
    return fit_model(TrainingData(TABLE, "en", list(_ROWS)), settings)[0]


def proposal(text: str) -> Proposal:
    analysis = analyse([Passage(0, text)], load_cues("en"))
    lexicon = Lexicon(learned().vocabulary)
    batch = make_batch(analysis, lexicon)
    return next(learned().proposer.propose(analysis.passages, batch, np.array([0]), lexicon.words))
