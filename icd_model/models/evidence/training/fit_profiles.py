"""Learns the centroids and the postings of passages that the classifier and the neighbours search."""

import numpy as np
from scipy import sparse

from icd_model.models.evidence.retrieval.profiles import Profiles
from icd_model.models.evidence.retrieval.sparse_rows import SparseRows
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.models.evidence.terminology.index import Index
from icd_model.numerics.arrays import Floats, Indexes, owners_of, pointers


def fit_profiles(
    examples: sparse.csr_array, answers: sparse.csr_array, index: Index, catalogue: Catalogue, rarity: Floats
) -> Profiles:
    """`examples` has a row of stems for each labelled text, and `answers` a row of codes."""
    codes, entry = len(catalogue.category), owners_of(index.starts)
    examples = _unit(examples.sign() * rarity)
    entries = sparse.csr_array(((index.weight > 0) * rarity[index.stem], (entry, index.stem)))
    entries.resize((len(index.code), len(rarity)))
    by_code = _members(index.code, codes) @ _unit(entries) + answers.T @ examples
    seen = np.bincount(answers.indices, minlength=codes) > 0
    levels = (
        by_code * seen[:, None],
        _members(catalogue.category, int(catalogue.category[-1]) + 1) @ by_code,
        _members(catalogue.block, int(catalogue.block[-1]) + 1) @ by_code,
    )
    centroids = sparse.hstack([_pruned(_unit(level.sqrt()).T, 30) for level in levels])
    return Profiles(rarity, _rows(centroids), _rows(_pruned(examples.T, 100)), _rows(answers))


def _members(group: Indexes, groups: int) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(group), np.float32), (group, np.arange(len(group)))), (groups, len(group))
    )


def _unit(rows: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(rows * (1 / np.sqrt(rows.power(2).sum(axis=1) + 1e-9))[:, None])


def _pruned(matrix: sparse.csr_array, most: int) -> sparse.csr_array:
    """Each row's largest values, which bounds the cost of a look-up."""
    matrix = sparse.csr_array(matrix)
    matrix.eliminate_zeros()
    row = owners_of(matrix.indptr)
    kept = np.argsort(row * 2.0 - matrix.data, kind="stable")[np.arange(len(row)) - matrix.indptr[row] < most]
    starts = pointers(row[kept], matrix.shape[0])
    return sparse.csr_array((matrix.data[kept], matrix.indices[kept], starts), matrix.shape)


def _rows(matrix: sparse.csr_array) -> SparseRows:
    rows = sparse.csr_array(matrix)
    return SparseRows(
        rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data.astype(np.float32)
    )
