"""Reads a language's everyday vocabulary.

>>> load_everyday("en").abbreviations["chf"]
'congestive heart failure'
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from icd_model.codes.spelling import System
from icd_model.text.folding import fold, fold_phrase
from icd_model.text.language import language_file, listed_phrases


class Name(NamedTuple):
    text: str
    cm: str = ""
    who: str = ""
    """Its code in WHO's ICD-10, or one that starts with it. Empty if there is none."""
    pcs: str = ""

    def code(self, system: System) -> str:
        return {System.CM: self.cm, System.WHO: self.who, System.PCS: self.pcs}[system]


class Everyday(NamedTuple):
    abbreviations: dict[str, str]
    """As `written_out` takes them."""
    names: list[Name]


@cache
def load_everyday(language: str) -> Everyday:
    if (file := language_file(__package__, language)) is None:
        return Everyday({}, [])
    data = tomllib.loads(file.read_text(encoding="utf-8"))
    listed = data["abbreviations"]
    abbreviations = {fold(short): fold_phrase(words) for short, words in entries(listed["any_case"])}
    abbreviations |= {short: fold_phrase(words) for short, words in entries(listed["as_written"])}
    names = []
    for codes, texts in entries("\n".join(data["diagnoses"].values())):
        cm, _, who = codes.partition("/")
        names += [Name(text, cm, "" if who == "-" else who or cm) for text in listed_phrases(texts)]
    for code, texts in entries("\n".join(data.get("procedures", {}).values())):
        names += [Name(text, pcs=code) for text in listed_phrases(texts)]
    return Everyday(abbreviations, names)


def entries(listed: str) -> Iterator[tuple[str, str]]:
    """A data file's `key: value` entries, between semicolons or lines."""
    for entry in filter(str.strip, re.split("[;\n]", listed)):
        key, value = entry.split(": ")
        yield key.strip(), value.strip()
