"""Finds a language's data files, and reads the two forms that they take."""

import csv
import re
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable

import msgspec

from icd_model.languages.folding import fold_phrase

_CHOICE = re.compile(r"\{([^{}]*)\}")


def known_languages() -> list[str]:
    return sorted(x.name for x in files(__package__).iterdir() if (x / "words.toml").is_file())


def language_file(language: str, name: str) -> Traversable | None:
    """A file in the folder for a tag such as `es` or `fr-CA`. A language may lack any of its files."""
    tag = language.lower().replace("_", "-").partition("-")[0]
    file = files(__package__) / tag / name
    return file if tag.isalpha() and file.is_file() else None


def read_settings[T](language: str, name: str, kind: type[T]) -> T:
    """A TOML file, or the defaults of its record."""
    file = language_file(language, name)
    return msgspec.toml.decode(file.read_bytes() if file else b"", type=kind)


def read_rows[T](file: Traversable | None, kind: type[T]) -> list[T]:
    """A table with tabs between its columns, which its header names. `#` starts a comment line."""
    lines = file.read_text(encoding="utf-8").splitlines() if file else []
    rows = csv.DictReader((x for x in lines if x[:1] != "#"), delimiter="\t", quoting=csv.QUOTE_NONE)
    return msgspec.convert(list(rows), list[kind])  # type: ignore[valid-type]


def listed_phrases(listed: str) -> list[str]:
    """A data file's list: phrases between commas or lines, in which `{a|b}` gives each choice.

    >>> listed_phrases("den{y|ies}, no")
    ['deny', 'denies', 'no']
    """
    entries = filter(None, map(str.strip, re.split("[,\n]", listed)))
    return [" ".join(phrase.split()) for entry in entries for phrase in _choices(entry)]


def folded_phrases(listed: str) -> list[str]:
    return list(map(fold_phrase, listed_phrases(listed)))


def _choices(entry: str) -> Iterator[str]:
    if (choice := _CHOICE.search(entry)) is None:
        yield entry
        return
    for option in choice[1].split("|"):
        yield from _choices(entry[: choice.start()] + option + entry[choice.end() :])
