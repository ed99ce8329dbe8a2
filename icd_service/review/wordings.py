"""Every wording that a version and its coder know for the codes, and how often each code was used."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from icd_model.codes.code_set import CodeSet
from icd_model.codes.hierarchy import Hierarchy
from icd_model.languages.vocabulary import names_of
from icd_model.storage.artifact import MANIFEST, read_manifest
from icd_service.coders.vocabulary import vocabulary_at
from infra.settings import scratch
from infra.store import bucket

_KIND = "evidence"


class Wording(NamedTuple):
    text: str
    code: str
    is_term: bool = False
    """Whether people use it for this very code."""
    share: float = 1.0
    """Of its uses, the part that is for this code."""


def table_wordings(code_set: CodeSet, language: str) -> Iterator[Wording]:
    for code, description in code_set.descriptions.items():
        yield from (Wording(text, code) for text in (description, *code_set.synonyms.get(code, ())))
    hierarchy = Hierarchy(code_set)
    for name in names_of(language):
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
    # Imported here, so that the commands which never search do not wait for numba.
    from icd_model.models.evidence.storage import read_terms

    # Of a deleted version, only the code set is left.
    if not any(bucket().objects(prefix + MANIFEST)):
        return [], {}
    with scratch() as folder:
        bucket().download(prefix + MANIFEST, folder / MANIFEST)
        if msgspec.json.decode((folder / MANIFEST).read_bytes())["kind"] != _KIND:
            return [], {}
        bucket().download_folder(prefix, folder)
        terms, labels = read_terms(folder, read_manifest(folder).format_version)
    return [Wording(text, code, True, share) for text, code, share in terms], labels
