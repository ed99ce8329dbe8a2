"""Results as the rows of a spreadsheet: one a code, or one a document."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import BinaryIO

import msgspec

from icd_model.codes.spelling import System
from icd_model.formats.columns.names import Role, name_key, role_of
from icd_model.formats.export.options import (
    Coded,
    ExportOptions,
    Rows,
    spelled,
    status_of,
    texts_of,
    uncoded_words,
)
from icd_model.records.documents import Circumstances, Document
from icd_model.records.results import RankedCode, Result, cause_of

type Row = list[str | int | float]

_PROVENANCE = ["reviewed", "system", "edition", "model"]
_CODE_COLUMNS = [
    "rank",
    "code",
    "description",
    "score",
    "assigned",
    "context",
    "evidence",
    "warnings",
    "principal",
]
_SUMMARY_COLUMNS = [
    "codes",
    "descriptions",
    "scores",
    "evidence",
    "warnings",
    "principal",
    *_PROVENANCE,
    "reason",
]
_DEATH_COLUMNS = [
    "underlying_cause",
    "underlying_cause_score",
    "underlying_cause_reason",
    "uncoded",
    "sex",
    "age",
    "year",
    "manner",
    "injury",
    "pregnant",
]
_FINDING_COLUMNS = ["finding", "missing", "uncoded"]
_STAY_COLUMNS = ["findings", "missing", "uncoded", "principal_procedure"]
"""These two end a report's rows, a code and a document, where a certificate's have those of a death."""
_OURS = {"id", "status", "line", *_CODE_COLUMNS, *_SUMMARY_COLUMNS}
_MENTIONS = 3


class _DocumentRow(msgspec.Struct, array_like=True):
    start: list[str]
    cells: dict[str, str]
    diagnoses: list[str]
    procedures: list[str]
    summary: list[str | int | float]


def table_of(coded: Coded, options: ExportOptions) -> tuple[list[str], Iterator[Row]]:
    """The header, and the rows."""
    rest = iter(coded)
    first = list(islice(rest, 1))
    coded, of_deaths = chain(first, rest), any(document.lines for document, _ in first)
    if options.rows is Rows.DOCUMENT:
        return _document_table(coded, options, of_deaths)
    last = _DEATH_COLUMNS if of_deaths else _FINDING_COLUMNS
    header = ["id", "line", *_CODE_COLUMNS, *_PROVENANCE, "status", "reason", *last]
    return header, (row for pair in coded for row in _code_rows(*pair, options, of_deaths))


def _death_cells(
    document: Document, results: Sequence[Result], options: ExportOptions, line: int | None = None
) -> Row:
    cause = cause_of(results)
    chosen: Row = [spelled(cause.code, options), cause.score, cause.reason] if cause else ["", "", ""]
    age = "" if document.age is None else round(document.age, 3)
    given = document.circumstances or Circumstances()
    person: Row = [document.sex or "", age, document.year or ""]
    circumstances = [given.manner or "", given.injury, "" if given.pregnant is None else _yes(given.pregnant)]
    return [*chosen, uncoded_words(document, results, line), *person, *circumstances]


def _code_rows(
    document: Document, results: Sequence[Result], options: ExportOptions, of_deaths: bool
) -> Iterator[Row]:
    """A document, or a certificate's line, that has no code still has a row."""
    texts, status = texts_of(document), status_of(results)
    numbers: list[int | None] = [line.number for line in document.lines]
    rows: dict[int | None, list[Row]] = {number: [] for number in numbers or [None]}
    first = next(iter(rows))
    for result in results:
        provenance, ranks = _provenance([result]), defaultdict[int | None, int](int)
        for code in result.codes:
            # A reviewer may add a code to the certificate as a whole.
            line = code.line if code.line in rows else first
            ranks[line] += 1
            cells = _code_cells(document, texts, code, options)
            finding = [] if of_deaths else [code.finding or "", ", ".join(code.missing)]
            rows[line].append([ranks[line], *cells, *provenance, status, code.reason or "", *finding])
    for line, own in rows.items():
        start: Row = [document.id, "" if line is None else line]
        if not own:
            blank = [""] * len(_CODE_COLUMNS)
            own.append([*blank, *_provenance(results), status, _why_not_coded(results)])
            own[0] += [] if of_deaths else ["", ""]
        end: Row = (
            _death_cells(document, results, options, line)
            if of_deaths
            else [uncoded_words(document, results, line)]
        )
        yield from (start + row + end for row in own)


def _code_cells(
    document: Document, texts: Mapping[int | None, str], code: RankedCode, options: ExportOptions
) -> Row:
    return [
        _code(document, code, options),
        code.description,
        round(code.score, 4),
        _yes(code.assigned),
        code.context,
        _evidence(texts, code, _MENTIONS),
        _warnings(code),
        "yes" if code.principal else "",
    ]


