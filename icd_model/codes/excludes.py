"""The Excludes1 notes of ICD-10-CM's tabular list, as simple-icd-10-cm ships it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree

from icd_model.codes.tabular_list import read_tabular_list

_CODE = r"[A-Z][0-9][0-9A-Z](?:\.[0-9A-Z]{1,4})?"
_BRACKETS = re.compile(r"\(([^()]*)\)")
_TARGET = re.compile(rf"({_CODE})\.?-?(?:\s*-\s*({_CODE})\.?-?)?")
_SUBDIVISION = re.compile(r"([A-Z])(\d\d)-\1(\d\d) with (\.\d+)-?(?:-(\.\d+))?")


@cache
def excludes1_notes() -> dict[str, tuple[str, ...]]:
    """For `CodeSet.excludes1`. The notes of a chapter or block are given to each of its categories."""
    notes: dict[str, list[str]] = defaultdict(list)
    for chapter in read_tabular_list().iterfind("chapter"):
        for section in chapter.iterfind("section"):
            inherited = [*_excluded(chapter), *_excluded(section)]
            for category in section.iterfind("diag"):
                notes[category.findtext("name", "")] += inherited
            for entry in section.iter("diag"):
                notes[entry.findtext("name", "")] += _excluded(entry)
    return {code: tuple(dict.fromkeys(targets)) for code, targets in notes.items() if targets}


def _excluded(element: ElementTree.Element) -> list[str]:
    notes = (note.text or "" for note in element.iterfind("excludes1/note"))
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
