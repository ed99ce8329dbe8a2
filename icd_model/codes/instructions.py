"""The instructional notes of ICD-10-CM's tabular list: Excludes1, code first, and use additional code."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

from icd_model.codes.tabular_list import read_tabular_list

_CODE = r"[A-Z][0-9][0-9A-Z](?:\.[0-9A-Z]{1,4})?"
_BRACKETS = re.compile(r"\(([^()]*)\)")
_TARGET = re.compile(rf"({_CODE})\.?-?(?:\s*-\s*({_CODE})\.?-?)?")
_SUBDIVISION = re.compile(r"([A-Z])(\d\d)-\1(\d\d) with (\.\d+)-?(?:-(\.\d+))?")


class Instructions(NamedTuple):
    """For the fields of `CodeSet` that have these names."""

    excludes1: dict[str, tuple[str, ...]]
    code_first: dict[str, tuple[str, ...]]
    use_additional: dict[str, tuple[str, ...]]


@cache
def installed_instructions() -> Instructions:
    return instructions_in(read_tabular_list())


def instructions_in(tabular: ElementTree.Element) -> Instructions:
    return Instructions(*(_notes(tabular, tag) for tag in ("excludes1", "codeFirst", "useAdditionalCode")))


def _notes(tabular: ElementTree.Element, tag: str) -> dict[str, tuple[str, ...]]:
    """The notes of a chapter or block are given to each of its categories."""
    notes: dict[str, list[str]] = defaultdict(list)
    for chapter in tabular.iterfind("chapter"):
        for section in chapter.iterfind("section"):
            inherited = [*_named(chapter, tag), *_named(section, tag)]
            for category in section.iterfind("diag"):
                notes[category.findtext("name", "")] += inherited
            for entry in section.iter("diag"):
                notes[entry.findtext("name", "")] += _named(entry, tag)
    return {code: tuple(dict.fromkeys(targets)) for code, targets in notes.items() if targets}


def _named(element: ElementTree.Element, tag: str) -> list[str]:
    notes = (note.text or "" for note in element.iterfind(f"{tag}/note"))
    return [target for note in notes for listed in _BRACKETS.findall(note) for target in _targets(listed)]


def _targets(listed: str) -> Iterator[str]:
    """The codes and ranges in a note's brackets; none under a condition such as "with 5th character 9"."""
    if subdivision := _SUBDIVISION.fullmatch(listed):
        letter, first, last, low, high = subdivision.groups()
        for number in range(int(first), int(last) + 1):
            yield "-".join(f"{letter}{number:02}{ending}" for ending in (low, high) if ending)
    elif not re.search("with|except", listed):
        for item in re.split(",| and ", listed):
            if target := _TARGET.fullmatch(item.strip()):
                yield "-".join(filter(None, target.groups()))
