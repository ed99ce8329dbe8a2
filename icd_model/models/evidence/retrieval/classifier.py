"""A nearest-centroid (Rocchio) classifier of the whole passage, at three levels of the classification."""

from dataclasses import dataclass

import numpy as np

from icd_model.models.evidence.retrieval.candidates import Matches, Query, Retrieval
from icd_model.models.evidence.retrieval.profiles import PROPOSED, Profiles, bags_of, proposals
from icd_model.models.evidence.retrieval.sparse_rows import first_values, largest_products, products_at
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Index
from icd_model.numerics.arrays import Matrix, pointers


@dataclass(frozen=True)
class Classifier:
    profiles: Profiles
    index: Index
    catalogue: Catalogue
    counts: Counts

    columns = ("classifier.code", "classifier.share_of_best", "classifier.category", "classifier.block")

    def search(self, query: Query, found: Matches) -> Retrieval:
        category, block = self.catalogue.category, self.catalogue.block
        categories = len(category)
        blocks = categories + int(category[-1]) + 1
        width = blocks + int(block[-1]) + 1
        bags, norm = bags_of(query, self.counts, self.profiles.rarity, widely=True)
        centroids = self.profiles.centroids
        best = largest_products(bags, centroids, PROPOSED, categories)

        def describe(matches: Matches) -> Matrix:
            passage, code = matches.passage, self.index.code[matches.entry]
            wanted = np.column_stack((code, categories + category[code], blocks + block[code]))
            starts = wanted.shape[1] * pointers(passage, len(norm))
            fits = products_at(bags, centroids, width, True, starts, wanted.ravel()).reshape(wanted.shape)
            shares = fits / norm[passage, None]
            of_best = fits[:, :1] / first_values(best, 1)[passage, None]
            return np.hstack((shares[:, :1], of_best, shares[:, 1:]), dtype=np.float32, casting="same_kind")

        return Retrieval(proposals(query, found, best, self.profiles, self.index, self.counts), describe)
