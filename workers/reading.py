"""A batch's use of a language model, as its job shows it while the batch is under way."""

import threading
from collections.abc import Mapping

from sqlmodel import Session

from icd_model.reading.llm.asking import Asker
from icd_model.records.documents import Document
from icd_model.records.readers import ReaderUsage
from icd_service.coders.answers import StoredAnswers, job_server
from icd_service.jobs import leases
from icd_service.jobs.reading import add_usage

_DOWN = "The reader's server is down or busy. If that lasts, the built-in reader takes its place."


class BatchReading:
    def __init__(self, held: leases.Claim, documents: Mapping[int, Document]) -> None:
        self._held, self._server, self._lock = held, job_server(), threading.Lock()
        self._untold = ReaderUsage()
        self.asker = Asker(job_server, StoredAnswers(documents), self._count)

    def report(self, session: Session) -> None:
        """Failures are counted as the results are stored, and so once."""
        with self._lock:
            usage, self._untold = self._untold, ReaderUsage()
        usage.failures = 0
        add_usage(session, self._held.job_id, usage)
        leases.explain(session, self._held, _DOWN if self._server.down_since else None)

    def _count(self, added: ReaderUsage) -> None:
        with self._lock:
            self._untold.add(added)
