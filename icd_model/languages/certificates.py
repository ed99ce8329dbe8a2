"""The words of death certificates, from a language's `certificates.toml` and `injuries.toml`."""

from functools import cache

import msgspec

from icd_model.languages.folders import (
    folded_phrases,
    language_file,
    listed_phrases,
    read_rows,
    read_settings,
)
from icd_model.languages.folding import fold_phrase


class LineWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """But for the last two, each is a list of phrases."""

    due_to: str = ""
    """Stands between an effect and its cause."""
    leads_to: str = ""
    """Stands between a cause and its effect."""
    covid: str = ""
    unconfirmed: str = ""
    """Says that the virus of COVID-19 was not identified."""
    no_infection: str = ""
    """Shows that COVID-19 is named only for its vaccine, or for a test."""
    metastatic: str = ""
    """Says of a cancer that it has spread, or else that it has come from elsewhere."""
    sharing: str = "(?!)"
    """A pattern for a word that can share its noun with others, as in "renal and hepatic failure"."""
    noun_first: bool = False
    """Whether the noun stands before such words."""


class InjuryWords(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Each is a list of phrases. The keys of the tables are the names in `rules/external/`."""

    skipped: str = ""
    """Single words that may stand inside any of the phrases: articles and sides."""
    filler: str = ""
    """Adds nothing to the code of an injury or a poisoning."""
    poisoning: str = ""
    use: str = ""
    """Beside a substance, shows that it was taken and did not poison."""
    drugs: str = ""
    """Drugs that are not named."""
    substances: dict[str, str] = {}
    """For a class of drugs, names that are too ambiguous for reports."""
    standard_names: dict[str, str] = {}
    """For a substance, its brands, abbreviations and metabolites."""
    endings: dict[str, str] = {}
    """For a class of drugs, how the names of new ones end."""
    several: str = ""
    late: str = ""
    """Shows that an injury is a year old or more."""
    natural: str = ""
    """Shows that the words beside it name no injury."""
    lookalikes: str = ""
    """Holds a word of the other lists, and is none of their business."""
    intents: dict[str, str] = {}
    """By the manner of death."""
    natures: dict[str, str] = {}
    sites: dict[str, str] = {}
    mechanisms: dict[str, str] = {}
    vehicles: dict[str, str] = {}
    victims: dict[str, str] = {}
    """For a vehicle, the words for a person on it."""
    traffic: dict[str, str] = {}
    """The victim's role, and what happened."""


@cache
def line_words(language: str) -> LineWords:
    return read_settings(language, "certificates.toml", LineWords)


@cache
def injury_words(language: str) -> InjuryWords:
    return read_settings(language, "injuries.toml", InjuryWords)


def substances_of(language: str) -> dict[str, tuple[str, str]]:
    """Each folded name of a drug or a poison, with its standard name and its class."""
    words, rows = injury_words(language), read_rows(language_file(language, "drugs.tsv"), dict[str, str])
    lists = [
        *((own, listed) for own, listed in words.substances.items()),
        *((x["class"], x["name"]) for x in rows),
    ]
    found = {fold_phrase(name): (name, own) for own, listed in lists for name in listed_phrases(listed)}
    for name, listed in words.standard_names.items():
        found |= dict.fromkeys(folded_phrases(listed), found[fold_phrase(name)])
    return found
