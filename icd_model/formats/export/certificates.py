"""Certificates back in the user's own rows, with the codes filled in. Every line gives a row."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from icd_model.codes.spelling import System, parse_code
from icd_model.errors import UserError
from icd_model.formats.columns.names import name_key
from icd_model.formats.export.options import Coded, ExportOptions, spelled, status_of
from icd_model.records.documents import Document, Line
from icd_model.records.results import RankedCode, Result

_ALIGNED_INPUT = [
    *("DocID", "YearCoded", "Gender", "Age", "LocationOfDeath", "LineID", "RawText", "IntType", "IntValue")
]
_ALIGNED_ANSWERS = ["CauseRank", "StandardText", "ICD10"]
_RAW = ["DocID", "YearCoded", "LineID", "Rank", "StandardText", "ICD10"]
_IRIS = ["CertificateKey", "LineNb", "TextLine", "CodeLine", "IntervalLine"]

_DOT = re.compile(r"(?<=[A-Za-z]\d\d)\.")
_key = lru_cache(maxsize=1024)(name_key)

type _Answers = list[dict[str, str]]


def aligned_rows(coded: Coded, options: ExportOptions) -> Iterator[Sequence[str]]:
    def header(own: list[str]) -> list[str]:
        keys = set(map(_key, own))
        if not {"docid", "gender"} <= keys:
            own = _completed(_ALIGNED_INPUT, own if "docid" in keys else [])
        return _completed(own, _ALIGNED_ANSWERS)

    return _rows(coded, header, lambda line, codes: _causes(line, codes, options))


def raw_rows(coded: Coded, options: ExportOptions) -> Iterator[Sequence[str]]:
    def header(own: list[str]) -> list[str]:
        # The text and its interval stay in CausesBrutes; Italy's IntervalText and unknown columns come along.
        left = set(map(_key, _ALIGNED_INPUT + _ALIGNED_ANSWERS + _IRIS + ["CodeOnly", "LineCoded"]))
        return _completed(_RAW, [name for name in own if _key(name) not in left])

    return _rows(coded, header, lambda line, codes: _causes(line, codes, options))


def iris_rows(coded: Coded, options: ExportOptions) -> Iterator[Sequence[str]]:
    """Iris's codes have no dot."""

    def header(own: list[str]) -> list[str]:
        return _completed(own if "certificatekey" in map(_key, own) else _IRIS, ["CodeLine", "CodeOnly"])

    def answers(line: Line, codes: list[RankedCode]) -> _Answers:
        own = {_key(name): cell for name, cell in line.cells.items()}
        if is_unchanged(line, codes) and own.get("codeline"):
            # As it came, with any intervals. Iris would clear the codes of a line that has no text.
            only = own.get("codeonly") or str(int(not line.text.strip()))
            return [{"codeline": _DOT.sub("", own["codeline"]), "codeonly": only}]
        # Without CodeOnly, Iris codes the text again, and rejects it again.
        flag = str(int(bool(codes)))
        return [
            {
                "codeline": _DOT.sub("", " ".join(code.code for code in codes)),
                "codeonly": flag,
                "linecoded": flag,
            }
        ]

    return _rows(coded, header, answers)


def codes_by_line(document: Document, results: Sequence[Result]) -> dict[int, list[RankedCode]]:
    """The assigned ones, in reading order."""
    if not document.lines:
        raise UserError(f"Document {document.id} is not a certificate. Export reports as jsonl, csv or xlsx.")
    by_line: dict[int, dict[str, RankedCode]] = {line.number: {} for line in document.lines}
    assigned = [code for result in results for code in result.codes if code.assigned]
    for code in sorted(assigned, key=lambda code: code.position or len(assigned) + 1):
        # A reviewer may add a code to the certificate as a whole.
        by_line[document.lines[0].number if code.line is None else code.line][code.code] = code
    # A certificate that could not be coded still gives back the codes that it came with.
    return {
        line.number: list(by_line[line.number].values()) if _is_coded(results) else _as_given(line)
        for line in document.lines
    }


def is_unchanged(line: Line, codes: Sequence[RankedCode]) -> bool:
    """Whether a line has just the codes that it came with."""
    return bool(codes) and [code.code for code in _as_given(line)] == [code.code for code in codes]


def _is_coded(results: Sequence[Result]) -> bool:
    return status_of(results) != "not-coded" and any(result.system is not System.PCS for result in results)


def _as_given(line: Line) -> list[RankedCode]:
    codes = dict.fromkeys(parse_code(written, System.WHO) or written for written in line.codes)
    return [RankedCode(code, "", 1.0, True) for code in codes]


def _causes(line: Line, codes: list[RankedCode], options: ExportOptions) -> _Answers:
    written = {parse_code(code, System.WHO): code for code in line.codes}
    rows = [
        {
            "causerank": f"{line.number}-{position}",
            "rank": str(position),
            "standardtext": code.term or ("" if code.code in written else code.description),
            "icd10": written.get(code.code) or spelled(code.code, options),
        }
        for position, code in enumerate(codes, 1)
    ]
    return rows or [{"causerank": "", "rank": "", "standardtext": "", "icd10": ""}]


def _rows(
    coded: Coded,
    header_for: Callable[[list[str]], list[str]],
    answers: Callable[[Line, list[RankedCode]], _Answers],
) -> Iterator[Sequence[str]]:
    keys: list[str] = []
    checked: set[tuple[str, ...]] = set()
    for document, results in coded:
        by_line = codes_by_line(document, results)
        if (own := tuple(document.lines[0].cells)) not in checked:
            checked.add(own)
            header = header_for(list(own))
            if not keys:
                keys = [_key(name) or name for name in header]
                yield [*header, "CodingStatus" if "status" in keys else "Status"]
            elif not {_key(name) or name for name in header} <= set(keys):
                raise UserError(
                    f"Certificate {document.id} has columns that the first lacks. Code the files apart."
                )
        for line in document.lines:
            cells = _derived(document, line) | {_key(name) or name: cell for name, cell in line.cells.items()}
            for answer in answers(line, by_line[line.number]):
                cells.update(answer)
                yield [*(cells.get(key, "") for key in keys), status_of(results)]


def _derived(document: Document, line: Line) -> dict[str, str]:
    """The cells of each layout, for a certificate that came in another."""
    return {
        "docid": document.id,
        "certificatekey": document.id,
        "yearcoded": str(document.year or ""),
        "gender": {"male": "1", "female": "2", None: ""}[document.sex],
        "age": "" if document.age is None else f"{document.age:g}",
        "lineid": str(line.number),
        "linenb": str(line.number - 1),
        "rawtext": line.text,
        "textline": line.text,
        "intervalline": line.interval or "",
    }


def _completed(names: list[str], wanted: list[str]) -> list[str]:
    keys = set(map(_key, names))
    return names + [name for name in wanted if _key(name) not in keys]
