"""Which passages training learns from, real and invented, and the fold of each."""

import random
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from icd_model.languages.folding import fold
from icd_model.languages.language import load_language
from icd_model.models.evidence.settings import FOLDS, EvidenceSettings
from icd_model.models.evidence.terminology.everyday import everyday_terms
from icd_model.models.evidence.training.corpus import ALWAYS, Corpus, build_corpus
from icd_model.models.evidence.training.synthetic import invented_line, term_passages, with_description
from icd_model.models.protocol import TrainingData
from icd_model.numerics.arrays import (
    Flags,
    Indexes,
)
from icd_model.records.documents import Span, Term
from icd_model.records.passages import Passage, passages_of
from icd_model.text.descriptions import Descriptions

_ENOUGH_PASSAGES = 2000
_ENOUGH_TERMS = 300
_ENOUGH_LABELS = 1000
_INVENTED = 8000
_DESCRIBED = 100
_ONE_CAUSE = re.compile(r"[^,;/+\n]{1,150}")


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    fold: Indexes
    """This and the rest have an item a passage."""
    taught: Flags
    """False for an invented passage, which trains the ranker and nothing else."""
    coded: Flags
    """Whether it is one of the user's own coded passages."""
    tried: Flags
    """False for one in another language, which the ranker does not learn from."""
    is_line: Flags


def plan_folds(data: TrainingData, settings: EvidenceSettings) -> Plan:
    rng = random.Random(data.seed)
    documents = data.train
    passages = list(map(_with_whole_mention, passages_of(documents, labelled=True)))
    # Copies of a document share a fold, or each would give the other's answers away.
    texts = [fold(document.text) for document in documents]
    coded = len(passages)
    origins = [ALWAYS] * len(data.dictionary)
    invent = (
        len(data.dictionary) >= _ENOUGH_TERMS
        and len(passages) < _ENOUGH_PASSAGES
        and all(d.lines for d in documents)
    )
    if invent:
        origins = list(range(len(passages), len(passages) + len(data.dictionary)))
        passages += term_passages(data.dictionary, len(documents))
        texts += [fold(term.text) for term in data.dictionary]
    # A translation goes with its original.
    originals, own = (
        {document.id: fold(document.text) for document in documents if data.foreign},
        len(passages),
    )
    foreign = map(_with_whole_mention, passages_of(data.foreign, labelled=True))
    passages += [passage._replace(document=len(texts) + passage.document) for passage in foreign]
    texts += [originals.get(x.id) or fold(x.text) for x in data.foreign]
    distinct = sorted(set(texts))
    rng.shuffle(distinct)
    place = {text: number % (settings.folds or FOLDS) for number, text in enumerate(distinct)}
    fold_of = [place[texts[passage.document]] for passage in passages]
    real = len(passages)
    if invent:
        everyday = everyday_terms(data) if settings.everyday else []
        for line, number in _invented(data, everyday, fold_of[origins[0] : own], len(texts), rng):
            passages.append(line)
            fold_of.append(number)
    if not invent and 0 < sum(len(passage.labels) for passage in passages) < _ENOUGH_LABELS:
        # Few labels may hold no right match of a description, and would teach that there is none.
        for code, wording in _unseen_descriptions(data, passages, rng):
            host = rng.randrange(own or real)
            passages.append(with_description(passages[host], code, wording, rng))
            fold_of.append(fold_of[host])
    return Plan(
        corpus=build_corpus(data, settings, passages, origins),
        fold=np.array(fold_of, np.int64),
        taught=np.arange(len(passages)) < real,
        coded=np.arange(len(passages)) < coded,
        tried=~np.isin(np.arange(len(passages)), np.arange(own, real)),
        is_line=np.array([passage.line is not None for passage in passages], bool),
    )


def _with_whole_mention(passage: Passage) -> Passage:
    """A short line with one code is a term for it, where mining would keep only its most telling word."""
    if passage.line is None or len(passage.labels) != 1 or not _ONE_CAUSE.fullmatch(passage.text):
        return passage
    if (label := passage.labels[0]).mentions or label.standard_text:
        return passage
    return passage._replace(labels=(replace(label, mentions=((Span(0, len(passage.text)),),)),))


def _unseen_descriptions(
    data: TrainingData, passages: list[Passage], rng: random.Random
) -> list[tuple[str, str]]:
    """Complete codes that no label has, each with its description less the filler."""
    descriptions = Descriptions(load_language(data.language))
    seen = {label.code[:3] for passage in passages for label in passage.labels}
    unseen = [
        code
        for code, following in pairwise([*data.codes, ""])
        if not following.startswith(code) and code[:3] not in seen and code in data.code_set
    ]
    chosen = rng.sample(unseen, min(len(unseen), _DESCRIBED))
    chosen += rng.choices(chosen, k=max(20 - len(chosen), 0)) if chosen else []
    return [(code, " ".join(descriptions.naming_words(data.code_set.describe(code)))) for code in chosen]


def _invented(
    data: TrainingData, everyday: list[Term], folds: list[int], first_document: int, rng: random.Random
) -> list[tuple[Passage, int]]:
    """Lines of up to three terms, each in a fold that knows most of them."""
    joiners = [
        ", ",
        ", ",
        " ",
        *(f" {word} " for word in load_language(data.language).conjunctions.split()[-1:]),
    ]
    lines = []
    for number in range(min(_INVENTED, 2 * len(folds))):
        chosen = rng.choices(range(len(folds)), k=rng.choice((1, 1, 2, 2, 3)))
        held_out = folds[rng.choice(chosen)] if rng.random() < 0.3 else rng.choice(folds)
        # Real lines mostly name common causes plainly, which a dictionary's terms seldom do.
        terms = [
            rng.choice(everyday) if everyday and rng.random() < 0.25 else data.dictionary[x] for x in chosen
        ]
        lines.append((invented_line(terms, joiners, first_document + number, rng), held_out))
    return lines
