"""Coding a few texts through the workers, ahead of every job."""

import time
from collections.abc import Sequence

from kombu.exceptions import OperationalError
from redis import RedisError

from icd_model.records.documents import Document
from icd_model.records.results import DEFAULT_TOP, Result
from icd_service.jobs import quick
from icd_service.jobs.workforce import READER
from infra.database import transaction
from infra.faults import ServerDown, server_down
from infra.settings import settings
from workers.app import send_request

_RESEND_SECONDS, _READING_SECONDS = 10, 80


def code_now(
    coders: Sequence[str], documents: Sequence[Document], timeout: float = 30, top: int = DEFAULT_TOP
) -> list[list[Result]]:
    """For each document, a result from each coder. Nothing is kept afterwards."""
    with transaction() as session:
        request_id, queue = quick.ask(session, coders, documents, top)
    if queue == READER:
        timeout += _READING_SECONDS
    started, sent = time.monotonic(), 0
    try:
        while (waited := time.monotonic() - started) < timeout:
            if waited >= sent * (_READING_SECONDS if queue == READER else _RESEND_SECONDS):
                send_request(request_id, queue)
                sent += 1
            time.sleep(min(0.01 + waited / 10, 1))
            with transaction() as session:
                if (results := quick.answer_to(session, request_id)) is not None:
                    return results
        raise ServerDown(f"No worker answered within {timeout:g} seconds. Try again, or submit a job.")
    except (OperationalError, RedisError):
        raise server_down("Redis", settings().redis_url) from None
    finally:
        with transaction() as session:
            quick.withdraw(session, request_id)
