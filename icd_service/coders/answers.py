"""The service's way to a language model, whose answers Postgres keeps with their documents."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from icd_model.reading.llm.server import Server, ServerSettings
from icd_model.records.documents import Document
from infra.database import run_sql, transaction
from infra.faults import ServerDown
from infra.settings import settings

if TYPE_CHECKING:
    from icd_model.reading.llm.asking import Asker

_HASTE_SECONDS = 45


class StoredAnswers:
    def __init__(self, documents: Mapping[int, Document]) -> None:
        """By their rows. Any other document's answers are not kept."""
        self._rows, self._lock = {x.text: row for row, x in documents.items()}, threading.Lock()
        query = "SELECT key, answer FROM reader_answer WHERE document_id = ANY(CAST(:rows AS bigint[]))"
        with transaction() as session:
            self._known: dict[str, str] = dict(run_sql(session, query, rows=list(documents)).all())

    def recall(self, document: Document, key: str) -> str | None:
        return self._known.get(key)

    def keep(self, document: Document, key: str, answer: str) -> None:
        """If Postgres is away, the answer still serves this run."""
        self._known[key] = answer
        statement = """
            INSERT INTO reader_answer SELECT id, :key, :answer FROM document WHERE id = :row FOR KEY SHARE
            ON CONFLICT DO NOTHING
        """
        with self._lock, suppress(ServerDown), transaction() as session:
            run_sql(session, statement, row=self._rows.get(document.text, 0), key=key, answer=answer)


def asker_for(documents: Mapping[int, Document]) -> "Asker":
    """For a training or an evaluation, which a server that is not there should stop at once."""
    from icd_model.reading.llm.asking import Asker

    return Asker(lambda: Server(_server_settings()), StoredAnswers(documents))


@cache
def job_server() -> Server:
    """One for all of a process's batches, so that an outage is waited out once."""
    return Server(_server_settings(), awaits_first=True)


@cache
def hasty_server() -> Server:
    """For someone who is waiting."""
    return Server(replace(_server_settings(), seconds=_HASTE_SECONDS, patience=0), awaits_first=True)


def _server_settings() -> ServerSettings:
    given = {x: getattr(settings(), f"reader_{x}") for x in ServerSettings.__struct_fields__}
    return ServerSettings(**{name: value for name, value in given.items() if value is not None})
