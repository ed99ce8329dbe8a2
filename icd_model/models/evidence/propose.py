"""From passages to described candidates. Training and prediction both come through here."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from icd_model.models.evidence.batches import Batch, chunks, select
from icd_model.models.evidence.features.columns import MATCH_COLUMNS, TARGET_COLUMNS, Feature
from icd_model.models.evidence.features.match import describe
from icd_model.models.evidence.features.side import describe_side
from icd_model.models.evidence.features.target_counts import TargetCounts, encode_targets, sieve_of
from icd_model.models.evidence.retrieval.candidates import Candidates, CandidateSource, Query, retrieve
from icd_model.models.evidence.retrieval.classifier import Classifier
from icd_model.models.evidence.retrieval.matching import Matcher, Search
from icd_model.models.evidence.retrieval.neighbours import Neighbours
from icd_model.models.evidence.retrieval.profiles import Profiles
from icd_model.models.evidence.retrieval.senses import senses_of
from icd_model.models.evidence.settings import EvidenceSettings, floor_of
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Index, has_everyday_name
from icd_model.models.evidence.terminology.sides import Sides
from icd_model.models.evidence.terminology.substitutions import Substitutions
from icd_model.models.evidence.terminology.wordings import Source
from icd_model.numerics.arrays import Hashes, Indexes
from icd_model.records.passages import Passage

if TYPE_CHECKING:
    from icd_model.models.evidence.retrieval.dense import DenseSearch

_TOKENS = 12_000
"""How many are proposed for at a time."""


class Tables(NamedTuple):
    """All that the model has learned but its rankers."""

    catalogue: Catalogue
    entries: Index
    substitutions: Substitutions
    counts: Counts
    profiles: Profiles
    targets: TargetCounts
    sides: Sides


class Proposal(NamedTuple):
    passages: Indexes
    """The place in the whole batch of each of the query's passages."""
    query: Query
    candidates: Candidates
    keys: Hashes
    """A row a candidate, and a column a `Key`."""


class Proposer:
    def __init__(
        self, tables: Tables, search: Search, settings: EvidenceSettings, dense: "DenseSearch | None" = None
    ) -> None:
        self.tables, self.search, self.dense, self.floor = tables, search, dense, floor_of(settings)
        catalogue, index, _, counts, profiles, *_ = tables
        self._sources: list[CandidateSource] = [Matcher(index, counts, search)]
        if settings.classifier:
            self._sources.append(Classifier(profiles, index, catalogue, counts))
        if settings.neighbours:
            self._sources.append(Neighbours(profiles, index, catalogue, counts))
        if dense:
            self._sources.append(dense)
        self.is_everyday = has_everyday_name(index, np.arange(len(counts.code)))
        self._sieve, group = sieve_of(tables.targets), tables.sides.group
        self._either = np.log1p(np.bincount(group, counts.code)[group]).astype(np.float32)
        own = (column for source in self._sources for column in source.columns)
        self.columns = (*MATCH_COLUMNS, *own, *TARGET_COLUMNS)
        """The names of the candidates' features. A `Feature` is its own place among them."""

    def propose(
        self, passages: Sequence[Passage], batch: Batch, chosen: Indexes, words: Sequence[str]
    ) -> Iterator[Proposal]:
        """For the chosen passages of a batch, a few at a time."""
        catalogue, index, substitutions, counts, _, targets, sides = self.tables
        for part in chunks(batch, chosen, _TOKENS):
            own = select(batch, part)
            senses = senses_of(own.tokens, substitutions, counts.used)
            query = Query([passages[number] for number in part.tolist()], own, senses, words)
            matches, opinions = retrieve(self._sources, query)
            described = describe(own, senses, matches, index, catalogue, counts, len(self.columns))
            code = index.code[matches.entry]
            described.features[:, Feature.HAS_EVERYDAY_NAME] = self.is_everyday[code]
            describe_side(query, matches.passage, code, sides, self._either, described)
            described.features[:, Feature.IS_MIRRORED] = index.source[matches.entry] == Source.MIRRORED
            if opinions:
                described.features[:, len(MATCH_COLUMNS) : -len(TARGET_COLUMNS)] = np.hstack(opinions)
            encode_targets(targets, self._sieve, described.keys, described.features)
            candidates = Candidates(
                passage=matches.passage,
                code=code,
                entry=matches.entry,
                is_term=index.is_term[matches.entry],
                tokens=described.tokens,
                first=described.first,
                last=described.last,
                features=described.features,
            )
            yield Proposal(part, query, candidates, described.keys)
