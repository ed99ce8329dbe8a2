"""A backup: a dump of the database, and a copy of the bucket."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlmodel import Session

from icd_model.errors import UserError
from infra.database import connection, engine, lock, run_sql, transaction
from infra.local.programs import executable
from infra.schema import migrate
from infra.store import bucket
from infra.tables.columns import Table

_DUMP = "database.dump"
_OBJECTS = "objects"


def lock_removal(session: Session) -> None:
    """Removals take turns with each other and with a backup, whose dump must name no object that has gone."""
    lock(session, "removal")


def back_up(folder: Path) -> None:
    if folder.exists():
        raise UserError(f"{folder} exists already. Give a new folder.")
    with connection():
        folder.parent.mkdir(parents=True, exist_ok=True)
    with (
        transaction() as session,
        tempfile.TemporaryDirectory(dir=folder.parent, prefix=".icdflow-") as scratch,
    ):
        lock_removal(session)
        draft = Path(scratch, "backup")
        draft.mkdir(mode=0o700)
        # An object is stored before the row that names it, so in this order the copy lacks none.
        _run("pg_dump", "--format=custom", "--no-unlogged-table-data", f"--file={draft / _DUMP}")
        bucket().download_folder("", draft / _OBJECTS)
        draft.rename(folder)


def restore(folder: Path) -> None:
    if not (folder / _DUMP).is_file():
        raise UserError(f"{folder} has no {_DUMP}. Give the folder that `icdflow backup` wrote.")
    migrate()
    with transaction() as session:
        if run_sql(session, "SELECT id FROM dataset UNION ALL SELECT id FROM coder LIMIT 1").first():
            raise UserError("This service has data, which a restore would destroy. Use a new ICDFLOW_HOME.")
    bucket().create()
    bucket().upload_folder("", folder / _OBJECTS)
    replacing = ("--clean", "--if-exists", "--no-owner", "--no-privileges", "--single-transaction")
    dump = str(folder.resolve() / _DUMP)
    with _without_later_tables(dump):
        _run("pg_restore", *replacing, dump)
    migrate()


@contextmanager
def _without_later_tables(dump: str) -> Iterator[None]:
    """Tables that the dump's release did not have would be in the way of the restore and of the migration."""
    dumped = set(re.findall(r" TABLE \S+ (\w+) ", _run("pg_restore", "--list", dump)))
    later = [table for table in Table.metadata.sorted_tables if table.name not in dumped]
    with transaction() as session:
        Table.metadata.drop_all(session.connection(), later)
    try:
        yield
    except BaseException:
        with transaction() as session:
            Table.metadata.create_all(session.connection(), later)
        raise


def _run(tool: str, *arguments: str) -> str:
    url = engine().url
    address = url._replace(drivername="postgresql", password=None).render_as_string()
    done = subprocess.run(
        [executable(tool), f"--dbname={address}", "--no-password", *arguments],
        env={**os.environ, "PGPASSWORD": url.password or ""},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        # The later lines of an error can quote a row.
        raise UserError(f"{tool} failed: {done.stderr.partition('\n')[0]}")
    return done.stdout
