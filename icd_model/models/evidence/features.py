"""What the ranker is told of each match."""

from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array, compiled, inlined, mix
from icd_model.models.evidence.batches import Batch
from icd_model.models.evidence.catalogue import Catalogue
from icd_model.models.evidence.feature_names import FEATURES, KEYS, Feature, Key
from icd_model.models.evidence.index import LONGEST, Index
from icd_model.models.evidence.matching import Matches, closeness
from icd_model.models.evidence.senses import LITERAL, SUBSTITUTE, Senses
from icd_model.models.evidence.wordings import Source

TOKENS_KEPT = 8


class Counts(NamedTuple):
    """From the training labels."""

    code: Array
    category: Array
    coded: Array
    """For each stem, the log odds that a token of it is part of some evidence."""
    rarity: Array
    used: Array
    """Whether any entry has the stem."""


class Described(NamedTuple):
    features: Array
    keys: Array
    """0 where a key does not apply."""
    tokens: Array
    """The first few of the match's tokens in order, then -1."""
    first: Array
    last: Array


@compiled
def describe(
    batch: Batch, senses: Senses, matches: Matches, index: Index, catalogue: Catalogue, counts: Counts
) -> Described:
    rows = len(matches.entry)
    out = Described(
        np.zeros((rows, FEATURES), np.float32),
        np.zeros((rows, KEYS), np.int64),
        np.full((rows, TOKENS_KEPT), -1, np.int32),
        np.empty(rows, np.int64),
        np.empty(rows, np.int64),
    )
    _wording(batch, senses, matches, index, counts, out)
    _layout(batch, matches, counts, out)
    _description(batch, senses, matches, index, out)
    _code(batch, matches, index, catalogue, counts, out)
    return out


@compiled
def _wording(
    batch: Batch, senses: Senses, matches: Matches, index: Index, counts: Counts, out: Described
) -> None:
    tokens, f, keys = batch.tokens, out.features, out.keys
    used = np.empty(LONGEST + 1, np.int32)
    for row, entry in enumerate(matches.entry):
        anchor = matches.anchor[row]
        matched = near = literal = missing = heaviest = 0.0
        weakest, count, previous, ordered, absent = 1.0, 0, -1, True, 0
        for offset in range(index.starts[entry + 1] - index.starts[entry]):
            item, sense = index.starts[entry] + offset, matches.sense[matches.starts[row] + offset]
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
            count = _insert(used, count, token)
        if count == 0:
            f[row, Feature.IS_PROPOSAL.value], used[0], count = 1, matches.anchor[row], 1
        out.first[row], out.last[row] = used[0], used[count - 1]
        for place in range(min(count, TOKENS_KEPT)):
            out.tokens[row, place] = used[place]
        total, source = max(index.total[entry], 1e-6), index.source[entry]
        gap = used[count - 1] - used[0] + 1 - count
        f[row, Feature.IS_TERM.value] = source >= Source.TERM.value
        f[row, Feature.IS_DICTIONARY.value] = source == Source.DICTIONARY.value
        f[row, Feature.IS_SYNONYM.value] = source == Source.SYNONYM.value
        f[row, Feature.IS_ALTERNATIVE.value] = source == Source.ALTERNATIVE.value
        f[row, Feature.IS_BORROWED.value] = source == Source.BORROWED.value
        f[row, Feature.IS_ACRONYM.value] = source == Source.ACRONYM.value
        f[row, Feature.USES.value] = np.log(index.uses[entry])
        f[row, Feature.SHARE.value] = index.share[entry]
        f[row, Feature.COVERAGE.value] = matched / total
        f[row, Feature.NEAR_COVERAGE.value] = near / total
        f[row, Feature.LITERAL_COVERAGE.value] = literal / total
        f[row, Feature.COMPLETE.value] = absent == 0 and matched > 0
        f[row, Feature.EXACT.value] = literal > 0.999 * total and gap == 0
        f[row, Feature.MATCHED_WEIGHT.value] = np.log1p(matched)
        f[row, Feature.MISSING_WEIGHT.value] = np.log1p(missing)
        f[row, Feature.HEAVIEST_MISSING.value] = heaviest
        f[row, Feature.MISSING_STEMS.value] = min(absent, 4)
        f[row, Feature.WEAKEST_LINK.value] = weakest
        f[row, Feature.TOKENS.value] = np.log(count)
        f[row, Feature.GAP.value] = np.log1p(gap)
        f[row, Feature.TIGHT.value] = gap == 0
        f[row, Feature.IN_ORDER.value] = ordered


