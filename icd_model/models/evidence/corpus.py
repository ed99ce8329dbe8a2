"""The training material, tokenised once for all the folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from icd_model.compiled import Array, owners_of
from icd_model.documents import Term
from icd_model.models.evidence.batches import Batch, Passage, make_batch
from icd_model.models.evidence.borrowing import borrowed_wordings
from icd_model.models.evidence.catalogue import Catalogue, build_catalogue
from icd_model.models.evidence.gold import Gold, gold_of, supporting_tokens
from icd_model.models.evidence.index import Distinct, distinct
from icd_model.models.evidence.substitutions import listed_equivalents
from icd_model.models.evidence.wordings import Descriptions, Source, Wording, Wordings, encode
from icd_model.models.protocol import TrainingData
from icd_model.text.language import load_language
from icd_model.text.lexicon import Lexicon, build_vocabulary

ALWAYS = -1
"""The origin of a term that no fold holds out."""


@dataclass(frozen=True)
class Corpus:
    lexicon: Lexicon
    catalogue: Catalogue
    table: Distinct
    """The code table's wordings: first a description for each code, then the rest."""
    equivalents: Array
    passages: Sequence[Passage]
    batch: Batch
    gold: Gold
    supported: Array
    """For each token, whether a label's mention has it."""
    terms: Wordings
    origin: Array
    """For each term, its passage."""
    worded: Array
    """For each label, whether it came with a term."""
    unlabelled: tuple[Array, int]
    """How many of the unlabelled texts have each stem, and how many there are."""


def build_corpus(
    data: TrainingData, passages: Sequence[Passage], dictionary: Sequence[Term], origins: Sequence[int]
) -> Corpus:
    """`origins` has, for each dictionary term, the passage that stands for it, or ALWAYS."""
    language = load_language(data.language)
    descriptions = Descriptions(language)
    numbers = {code: number for number, code in enumerate(data.codes)}
    table = sorted(
        descriptions.wordings(data.code_set, data.codes), key=lambda w: w.source != Source.DESCRIPTION
    )
    table += borrowed_wordings(data.code_set, data.codes, descriptions)
    gold, terms, label = gold_of(passages, numbers)
    origin = gold.passage[label].tolist()
    for term, passage in zip(dictionary, origins, strict=True):
        for code in term.codes:
            terms.append(
                Wording(numbers[code], Source.DICTIONARY, term.text, term.text, "", 1 / len(term.codes))
            )
            origin.append(passage)
    for wording, passage in list(zip(terms, origin, strict=True)):
        if acronym := descriptions.acronym(wording.required):
            terms.append(wording._replace(source=Source.ACRONYM, required=acronym))
            origin.append(passage)

    worded = [f"{wording.required} {wording.optional}" for wording in (*table, *terms)]
    lexicon = Lexicon(build_vocabulary(language, worded, (passage.text for passage in passages)))
    encoded_table, encoded_terms = encode(table, lexicon), encode(terms, lexicon)
    unlabelled = _stem_counts(data.unlabelled, lexicon)
    # Made last, so that its readings cover every word above.
    batch = make_batch(passages, lexicon)
    return Corpus(
        lexicon=lexicon,
        catalogue=build_catalogue(data.code_set, data.codes, descriptions),
        table=distinct(encoded_table, batch.tokens.readings),
        equivalents=listed_equivalents(lexicon),
        passages=passages,
        batch=batch,
        gold=gold,
        supported=supporting_tokens(gold, batch.tokens),
        terms=encoded_terms,
        origin=np.array(origin, np.int64),
        worded=np.isin(np.arange(len(gold.code)), label) | np.isin(gold.passage, origins),
        unlabelled=unlabelled,
    )


def _stem_counts(texts: Sequence[str], lexicon: Lexicon) -> tuple[Array, int]:
    stems = len(lexicon.vocabulary.stems)
    tokens = lexicon.tokenise(texts[:20_000])
    pairs = np.unique((owners_of(tokens.starts) * stems + tokens.stem)[tokens.stem >= 0])
    return np.bincount(pairs % stems, minlength=stems), len(tokens.starts) - 1
