"""A backup: a dump of the database, and a copy of the bucket."""

import os
import subprocess
import tempfile
from pathlib import Path

from icd_model.errors import UserError
from infra.database import connection, engine, run_sql, transaction
from infra.local.programs import executable
from infra.schema import migrate
from infra.store import bucket

_DUMP = "database.dump"
_OBJECTS = "objects"


def back_up(folder: Path) -> None:
    if folder.exists():
        raise UserError(f"{folder} exists already. Give a new folder.")
    with connection():
        folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".icdflow-") as scratch:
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
    _run("pg_restore", *replacing, str(folder.resolve() / _DUMP))
    migrate()


def _run(tool: str, *arguments: str) -> None:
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