@inlined
def _insert(ordered: Array, count: int, token: int) -> int:
    for place in range(count):
        if ordered[place] == token:
            return count
    at = count
    while at > 0 and ordered[at - 1] > token:
        ordered[at] = ordered[at - 1]
        at -= 1
    ordered[at] = token
    return count + 1


@compiled
def _layout(batch: Batch, matches: Matches, counts: Counts, out: Described) -> None:
    tokens, f, size = batch.tokens, out.features, len(batch.tokens.stem)
    rarity, coded = np.full(size, counts.rarity.max()), np.full(size, counts.coded[-1])
    mass, negators = np.zeros(size + 1), np.zeros(size + 1, np.int32)
    spelled, odds = np.zeros(size + 1, np.int64), np.zeros(size + 1)
    opening, closing = np.arange(size), np.arange(size)
    for token in range(size):
        if tokens.stem[token] >= 0:
            rarity[token], coded[token] = counts.rarity[tokens.stem[token]], counts.coded[tokens.stem[token]]
        # Whole numbers add up exactly, so that a passage's sums do not depend on those before it.
        rarity[token] = np.ceil(rarity[token] * 16) / 16
        mass[token + 1] = mass[token] + rarity[token]
        spelled[token + 1] = spelled[token] + tokens.key[token]
        odds[token + 1] = odds[token] + np.ceil(coded[token] * 16) / 16
        negators[token + 1] = negators[token] + tokens.negator[token]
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
                own_negators += tokens.negator[token]
                rarest, commonest = max(rarest, rarity[token]), min(commonest, rarity[token])
                most, least = max(most, coded[token]), min(least, coded[token])
        opens, closes = opening[first] == first, closing[last] == last
        reach = max(begin, first - 5)
        while tokens.sentence[reach] != tokens.sentence[first]:
            reach += 1
        f[row, Feature.CROSSES_SENTENCE.value] = min(tokens.sentence[last] - tokens.sentence[first], 2)
        f[row, Feature.CROSSES_CLAUSE.value] = min(tokens.clause[last] - tokens.clause[first], 2)
        f[row, Feature.SPLIT_BY_NEGATOR.value] = negators[last + 1] - negators[first] > own_negators
        f[row, Feature.NEGATED.value] = negators[first] > negators[reach]
        f[row, Feature.OPENS_CLAUSE.value], f[row, Feature.CLOSES_CLAUSE.value] = opens, closes
        f[row, Feature.SHARE_OF_CLAUSE.value] = own / (mass[closing[last] + 1] - mass[opening[first]])
        f[row, Feature.SHARE_OF_PASSAGE.value] = own / (mass[end] - mass[begin])
        f[row, Feature.POSITION.value] = (first - begin) / (end - begin)
        f[row, Feature.PASSAGE_LENGTH.value] = np.log(end - begin)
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


@compiled
def _description(batch: Batch, senses: Senses, matches: Matches, index: Index, out: Described) -> None:
    """How much of the code's own description is around, whichever entry matched: it tells siblings apart."""
    tokens = batch.tokens
    strength, stamp = np.zeros((2, len(index.tiers)), np.float32), np.full((2, len(index.tiers)), -1)
    filled = np.full(2, -1)
    for row, anchor in enumerate(matches.anchor):
        passage = matches.passage[row]
        code = index.code[matches.entry[row]]
        for level in range(2):
            scope = passage if level else tokens.sentence[anchor]
            if filled[level] != scope:
                filled[level] = scope
                low, high = tokens.starts[passage], tokens.starts[passage + 1]
                if level == 0:
                    low, high = (
                        np.searchsorted(tokens.sentence, scope),
                        np.searchsorted(tokens.sentence, scope + 1),
                    )
                for sense in range(senses.starts[low], senses.starts[high]):
                    stem = senses.stem[sense]
                    if stamp[level, stem] != scope or strength[level, stem] < senses.strength[sense]:
                        stamp[level, stem], strength[level, stem] = scope, senses.strength[sense]
            present = 0.0
            for item in range(index.starts[code], index.starts[code + 1]):
                if stamp[level, index.stem[item]] == scope:
                    present += index.weight[item] * strength[level, index.stem[item]]
            out.features[row, Feature.DESCRIPTION_IN_SENTENCE.value + level] = present / (
                index.total[code] + 1e-6
            )


