"""Features of the code itself, and the keys that pair it with what is around the match."""

import numpy as np

from icd_model.models.evidence.batches import Batch, Circumstance
from icd_model.models.evidence.features.columns import Feature, Key
from icd_model.models.evidence.features.rows import Described
from icd_model.models.evidence.retrieval.candidates import Matches
from icd_model.models.evidence.retrieval.senses import Senses
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Index
from icd_model.numerics.arrays import Floats, Matrix, mix
from icd_model.numerics.compiled import compiled, inlined

GRADES = 9
"""How well a match fits: partly, weakly or whole, each with no gap, a small one or a wide one."""
_BY_CIRCUMSTANCE = tuple((Key[each.name].value, each.value) for each in Circumstance)


@compiled
def describe_description(
    batch: Batch, senses: Senses, matches: Matches, index: Index, out: Described
) -> None:
    """How much of the code's own description is around, whichever entry matched: it tells siblings apart."""
    tokens = batch.tokens
    # A stem's strength in the sentence and in the passage, on top of a base that rises with each new one.
    held, bases = np.zeros((len(index.tiers), 2)), np.zeros(2)
    passage, sentence = -1, -1
    for row in range(len(matches.entry)):
        if matches.passage[row] != passage:
            passage = matches.passage[row]
            _hold(senses, tokens.starts[passage], tokens.starts[passage + 1], held, bases, 1)
        if tokens.sentence[matches.anchor[row]] != sentence:
            sentence = tokens.sentence[matches.anchor[row]]
            first, last = matches.anchor[row], matches.anchor[row]
            while first > 0 and tokens.sentence[first - 1] == sentence:
                first -= 1
            while last < len(tokens.sentence) and tokens.sentence[last] == sentence:
                last += 1
            _hold(senses, first, last, held, bases, 0)
        code, near, anywhere = index.code[matches.entry[row]], 0.0, 0.0
        for item in range(np.uint64(index.starts[code]), np.uint64(index.starts[code + 1])):
            stem, weight = np.uint32(index.stem[item]), index.weight[item]
            near += weight * np.float32(max(held[stem, 0] - bases[0], 0.0))
            anywhere += weight * np.float32(max(held[stem, 1] - bases[1], 0.0))
        out.features[row, Feature.DESCRIPTION_IN_SENTENCE.value] = near / (index.total[code] + 1e-6)
        out.features[row, Feature.DESCRIPTION_IN_PASSAGE.value] = anywhere / (index.total[code] + 1e-6)


@inlined
def _hold(senses: Senses, first: int, last: int, held: Matrix, bases: Floats, column: int) -> None:
    base = bases[column] = bases[column] + 2
    for sense in range(np.uint64(senses.starts[first]), np.uint64(senses.starts[last])):
        stem = np.uint32(senses.stem[sense])
        held[stem, column] = max(held[stem, column], base + senses.strength[sense])


@compiled
def describe_code(
    batch: Batch, matches: Matches, index: Index, catalogue: Catalogue, counts: Counts, out: Described
) -> None:
    f, keys = out.features, out.keys
    for row, entry in enumerate(matches.entry):
        code = index.code[entry]
        category = catalogue.category[code]
        f[row, Feature.SEEN.value] = counts.code[code] > 0
        f[row, Feature.FREQUENCY.value] = np.log(np.float32(1 + counts.code[code]))
        f[row, Feature.CATEGORY_FREQUENCY.value] = np.log(np.float32(1 + counts.category[category]))
        f[row, Feature.SHARE_OF_CATEGORY.value] = counts.code[code] / (counts.category[category] + 1)
        f[row, Feature.LEAF.value] = catalogue.past_descendants[code] == code + 1
        f[row, Feature.LENGTH.value] = catalogue.length[code] - 3
        f[row, Feature.DESCENDANTS.value] = np.log(np.float32(catalogue.past_descendants[code] - code))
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
        for key, column in _BY_CIRCUMSTANCE:
            value = batch.circumstances[matches.passage[row], column]
            keys[row, key] = mix(code, value) if value else 0
