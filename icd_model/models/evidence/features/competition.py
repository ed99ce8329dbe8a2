"""How a match stands among the others: those that claim its words, its relatives, and its own code's."""

import numpy as np

from icd_model.arrays import (
    Floats,
    Matrix,
)
from icd_model.compiled import compiled
from icd_model.models.evidence.features.columns import COMPETITORS, Competition
from icd_model.models.evidence.retrieval.candidates import Candidates
from icd_model.models.evidence.terminology.catalogue import Catalogue


@compiled
def competition(found: Candidates, logit: Floats, catalogue: Catalogue) -> Matrix:
    """A row a match, and a column a `Competition`."""
    out = np.zeros((len(logit), COMPETITORS), np.float32)
    if len(logit):
        chance = (1 / (1 + np.exp(-logit))).astype(np.float32)
        out[:, Competition.OWN.value] = chance
        _on_the_same_words(found, logit, chance, catalogue, out)
        _across_the_passage(found, chance, catalogue, out)
    return out


@compiled
def _on_the_same_words(
    found: Candidates, logit: Floats, chance: Floats, catalogue: Catalogue, out: Matrix
) -> None:
    tokens, rows = found.tokens, len(logit)
    size, category = np.zeros(rows, np.int32), catalogue.category[found.code]
    starts = np.zeros(tokens.max() + 3, np.int64)
    for row in range(rows):
        while size[row] < tokens.shape[1] and tokens[row, size[row]] >= 0:
            starts[tokens[row, size[row]] + 2] += 1
            size[row] += 1
    starts = np.cumsum(starts)
    claimants = np.empty(starts[-1], np.int32)
    for row in range(rows):
        for place in range(size[row]):
            claimants[starts[tokens[row, place] + 1]] = row
            starts[tokens[row, place] + 1] += 1
    shared, met = np.zeros(rows, np.int32), np.empty(rows + 1, np.int32)
    counted = np.full(len(catalogue.category), -1, np.int32)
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
            if counted[found.code[other]] != row:
                counted[found.code[other]] = row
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
def _across_the_passage(found: Candidates, chance: Floats, catalogue: Catalogue, out: Matrix) -> None:
    order = np.argsort(found.passage * len(catalogue.category) + found.code, kind="mergesort")
    heads = [
        at
        for at in range(len(order))
        if at == 0
        or found.code[order[at]] != found.code[order[at - 1]]
        or found.passage[order[at]] != found.passage[order[at - 1]]
    ]
    leader = order[np.array(heads)]
    heads.append(len(order))
    code, passage = found.code[leader], found.passage[leader]
    best, top = np.zeros(len(leader), np.float32), np.zeros(found.passage[-1] + 1, np.float32)
    summary = np.zeros((len(leader), COMPETITORS), np.float32)
    for group in range(len(leader)):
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
    start, mass = 0, np.bincount(passage, best)
    for group in range(len(leader)):
        block = catalogue.block[code[group]]
        if passage[start] != passage[group] or catalogue.block[code[start]] != block:
            start = group
        for other in range(start, len(leader)):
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
