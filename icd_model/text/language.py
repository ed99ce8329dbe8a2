"""What a language contributes to matching. Each is a file in `languages/`."""

import re
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import product

import msgspec

_CHOICE = re.compile(r"\{([^{}]*)\}")


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Every word is folded. The defaults serve a language that has no file."""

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
    file = language_file(__package__, name)
    return msgspec.toml.decode(file.read_bytes(), type=Language) if file else Language()


def language_file(package: str, name: str) -> Traversable | None:
    """The file in a package's `languages/` for a tag such as `es` or `fr-CA`."""
    wanted = name.lower().replace("_", "-").partition("-")[0] + ".toml"
    return next((file for file in (files(package) / "languages").iterdir() if file.name == wanted), None)


def equivalent_pairs(listed: str) -> Iterator[tuple[str, str]]:
    """Each word of `Language.equivalents` with each that it suggests."""
    for line in listed.splitlines():
        said, _, meant = line.partition(">")
        yield from product(said.split(), (meant or said).split())


def listed_phrases(listed: str) -> list[str]:
    """A data file's list: phrases between commas or lines, in which `{a|b}` gives each choice.

    >>> listed_phrases("den{y|ies}, no")
    ['deny', 'denies', 'no']
    """
    entries = filter(None, map(str.strip, re.split("[,\n]", listed)))
    return [" ".join(phrase.split()) for entry in entries for phrase in _choices(entry)]


def _choices(entry: str) -> Iterator[str]:
    if (choice := _CHOICE.search(entry)) is None:
        yield entry
        return
    for option in choice[1].split("|"):
        yield from _choices(entry[: choice.start()] + option + entry[choice.end() :])
