"""Codes that came with a certificate's line are people's, or Iris's, and are kept in place of the model's."""

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import normalise_code
from icd_model.documents import Line, Span
from icd_model.results import RankedCode

CAME_WITH_LINE = "came with the line"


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
