"""Writes the initial migration afresh from the tables: `python -m tests.service.regenerate_migration`.

It serves until the first release. After that, a change of the tables needs a migration of its own.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from alembic import command
from sqlmodel.sql.sqltypes import AutoString

from infra import schema
from infra.database import transaction
from infra.health import is_healthy, wait_until
from infra.local.plan import make_plan
from infra.local.programs import storage_programs
from infra.tables.columns import Packed
from infra.tables.jobs import RESULT_STORAGE
from infra.tables.review import APPEND_ONLY


def render_item(kind, item, context):
    if kind == "type" and isinstance(item, Packed | AutoString):
        return "sa.JSON()" if isinstance(item, Packed) else "sa.String()"
    return False


def write_migration():
    path = Path(schema.__file__).parent / "migrations" / "versions" / "0001_create_the_tables.py"
    path.unlink(missing_ok=True)
    with transaction() as session:
        config = schema.alembic_config(session.connection())
        config.attributes["render_item"] = render_item
        command.revision(config, "Create the tables.", autogenerate=True, rev_id="0001")
    source = re.sub(r" *# ###.*\n", "", path.read_text())
    source += "".join(f'    op.execute("""{statement}""")\n' for statement in (*RESULT_STORAGE, *APPEND_ONLY))
    path.write_text(source)
    subprocess.run(["ruff", "format", "--quiet", path], check=True)
    subprocess.run(["ruff", "check", "--quiet", "--fix", path], check=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ICDFLOW_HOME"] = scratch
        postgres = storage_programs(make_plan())[0]
        with subprocess.Popen(postgres.command, stderr=subprocess.DEVNULL) as server:
            try:
                wait_until(lambda: is_healthy("postgres"), 60)
                write_migration()
            finally:
                server.send_signal(2)
