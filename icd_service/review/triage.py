"""Sorts newly coded documents into those that need a person and those that do not."""

import hashlib
from collections.abc import Iterator, Sequence

from sqlmodel import Session

from icd_model.records.documents import Document
from icd_model.records.results import Result
from icd_model.rules.acceptance import weigh
from icd_service.review.acceptance import policies_of
from icd_service.review.outcome import decidable
from infra.database import copy_rows, run_sql
from infra.tables.review import ItemState


def triage(session: Session, job_id: int, coded: Sequence[tuple[int, Document, Sequence[Result]]]) -> None:
    """Puts a batch on the worklist. `coded` holds each document's row id, and a result for each coder."""
    policies = policies_of(session, job_id)
    share = max(policy.audit_share for policy in policies)

    def items() -> Iterator[tuple[object, ...]]:
        for document_id, document, results in coded:
            doubts, certainty = weigh(document, results, policies)
            audit = in_audit_sample(document, share)
            state = ItemState.OPEN if doubts or audit else ItemState.SKIPPED
            codes = sorted({x.code for result in results for x in decidable(result) if x.assigned})
            searched = document.id.casefold(), "".join(f" {code}" for code in codes)
            yield document_id, job_id, state.value, audit, certainty, doubts, *searched, codes, [], []

    columns = (
        "work_item (document_id, job_id, state, audit, certainty, doubts, "
        "name_key, codes, suggested, removed, added)"
    )
    types = ("int8", "int8", "varchar", "bool", "float8", "int4", *["varchar"] * 2, *["varchar[]"] * 3)
    copy_rows(session, columns, types, items())
    settle_reviewed(session, [document_id for document_id, _, _ in coded])


def settle_reviewed(session: Session, documents: Sequence[int]) -> None:
    """A review belongs to the stored text, so it counts in every job whose coders it covers.

    An underlying cause that gave way to another counts as removed, and that one as added, though both may
    still be on their lines.
    """
    run_sql(
        session,
        """
        UPDATE work_item item SET state = 'reviewed', reviewed_at = made.at, (codes, removed, added) = (
            SELECT ' ' || array_to_string(kept, ' '),
                ARRAY(
                    (SELECT unnest(item.suggested) EXCEPT SELECT unnest(kept))
                    UNION (SELECT unnest(selected) EXCEPT SELECT unnest(chosen))
                ),
                ARRAY(
                    (SELECT unnest(kept) EXCEPT SELECT unnest(item.suggested))
                    UNION (SELECT unnest(chosen) WHERE selected IS NOT NULL EXCEPT SELECT unnest(selected))
                )
            FROM (
                SELECT coalesce(array_agg(DISTINCT code), '{}') AS kept,
                    array_agg(code) FILTER (WHERE decision ->> 'line' IS NULL) AS chosen
                FROM (
                    SELECT DISTINCT ON (coder_id) decisions FROM review JOIN job_coder USING (coder_id)
                    WHERE review.document_id = item.document_id AND job_coder.job_id = item.job_id
                    ORDER BY coder_id, revision DESC
                ) AS latest, json_array_elements(decisions) decision,
                    CAST(decision ->> 'code' AS varchar) code
                WHERE decision ->> 'action' <> 'reject'
            ) AS accepted, (
                SELECT array_agg(code) AS selected
                FROM result, json_array_elements(results) own,
                    CAST(own -> 'underlying_cause' ->> 'code' AS varchar) code
                WHERE result.document_id = item.document_id AND result.job_id = item.job_id
                    AND code IS NOT NULL
            ) AS causes
        )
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