def _document_table(coded: Coded, options: ExportOptions, of_deaths: bool) -> tuple[list[str], Iterator[Row]]:
    """The columns are known only after the last document, so the rows wait in a nameless file."""
    names: dict[str, None] = {}
    diagnoses, procedures = 1, 0
    waiting = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        for document, results in coded:
            row = _document_row(document, results, options)
            row.summary += (
                _death_cells(document, results, options) if of_deaths else _stay_cells(document, results)
            )
            names |= dict.fromkeys(row.cells)
            diagnoses, procedures = max(diagnoses, len(row.diagnoses)), max(procedures, len(row.procedures))
            waiting.write(msgspec.json.encode(row) + b"\n")
    except BaseException:
        waiting.close()
        raise

    def rows(file: BinaryIO) -> Iterator[Row]:
        with file:
            file.seek(0)
            for row in map(msgspec.json.Decoder(_DocumentRow).decode, file):
                codes = (*_padded(row.diagnoses, diagnoses), *_padded(row.procedures, procedures))
                yield [*row.start, *(row.cells.get(name, "") for name in names), *codes, *row.summary]

    numbered = [
        f"{x}_{n + 1}" for x, count in (("code", diagnoses), ("procedure", procedures)) for n in range(count)
    ]
    last = _DEATH_COLUMNS if of_deaths else _STAY_COLUMNS
    ours = _OURS | set(map(name_key, numbered + last))
    own = [f"{name} (input)" if name_key(name) in ours else name for name in names]
    return ["id", "status", *own, *numbered, *_SUMMARY_COLUMNS, *last], rows(waiting)


def _families(results: Sequence[Result]) -> tuple[list[RankedCode], list[RankedCode]]:
    """The assigned diagnoses and procedures, each with the principal one first."""
    families: tuple[list[RankedCode], list[RankedCode]] = [], []
    for result in results:
        families[result.system is System.PCS].extend(code for code in result.codes if code.assigned)
    for family in families:
        family.sort(key=lambda code: (not code.principal, code.line or 0, code.position or 0))
    return families


def _stay_cells(document: Document, results: Sequence[Result]) -> Row:
    diagnoses, procedures = _families(results)
    codes = diagnoses + procedures
    return [
        " | ".join(code.finding or "" for code in codes) if any(code.finding for code in codes) else "",
        " | ".join(f"{code.code}: {', '.join(code.missing)}" for code in codes if code.missing),
        uncoded_words(document, results),
        next((code.code for code in procedures if code.principal), ""),
    ]


def _document_row(document: Document, results: Sequence[Result], options: ExportOptions) -> _DocumentRow:
    """The assigned codes, with their descriptions, scores and best evidence in the same order."""
    families = _families(results)
    codes, texts = families[0] + families[1], texts_of(document)
    diagnoses, procedures = ([_code(document, code, options) for code in own] for own in families)
    summary: Row = [
        " | ".join(diagnoses + procedures),
        " | ".join(code.description for code in codes),
        round(codes[0].score, 2) if len(codes) == 1 else " | ".join(f"{code.score:.2f}" for code in codes),
        " | ".join(_evidence(texts, code, 1) for code in codes),
        " | ".join(f"{code.code}: {notes}" for code in codes if (notes := _notes(code))),
        next((_code(document, code, options) for code in families[0] if code.principal), ""),
        *_provenance(results),
        _why_not_coded(results) or " | ".join(f"{code.code}: {code.reason}" for code in codes if code.reason),
    ]
    return _DocumentRow(
        [document.id, status_of(results)], _own_cells(document), diagnoses, procedures, summary
    )


def _own_cells(document: Document) -> dict[str, str]:
    """Of a certificate, the cells that all its lines share, less those of the layout."""
    if not document.lines:
        return document.cells
    first, *others = (line.cells for line in document.lines)
    shared = {name: cell for name, cell in first.items() if all(other.get(name) == cell for other in others)}
    return document.cells | {
        name: cell for name, cell in shared.items() if role_of(name) is not Role.LAYOUT and cell
    }


def _padded(codes: list[str], width: int) -> list[str]:
    return codes + [""] * (width - len(codes))


def _code(document: Document, code: RankedCode, options: ExportOptions) -> str:
    return spelled(code.code, options) if document.lines else code.code


def _evidence(texts: Mapping[int | None, str], code: RankedCode, most: int) -> str:
    text = texts.get(code.line, texts[None])
    mentions = (" ".join(text[span.start : span.end].split()) for span in code.evidence[:most])
    return " | ".join(dict.fromkeys(mentions))


def _warnings(code: RankedCode) -> str:
    return " ".join(warning.message for warning in code.warnings)


def _notes(code: RankedCode) -> str:
    return _warnings(code) if code.context == "affirmed" else f"{code.context}. {_warnings(code)}".strip()


def _why_not_coded(results: Sequence[Result]) -> str:
    return " ".join(results[0].notes) if results and results[0].status == "not-coded" else ""


def _provenance(results: Sequence[Result]) -> list[str]:
    return [
        _yes(bool(results) and all(result.reviewed for result in results)),
        " | ".join(result.system or "" for result in results),
        " | ".join(result.edition or "" for result in results),
        " | ".join(result.model for result in results),
    ]


def _yes(answer: bool) -> str:
    return "yes" if answer else "no"
