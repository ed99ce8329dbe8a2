"""The training material, tokenised once for all the folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.languages.folding import fold
from icd_model.languages.language import Language, load_language
from icd_model.models.evidence.batches import Batch, make_batch
from icd_model.models.evidence.settings import EvidenceSettings, is_thorough
from icd_model.models.evidence.terminology.catalogue import Catalogue, build_catalogue
from icd_model.models.evidence.terminology.everyday import everyday_terms, free_abbreviations
from icd_model.models.evidence.terminology.index import Distinct, distinct
from icd_model.models.evidence.terminology.sides import Sides, find_sides, mirrored, stem_sides
from icd_model.models.evidence.terminology.substitutions import listed_equivalents
from icd_model.models.evidence.terminology.table import table_wordings
from icd_model.models.evidence.terminology.translation import Borrower
from icd_model.models.evidence.terminology.wordings import Source, Wording, Wordings, encode
from icd_model.models.evidence.training.gold import Gold, gold_of, supporting_tokens
from icd_model.models.protocol import TrainingData
from icd_model.numerics.arrays import (
    Flags,
    Indexes,
    Integers,
    owners_of,
)
from icd_model.records.passages import Passage
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues
from icd_model.text.descriptions import Descriptions
from icd_model.text.lexicon import Lexicon, build_vocabulary
from icd_model.text.tokeniser import tokenise

ALWAYS = -1
"""The origin of a term that no fold holds out."""


@dataclass(frozen=True)
class Corpus:
    settings: EvidenceSettings
    is_thorough: bool
    lexicon: Lexicon
    catalogue: Catalogue
    sides: Sides
    table: Distinct
    """The code table's wordings: first a description for each code, then the rest."""
    equivalents: Indexes
    passages: Sequence[Passage]
    batch: Batch
    gold: Gold
    supported: Flags
    """For each token, whether a label's mention has it."""
    terms: Wordings
    origin: Indexes
    """For each term, its passage."""
    worded: Flags
    """For each label, whether it came with a term."""
    unlabelled: tuple[Integers, int]
    """How many of the unlabelled texts have each stem, and how many there are."""


class _Table(NamedTuple):
    wordings: list[Wording]
    language: Language
    """With the equivalents that an index adds."""
    catalogue: Catalogue
    side: Integers
    group: Indexes


def build_corpus(
    data: TrainingData, settings: EvidenceSettings, passages: Sequence[Passage], origins: Sequence[int]
) -> Corpus:
    """`origins` has, for each dictionary term, the passage that stands for it, or ALWAYS."""
    if (key := (_Table, settings.alternatives, settings.borrowing)) not in data.of_table:
        data.of_table[key] = _read_table(data, settings.alternatives, settings.borrowing)
    read: _Table = data.of_table[key]
    table, language, catalogue, side, group = read
    numbers = {code: number for number, code in enumerate(data.codes)}
    # Of two equal wordings the index keeps the first, so the dictionary's go first.
    terms, origin = [], []
    for term, passage in zip(data.dictionary, origins, strict=True):
        share = 1 / len(term.codes)
        terms += [Wording(numbers[x], Source.DICTIONARY, term.text, term.text, "", share) for x in term.codes]
        origin += [passage] * len(term.codes)
    gold, labelled, label = gold_of(passages, numbers)
    terms, origin = terms + labelled, origin + gold.passage[label].tolist()
    abbreviations = {}
    if settings.everyday:
        own = [*(term.text for term in terms), *(x.text for x in passages if x.line is not None and x.labels)]
        abbreviations = free_abbreviations(data.language, own)
        terms += [Wording(numbers[x.codes[0]], Source.EVERYDAY, x.text, x.text) for x in everyday_terms(data)]
        origin += [ALWAYS] * (len(terms) - len(origin))

    if any(passage.labels for passage in passages):
        for source, wording in list(mirrored(terms, side, group, language)):
            terms.append(wording)
            origin.append(origin[source])

    worded = [f"{wording.required} {wording.optional}" for wording in (*table, *terms)]
    vocabulary = build_vocabulary(language, worded, (passage.text for passage in passages), abbreviations)
    lexicon = Lexicon(vocabulary if settings.lookalikes else replace(vocabulary, targets={}))
    encoded_table, encoded_terms = encode(table, lexicon), encode(terms, lexicon)
    unlabelled = _stem_counts(data.unlabelled, lexicon)
    # Made last, so that its readings cover every word above.
    batch = make_batch(
        analyse(passages, load_cues(data.language, data.code_set.system is System.PCS)), lexicon
    )
    return Corpus(
        settings=settings,
        is_thorough=is_thorough(settings, data.code_set),
        lexicon=lexicon,
        catalogue=catalogue,
        sides=Sides(side, group, stem_sides(lexicon)),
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


def _read_table(data: TrainingData, alternatives: bool, borrowing: bool) -> _Table:
    language = load_language(data.language)
    descriptions = Descriptions(language)
    table = sorted(
        table_wordings(data.code_set, data.codes, descriptions), key=lambda w: w.source != Source.DESCRIPTION
    )
    if not alternatives:
        table = [wording for wording in table if wording.source != Source.ALTERNATIVE]
    borrower = Borrower(Hierarchy(data.code_set), data.codes, language)
    if borrowing:
        table += borrower.inclusion_terms()
    table += borrower.index_entries()
    language = replace(language, equivalents=language.equivalents + borrower.equivalents())
    sides = find_sides(data.codes, [fold(data.code_set.describe(x)) for x in data.codes], language)
    return _Table(table, language, build_catalogue(data.code_set, data.codes, descriptions), *sides)


def _stem_counts(texts: Sequence[str], lexicon: Lexicon) -> tuple[Integers, int]:
    stems = len(lexicon.vocabulary.stems)
    tokens = lexicon.stem(tokenise(texts[:20_000]))
    pairs = np.unique((owners_of(tokens.starts) * stems + tokens.stem)[tokens.stem >= 0])
    return np.bincount(pairs % stems, minlength=stems), len(tokens.starts) - 1
