"""A language's words for operations: its anatomy, its verbs, and the words for approaches and devices."""

from functools import cache
from typing import Literal

import msgspec

from icd_model.languages.folders import language_file, read_rows, read_settings


class Anatomy(msgspec.Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    kind: Literal["part", "region", "tissue"]
    """A region, such as the shoulder, has a part in several body systems, and a tissue says which."""
    parts: str
    name: str
    forms: str | None = None


class OperationWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    inflection: str = "(?!)"
    verbs: dict[str, str] = {}
    endings: dict[str, str] = {}
    """For a verb, how the compound words end that have it."""
    words: dict[str, str] = {}


@cache
def anatomy_of(language: str) -> list[Anatomy]:
    return read_rows(language_file(language, "anatomy.tsv"), Anatomy)


@cache
def operation_words_of(language: str) -> OperationWords:
    return read_settings(language, "procedures.toml", OperationWords)
