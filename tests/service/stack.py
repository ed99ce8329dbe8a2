"""The real servers of a test run, started and driven as a user would."""

import fcntl
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from icd_service.accounts.users import find_account, generate_password, set_password
from infra.database import transaction
from infra.health import wait_until
from infra.local.plan import read_plan
from infra.local.supervision import Supervisor
from infra.settings import settings
from tests.service.forking import run_forked

LEASE_SECONDS = 4

_SETTINGS = {
    "ICDFLOW_DEVICE": "cpu",
    "ICDFLOW_WORKER_PROCESSES": "2",
    "ICDFLOW_BATCH_CHARACTERS": "8000",
    "ICDFLOW_LEASE_SECONDS": str(LEASE_SECONDS),
    "ICDFLOW_SETTLE_SECONDS": "1",
}


def eventually(condition, seconds=90):
    """The condition's first true value."""
    found = []
    assert wait_until(lambda: found.append(condition()) or found[-1], seconds), "It did not happen in time."
    return found[-1]


class Stack:
    def __init__(self, home):
        self.home = home
        home.mkdir(mode=0o700, exist_ok=True)
        (home / "settings.env").write_text("".join(f"{name}={value}\n" for name, value in _SETTINGS.items()))
        os.environ["ICDFLOW_HOME"] = str(home)

    def start(self):
        self.up()
        self.console_url = settings().console_url
        self.admin_password = generate_password()
        with transaction() as session:
            set_password(session, find_account(session, "admin"), self.admin_password)

    def up(self):
        # The servers run this checkout's code, whichever one the environment has installed.
        paths = Path(__file__).parent / "planted", Path(__file__).parents[2]
        with Path(__file__).open() as turn:
            # Two stacks that start at once could choose the same free port.
            fcntl.flock(turn, fcntl.LOCK_EX)
            self.cli("up", "--detach", env={"PYTHONPATH": os.pathsep.join(map(str, paths))})
        settings.cache_clear()

    def cli(self, *arguments, check=True, env=None):
        arguments, env = list(map(str, arguments)), env or {}
        environment = {**os.environ, "ICDFLOW_HOME": str(self.home), **env}
        if all(name.startswith("ICDFLOW_") for name in env):
            done = run_forked(arguments, environment)
        else:
            # Python and its libraries read their own variables only as they start.
            command = [sys.executable, "-m", "icd_app", *arguments]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def refusal(self, *arguments, env=None):
        """The one line with which a command refuses."""
        done = self.cli(*arguments, check=False, env=env)
        assert done.returncode != 0 and len(done.stderr.splitlines()) == 1, done.stderr
        return done.stderr

    def prefect(self, path, body=None):
        user, _, password = settings().prefect_auth.partition(":")
        url = f"{settings().prefect_url}/api/{path}"
        method = "GET" if body is None else "POST"
        response = httpx.request(method, url, json=body, auth=(user, password), timeout=60, trust_env=False)
        return response.raise_for_status().json()

    def process(self, program):
        """The process of one of this stack's programs, once supervisord has started it."""
        return psutil.Process(eventually(lambda: Supervisor(read_plan()).programs()[program]["pid"]))

    @contextmanager
    def holding(self, name):
        """Makes workers stop at documents marked `@hold-NAME@`, and gives a function that lists them."""
        gate = self.home / f"hold-{name}"
        gate.touch()
        try:
            yield lambda: [int(pid) for pid in gate.read_text().split()]
        finally:
            gate.unlink()
