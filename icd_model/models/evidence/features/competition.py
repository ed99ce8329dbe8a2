"""How a match stands among the others: those that claim its words, its relatives, and its own code's."""

import numpy as np

from icd_model.arrays import (
    Floats,
    Indexes,
    Matrix,
    Pointers,
)
from icd_model.compiled import compiled
from icd_model.models.evidence.features.columns import COMPETITORS, Competition
from icd_model.models.evidence.retrieval.candidates import Candidates
from icd_model.models.evidence.terminology.catalogue import Catalogue


def competition(found: Candidates, logit: Floats, catalogue: Catalogue) -> Matrix:
    """A row a match, and a column a `Competition`."""
    out = np.zeros((len(logit), COMPETITORS), np.float32)
    if len(logit):
        out[:, Competition.OWN] = chance = 1 / (1 + np.exp(-logit.clip(-80)))
        _on_the_same_words(found, logit, chance, catalogue.category[found.code], len(catalogue.category), out)
        pairs = found.passage * len(catalogue.category) + found.code
        order = np.sort(pairs * len(pairs) + np.arange(len(pairs))) % len(pairs)
        heads = np.flatnonzero(np.diff(pairs[order], prepend=-1, append=-1))
        _across_the_passage(found, chance, catalogue, order, heads, out)
    return out


@compiled
def _on_the_same_words(
    found: Candidates, logit: Floats, chance: Floats, category: Indexes, codes: int, out: Matrix
) -> None:
    tokens, rows, furthest = found.tokens, len(logit), 0
    for last in found.last:
        furthest = max(furthest, last)
    size, starts = np.zeros(rows, np.int32), np.zeros(furthest + 3, np.int32)
    for row in range(rows):
        while size[row] < tokens.shape[1] and tokens[row, size[row]] >= 0:
            starts[tokens[row, size[row]] + 2] += 1
            size[row] += 1
    for token in range(1, len(starts)):
        starts[token] += starts[token - 1]
    claimants = np.zeros(int(starts[-1]), np.int32)
    for row in range(rows):
        for place in range(size[row]):
            claimants[starts[tokens[row, place] + 1]] = row
            starts[tokens[row, place] + 1] += 1
    shared, met = np.zeros(rows, np.int32), np.zeros(rows + 1, np.int32)
    counted = np.zeros(codes, np.int32)
    for row in range(rows):
        count, least = 0, 1.0
        for place in range(size[row]):
            claim = 0.0
            for item in range(starts[tokens[row, place]], starts[tokens[row, place] + 1]):
                other = claimants[item]
                if found.code[other] != found.code[row]:
                    met[count] = other
                    count += shared[other] == 0
                    shared[other] += 1
                    claim = max(claim, chance[other])
            least = min(least, claim)
        best = sibling = -7.0
        for place in range(count):
            other = met[place]
            covers, inside = shared[other] == size[row], shared[other] == size[other]
            shared[other] = 0
            if covers:
                column = Competition.SAME_WORDS.value if inside else Competition.LONGER.value
            else:
                column = Competition.SHORTER.value if inside else Competition.OVERLAPPING.value
            out[row, column] = max(out[row, column], chance[other])
            best = max(best, logit[other])
            if counted[found.code[other]] != row + 1:
                counted[found.code[other]] = row + 1
                out[row, Competition.CLAIMS.value] += chance[other]
            if category[other] == category[row]:
                sibling = max(sibling, logit[other])
                column = (
                    Competition.LONGER_SIBLING.value
                    if covers and not inside
                    else Competition.SIBLING_HERE.value
                )
                out[row, column] = max(out[row, column], chance[other])
        out[row, Competition.LEAST_CLAIMED_WORD.value] = least
        out[row, Competition.MARGIN.value] = min(max(logit[row] - best, -5), 3)
        out[row, Competition.SIBLING_MARGIN.value] = min(max(logit[row] - sibling, -5), 3)


@compiled
def _across_the_passage(
    found: Candidates, chance: Floats, catalogue: Catalogue, order: Indexes, heads: Pointers, out: Matrix
) -> None:
    """`order` has the matches by passage and code, and `heads` where each code's start in it."""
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
            if out[row, Competition.MARGIN.value] >= 0:
                summary[group, Competition.OWN_UNBEATEN.value] = max(
                    summary[group, Competition.OWN_UNBEATEN.value], chance[row]
                )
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
        for row in order[heads[group] : heads[group + 1]]:
            for column in range(COMPETITORS):
                out[row, column] += summary[group, column]
