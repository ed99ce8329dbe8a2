"""The rules' data: `tables.toml` for codes, and a file a language for words."""

from functools import cache, lru_cache
from importlib.resources import files

import msgspec

from icd_model.rules.checks.ranges import covers
from icd_model.text.folding import fold_phrase
from icd_model.text.language import language_file, listed_phrases
from icd_model.text.vocabulary.everyday import entries


class Tables(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The file explains each."""

    symptoms: str
    never_principal: str
    standing: str
    ending: str
    history: str
    family: str
    secondary: str
    vague: str
    sited: str
    complications: str
    integral: str
    combinations: str
    organisms: str
    pneumonias: str
    other_sites: str
    code_first: str
    sequenced_first: str
    weight: str
    long_term: str
    allergens: str
    adverse: str


class Words(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    right: str = ""
    left: str = ""
    bilateral: str = ""
    """The first of each of these three is the word that descriptions use."""
    implied: str = ""
    """Words of a description that hold unless the text says otherwise."""
    regions: str = ""
    """Parts of a description that a code for a place within them leaves out."""
    broader: str = ""
    """What a word says in a description's terms, in the form of `Language.equivalents`."""
    seventh: str = ""
    """A seventh character and the phrases that call for it. The first that applies is taken."""
    pregnancy: str = ""
    trimesters: str = ""
    newborn: str = ""
    treated: str = ""
    """What shows that a disease is still there, though it is called a history."""
    cured: str = ""
    planned: str = ""
    """What shows that an operation is of this stay, or still to come."""
    spread: str = ""
    toward: str = ""
    body_mass: str = ""
    weeks: str = ""
    admitted: str = ""
    """The beginnings of words that lead to the reason for an admission."""
    taking: str = ""
    caused: str = ""
    """What stands before a drug that did harm; and the next, after it."""
    causing: str = ""


@cache
def tables() -> Tables:
    return msgspec.toml.decode((files(__package__) / "tables.toml").read_bytes(), type=Tables)


@cache
def words_of(language: str) -> Words:
    file = language_file(__package__, language)
    return msgspec.toml.decode(file.read_bytes(), type=Words) if file else Words()


@cache
def pairs(listed: str) -> list[tuple[str, str]]:
    return list(entries(listed))


@cache
def phrases(listed: str) -> list[str]:
    return list(map(fold_phrase, listed_phrases(listed)))


@lru_cache(maxsize=100_000)
def looked_up(listed: str, code: str) -> str | None:
    """The value of the first entry whose ranges hold the code."""
    return next((value for ranges, value in pairs(listed) if covers(ranges, code)), None)


@cache
def is_symptom(code: str) -> bool:
    return covers(tables().symptoms, code)
