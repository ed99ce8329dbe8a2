"""Features of where a match's words lie, and of the words around them."""

import numpy as np

from icd_model.models.evidence.batches import Batch
from icd_model.models.evidence.features.columns import Feature, Key
from icd_model.models.evidence.features.rows import TOKENS_KEPT, Described
from icd_model.models.evidence.retrieval.candidates import Matches
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.numerics.arrays import (
    mix,
)
from icd_model.numerics.compiled import compiled
from icd_model.text.context.cues import CONTEXTS, Section

_BY_CONTEXT = tuple((Feature[name.upper()].value, bit) for bit, name in enumerate(CONTEXTS) if bit)


@compiled
def describe_layout(
    batch: Batch, matches: Matches, counts: Counts, unknown: np.float32, out: Described
) -> None:
    """`unknown` is the rarity of a stem that training lacked."""
    tokens, f, size = batch.tokens, out.features, len(batch.tokens.stem)
    rarity, coded = np.zeros(size, np.float32), np.zeros(size, np.float32)
    mass, negators = np.zeros(size + 1), np.zeros(size + 1, np.int32)
    spelled, odds = np.zeros(size + 1, np.int64), np.zeros(size + 1)
    opening, closing = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for token in range(size):
        stem = tokens.stem[token]
        rarity[token], coded[token] = counts.rarity[stem] if stem >= 0 else unknown, counts.coded[stem]
        opening[token] = closing[token] = token
        # Whole numbers add up exactly, so that a passage's sums do not depend on those before it.
        rarity[token] = np.ceil(rarity[token] * 16) / 16
        mass[token + 1] = mass[token] + rarity[token]
        spelled[token + 1] = spelled[token] + tokens.key[token]
        odds[token + 1] = odds[token] + np.ceil(coded[token] * 16) / 16
        negators[token + 1] = negators[token] + batch.negator[token]
        if token and tokens.clause[token] == tokens.clause[token - 1]:
            opening[token] = opening[token - 1]
    for token in range(size - 2, -1, -1):
        if tokens.clause[token] == tokens.clause[token + 1]:
            closing[token] = closing[token + 1]
    for row, passage in enumerate(matches.passage):
        first, last = out.first[row], out.last[row]
        begin, end = tokens.starts[passage], tokens.starts[passage + 1]
        own, words, own_negators = 0.0, 0, 0
        rarest, commonest, most, least = 0.0, 99.0, -99.0, 99.0
        for place in range(TOKENS_KEPT):
            token = out.tokens[row, place]
            if token >= 0:
                own, words = own + rarity[token], words + mix(tokens.key[token], 1)
                if rarity[token] > rarest:
                    out.keys[row, Key.RAREST_WORD_AND_CODE.value] = tokens.key[token]
                out.keys[row, Key.FORMS_AND_CODE.value] += tokens.form[token]
                own_negators += batch.negator[token]
                rarest, commonest = max(rarest, rarity[token]), min(commonest, rarity[token])
                most, least = max(most, coded[token]), min(least, coded[token])
        opens, closes = opening[first] == first, closing[last] == last
        f[row, Feature.CROSSES_SENTENCE.value] = min(tokens.sentence[last] - tokens.sentence[first], 2)
        f[row, Feature.CROSSES_CLAUSE.value] = min(tokens.clause[last] - tokens.clause[first], 2)
        f[row, Feature.CROSSES_CONJUNCTION.value] = tokens.conjunctions[last] > tokens.conjunctions[first]
        f[row, Feature.CROSSES_CONNECTIVE.value] = tokens.connectives[last] > tokens.connectives[first]
        f[row, Feature.SPLIT_BY_NEGATOR.value] = negators[last + 1] - negators[first] > own_negators
        for column, context in _BY_CONTEXT:
            f[row, column] = batch.contexts[first] >> context & 1
        section = batch.section[first]
        f[row, Feature.IN_DIAGNOSES.value] = Section.PRINCIPAL.value <= section <= Section.PROBLEMS.value
        f[row, Feature.IN_FINDINGS_OR_PLAN.value] = Section.FINDINGS.value <= section <= Section.PLAN.value
        f[row, Feature.IN_BACKGROUND.value] = section >= Section.PAST.value
        f[row, Feature.OPENS_CLAUSE.value], f[row, Feature.CLOSES_CLAUSE.value] = opens, closes
        f[row, Feature.SHARE_OF_CLAUSE.value] = own / (mass[closing[last] + 1] - mass[opening[first]])
        f[row, Feature.SHARE_OF_PASSAGE.value] = own / (mass[end] - mass[begin])
        f[row, Feature.POSITION.value] = (first - begin) / (end - begin)
        f[row, Feature.PASSAGE_LENGTH.value] = np.log(np.float32(end - begin))
        f[row, Feature.RAREST_WORD.value], f[row, Feature.COMMONEST_WORD.value] = rarest, commonest
        f[row, Feature.MOST_CODED_WORD.value], f[row, Feature.LEAST_CODED_WORD.value] = most, least
        f[row, Feature.CODED_BEFORE.value] = -4 if opens else coded[first - 1]
        f[row, Feature.CODED_AFTER.value] = -4 if closes else coded[last + 1]
        out.keys[row, Key.WORDS_AND_CODE.value] = words
        out.keys[row, Key.ANY_CODE_BEFORE.value] = 1 if opens else tokens.key[first - 1]
        out.keys[row, Key.ANY_CODE_AFTER.value] = 1 if closes else tokens.key[last + 1]
        low, high = max(begin, first - 8), min(end, last + 9)
        f[row, Feature.CODED_AROUND.value] = (odds[high] - odds[low] - odds[last + 1] + odds[first]) / (
            high - low
        )
        f[row, Feature.CODED_IN_PASSAGE.value] = (odds[end] - odds[begin]) / (end - begin)
        f[row, Feature.CLAUSES_AROUND.value] = (tokens.clause[high - 1] - tokens.clause[low]) / (high - low)
        out.keys[row, Key.CLAUSE_AND_CODE.value] = spelled[closing[last] + 1] - spelled[opening[first]]
        out.keys[row, Key.WORD_BEFORE.value] = mix(words, 0 if opens else tokens.key[first - 1])
        out.keys[row, Key.WORD_AFTER.value] = mix(words, 0 if closes else tokens.key[last + 1])
