"""Prometheus metrics, read from Postgres at each scrape, and so true for workers on every host."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from icd_service.jobs.workforce import BULK, INTERACTIVE, READER, processes_on
from infra.database import run_sql, transaction
from infra.faults import ServerDown
from infra.settings import settings
from infra.tables.jobs import BatchState, JobState

_GAUGES = {
    "queue_depth": (
        "Documents that wait to be coded, or are being coded.",
        "SELECT sum(size) FROM batch WHERE state IN ('queued', 'sent', 'running')",
    ),
    "documents_per_second": (
        "Documents coded a second, over the last minute.",
        "SELECT sum(size) / 60.0 FROM batch "
        "WHERE state = 'done' AND finished_at > now() - interval '1 minute'",
    ),
    "documents_coded": ("Documents that have a result.", "SELECT sum(size) FROM batch WHERE state = 'done'"),
    "documents_failed": (
        "Documents that could not be coded, and have not been retried.",
        "SELECT sum(size) FROM batch WHERE state = 'failed'",
    ),
    **{
        f"reader_{name}": (meaning, f"SELECT sum({name}) FROM job_reading")
        for name, meaning in {
            "requests": "Requests that language models have answered for jobs.",
            "prompt_tokens": "The tokens of those requests.",
            "answer_tokens": "The tokens of their answers.",
            "retries": "Those of them that repeated an earlier one.",
            "failures": "Documents that a language model could not read, and the built-in reader coded.",
        }.items()
    },
}


class QueueCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            metrics = list(_read())
        except ServerDown:
            metrics = []
        yield GaugeMetricFamily("icdflow_database_up", "Whether Postgres answered.", bool(metrics))
        yield from metrics


def serve_metrics() -> None:
    registry = CollectorRegistry()
    registry.register(QueueCollector())
    start_http_server(settings().metrics_port, settings().metrics_host, registry)


def _read() -> Iterator[Metric]:
    with transaction() as session:
        for name, (meaning, query) in _GAUGES.items():
            yield GaugeMetricFamily(f"icdflow_{name}", meaning, float(run_sql(session, query).scalar() or 0))
        for name, table, states in (("jobs", "job", JobState), ("batches", "batch", BatchState)):
            counts = dict(run_sql(session, f"SELECT state, count(*) FROM {table} GROUP BY state").all())
            yield _labelled(
                name, f"The {name} in each state.", "state", {x.value: counts.get(x, 0) for x in states}
            )
        processes = {queue: processes_on(session, queue) for queue in (BULK, INTERACTIVE, READER)}
        yield _labelled("worker_processes", "The workers' processes that are alive.", "queue", processes)


def _labelled(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(f"icdflow_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
