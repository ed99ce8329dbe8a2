"""Runs `icdflow` in a new process, forked from one that has imported other people's libraries.

Those take most of a command's time. Each command still imports all of the project's own code for itself.
"""

import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from importlib import import_module
from pathlib import Path

# Prefect is not among them, since it reads its settings as it is imported.
_LIBRARIES = (
    "alembic.command", "httpx", "minio", "numba", "psycopg", "pydantic_settings", "redis", "rich.progress",
    "rich.table", "scipy.sparse", "sqlalchemy.dialects.postgresql", "sqlmodel", "typer",
)  # fmt: skip
_own = threading.local()


def run_forked(arguments, environment):
    """As `subprocess.run` would, capturing the output as text."""
    parent = vars(_own).pop("parent", None) or subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        process_group=0,
    )
    with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as errors:
        order = [arguments, environment, str(Path.cwd()), [os.devnull, out.name, errors.name]]
        try:
            print(json.dumps(order), file=parent.stdin, flush=True)
            status = int(parent.stdout.readline())
        except BaseException:
            os.killpg(parent.pid, signal.SIGKILL)
            raise
        _own.parent = parent
        return subprocess.CompletedProcess(arguments, status, out.read(), errors.read())


def _serve():
    gc.disable()
    for library in _LIBRARIES:
        import_module(library)
    gc.freeze()
    gc.enable()
    while order := sys.stdin.readline():
        if not (child := os.fork()):
            _become_the_command(*json.loads(order))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _become_the_command(arguments, environment, folder, streams):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), number)
    sys.path.insert(0, folder)
    sys.argv[1:] = arguments
    runpy.run_module("icd_app", run_name="__main__", alter_sys=True)
    sys.exit()


if __name__ == "__main__":
    _serve()
