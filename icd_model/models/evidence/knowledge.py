"""All that the model has learned but its ranker, and how it turns a batch into candidates."""

from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array
from icd_model.models.evidence.batches import Batch
from icd_model.models.evidence.catalogue import Catalogue
from icd_model.models.evidence.features import Counts, describe
from icd_model.models.evidence.history import recall
from icd_model.models.evidence.index import Index
from icd_model.models.evidence.matching import find_matches
from icd_model.models.evidence.senses import senses_of
from icd_model.models.evidence.profiles import Profiles, consult
from icd_model.models.evidence.rivals import Candidates
from icd_model.models.evidence.substitutions import Substitutions
from icd_model.models.evidence.wordings import Source

SHORT = 24
"""The most tokens in a passage that is searched as widely as a certificate's line."""


class Knowledge(NamedTuple):
    catalogue: Catalogue
    index: Index
    substitutions: Substitutions
    counts: Counts
    profiles: Profiles
    history: Array


def propose(knowledge: Knowledge, batch: Batch) -> tuple[Candidates, Array]:
    """The candidates, and their keys in the history. Their features start with those of `Feature`."""
    tokens, index = batch.tokens, knowledge.index
    senses = senses_of(tokens, knowledge.substitutions, knowledge.counts.used)
    lengths = np.diff(tokens.starts)
    # In a long text, a word that is hardly ever evidence must bring most of an entry with it.
    least = np.interp(knowledge.counts.coded[tokens.stem], (-4, -1), (0.85, 0.4))
    least[np.repeat(lengths <= SHORT, lengths)] = 0.2
    matches = find_matches(tokens, senses, index, least, lengths <= SHORT)
    matches, opinions = consult(tokens, senses, matches, index, knowledge.catalogue, knowledge.profiles)
    described = describe(batch, senses, matches, index, knowledge.catalogue, knowledge.counts)
    candidates = Candidates(
        passage=matches.passage,
        code=index.code[matches.entry],
        entry=matches.entry,
        is_term=index.source[matches.entry] >= Source.TERM,
        tokens=described.tokens,
        first=described.first,
        last=described.last,
        features=np.hstack((described.features, opinions, recall(knowledge.history, described.keys))),
    )
    return candidates, described.keys
