"""Sorts newly coded documents into those that need a person and those that do not."""

import hashlib
from collections.abc import Iterator, Sequence

from sqlmodel import Session

from icd_model.documents import Document
from icd_model.results import Result
from icd_model.rules.acceptance import weigh
from icd_service.review.acceptance import policies_of
from infra.database import copy_rows, run_sql
from infra.tables.review import ItemState


def triage(session: Session, job_id: int, coded: Sequence[tuple[int, Document, Sequence[Result]]]) -> None:
    """Puts a batch on the worklist. `coded` holds each document's row id, and a result for each coder."""
    policies = policies_of(session, job_id)
    share = max(policy.audit_share for policy in policies)

    def items() -> Iterator[tuple[int, int, str, bool, float, int]]:
        for document_id, document, results in coded:
            doubts, certainty = weigh(document, results, policies)
            audit = in_audit_sample(document, share)
            state = ItemState.OPEN if doubts or audit else ItemState.SKIPPED
            yield document_id, job_id, state.value, audit, certainty, doubts

    columns = "work_item (document_id, job_id, state, audit, certainty, doubts)"
    copy_rows(session, columns, ("int8", "int8", "varchar", "bool", "float8", "int4"), items())
    settle_reviewed(session, [document_id for document_id, _, _ in coded])


def settle_reviewed(session: Session, documents: Sequence[int]) -> None:
    """A review belongs to the stored text, so it counts in every job whose coders it covers."""
    run_sql(
        session,
        """
        UPDATE work_item item SET state = 'reviewed', reviewed_at = made.at
        FROM (
            SELECT document_id, array_agg(coder_id) AS coders, max(created_at) AS at FROM review
            WHERE document_id = ANY(CAST(:documents AS bigint[])) GROUP BY document_id
        ) AS made
        WHERE item.document_id = made.document_id
            AND made.coders @> ARRAY(SELECT coder_id FROM job_coder WHERE job_id = item.job_id)
        """,
        documents=list(documents),
    )


def in_audit_sample(document: Document, share: float) -> bool:
    """A draw that owes nothing to the model, and is the same each time that a document is coded.

    It is made among all documents: a sample of those that the live model found easy would favour it.
    """
    draw = hashlib.blake2b(f"{document.id}\n{document.text}".encode(errors="replace"), digest_size=4)
    return int.from_bytes(draw.digest()) < share * 2**32
