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
from icd_model.models.evidence.profiles import Profiles, consult
from icd_model.models.evidence.rivals import Candidates
from icd_model.models.evidence.senses import senses_of
from icd_model.models.evidence.substitutions import Substitutions
from icd_model.models.evidence.wordings import Source

SHORT = 24
"""The most tokens in a passage that is searched as widely as a certificate's line."""


class Search(NamedTuple):
    """How hard a passage is searched."""

    least_at_dull_word: float
    """The coverage that an entry needs, at a word that is hardly ever evidence and at one that often is."""
    least_at_telling_word: float
    width: int
    """The terms, and the descriptions, kept at a word."""
    least_if_short: float
    width_if_short: int


SEARCHES = {"fast": Search(0.9, 0.54, 3, 0.33, 5), "wide": Search(0.65, 0.36, 7, 0.2, 12)}


class Knowledge(NamedTuple):
    catalogue: Catalogue
    entries: Index
    substitutions: Substitutions
    counts: Counts
    profiles: Profiles
    history: Array


def propose(knowledge: Knowledge, batch: Batch, search: Search) -> tuple[Candidates, Array]:
    """The candidates, and their keys in the history. Their features start with those of `Feature`."""
    tokens, index = batch.tokens, knowledge.entries
    senses = senses_of(tokens, knowledge.substitutions, knowledge.counts.used)
    lengths, coded = np.diff(tokens.starts), knowledge.counts.coded[tokens.stem]
    least = np.interp(coded, (-3.5, -0.5), search[:2])
    least[np.repeat(lengths <= SHORT, lengths)] = search.least_if_short
    matches = find_matches(
        tokens, senses, index, least, lengths <= SHORT, (search.width, search.width_if_short)
    )
    matches, opinions = consult(
        tokens, coded > -1.5, senses, matches, index, knowledge.catalogue, knowledge.profiles
    )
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
