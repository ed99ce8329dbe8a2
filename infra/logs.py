"""Logging that cannot quote a document."""

import logging
from typing import Any

from infra.faults import describe


def start_logging() -> None:
    """Logs to standard error. Every library's tracebacks shrink to a type and a place."""
    make = logging.getLogRecordFactory()

    def without_messages(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make(*args, **kwargs)
        if record.exc_info and record.exc_info[1] is not None:
            record.exc_text, record.exc_info = describe(record.exc_info[1]), None
        return record

    logging.setLogRecordFactory(without_messages)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for package in ("workers", "flows", "icd_service"):
        logging.getLogger(package).setLevel(logging.INFO)
