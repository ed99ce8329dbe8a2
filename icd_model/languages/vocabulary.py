"""A language's everyday vocabulary: conditions, causes of death, procedures, abbreviations and drugs.

>>> abbreviations_of("en")["chf"]
'congestive heart failure'
"""

from collections import Counter
from functools import cache
from typing import Literal

import msgspec
from msgspec.structs import replace

from icd_model.languages.folders import folded_phrases, language_file, listed_phrases, read_rows
from icd_model.languages.folding import fold, fold_phrase


class Name(msgspec.Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    text: str = msgspec.field(name="name")
    cm: str = ""
    who: str = ""
    """Its code in WHO's ICD-10, or one that starts with it. Empty if there is none."""
    pcs: str = ""
    """An operation's usual codes, the main one first."""

    def code(self, system: str) -> str:
        return {"cm": self.cm, "who": self.who, "pcs": self.pcs.partition(" ")[0]}[system]


class _Abbreviation(msgspec.Struct, forbid_unknown_fields=True):
    short: str
    case: Literal["any", "exact"]
    """`exact` is for one that is also an ordinary word."""
    words: str


class _Paraphrase(msgspec.Struct, forbid_unknown_fields=True):
    said: str
    means: str


class _Commonness(msgspec.Struct, forbid_unknown_fields=True):
    cm: str
    grade: str


class _Drug(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    drug_class: str = msgspec.field(name="class")


def _names_in(language: str, file: str) -> list[Name]:
    rows = read_rows(language_file(language, file), Name)
    return [replace(row, text=text) for row in rows for text in listed_phrases(row.text)]


def causes_of(language: str) -> list[Name]:
    """The names of causes of death, which have WHO's code alone."""
    return _names_in(language, "causes.tsv")


@cache
def names_of(language: str) -> list[Name]:
    """A diagnosis that is worded like a cause of death leaves WHO's code to the cause."""
    causes, diagnoses = causes_of(language), _names_in(language, "diagnoses.tsv")
    if taken := {fold_phrase(x.text) for x in causes}:
        diagnoses = [replace(x, who="") if fold_phrase(x.text) in taken else x for x in diagnoses]
    return diagnoses + causes + _names_in(language, "procedures.tsv")


def operations_of(language: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each name of a procedure, with its usual codes."""
    return [(x.text, tuple(x.pcs.split())) for x in _names_in(language, "procedures.tsv")]


@cache
def abbreviations_of(language: str) -> dict[str, str]:
    """As `written_out` takes them."""
    rows = read_rows(language_file(language, "abbreviations.tsv"), _Abbreviation)
    return {fold(x.short) if x.case == "any" else x.short: fold_phrase(x.words) for x in rows}


@cache
def paraphrases_of(language: str) -> dict[str, str]:
    """What doctors say, and the words that the codes' titles have for it."""
    rows = read_rows(language_file(language, "paraphrases.tsv"), _Paraphrase)
    return {fold_phrase(row.said): fold_phrase(row.means) for row in rows}


@cache
def name_counts() -> Counter[str]:
    """How many English names each code has, less its encounter, and each category, which ends in `*`."""
    file = language_file("en", "diagnoses.tsv")
    codes = (
        [line.partition("\t")[0] for line in file.read_text(encoding="utf-8").splitlines()] if file else []
    )
    return Counter(x[:7] for x in codes) + Counter(f"{x[:3]}*" for x in codes)


@cache
def commonness() -> dict[str, int]:
    """How often a code is used, from 1 to 5, by the keys of `name_counts`. One that is missing is rare."""
    found: dict[str, int] = {}
    for row in read_rows(language_file("en", "commonness.tsv"), _Commonness):
        for key in (row.cm[:7], f"{row.cm[:3]}*"):
            found[key] = max(found.get(key, 0), int(row.grade))
    return found


@cache
def drugs_of(language: str) -> dict[str, str]:
    """Each drug's folded name, with its class."""
    rows = read_rows(language_file(language, "drugs.tsv"), _Drug)
    return {name: row.drug_class for row in rows for name in folded_phrases(row.name)}
