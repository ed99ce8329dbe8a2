"""A corpus's labels as one system sees them."""

from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import System, normalise_code
from icd_model.records.documents import Document, Label


def serves(label: Label, system: System) -> bool:
    """Whether a label is of the system's family: diagnoses (`cm`, `who`) or procedures."""
    return label.system is None or (label.system is System.PCS) == (system is System.PCS)


def for_system(document: Document, system: System) -> Document:
    """The document with only this system's labels, in normal spelling, each once a line."""
    if document.labels is None:
        return document
    merged: dict[tuple[str, int | None], Label] = {}
    for label in document.labels:
        if serves(label, system):
            code = normalise_code(label.code, system, f"Document {document.id}")
            first = merged.get((code, label.line))
            merged[code, label.line] = (
                replace(first, mentions=first.mentions + label.mentions)
                if first
                else replace(label, code=code, system=system)
            )
    return replace(document, labels=tuple(merged.values()))


def codes_of(document: Document) -> set[str]:
    return {label.code for label in document.labels or ()}


def in_edition(document: Document, code_set: CodeSet) -> Document:
    """For labels in normal spelling: each as the table's edition has it."""
    if code_set.conversions.keys().isdisjoint(codes_of(document)):
        return document
    labels = (replace(x, code=code_set.conversions.get(x.code, x.code)) for x in document.labels or ())
    return for_system(replace(document, labels=tuple(labels)), code_set.system)
