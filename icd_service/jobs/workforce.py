"""Which workers are alive, as they tell Postgres."""

from datetime import timedelta

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, delete, func, select

from infra.tables.jobs import Worker

BULK = "icdflow-bulk"
GPU = "icdflow-gpu"
"""Bulk workers that have a GPU take from this queue too."""
READER = "icdflow-reader"
"""Whatever waits for a language model, so that nothing else waits behind it."""
INTERACTIVE = "icdflow-interactive"
DISPATCHER = "icdflow-dispatcher"
"""Not a queue, but it shows that it is alive as the workers do."""
WORKER_APPLICATION = "icdflow-worker"
"""How workers' connections name themselves to Postgres."""
BEAT_SECONDS = 3

_ALIVE = col(Worker.seen_at) > func.now() - timedelta(seconds=4 * BEAT_SECONDS)


def beat(session: Session, name: str, queue: str, processes: int, device: str = "cpu") -> None:
    row = insert(Worker).values(name=name, queue=queue, processes=processes, device=device)
    session.exec(row.on_conflict_do_update(index_elements=["name"], set_={"seen_at": func.now()}))


def leave(session: Session, name: str) -> None:
    """Also clears the rows of workers that were killed."""
    session.exec(delete(Worker).where((col(Worker.name) == name) | ~_ALIVE))


def has_worker(session: Session, host: str) -> bool:
    on_host = col(Worker.name).endswith(f"@{host}", autoescape=True)
    return session.exec(select(Worker.name).where(on_host, _ALIVE)).first() is not None


def processes_on(session: Session, queue: str) -> int:
    serves = col(Worker.device) != "cpu" if queue == GPU else col(Worker.queue) == queue
    return session.exec(select(func.sum(Worker.processes)).where(serves, _ALIVE)).one() or 0


def living_workers(session: Session) -> list[Worker]:
    query = select(Worker).where(Worker.queue != DISPATCHER, _ALIVE)
    return list(session.exec(query.order_by(col(Worker.name))))
