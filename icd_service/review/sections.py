"""A report's sections, as the rules read them."""

from typing import NamedTuple

from icd_model.records.documents import Document
from icd_model.records.passages import passages_of


class Section(NamedTuple):
    start: int
    end: int
    kind: str


def sections_of(document: Document, language: str) -> list[Section]:
    # Imported here, so that the commands which never show a text do not wait for numba.
    from icd_model.text.analysis import analyse
    from icd_model.text.context.cues import load_cues

    if document.lines:
        return []
    parts = analyse(passages_of([document]), load_cues(language)).sections_of(0)
    return [Section(part.start, part.end, part.section.name.lower()) for part in parts]
