"""A few texts that someone is waiting for: a row that lives only as long as the wait."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from sqlmodel import Session, col, delete, func, select, update

from icd_model.errors import UserError
from icd_model.records.documents import Document
from icd_model.records.results import Result, keep_one_principal
from icd_model.rules.acceptance import weigh
from icd_service.coders.rules import latest_change
from icd_service.coders.versions import live_versions
from icd_service.jobs.leases import Outcome
from icd_service.jobs.status import NO_READER_WORKER
from icd_service.jobs.workforce import INTERACTIVE, READER, processes_on
from icd_service.review.acceptance import policy_for
from infra.faults import ServerDown
from infra.tables.coders import Coder, ModelVersion
from infra.tables.jobs import QuickRequest

MOST_DOCUMENTS = 100
MOST_CHARACTERS = 200_000
LIFE = timedelta(minutes=2)
_NO_WORKER = "No worker takes single texts. Run `icdflow up` or `icdflow worker --interactive`."


def ask(session: Session, coders: Sequence[str], documents: Sequence[Document], top: int) -> tuple[UUID, str]:
    """Gives the request, and the queue that it belongs in."""
    if len(documents) > MOST_DOCUMENTS or sum(len(document.text) for document in documents) > MOST_CHARACTERS:
        raise UserError(
            f"At most {MOST_DOCUMENTS} texts and {MOST_CHARACTERS:,} characters are coded at once. "
            "Submit a job."
        )
    versions = live_versions(session, coders)
    queue = READER if any(x.manifest.reader for x in versions) else INTERACTIVE
    if not processes_on(session, queue):
        raise ServerDown(NO_READER_WORKER if queue == READER else _NO_WORKER)
    request = QuickRequest(
        version_ids=[version.id for version in versions], top=top, documents=list(documents)
    )
    session.add(request)
    return request.id, queue


def pins_of(session: Session, request: QuickRequest) -> list[tuple[int, int]]:
    """Its versions, each with the number of its coder's latest rules."""
    return [
        (x, latest_change(session, session.get_one(ModelVersion, x).coder_id)) for x in request.version_ids
    ]


def answer(session: Session, request: QuickRequest, outcomes: Sequence[Outcome]) -> None:
    reason = next((outcome for outcome in outcomes if isinstance(outcome, str)), None)
    coded = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    values = {"reason": reason} if reason else {"results": _with_statuses(session, request, coded)}
    session.exec(update(QuickRequest).where(col(QuickRequest.id) == request.id).values(**values))


def answer_to(session: Session, request_id: UUID) -> list[list[Result]] | None:
    query = select(col(QuickRequest.results), QuickRequest.reason).where(QuickRequest.id == request_id)
    results, reason = session.exec(query).first() or (None, None)
    if reason:
        raise UserError(f"The text could not be coded. {reason}")
    return results


def withdraw(session: Session, request_id: UUID) -> None:
    session.exec(delete(QuickRequest).where(col(QuickRequest.id) == request_id))


def sweep(session: Session) -> None:
    """Removes the requests whose askers died waiting."""
    session.exec(delete(QuickRequest).where(col(QuickRequest.created_at) < func.now() - LIFE))


def _with_statuses(session: Session, request: QuickRequest, coded: list[list[Result]]) -> list[list[Result]]:
    """As a job's documents would be sorted, by the coders' own target precisions, but with no audit."""
    versions = [session.get_one(ModelVersion, version) for version in request.version_ids]
    policies = [policy_for(session.get_one(Coder, version.coder_id), version) for version in versions]
    for document, results in zip(request.documents, coded, strict=True):
        keep_one_principal(results)
        doubts, _ = weigh(document, results, policies)
        for result in results:
            result.status = "needs-review" if doubts else "accepted"
    return coded
