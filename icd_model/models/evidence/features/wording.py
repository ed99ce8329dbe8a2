"""Features of the entry, and of how much of it the text has."""

import numpy as np

from icd_model.models.evidence.batches import Batch
from icd_model.models.evidence.features.columns import Feature, Key
from icd_model.models.evidence.features.rows import TOKENS_KEPT, Described
from icd_model.models.evidence.retrieval.candidates import Matches
from icd_model.models.evidence.retrieval.matching import closeness
from icd_model.models.evidence.retrieval.senses import LITERAL, SUBSTITUTE, Senses
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import LONGEST, Index
from icd_model.models.evidence.terminology.wordings import Source
from icd_model.numerics.arrays import (
    Indexes,
    mix,
)
from icd_model.numerics.compiled import compiled, inlined


@compiled
def describe_wording(
    batch: Batch, senses: Senses, matches: Matches, index: Index, counts: Counts, out: Described
) -> None:
    """Also finds each match's tokens, which the other features need."""
    tokens, f, keys = batch.tokens, out.features, out.keys
    used = np.empty(LONGEST + 1, np.int32)
    for row, entry in enumerate(matches.entry):
        anchor = matches.anchor[row]
        matched = near = literal = missing = heaviest = 0.0
        weakest, count, previous, ordered, absent = 1.0, 0, -1, True, 0
        for offset in range(index.starts[entry + 1] - index.starts[entry]):
            item, sense = index.starts[entry] + offset, matches.sense[matches.start[row] + offset]
            weight = index.weight[item]
            if sense < 0:
                missing, absent = missing + weight, absent + (weight > 0)
                if weight > heaviest:
                    heaviest, keys[row, Key.MISSING_STEM.value] = weight, index.stem[item] + 1
                continue
            token, strength = senses.token[sense], senses.strength[sense]
            matched += weight * strength
            same = (
                tokens.sentence[token] == tokens.sentence[anchor],
                tokens.clause[token] == tokens.clause[anchor],
            )
            near += weight * strength * closeness(abs(token - anchor), *same)
            literal += weight * (senses.kind[sense] == LITERAL)
            ordered, previous = ordered and token >= previous, token
            f[row, Feature.HEAD_MATCHED.value] += strength * (offset == 0)
            if weight == 0:
                f[row, Feature.OPTIONAL_MATCHED.value] = 1
            elif strength < weakest:
                weakest, keys[row, Key.WEAKEST_LINK.value] = (
                    strength,
                    mix(tokens.key[token], index.stem[item]),
                )
            if senses.kind[sense] == SUBSTITUTE:
                f[row, Feature.SUBSTITUTED.value] = 1
            elif tokens.stem[token] < 0 or not counts.used[tokens.stem[token]]:
                f[row, Feature.MISSPELT.value] = 1
            count = _add_token(used, count, token)
        if count == 0:
            f[row, Feature.IS_PROPOSAL.value], used[0], count = 1, matches.anchor[row], 1
        worded = count
        for token in range(anchor, anchor + matches.reach[row]):
            count = _add_token(used, count, token)
        out.first[row], out.last[row] = used[0], used[count - 1]
        for place in range(min(count, TOKENS_KEPT)):
            out.tokens[row, place] = used[place]
        total, source = max(index.total[entry], 1e-6), index.source[entry]
        gap = used[count - 1] - used[0] + 1 - count
        f[row, Feature.IS_TERM.value] = index.is_term[entry]
        f[row, Feature.IS_DICTIONARY.value] = source == Source.DICTIONARY.value
        f[row, Feature.IS_SYNONYM.value] = source == Source.SYNONYM.value
        f[row, Feature.IS_ALTERNATIVE.value] = source == Source.ALTERNATIVE.value
        f[row, Feature.IS_BORROWED.value] = source == Source.BORROWED.value
        f[row, Feature.IS_EVERYDAY.value] = source == Source.EVERYDAY.value
        f[row, Feature.IS_INDEXED.value] = source == Source.INDEX.value
        f[row, Feature.USES.value] = np.log(index.uses[entry])
        f[row, Feature.SHARE.value] = index.share[entry]
        f[row, Feature.COVERAGE.value] = matched / total
        f[row, Feature.NEAR_COVERAGE.value] = near / total
        f[row, Feature.LITERAL_COVERAGE.value] = literal / total
        f[row, Feature.COMPLETE.value] = absent == 0 and matched > 0
        f[row, Feature.EXACT.value] = literal > 0.999 * total and gap == 0 and count == worded
        f[row, Feature.MATCHED_WEIGHT.value] = np.log(np.float32(1 + matched))
        f[row, Feature.MISSING_WEIGHT.value] = np.log(np.float32(1 + missing))
        f[row, Feature.HEAVIEST_MISSING.value] = heaviest
        f[row, Feature.MISSING_STEMS.value] = min(absent, 4)
        f[row, Feature.WEAKEST_LINK.value] = weakest
        f[row, Feature.TOKENS.value] = np.log(np.float32(count))
        f[row, Feature.GAP.value] = np.log(np.float32(1 + gap))
        f[row, Feature.TIGHT.value] = gap == 0
        f[row, Feature.IN_ORDER.value] = ordered


@inlined
def _add_token(ordered: Indexes, count: int, token: int) -> int:
    """Adds to a sorted set, and gives its new size."""
    for place in range(count):
        if ordered[place] == token:
            return count
    at = count
    while at > 0 and ordered[at - 1] > token:
        ordered[at] = ordered[at - 1]
        at -= 1
    ordered[at] = token
    return count + 1
