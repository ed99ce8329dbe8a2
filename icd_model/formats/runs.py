"""Runs and gold, read for scoring."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.formats.certificates.assemble import read_certificates
from icd_model.formats.certificates.tables import Part, part_of
from icd_model.formats.columns.cells import unguarded
from icd_model.formats.columns.codes import answers_in, evident_system
from icd_model.formats.deaths import exported_deaths
from icd_model.formats.detect import read_documents
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.spill import Spill
from icd_model.formats.io.tables import TABLE_SUFFIXES, Table, check_exists, open_tables
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.columns import has_text
from icd_model.formats.reports.jsonl import JSONL_SUFFIXES, json_objects, read_jsonl
from icd_model.formats.reports.labels import (
    CODIESP_TYPES,
    is_export,
    is_label_table,
    label_rows,
    parse_offsets,
)
from icd_model.formats.reports.notes import merged
from icd_model.records.documents import Document, Label, Span
from icd_model.records.results import Result


class Answer(msgspec.Struct, gc=False):
    """A code of a run, as it was written."""

    code: str
    score: float = 0.0
    assigned: bool = True
    evidence: tuple[Span, ...] = ()
    line: int | None = None
    system: System | None = None
    reason: str | None = None
    is_cause: bool = False
    """Whether it is the certificate's underlying cause, and no code of a line."""


class _Record(msgspec.Struct):
    id: str | int
    codes: list[Answer | str]
    system: System | None = None
    underlying_cause: Answer | str | None = None


@dataclass(frozen=True)
class Run:
    documents: Iterable[tuple[str, list[Answer]]]
    is_evidence: bool = False
    """Whether it is in the CodiEsp-X layout, in which a code is right only with its span."""


def read_run(path: Path | Sequence[Result], options: ReadOptions = DEFAULT_READING) -> Run:
    if not isinstance(path, Path):
        return Run(_grouped((result.id, _answers_of(result)) for result in path))
    check_exists(path)
    options = ReadOptions(language=options.language, encoding=options.encoding)
    if path.suffix.lower() in JSONL_SUFFIXES:
        return Run(_grouped(_records(path, options)))
    with open_tables([path], options) as tables:
        is_evidence = any(map(_is_evidence_run, tables))
    return Run(_grouped(_table_rows(path, options)), is_evidence)


def read_gold(path: Path, options: ReadOptions, account: InputAccount) -> Iterator[Document]:
    """A labelled corpus, or its labels alone: CodiEsp's `devD.tsv`, CLEF's `CausesCalculees`, or JSONL."""
    check_exists(path)
    if path.suffix.lower() in JSONL_SUFFIXES and not options.labels:
        yield from read_jsonl([path], options, account, needs_text=False)
        return
    is_table = path.is_file() and path.suffix.lower() in TABLE_SUFFIXES
    with open_tables([path] if is_table else [], options, account) as tables:
        if tables and all(part_of(table) is Part.GOLD for table in tables):
            yield from read_certificates(tables, options, account)
        elif tables and all(_holds_only_labels(table, options) for table in tables):
            labels: dict[str, list[Label]] = {}
            for table in tables:
                for key, row in label_rows(table, options):
                    labels.setdefault(key, []).extend(row.labels)
            yield from (Document(key, "", labels=merged(found)) for key, found in labels.items())
        else:
            yield from read_documents(path, options, account)


def _holds_only_labels(table: Table, options: ReadOptions) -> bool:
    return not part_of(table) and not has_text(table, options) and is_label_table(table, options)


def _grouped(rows: Iterable[tuple[str, list[Answer]]]) -> Iterator[tuple[str, list[Answer]]]:
    """A document's rows may lie apart, as when the runs of two models are joined end to end."""
    with Spill(list[Answer]) as spill:
        spill.extend(rows)
        for key, groups in spill.groups():
            yield key, [answer for group in groups for answer in group]


