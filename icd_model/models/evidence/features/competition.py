"""How a match stands among the others: those that claim its words, its relatives, and its own code's."""

from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.features.columns import COMPETITORS, Competition
from icd_model.models.evidence.retrieval.candidates import Candidates
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Indexes,
    Integers,
    Matrix,
    Pointers,
    owners_of,
    stable_order,
)
from icd_model.numerics.compiled import compiled

_NO_RIVAL = -7.0


class _Claims(NamedTuple):
    starts: Pointers
    """By token, into `match`."""
    match: Indexes
    size: Integers
    """For each match, how many tokens it has."""
    rival: Floats
    """For each match, the best log odds of another code on any of them."""


def competition(
    found: Candidates, logit: Floats, catalogue: Catalogue, rows: Indexes | None = None
) -> Matrix:
    """A row for each of some matches, or else of all, and a column a `Competition`."""
    rows = np.arange(len(logit)) if rows is None else rows
    if not len(rows):
        return np.zeros((0, COMPETITORS), np.float32)
    chance, codes = 1 / (1 + np.exp(-logit.clip(-80))), len(catalogue.category)
    claims = _claims(found, logit, int(found.last.max()) + 1)
    order = stable_order(pairs := found.passage * codes + found.code)
    heads = np.flatnonzero(np.diff(pairs[order], prepend=-1, append=-1))
    group = np.empty_like(order)
    group[order] = owners_of(heads)
    out = _across_the_passage(found, chance, logit >= claims.rival, catalogue, order, heads).take(
        group[rows], 0
    )
    _on_the_same_words(found, logit, chance, claims, catalogue.category[found.code], codes, rows, out)
    return out


@compiled
def _claims(found: Candidates, logit: Floats, size: int) -> _Claims:
    tokens, rows = found.tokens, len(logit)
    sizes, starts = np.zeros(rows, np.int32), np.zeros(size + 2, np.int32)
    # For each token, the best log odds, their code, and the best of any other code.
    top, second = np.full(size, _NO_RIVAL, np.float32), np.full(size, _NO_RIVAL, np.float32)
    owner = np.zeros(size, np.int32)
    for row in range(rows):
        for token in tokens[row]:
            if token < 0:
                break
            starts[token + 2] += 1
            sizes[row] += 1
            other = min(top[token], logit[row]) if owner[token] != found.code[row] else second[token]
            second[token] = max(second[token], other)
            owner[token] = found.code[row] if logit[row] > top[token] else owner[token]
            top[token] = max(top[token], logit[row])
    for token in range(1, len(starts)):
        starts[token] += starts[token - 1]
    claimants, rival = np.zeros(int(starts[-1]), np.int32), np.full(rows, _NO_RIVAL, np.float32)
    for row in range(rows):
        for place in range(sizes[row]):
            token = tokens[row, place]
            claimants[starts[token + 1]] = row
            starts[token + 1] += 1
            rival[row] = max(rival[row], second[token] if owner[token] == found.code[row] else top[token])
    return _Claims(starts, claimants, sizes, rival)


