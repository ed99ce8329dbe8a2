"""Opinions on a passage as a whole: a nearest-centroid classifier, and the nearest training passages."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from icd_model.compiled import Array, compiled, inlined, owners_of, pointers
from icd_model.models.evidence.catalogue import Catalogue
from icd_model.models.evidence.index import LONGEST, Index
from icd_model.models.evidence.matching import Matches
from icd_model.models.evidence.senses import SUBSTITUTE, Senses
from icd_model.text.lexicon import Tokens

OPINIONS = 8
_NEIGHBOURS = 20
_PROPOSED = 3


class Table(NamedTuple):
    """A sparse matrix by rows."""

    starts: Array
    column: Array
    value: Array


class Profiles(NamedTuple):
    rarity: Array
    centroids: Table
    """From stems to codes, then categories, then blocks."""
    examples: Table
    """From stems to training passages."""
    answers: Table
    """From training passages to their codes."""


def learn_profiles(
    examples: sparse.csr_array, answers: sparse.csr_array, index: Index, catalogue: Catalogue, rarity: Array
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
        _members(catalogue.category, catalogue.category.max() + 1) @ by_code,
        _members(catalogue.block, catalogue.block.max() + 1) @ by_code,
    )
    centroids = sparse.hstack([_pruned(_unit(level.sqrt()).T, 30) for level in levels])
    return Profiles(rarity, _table(centroids), _table(_pruned(examples.T, 100)), _table(answers))


def _members(group: Array, groups: int) -> sparse.csr_array:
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


def _table(matrix: sparse.csr_array) -> Table:
    rows = sparse.csr_array(matrix)
    return Table(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data.astype(np.float32))


@compiled
def consult(
    tokens: Tokens,
    telling: Array,
    senses: Senses,
    found: Matches,
    index: Index,
    catalogue: Catalogue,
    profiles: Profiles,
) -> tuple[Matches, Array]:
    """Adds the codes that only the classifier or the neighbours propose, and gives their opinion of all.

    In a long passage only the `telling` tokens count.
    """
    passages, codes = len(tokens.starts) - 1, len(catalogue.category)
    blocks = codes + catalogue.category[-1] + 1
    most = len(found.entry) + 2 * _PROPOSED * passages
    rows, starts = np.empty((3, most), np.int64), np.zeros(most + 1, np.int64)
    sense = np.full(len(found.sense) + 2 * LONGEST * _PROPOSED * passages, -1, np.int32)
    opinions = np.zeros((most, OPINIONS), np.float32)
    fit, votes = np.zeros(blocks + catalogue.block[-1] + 1, np.float32), np.zeros(blocks, np.float32)
    nearness = np.zeros(len(profiles.answers.starts) - 1, np.float32)
    closest = np.zeros(codes, np.float32)
    asked, listed = np.full(len(profiles.rarity), -1, np.int32), np.full(codes, -1, np.int32)
    fitted, reached = np.empty(len(fit) + 1, np.int32), np.empty(len(nearness) + 1, np.int32)
    at = source = 0
    for passage in range(passages):
        first, last = senses.starts[tokens.starts[passage]], senses.starts[tokens.starts[passage + 1]]
        long = tokens.starts[passage + 1] - tokens.starts[passage] > 40
        norm, fits, reaches = 1e-9, 0, 0
        for item in range(first, last):
            stem = senses.stem[item]
            main = item == senses.starts[senses.token[item]]
            if asked[stem] != passage and (not long or (main and telling[senses.token[item]])):
                asked[stem] = passage
                weight = profiles.rarity[stem] * senses.strength[item] ** 2
                norm += profiles.rarity[stem] ** 2 * main
                fits = _add(profiles.centroids, stem, weight if main else weight / 2, fit, fitted, fits)
                if senses.kind[item] != SUBSTITUTE:
                    reaches = _add(profiles.examples, stem, weight, nearness, reached, reaches)
        norm = np.sqrt(norm)
        nearest = _top(reached[:reaches], nearness, _NEIGHBOURS, len(nearness))
        total = 1e-9 + (nearness[nearest] ** 3).sum()
        voted = [np.int32(0) for _ in range(0)]
        for example in nearest:
            for code in profiles.answers.column[
                profiles.answers.starts[example] : profiles.answers.starts[example + 1]
            ]:
                if votes[code] == 0:
                    voted.append(code)
                votes[code] += nearness[example] ** 3 / total
                votes[codes + catalogue.category[code]] += nearness[example] ** 3 / total
                closest[code] = max(closest[code], nearness[example] / norm)

        begin = at
        while source < len(found.entry) and found.passage[source] == passage:
            rows[0, at], rows[1, at], rows[2, at] = passage, found.entry[source], found.anchor[source]
            starts[at + 1] = starts[at] + found.starts[source + 1] - found.starts[source]
            for item in range(starts[at + 1] - starts[at]):
                sense[starts[at] + item] = found.sense[found.starts[source] + item]
            listed[index.code[found.entry[source]]] = passage
            at, source = at + 1, source + 1
        favourites = _top(fitted[:fits], fit, _PROPOSED, codes)
        for code in np.concatenate((favourites, _top(np.array(voted, np.int32), votes, _PROPOSED, codes))):
            if listed[code] != passage:
                listed[code] = passage
                anchor = _most_telling(senses, first, last, profiles.centroids, code)
                rows[0, at], rows[1, at], rows[2, at] = passage, code, anchor
                starts[at + 1] = starts[at] + index.starts[code + 1] - index.starts[code]
                at += 1
        best = fit[favourites[0]] if len(favourites) else 1.0
        for row in range(begin, at):
            code = index.code[rows[1, row]]
            opinions[row, 0], opinions[row, 1] = fit[code] / norm, fit[code] / best
            opinions[row, 2] = fit[codes + catalogue.category[code]] / norm
            opinions[row, 3] = fit[blocks + catalogue.block[code]] / norm
            opinions[row, 4] = np.sqrt(votes[code])
            opinions[row, 5] = np.sqrt(votes[codes + catalogue.category[code]])
            opinions[row, 6], opinions[row, 7] = closest[code], nearness[nearest[0]] / norm if reaches else 0
        for column in fitted[:fits]:
            fit[column] = 0
        for example in reached[:reaches]:
            nearness[example] = 0
        for code in voted:
            votes[code] = votes[codes + catalogue.category[code]] = closest[code] = 0
    extended = Matches(rows[0, :at], rows[1, :at], rows[2, :at], starts[: at + 1], sense[: starts[at]])
    return extended, opinions[:at]


@inlined
def _add(table: Table, row: int, weight: float, sums: Array, touched: Array, count: int) -> int:
    for item in range(table.starts[row], table.starts[row + 1]):
        column = table.column[item]
        touched[count] = column
        count += sums[column] == 0
        sums[column] += weight * table.value[item] + 1e-12
    return count


@compiled
def _top(items: Array, values: Array, count: int, below: int) -> Array:
    best, size = np.empty(count, np.int32), 0
    for item in items:
        if item < below and (size < count or values[item] > values[best[-1]]):
            size = min(size + 1, count)
            at = size - 1
            while at > 0 and values[best[at - 1]] < values[item]:
                best[at] = best[at - 1]
                at -= 1
            best[at] = item
    return best[:size]


@inlined
def _most_telling(senses: Senses, first: int, last: int, centroids: Table, code: int) -> int:
    """The token that weighs most in the code's centroid: its evidence, for want of a match."""
    best, weight = int(senses.token[first]), 0.0
    for sense in range(first, last):
        if sense == senses.starts[senses.token[sense]]:
            stem = senses.stem[sense]
            for item in range(centroids.starts[stem], centroids.starts[stem + 1]):
                if centroids.column[item] == code and centroids.value[item] > weight:
                    best, weight = senses.token[sense], centroids.value[item]
    return best
