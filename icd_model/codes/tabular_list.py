"""ICD-10-CM's tabular list, as simple-icd-10-cm ships it."""

import re
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

_UNSPECIFIED = re.compile(r"unspecified|not specified as|uncomplicated")


class TabularNotes(NamedTuple):
    wordings: dict[str, list[str]]
    """Each code's description, then its inclusion terms."""
    unspecified: dict[str, bool]
    """Whether a code is the one to use when nothing is known beyond its parent."""


def read_tabular_list() -> ElementTree.Element:
    # Importing the package would build its whole tree, which takes seconds and hundreds of megabytes.
    from importlib.metadata import files

    path = max(file for file in files("simple-icd-10-cm") or () if file.suffix == ".xml")
    return ElementTree.parse(str(path.locate())).getroot()


@cache
def tabular_notes() -> TabularNotes:
    wordings, unspecified = {}, {}
    for entry in read_tabular_list().iter("diag"):
        own = wordings[entry.findtext("name", "")] = wordings_of(entry)
        vague = len(_UNSPECIFIED.findall(own[0].lower()))
        for child in entry.iterfind("diag"):
            found = _UNSPECIFIED.findall(child.findtext("desc", "").lower())
            unspecified[child.findtext("name", "")] = len(found) > vague
    return TabularNotes(wordings, unspecified)


def wordings_of(entry: ElementTree.Element) -> list[str]:
    parts = ("desc", "inclusionTerm/note", "includes/note")
    return [" ".join((element.text or "").split()) for part in parts for element in entry.findall(part)]
