"""A corpus's labels as one system sees them."""

from collections.abc import Iterable

from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import System, normalise_code, parse_code
from icd_model.errors import UserError
from icd_model.records.documents import Document, Label

_NAMED = 1000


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


def check_labels(documents: Iterable[Document], system: System) -> None:
    """Names at once every document that `for_system` would refuse. Readers refuse these with their rows."""
    bad = [
        document.id
        for document in documents
        if any(serves(x, system) and parse_code(x.code, system) is None for x in document.labels or ())
    ]
    if bad:
        more = f" and {len(bad) - _NAMED:,} more" * (len(bad) > _NAMED)
        raise UserError(
            f"Document{'s' * (len(bad) > 1)} {', '.join(bad[:_NAMED])}{more}: a value is not an ICD-10 code "
            f"of the system {system}. Correct it, or check --system."
        )


def codes_of(document: Document) -> set[str]:
    return {label.code for label in document.labels or ()}


def in_edition(document: Document, code_set: CodeSet) -> Document:
    """For labels in normal spelling: each as the table's edition has it."""
    if code_set.conversions.keys().isdisjoint(codes_of(document)):
        return document
    labels = (replace(x, code=code_set.conversions.get(x.code, x.code)) for x in document.labels or ())
    return for_system(replace(document, labels=tuple(labels)), code_set.system)
