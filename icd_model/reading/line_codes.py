"""Codes that came with a certificate's line are people's, or Iris's, and are kept in place of the model's."""

from collections.abc import Iterable

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import System, normalise_code
from icd_model.records.documents import Document, Line, Span
from icd_model.records.results import CAME_WITH_LINE, RankedCode


def keeps_codes(line: Line, system: System) -> bool:
    return bool(line.codes) and system is not System.PCS


def codes_of_line(line: Line, code_set: CodeSet, document_id: str) -> list[RankedCode]:
    where = f"Certificate {document_id}, line {line.number}"
    evidence = (Span(0, len(line.text)),) if line.text.strip() else ()
    codes = [normalise_code(written, code_set.system, where) for written in line.codes]
    terms = dict(zip(codes, line.terms, strict=False))
    return [
        RankedCode(
            code,
            code_set.describe(code),
            1.0,
            True,
            evidence=evidence,
            line=line.number,
            term=terms.get(code) or None,
            reason=CAME_WITH_LINE,
        )
        for code in dict.fromkeys(codes)
    ]


def in_own_words(document: Document, codes: Iterable[RankedCode], code_set: CodeSet) -> None:
    """For a table in another language: a term that is only the table's gives way to the line's words."""
    texts = {line.number: line.text for line in document.lines}
    for code in codes:
        is_the_tables = code.term in {None, code.description, *code_set.synonyms.get(code.code, ())}
        if is_the_tables and code.evidence and code.line is not None and code.reason != CAME_WITH_LINE:
            code.term = texts[code.line][code.evidence[0].start : code.evidence[0].end]
