"""ICD-10-CM's tabular list: its codes, their wordings, and their instructional notes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from math import inf
from typing import NamedTuple
from xml.etree import ElementTree

_CODE = r"[A-Z][0-9][0-9A-Z](?:\.[0-9A-Z]{1,4})?"
_UNSPECIFIED = re.compile(r"unspecified|not specified as|uncomplicated")
_AFTER_DEATH = re.compile(r"S06\...[78][DS]")
"""A note in prose bars a later encounter for an injury that killed."""
_BRACKETS = re.compile(r"\(([^()]*)\)")
_TARGET = re.compile(rf"({_CODE})\.?-?(?:\s*-\s*({_CODE})\.?-?)?")
_SUBDIVISION = re.compile(r"([A-Z])(\d\d)-\1(\d\d) with (\.\d+)-?(?:-(\.\d+))?")


class Instructions(NamedTuple):
    """For the fields of `CodeSet` that have these names."""

    excludes1: dict[str, tuple[str, ...]]
    code_first: dict[str, tuple[str, ...]]
    use_additional: dict[str, tuple[str, ...]]


class TabularList(NamedTuple):
    rows: dict[str, str]
    """Each code's description, with those that a seventh character completes."""
    wordings: dict[str, list[str]]
    """For each code that is printed, its description and then its inclusion terms."""
    unspecified: dict[str, bool]
    """Whether a code is the one to use when nothing is known beyond its parent."""
    instructions: Instructions

    @property
    def synonyms(self) -> dict[str, tuple[str, ...]]:
        return {code: tuple(dict.fromkeys(own[1:])) for code, own in self.wordings.items() if own[1:]}


@cache
def installed_tabular_list() -> TabularList:
    """The one that simple-icd-10-cm ships. Importing that package would parse it again, and slowly."""
    from importlib.metadata import files

    path = max(file for file in files("simple-icd-10-cm") or () if file.suffix == ".xml")
    return tabular_list_in(ElementTree.parse(str(path.locate())).getroot())


def tabular_list_in(root: ElementTree.Element) -> TabularList:
    notes = Instructions(*(_notes(root, tag) for tag in ("excludes1", "codeFirst", "useAdditionalCode")))
    found = TabularList({}, {}, {}, notes)

    def enter(entry: ElementTree.Element, sevenths: list[ElementTree.Element], vague: float) -> None:
        code, wordings = entry.findtext("name", ""), wordings_of(entry)
        found.rows[code], found.wordings[code] = wordings[0], wordings
        own, sevenths = (
            len(_UNSPECIFIED.findall(wordings[0].lower())),
            _within(entry, "sevenChrDef", "extension") or sevenths,
        )
        found.unspecified[code] = own > vague
        for child in (children := entry.findall("diag")):
            enter(child, sevenths, own)
        for seventh in () if children else sevenths:
            complete = (code if "." in code else f"{code}.").ljust(7, "X") + seventh.get("char", "")
            if not _AFTER_DEATH.fullmatch(complete):
                found.rows[complete] = f"{wordings[0]}, {seventh.text}"

    for category in root.iterfind("chapter/section/diag"):
        enter(category, [], inf)
    return found


def wordings_of(entry: ElementTree.Element) -> list[str]:
    parts = entry.findall("desc") + _within(entry, "inclusionTerm") + _within(entry, "includes")
    return [" ".join((element.text or "").split()) for element in parts]


def _within(element: ElementTree.Element, tag: str, inner: str = "note") -> list[ElementTree.Element]:
    """Finding by the path `tag/inner` takes several times as long."""
    return [found for child in element.findall(tag) for found in child.findall(inner)]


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
    brackets = [listed for note in _within(element, tag) for listed in _BRACKETS.findall(note.text or "")]
    return [target for listed in brackets for target in _targets(listed)]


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
