"""The Celery app. A message is only an id, and losing or repeating one does no harm."""

import ssl
from functools import cache
from urllib.parse import urlsplit
from uuid import UUID

from celery import Celery

from icd_service.jobs.workforce import BULK, INTERACTIVE, READER
from infra.settings import settings

CODE_BATCH = "icdflow.code_batch"
CODE_NOW = "icdflow.code_now"
WARM = "icdflow.warm"
_READING_FACTOR = 12
"""How many times as long a batch may take if it waits for a language model."""


@cache
def celery_app() -> Celery:
    app = Celery("icdflow", broker=settings().required("redis_url"))
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1},
        task_time_limit=settings().batch_seconds,
        # Acknowledged on receipt: leases in Postgres bring lost work back, so the broker must not as well.
        task_acks_late=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={"socket_connect_timeout": 5, "socket_keepalive": True},
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_proc_alive_timeout=60,
    )
    if urlsplit(settings().redis_url).scheme == "rediss":
        # Left to itself, kombu accepts any certificate. Options in the URL take the place of these.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return app


def send_batch(batch_id: int, queue: str = BULK) -> None:
    limit = _READING_FACTOR * settings().batch_seconds if queue == READER else None
    celery_app().send_task(CODE_BATCH, (batch_id,), queue=queue, time_limit=limit)


def send_request(request_id: UUID, queue: str = INTERACTIVE) -> None:
    celery_app().send_task(CODE_NOW, (str(request_id),), queue=queue)


def send_warming(version_id: int) -> None:
    celery_app().send_task(WARM, (version_id,), queue=INTERACTIVE)
