"""Every wording that a version and its coder know for the codes, and how often each code was used."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from safetensors import safe_open

from icd_model.codes.code_set import CodeSet
from icd_model.codes.hierarchy import Hierarchy
from icd_model.text.vocabulary.everyday import load_everyday
from icd_service.coders.vocabulary import vocabulary_at
from infra.settings import scratch
from infra.store import bucket

_WORDS, _ARRAYS = "words.json", "arrays.safetensors"


class Wording(NamedTuple):
    text: str
    code: str
    is_term: bool = False
    """Whether people use it for this very code."""
    share: float = 1.0
    """Of its uses, the part that is for this code."""


class _Words(msgspec.Struct):
    codes: list[str]
    entries: list[str]


def table_wordings(code_set: CodeSet, language: str) -> Iterator[Wording]:
    for code, description in code_set.descriptions.items():
        yield from (Wording(text, code) for text in (description, *code_set.synonyms.get(code, ())))
    hierarchy = Hierarchy(code_set)
    for name in load_everyday(language).names:
        if (given := name.code(code_set.system)) and (listed := hierarchy.listed(given)):
            yield Wording(name.text, listed, is_term=True)


def coder_wordings(vocabulary_prefix: str) -> Iterator[Wording]:
    """Its dictionary and its alphabetic index."""
    vocabulary = vocabulary_at(vocabulary_prefix)
    for term in vocabulary.dictionary:
        yield from (Wording(term.text, code, True, 1 / len(term.codes)) for code in term.codes)
    if index := vocabulary.code_set.index:
        yield from (Wording(text, code) for code, text in index.entries)


def learned_wordings(prefix: str) -> tuple[list[Wording], dict[str, float]]:
    """The terms of a stored `evidence` model, and each code's labels. Other kinds have neither."""
    if not {prefix + _WORDS, prefix + _ARRAYS} <= {item.key for item in bucket().objects(prefix)}:
        return [], {}
    words = msgspec.json.decode(bucket().get(prefix + _WORDS), type=_Words)
    with scratch() as folder:
        bucket().download(prefix + _ARRAYS, folder / _ARRAYS)
        with safe_open(folder / _ARRAYS, "numpy") as arrays:
            names = ("entries.code", "entries.is_term", "entries.share", "counts.code")
            code, is_term, share, labels = (arrays.get_tensor(f"tables.{name}").tolist() for name in names)
    entries = zip(words.entries, code, is_term, share, strict=True)
    terms = [Wording(text, words.codes[at], True, part) for text, at, wanted, part in entries if wanted]
    return terms, dict(zip(words.codes, labels, strict=False))
