"""The k nearest training passages, which vote for their codes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from icd_model.models.evidence.retrieval.candidates import Matches, Query, Retrieval
from icd_model.models.evidence.retrieval.profiles import PROPOSED, Profiles, bags_of, proposals
from icd_model.models.evidence.retrieval.sparse_rows import (
    SparseRows,
    first_values,
    largest_products,
    products_at,
)
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Index
from icd_model.numerics.arrays import Matrix, owners_of, pointers

_NEIGHBOURS = 20


@dataclass(frozen=True)
class Neighbours:
    profiles: Profiles
    index: Index
    catalogue: Catalogue
    counts: Counts

    columns = ("neighbours.code", "neighbours.category", "neighbours.nearest_with_code", "neighbours.nearest")

    def search(self, query: Query, found: Matches) -> Retrieval:
        answers, category = self.profiles.answers, self.catalogue.category
        examples, codes = len(answers.starts) - 1, len(category)
        bags, norm = bags_of(query, self.counts, self.profiles.rarity, widely=False)
        nearest = largest_products(bags, self.profiles.examples, _NEIGHBOURS, examples)
        voter, weight = owners_of(nearest.starts), nearest.value**3
        shares = weight / (np.bincount(voter, weight)[voter] + 1e-9)
        voters = nearest._replace(value=shares.astype(np.float32))

        def describe(matches: Matches) -> Matrix:
            passage, code = matches.passage, self.index.code[matches.entry]
            starts = pointers(passage, len(norm))
            columns = (
                np.sqrt(products_at(voters, answers, codes, True, starts, code)),
                np.sqrt(products_at(voters, self._categories, codes, True, starts, category[code])),
                products_at(nearest, answers, codes, False, starts, code) / norm[passage],
                (first_values(nearest, 0) / norm)[passage],
            )
            return np.stack(columns, axis=1, dtype=np.float32, casting="same_kind")

        best = largest_products(voters, answers, PROPOSED, codes)
        return Retrieval(proposals(query, found, best, self.profiles, self.index, self.counts), describe)

    @cached_property
    def _categories(self) -> SparseRows:
        """From training passages to their codes' categories."""
        answers = self.profiles.answers
        return answers._replace(column=self.catalogue.category[answers.column])
