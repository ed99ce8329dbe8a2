"""What a language contributes to matching. Each is a file in `languages/`."""

from importlib.resources import files
from importlib.resources.abc import Traversable

import msgspec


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
    unspecified: str = "(?!)"
    """This and the next two are patterns for the filler in descriptions, which no doctor writes."""
    other: str = "(?!)"
    filler: str = "(?!)"
    equivalents: str = ""
    """A line a group. `a b` suggest each other; in `a b > c d`, each of a and b suggests both c and d."""


def load_language(name: str) -> Language:
    file = language_file(__package__, name)
    return msgspec.toml.decode(file.read_bytes(), type=Language) if file else Language()


def language_file(package: str, name: str) -> Traversable | None:
    """The file in a package's `languages/` for a tag such as `es` or `fr-CA`."""
    wanted = name.lower().replace("_", "-").partition("-")[0] + ".toml"
    return next((file for file in (files(package) / "languages").iterdir() if file.name == wanted), None)