@compiled
def _on_the_same_words(
    found: Candidates, logit: Floats, chance: Floats, claims: _Claims, category: Indexes, codes: int,
    rows: Indexes, out: Matrix,
) -> None:  # fmt: skip
    shared, met = np.zeros(len(logit), np.int32), np.zeros(len(logit) + 1, np.uint32)
    counted, nothing = np.zeros(codes, np.int32), np.float32(0)
    for at, row in enumerate(rows):
        count, least, code, size = np.uint64(0), np.float32(1), found.code[row], claims.size[row]
        for place in range(size):
            claim, token = nothing, found.tokens[row, place]
            for item in range(np.uint64(claims.starts[token]), np.uint64(claims.starts[token + 1])):
                other = met[count] = np.uint32(claims.match[item])
                is_rival = found.code[other] != code
                count += np.uint64(is_rival & (shared[other] == 0))
                shared[other] += is_rival
                claim = max(claim, chance[other] * np.float32(is_rival))
            least = min(least, claim)
        same = longer = shorter = overlapping = here = longer_sibling = total = nothing
        sibling = np.float32(_NO_RIVAL)
        for item in range(count):
            other = met[item]
            covers, inside = shared[other] == size, shared[other] == claims.size[other]
            is_sibling, theirs, value = category[other] == category[row], found.code[other], chance[other]
            same = max(same, value * np.float32(covers & inside))
            longer = max(longer, value * np.float32(covers & ~inside))
            shorter = max(shorter, value * np.float32(inside & ~covers))
            overlapping = max(overlapping, value * np.float32(~(inside | covers)))
            longer_sibling = max(longer_sibling, value * np.float32(is_sibling & covers & ~inside))
            here = max(here, value * np.float32(is_sibling & (inside | ~covers)))
            sibling = max(sibling, logit[other] if is_sibling else sibling)
            total += value * np.float32(counted[theirs] != at + 1)
            shared[other], counted[theirs] = 0, at + 1
        own = out[at]
        own[Competition.OWN.value], own[Competition.CLAIMS.value] = chance[row], total
        own[Competition.SAME_WORDS.value], own[Competition.OVERLAPPING.value] = same, overlapping
        own[Competition.LONGER.value], own[Competition.SHORTER.value] = longer, shorter
        own[Competition.SIBLING_HERE.value], own[Competition.LONGER_SIBLING.value] = here, longer_sibling
        own[Competition.LEAST_CLAIMED_WORD.value] = least
        own[Competition.MARGIN.value] = min(max(logit[row] - claims.rival[row], -5), 3)
        own[Competition.SIBLING_MARGIN.value] = min(max(logit[row] - sibling, -5), 3)


@compiled
def _across_the_passage(
    found: Candidates, chance: Floats, unbeaten: Flags, catalogue: Catalogue, order: Indexes, heads: Pointers
) -> Matrix:
    """A row for each code of a passage. `order` has the matches by those, and `heads` where each's start."""
    groups, passages = len(heads) - 1, found.passage[-1] + 1
    code, passage = np.zeros(groups, np.int32), np.zeros(groups, np.int32)
    best, top, mass = np.zeros(groups, np.float32), np.zeros(passages, np.float32), np.zeros(passages)
    summary = np.zeros((groups, COMPETITORS), np.float32)
    for group in range(groups):
        code[group], passage[group] = found.code[order[heads[group]]], found.passage[order[heads[group]]]
        mention, reach = 0.0, -1
        for row in order[heads[group] : heads[group + 1]]:
            best[group] = max(best[group], chance[row])
            column = Competition.OWN_TERM.value if found.is_term[row] else Competition.OWN_DESCRIPTION.value
            summary[group, column] = max(summary[group, column], chance[row])
            column = Competition.OWN_UNBEATEN.value
            summary[group, column] = max(summary[group, column], chance[row] * unbeaten[row])
            if found.first[row] > reach:
                summary[group, Competition.OWN_MENTIONS.value] += mention
                mention = 0.0
            mention, reach = max(mention, chance[row]), max(reach, min(found.last[row], found.first[row] + 6))
        summary[group, Competition.OWN_MENTIONS.value] = np.log1p(
            summary[group, Competition.OWN_MENTIONS.value] + mention
        )
        summary[group, Competition.OWN_MATCHES.value] = np.log(heads[group + 1] - heads[group])
        top[passage[group]] = max(top[passage[group]], best[group])
        mass[passage[group]] += best[group]
    start = 0
    for group in range(groups):
        block = catalogue.block[code[group]]
        if passage[start] != passage[group] or catalogue.block[code[start]] != block:
            start = group
        for other in range(start, groups):
            if passage[other] != passage[group] or catalogue.block[code[other]] != block:
                break
            if catalogue.category[code[other]] != catalogue.category[code[group]]:
                summary[group, Competition.BLOCK_MASS.value] += best[other]
            elif other != group:
                summary[group, Competition.CATEGORY_MASS.value] += best[other]
                column = Competition.SIBLING_ANYWHERE.value
                if code[other] < code[group] < catalogue.past_descendants[code[other]]:
                    column = Competition.ANCESTOR.value
                elif code[group] < code[other] < catalogue.past_descendants[code[group]]:
                    column = Competition.DESCENDANT.value
                summary[group, column] = max(summary[group, column], best[other])
        summary[group, Competition.PASSAGE_MASS.value] = np.log1p(mass[passage[group]])
        summary[group, Competition.BEST_OF_PASSAGE.value] = top[passage[group]]
    return summary
