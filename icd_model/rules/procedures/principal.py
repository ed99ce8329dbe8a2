"""Proposes the principal procedure (section F of the guidelines)."""

from collections.abc import Iterator

from icd_model.reading.procedures.knowledge import fits
from icd_model.records.findings import Finding
from icd_model.rules.edits import Edit, Lead
from icd_model.rules.guidelines.case import Case

_KINDS = ("0.[^J]...[^X] 10[ADET] X", "0.[B9D]", "[0-3] 4A0 5")
"""Definitive treatment comes first, then a biopsy, then other care, and last imaging."""
_INCIDENTAL = "0DN 0W8N 0HQ9 02H 0.P"
"""Such as freeing adhesions or taking out an old device, which mostly serve another procedure."""


def principal_procedure(case: Case) -> Iterator[Edit]:
    """Unless the reader chose it. Of equals it is the first listed, as a title opens with its purpose."""
    if (assigned := case.assigned()) and not any(x.principal for x in assigned):
        yield Lead(min(assigned, key=_rank))


def _rank(finding: Finding) -> tuple[int, bool, bool, int]:
    kind = next((n for n, codes in enumerate(_KINDS) if fits(codes, finding.code)), len(_KINDS))
    start = min((x.start for x in finding.evidence), default=0)
    return kind, fits(_INCIDENTAL, finding.code), finding.role != "listed", start
