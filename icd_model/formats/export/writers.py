"""Results to a file, in any format, whole or not at all."""

import csv
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from icd_model.codes.spelling import System
from icd_model.errors import Option, UserError
from icd_model.formats.export.certificates import aligned_rows, iris_rows, raw_rows
from icd_model.formats.export.doris import doris_rows, guarded_doris_rows
from icd_model.formats.export.fhir import write_fhir
from icd_model.formats.export.options import Coded, ExportOptions, Format, format_for, status_of
from icd_model.formats.export.spreadsheets import write_csv, write_xlsx, write_xlsx_table
from icd_model.records.documents import Document
from icd_model.records.results import Result, assigned_only, cause_of

type _RowMaker = Callable[[Coded, ExportOptions], Iterable[Sequence[str]]]


def write_results(coded: Coded, out: Path, options: ExportOptions) -> int:
    """Holds one document at a time, and gives their number. Only its owner can read the file."""
    written_as = format_for(out, options.format)
    write, is_trimmed = _WRITERS[written_as], options.assigned_only
    if is_trimmed is None:
        is_trimmed = written_as in {Format.CSV, Format.XLSX}
    _check(options)
    count = 0

    def counted() -> Coded:
        nonlocal count
        for document, results in coded:
            count += 1
            yield document, list(map(assigned_only, results)) if is_trimmed else results

    write_whole(out, lambda path: write(counted(), path, options))
    return count


def write_records(records: Iterable[bytes], out: Path, options: ExportOptions) -> None:
    """JSONL, from results that are encoded already."""
    _check(options)
    write_whole(out, partial(_write_lines, records))


def write_whole(out: Path, write: Callable[[Path], None]) -> None:
    if out.is_dir():
        raise UserError(f"{out} is a folder. Give ", Option("out"), " the name of a file.")
    if out.exists() and not out.is_file():
        write(out)  # A pipe or a device must be written to, never replaced.
        return
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".icdflow-") as scratch:
        draft = Path(scratch, out.name)
        draft.touch(mode=0o600)
        write(draft)
        draft.replace(out)


def _check(options: ExportOptions) -> None:
    if options.delimiter is not None and options.delimiter not in {",", ";", "\t", "|"}:
        raise UserError("The delimiter must be a comma, a semicolon, a tab or a bar.")


def _write_jsonl(coded: Coded, path: Path, options: ExportOptions) -> None:
    records = (
        results[0] if len(results) == 1 else _joint_record(document, results) for document, results in coded
    )
    _write_lines(map(msgspec.json.Encoder().encode, records), path)


def _write_lines(lines: Iterable[bytes], path: Path) -> None:
    with path.open("wb", buffering=2**18) as file:
        for line in lines:
            file.write(line)
            file.write(b"\n")


def _joint_record(document: Document, results: Sequence[Result]) -> dict[str, object]:
    """One record for several coders: their codes follow each other, each naming its system and model."""
    uncoded = list(dict.fromkeys(span for result in results for span in result.uncoded or ()))
    has_uncoded = document.lines or any(result.uncoded is not msgspec.UNSET for result in results)
    person = {"sex": document.sex, "age": document.age, "year": document.year}
    return {
        "id": document.id,
        "model": "+".join(result.model for result in results),
        "codes": [
            {**asdict(code), "system": result.system, "model": result.model}
            for result in results
            for code in result.codes
        ],
        "reviewed": bool(results) and all(result.reviewed for result in results),
        "notes": list(dict.fromkeys(note for result in results for note in result.notes)),
        "coders": [
            {
                "model": x.model,
                "system": x.system,
                "edition": x.edition,
                "reviewed": x.reviewed,
                "made_with": x.made_with,
                **({"reader": x.reader} if x.reader else {}),
            }
            for x in results
        ],
        "status": status_of(results),
        **({"text": document.text} if document.converted else {}),
        **({"circumstances": document.circumstances} if document.circumstances else {}),
        **({"uncoded": uncoded} if has_uncoded else {}),
        **({"underlying_cause": cause_of(results), **person} if document.lines else {}),
    }


def _codiesp_rows(coded: Coded, options: ExportOptions) -> Iterator[Sequence[str]]:
    for document, results in coded:
        for code in dict.fromkeys(code.code for result in results for code in result.codes):
            yield document.id, code.lower()


def _codiesp_evidence_rows(coded: Coded, options: ExportOptions) -> Iterator[Sequence[str]]:
    for document, results in coded:
        for result in results:
            kind = "PROCEDIMIENTO" if result.system is System.PCS else "DIAGNOSTICO"
            for code in result.codes:
                if code.assigned and code.evidence:
                    yield (
                        document.id,
                        f"{code.evidence[0].start} {code.evidence[0].end}",
                        kind,
                        code.code.lower(),
                    )


def _write_rows(rows: _RowMaker, delimiter: str, coded: Coded, path: Path, options: ExportOptions) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=options.delimiter or delimiter, lineterminator="\n")
        writer.writerows(rows(coded, options))


def _write_doris(coded: Coded, path: Path, options: ExportOptions) -> None:
    if path.suffix.lower() == ".xlsx":
        rows = iter(doris_rows(coded, options))
        write_xlsx_table(list(next(rows, ())), (list(row) for row in rows), path, "Certificates")
    else:
        _write_rows(guarded_doris_rows, ",", coded, path, options)


_WRITERS: dict[Format, Callable[[Coded, Path, ExportOptions], None]] = {
    Format.JSONL: _write_jsonl,
    Format.CSV: write_csv,
    Format.XLSX: write_xlsx,
    Format.CODIESP: partial(_write_rows, _codiesp_rows, "\t"),
    Format.CODIESP_X: partial(_write_rows, _codiesp_evidence_rows, "\t"),
    Format.CLEF_ALIGNED: partial(_write_rows, aligned_rows, ";"),
    Format.CLEF_RAW: partial(_write_rows, raw_rows, ";"),
    Format.DORIS: _write_doris,
    Format.FHIR: write_fhir,
    Format.IRIS: partial(_write_rows, iris_rows, ";"),
}
