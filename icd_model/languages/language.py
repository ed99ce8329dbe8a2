"""What a language contributes to matching. It is the file `words.toml` in its folder."""

from collections.abc import Iterator
from itertools import product

import msgspec

from icd_model.languages.folders import read_settings


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Every word is folded. The defaults serve a language that has no file."""

    names: str = ""
    """What the header of a column in this language may call it."""
    stemmer: str | None = None
    """A Snowball algorithm."""
    respellings: tuple[tuple[str, str], ...] = ()
    """Patterns and replacements that merge spellings of a word, before it is stemmed."""
    function_words: str = ""
    lettered: str = ""
    """Words after which a single letter counts even if it is a function word: hepatitis A."""
    conjunctions: str = ""
    """Words that join alternatives in a code's description."""
    connectives: str = ""
    """Words that lead from one finding to another: with, after."""
    unspecified: str = "(?!)"
    """This and the next two are patterns for the filler in descriptions, which no doctor writes."""
    other: str = "(?!)"
    filler: str = "(?!)"
    sides: tuple[str, ...] = ()
    """The words for right, for left and for both, each with the form that descriptions use first."""
    opposites: str = ""
    """Beginnings that tell words apart, however alike the rest: `hypo/hyper`, or `a/` for its absence."""
    cognates: tuple[tuple[str, str], ...] = ()
    """Patterns and replacements that turn an English medical word into this language's."""
    equivalents: str = ""
    """A line a group. `a b` suggest each other; in `a b > c d`, each of a and b suggests both c and d."""


def load_language(name: str) -> Language:
    return read_settings(name, "words.toml", Language)


def equivalent_pairs(listed: str) -> Iterator[tuple[str, str]]:
    """Each word of `Language.equivalents` with each that it suggests."""
    for line in listed.splitlines():
        said, _, meant = line.partition(">")
        yield from product(said.split(), (meant or said).split())
