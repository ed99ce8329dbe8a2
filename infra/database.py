"""Connections to Postgres."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

import psycopg
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    CursorResult,
    Engine,
    any_,
    exc,
    func,
    literal,
    make_url,
    text,
)
from sqlmodel import Session, col, create_engine, select

from icd_model.errors import UserError
from infra.faults import Fault, ServerDown, server_down
from infra.settings import settings


@cache
def engine() -> Engine:
    url = make_url(settings().required("database_url")).set(drivername="postgresql+psycopg")
    made = create_engine(
        url,
        pool_pre_ping=True,
        max_overflow=20,
        hide_parameters=True,
        connect_args={"connect_timeout": 5, "keepalives_idle": 30, "keepalives_interval": 5},
    )
    os.register_at_fork(after_in_child=lambda: made.dispose(close=False))
    return made


@contextmanager
def transaction() -> Iterator[Session]:
    """A session that commits if its block ends well. Its rows stay readable afterwards."""
    with _plain_errors(), Session(engine(), expire_on_commit=False) as session:
        with ExitStack() as undoing:
            session.info["undoing"] = undoing
            yield session
            session.flush()
            # A failed COMMIT may still have happened, so nothing is undone from here on.
            undoing.pop_all()
        session.commit()
        for action in session.info.get("afterwards", ()):
            with suppress(UserError):
                action()


def after_commit(session: Session, action: Callable[[], object]) -> None:
    """For tidying outside Postgres that would do harm if the transaction then failed."""
    session.info.setdefault("afterwards", []).append(action)


def undo_on_failure(session: Session, undo: Callable[[], object]) -> None:
    """For a change outside Postgres that must not outlive a failed transaction."""

    def attempt() -> None:
        with suppress(UserError):
            undo()

    session.info["undoing"].callback(attempt)


def read_one_snapshot(session: Session) -> None:
    """Makes a new session see the database as it is now, whatever is committed later."""
    session.connection(execution_options={"isolation_level": "REPEATABLE READ"})


def run_sql(session: Session, statement: str, **values: Any) -> CursorResult[*tuple[Any, ...]]:
    return session.connection().execute(text(statement), values)


def among[T](column: T, values: Iterable[T]) -> ColumnElement[bool]:
    """As `IN`, for any number of values: a statement takes at most 65,535 parameters."""
    expression = col(column).expression  # type: ignore[attr-defined]
    return col(column) == any_(literal(list(values), ARRAY(expression.type)))


@contextmanager
def connection() -> Iterator[Connection]:
    """A connection outside any transaction."""
    with _plain_errors(), engine().connect() as opened:
        yield opened.execution_options(isolation_level="AUTOCOMMIT")


def lock(session: Session, name: str) -> None:
    """Waits for a named lock, which is held until the transaction ends."""
    session.exec(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def try_lock(session: Session, name: str) -> bool:
    return bool(session.exec(select(func.pg_try_advisory_xact_lock(func.hashtextextended(name, 0)))).one())


def copy_rows(session: Session, target: str, types: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Streams rows into `table (columns)`. JSON already encoded goes as the type `bytea`."""
    driver = session.connection().connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    with driver.cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if isinstance(cause, psycopg.errors.UndefinedTable):
            raise Fault("The database has no icdflow tables. Run `icdflow migrate`.") from None
        if isinstance(cause, psycopg.errors.UndefinedColumn):
            raise Fault("The database is from an earlier release. Run `icdflow migrate`.") from None
        if isinstance(cause, psycopg.errors.DiskFull):
            raise Fault("Postgres has run out of disk. Free some, and try again.") from None
        if isinstance(cause, psycopg.errors.DeadlockDetected):
            raise ServerDown("Postgres was busy with another change to the same rows. Try again.") from None
        # Classes 08, 28, 3D, 53 and 57 are faults of the connection or the server, not of the statement.
        if isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError) and (
            cause.sqlstate or "08"
        ).startswith(("08", "28", "3D", "53", "57")):
            raise server_down("Postgres", settings().database_url) from None
        raise