def _records(path: Path, options: ReadOptions) -> Iterator[tuple[str, list[Answer]]]:
    with Problems() as problems:
        for where, found in json_objects(path, options, problems):
            try:
                record = msgspec.convert(found, _Record, strict=False)
            except msgspec.ValidationError:
                problems.add(where, "this is not a result. It needs an id, and a list of codes.")
                continue
            answers = [Answer(code) if isinstance(code, str) else code for code in record.codes]
            for answer in answers:
                answer.system = answer.system or record.system or evident_system(answer.code)
            cause = record.underlying_cause
            yield str(record.id).strip(), answers + _cause(cause.code if isinstance(cause, Answer) else cause)


def _table_rows(path: Path, options: ReadOptions) -> Iterator[tuple[str, list[Answer]]]:
    with open_tables([path], options) as tables:
        for table in tables:
            if part_of(table):
                for certificate in read_certificates([table], options, table.account):
                    yield (
                        certificate.id,
                        _answers(certificate.labels or ()) + _cause(certificate.primary_cause),
                    )
            elif _is_evidence_run(table):
                yield from _evidence_rows(table)
            elif table.find("id") is not None and table.find("code") is not None:
                yield from _export_rows(table)
            else:
                own = replace(options, id_column="id", codes_column="codes") if is_export(table) else options
                yield from (
                    (unguarded(key), _answers(row.labels)) for key, row in label_rows(table, own, answers_in)
                )
            if is_export(table) and table.has("underlying_cause"):
                yield from ((death.id, _cause(death.cause)) for death in exported_deaths(table))


def _answers_of(result: Result) -> list[Answer]:
    answers = [
        Answer(x.code, x.score, x.assigned, x.evidence, x.line, result.system, x.reason) for x in result.codes
    ]
    return answers + _cause(result.underlying_cause.code if result.underlying_cause else None)


def _cause(code: str | None) -> list[Answer]:
    return [Answer(code, is_cause=True)] if code else []


def _answers(labels: Sequence[Label]) -> list[Answer]:
    return [
        Answer(x.code, evidence=tuple(map(_bounds, x.mentions)), line=x.line, system=x.system) for x in labels
    ]


def _bounds(pieces: Sequence[Span]) -> Span:
    return Span(min(piece.start for piece in pieces), max(piece.end for piece in pieces))


def _is_evidence_run(table: Table) -> bool:
    return len(table.header) >= 4 and table.header[2].upper() in CODIESP_TYPES


def _evidence_rows(table: Table) -> Iterator[tuple[str, list[Answer]]]:
    with Problems() as problems:
        for number, cells in table.rows(with_header=True):
            key, offsets, kind, code = (cell.strip() for cell in table.padded(cells)[:4])
            try:
                span = _bounds(parse_offsets(offsets))
                yield key, [Answer(code, evidence=(span,), system=CODIESP_TYPES.get(kind.upper()))]
            except BadRowError as problem:
                problems.add(table.where(number), problem)


def _export_rows(table: Table) -> Iterator[tuple[str, list[Answer]]]:
    """A spreadsheet of ours with a row a code."""
    columns = [table.find(key) for key in ("id", "code", "score", "assigned", "line", "system", "reason")]
    with Problems() as problems:
        for number, cells in table.rows():
            cells = table.padded(cells)
            key, code, score, assigned, line, system, reason = (
                "" if x is None else cells[x].strip() for x in columns
            )
            try:
                if not key:
                    raise BadRowError("the id is empty. Fill it in, or delete the row.")
                answers = _answers(answers_in(code))
                for answer in answers:
                    answer.score = float(score.replace(",", ".") or 0)
                    answer.assigned = assigned.lower() not in {"no", "false", "0"}
                    answer.reason = reason or None
                    answer.line = int(line) if line else None
                    answer.system = System(system.lower()) if system else answer.system
                yield unguarded(key), answers
            except BadRowError as problem:
                problems.add(table.where(number), problem)
            except ValueError:
                problems.add(table.where(number), "the score, line or system is malformed. Correct it.")
