"""What an export is to look like."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path

import msgspec

from icd_model.errors import Option, UserError
from icd_model.records.documents import Document
from icd_model.records.results import Result, Status

type Coded = Iterable[tuple[Document, Sequence[Result]]]
"""Each document with one result for each coder, or none if it could not be coded."""


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"
    CODIESP = "codiesp"
    CODIESP_X = "codiesp-x"
    CLEF_ALIGNED = "clef-aligned"
    CLEF_RAW = "clef-raw"
    IRIS = "iris"
    DORIS = "doris"
    FHIR = "fhir"

    @property
    def suffix(self) -> str:
        if self in {Format.JSONL, Format.XLSX}:
            return f".{self}"
        if self is Format.FHIR:
            return ".json"
        return ".tsv" if self in {Format.CODIESP, Format.CODIESP_X} else ".csv"


class Rows(StrEnum):
    CODE = "code"
    DOCUMENT = "document"


class ExportOptions(msgspec.Struct, frozen=True, kw_only=True):
    format: Format | None = None
    """None takes it from the file's extension."""
    rows: Rows = Rows.CODE
    assigned_only: bool | None = None
    """None leaves the suggestions out of spreadsheets, and in the other formats."""
    dotted: bool = False
    """The manifest's `dotted`: how the codes of certificates are spelled, but for JSONL."""
    language: str = "en"
    """The manifest's `language`, whose Excel the CSV is for."""
    delimiter: str | None = None


_BY_SUFFIX = {
    ".jsonl": Format.JSONL,
    ".ndjson": Format.JSONL,
    ".json": Format.JSONL,
    ".csv": Format.CSV,
    ".xlsx": Format.XLSX,
    ".tsv": Format.CODIESP,
}


def format_for(out: Path, given: Format | None) -> Format:
    if not (found := given or _BY_SUFFIX.get(out.suffix.lower())):
        raise UserError(
            f"The format of {out.name} is not known. End it in .jsonl, .csv or .xlsx, or give ",
            Option("format"),
            ".",
        )
    if out.suffix.lower() == ".xlsx" and found not in {Format.XLSX, Format.DORIS}:
        raise UserError(f"The format {found} is text, which Excel cannot open as .xlsx. Use {found.suffix}.")
    return found


def spelled(code: str, options: ExportOptions) -> str:
    return code if options.dotted else code.replace(".", "")


def status_of(results: Sequence[Result]) -> Status:
    """A document's: its results share it."""
    return results[0].status if results else "not-coded"


def uncoded_words(document: Document, results: Sequence[Result], line: int | None = None) -> str:
    """Of a report, or of one line of a certificate, or of all its lines."""
    spans = [span for result in results for span in result.uncoded or () if line in {None, span.line}]
    texts = texts_of(document) if spans else {}
    words = (texts[span.line][span.start : span.end] for span in dict.fromkeys(spans))
    return " | ".join(" ".join(x.split()) for x in words)


def texts_of(document: Document) -> dict[int | None, str]:
    """What offsets count, by their line."""
    return {None: document.text, **{line.number: line.text for line in document.lines}}
