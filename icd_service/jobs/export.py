"""A job's results, read page by page. No export is kept, so none can hold a forgotten document."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from sqlmodel import Session, col, func, select

from icd_model.codes.spelling import System
from icd_model.formats.export.options import Coded, ExportOptions, Format
from icd_model.formats.export.writers import write_results
from icd_model.records.documents import Document
from icd_model.records.results import Result, keep_one_principal, with_text
from icd_service.accounts import access_log
from icd_service.errors import Conflict
from icd_service.jobs.control import find_job
from icd_service.jobs.submission import pinned_versions
from icd_service.review.outcome import apply_decisions, latest_decisions, states_of
from infra.database import among, read_one_snapshot, transaction
from infra.tables.coders import ModelVersion
from infra.tables.datasets import StoredDocument
from infra.tables.jobs import Batch, BatchState, JobState, StoredResult

_PAGE = 200
_AS_BY_EXTENSION = ExportOptions()


class CodedDocument(NamedTuple):
    position: int
    document_id: int
    document: Document
    results: list[Result]


def results_page(session: Session, job_id: int, after: int = -1, limit: int = 100) -> list[CodedDocument]:
    """The coded documents that follow a position, with reviewers' decisions applied."""
    query = select(StoredResult).where(StoredResult.job_id == job_id, StoredResult.position > after)
    rows = session.exec(query.order_by(col(StoredResult.position)).limit(limit)).all()
    return _completed(session, job_id, pinned_versions(session, job_id), rows)


def fetch_results(
    session: Session, job_id: int, who: str, start: int, limit: int
) -> tuple[list[CodedDocument], int | None]:
    """A page of a job that has ended, and where the next page starts. The reading is logged."""
    # Batches finish in any order, so pages of a running job would silently pass over documents.
    if find_job(session, job_id).state == JobState.RUNNING:
        raise Conflict(f"Job {job_id} is still running. Ask for its results once its state has changed.")
    _check_kept(session, job_id)
    found = results_page(session, job_id, start - 1, limit + 1)
    access_log.record(session, who, "fetched", job_id, (coded.document_id for coded in found[:limit]))
    return found[:limit], found[limit].position if len(found) > limit else None


def export_job(
    job_id: int,
    out: Path,
    who: str,
    options: ExportOptions = _AS_BY_EXTENSION,
    counter: Callable[[int], object] | None = None,
) -> int:
    """Writes every document in input order, and counts them. The export is logged."""
    with transaction() as session:
        everything = everything_of(session, job_id, who)

        def counted() -> Coded:
            for count, item in enumerate(everything, 1):
                yield item.document, item.results
                if counter and count % _PAGE == 0:
                    counter(count)

        manifest = pinned_versions(session, job_id)[0].manifest
        return write_results(
            counted(), out, replace(options, dotted=manifest.dotted, language=manifest.language)
        )


def formats_for(session: Session, job_id: int) -> list[Format]:
    """Those that can hold the job's documents, going by its first ones."""
    first = select(Batch.document_ids).where(Batch.job_id == job_id).order_by(col(Batch.start)).limit(1)
    documents = _documents(session, (session.exec(first).first() or [])[:_PAGE]).values()
    formats, certificates = [Format.XLSX, Format.CSV, Format.JSONL, Format.FHIR], [x.lines for x in documents]
    if certificates and all(certificates):
        return [*formats, Format.IRIS, Format.DORIS, Format.CLEF_ALIGNED, Format.CLEF_RAW]
    systems = {version.manifest.system for version in pinned_versions(session, job_id)}
    return (
        formats
        if any(certificates) or System.WHO in systems
        else [*formats, Format.CODIESP, Format.CODIESP_X]
    )


def everything_of(session: Session, job_id: int, who: str) -> Iterator[CodedDocument]:
    """Every document of a job that has ended, for a session that has read nothing yet. It is logged."""
    read_one_snapshot(session)
    if find_job(session, job_id).state == JobState.RUNNING:
        raise Conflict(f"Job {job_id} is still running. Wait for it, or cancel it to export what is done.")
    _check_kept(session, job_id)
    with transaction() as logging:
        access_log.record(logging, who, "exported", job_id, [None])
    versions = pinned_versions(session, job_id)
    return heapq.merge(_coded(session, job_id, versions), _uncoded(session, job_id, versions))


def _check_kept(session: Session, job_id: int) -> None:
    """An empty answer would pass for a job that found nothing."""
    if expired := sum(find_job(session, job_id).expired.values()):
        total = session.exec(select(func.sum(Batch.size)).where(Batch.job_id == job_id)).one()
        if expired >= total:
            raise Conflict(f"Retention has removed the documents of job {job_id}. Only its counts are left.")


def _coded(session: Session, job_id: int, versions: Sequence[ModelVersion]) -> Iterator[CodedDocument]:
    of_job = StoredResult.job_id == job_id
    last = session.exec(select(func.max(StoredResult.position)).where(of_job)).one()
    for first in range(0, (last or 0) + 1, _PAGE):
        query = select(StoredResult).where(
            of_job, col(StoredResult.position).between(first, first + _PAGE - 1)
        )
        rows = session.exec(query.order_by(col(StoredResult.position))).all()
        yield from _completed(session, job_id, versions, rows)


def _uncoded(session: Session, job_id: int, versions: Sequence[ModelVersion]) -> Iterator[CodedDocument]:
    unfinished = select(Batch).where(Batch.job_id == job_id, Batch.state != BatchState.DONE)
    manifests = [version.manifest for version in versions]
    for batch in session.exec(unfinished.order_by(col(Batch.start)).execution_options(yield_per=20)):
        notes = (f"Not coded: {batch.reason or 'the job was cancelled.'}",)
        documents = _documents(session, batch.document_ids)
        for position, row in enumerate(batch.document_ids, batch.start):
            if document := documents.get(row):
                results = [
                    Result(document.id, m.name, [], m.system, m.edition, notes=notes, status="not-coded")
                    for m in manifests
                ]
                yield CodedDocument(position, row, document, results)


def _completed(
    session: Session, job_id: int, versions: Sequence[ModelVersion], rows: Sequence[StoredResult]
) -> list[CodedDocument]:
    documents = _documents(session, [row.document_id for row in rows])
    rows = [row for row in rows if row.document_id in documents]
    ids = [row.document_id for row in rows]
    decisions, states = latest_decisions(session, ids), states_of(session, job_id, ids)
    completed = []
    for row in rows:
        document, results = documents[row.document_id], []
        for version, result in zip(versions, row.results, strict=True):
            made = decisions.get((row.document_id, version.coder_id))
            final = replace(result, status=states[row.document_id])
            results.append(
                with_text(final if made is None else apply_decisions(document, final, made), document)
            )
        keep_one_principal(results)
        completed.append(CodedDocument(row.position, row.document_id, document, results))
    return completed


def _documents(session: Session, ids: Sequence[int]) -> dict[int, Document]:
    query = select(StoredDocument.id, col(StoredDocument.content)).where(among(StoredDocument.id, ids))
    return dict(session.exec(query).all())