@inlined
def _code(
    batch: Batch, matches: Matches, index: Index, catalogue: Catalogue, counts: Counts, out: Described
) -> None:
    f, keys = out.features, out.keys
    for row, entry in enumerate(matches.entry):
        code = index.code[entry]
        category = catalogue.category[code]
        f[row, Feature.SEEN.value] = counts.code[code] > 0
        f[row, Feature.FREQUENCY.value] = np.log1p(counts.code[code])
        f[row, Feature.CATEGORY_FREQUENCY.value] = np.log1p(counts.category[category])
        f[row, Feature.SHARE_OF_CATEGORY.value] = counts.code[code] / (counts.category[category] + 1)
        f[row, Feature.LEAF.value] = catalogue.past_descendants[code] == code + 1
        f[row, Feature.LENGTH.value] = catalogue.length[code] - 3
        f[row, Feature.DESCENDANTS.value] = np.log(catalogue.past_descendants[code] - code)
        f[row, Feature.LACKS_SEVENTH.value] = catalogue.length[code] == 6 and catalogue.full_length[code] == 7
        f[row, Feature.SEVEN_CHARACTERS.value] = catalogue.length[code] == 7
        f[row, Feature.UNSPECIFIED.value] = min(catalogue.unspecified[code], 2)
        f[row, Feature.OTHER.value] = catalogue.other[code]

        grade = int(f[row, Feature.COMPLETE.value]) * (1 + (f[row, Feature.WEAKEST_LINK.value] > 0.8))
        grade = 3 * grade + (f[row, Feature.GAP.value] > 0) + (f[row, Feature.GAP.value] > 1.7)
        kind = 2 * grade + int(f[row, Feature.IS_TERM.value])
        words = keys[row, Key.WORDS_AND_CODE.value]
        keys[row, Key.ENTRY.value] = mix(entry, grade)
        keys[row, Key.CODE.value] = mix(code, kind)
        keys[row, Key.WORDS_AND_CODE.value] = mix(words, code)
        keys[row, Key.WORDS_AND_CATEGORY.value] = mix(words, category)
        rarest = keys[row, Key.RAREST_WORD_AND_CODE.value]
        keys[row, Key.RAREST_WORD_AND_CODE.value] = mix(rarest, code)
        keys[row, Key.RAREST_WORD_AND_CATEGORY.value] = mix(rarest, category)
        keys[row, Key.CLAUSE_AND_CODE.value] = mix(keys[row, Key.CLAUSE_AND_CODE.value], code)
        keys[row, Key.FORMS_AND_CODE.value] = mix(keys[row, Key.FORMS_AND_CODE.value], code)
        strong = grade >= 6 and f[row, Feature.IS_TERM.value] > 0
        keys[row, Key.NEGATION_AND_CODE.value] = strong * mix(int(f[row, Feature.NEGATED.value]), code)
        keys[row, Key.ANY_CODE_BEFORE.value] *= strong
        keys[row, Key.ANY_CODE_AFTER.value] *= strong
        keys[row, Key.WORD_BEFORE.value] = mix(keys[row, Key.WORD_BEFORE.value], code)
        keys[row, Key.WORD_AFTER.value] = mix(keys[row, Key.WORD_AFTER.value], code)
        keys[row, Key.BLOCK.value] = mix(catalogue.block[code], kind)
        keys[row, Key.SHAPE.value] = mix(mix(catalogue.shape[code], catalogue.letter[code]), kind)
        depth = 8 * catalogue.length[code] + catalogue.full_length[code]
        keys[row, Key.DEPTH.value] = mix(mix(depth, catalogue.letter[code]), kind)
        for column in range(5):
            value = batch.circumstances[matches.passage[row], column]
            keys[row, Key.SEX.value + column] = mix(code, value) if value else 0
