"""supervisord, which keeps the local stack's programs running."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any
from xmlrpc.client import Error, Fault, ServerProxy

import psutil

from icd_model.errors import UserError
from infra.health import wait_until
from infra.local.plan import LOOPBACK, Plan, write_private
from infra.local.programs import Program
from infra.settings import home

_MARK = "ICDFLOW_STACK"
_STOP_SECONDS = 15


def log_of(name: str) -> Path:
    return home() / "logs" / f"{name}.log"


class Supervisor:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        address = f"{LOOPBACK}:{plan.ports['supervisor']}"
        self._remote: Any = ServerProxy(
            f"http://icdflow:{plan.secrets['supervisor']}@{address}/RPC2"
        ).supervisor

    def programs(self) -> dict[str, dict[str, Any]]:
        """What supervisord knows of each program: nothing if it is not running."""
        try:
            return {program["name"]: program for program in self._remote.getAllProcessInfo()}
        except (OSError, Error, HTTPException):
            return {}

    def launch(self, groups: Mapping[str, Sequence[Program]]) -> None:
        """Starts supervisord, and no program yet. The groups stop in reverse order."""
        log_of("supervisor").parent.mkdir(exist_ok=True)
        path = home() / "supervisord.conf"
        write_private(path, self._configuration(groups))
        done = subprocess.run(
            [sys.executable, "-P", "-m", "supervisor.supervisord", "--configuration", str(path)],
            env={**os.environ, "ICDFLOW_HOME": str(home()), _MARK: str(home()), "PYTHONUNBUFFERED": "1"},
            cwd=home(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode or not wait_until(self.programs, 30):
            cause = " ".join(done.stderr.split()) or f"see {log_of('supervisor')}"
            raise UserError(f"supervisord did not start: {cause}")

    def start(self, group: str) -> None:
        if any(program["group"] == group for program in self.programs().values()):
            self._remote.startProcessGroup(group, False)

    def shut_down(self) -> None:
        if self.programs():
            with suppress(psutil.NoSuchProcess, Fault):
                process = psutil.Process(self._remote.getPID())
                self._remote.shutdown()
                wait_until(lambda: not _is_alive(process), 5 * _STOP_SECONDS)
        stop_strays()

    def _configuration(self, groups: Mapping[str, Sequence[Program]]) -> str:
        sections: dict[str, dict[str, object]] = {
            "supervisord": {
                "logfile": "%(here)s/logs/supervisor.log",
                "pidfile": "%(here)s/supervisord.pid",
                "childlogdir": "%(here)s/logs",
                "umask": "077",
            },
            "inet_http_server": {
                "port": f"{LOOPBACK}:{self._plan.ports['supervisor']}",
                "username": "icdflow",
                "password": self._plan.secrets["supervisor"],
            },
            "rpcinterface:supervisor": {
                "supervisor.rpcinterface_factory": "supervisor.rpcinterface:make_main_rpcinterface"
            },
        }
        for priority, (group, programs) in enumerate(groups.items()):
            if programs:
                names = ",".join(program.name for program in programs)
                sections[f"group:{group}"] = {"programs": names, "priority": priority}
            sections |= {f"program:{program.name}": _options(program) for program in programs}
        return "".join(
            f"[{title}]\n" + "".join(f"{key}={value}\n" for key, value in options.items())
            for title, options in sections.items()
        )


def stop_strays() -> None:
    """Ends what is left of this home's stack, as after supervisord itself was killed."""
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    strays = [
        process
        for process in psutil.process_iter(["environ"])
        if process.pid not in ours and (process.info["environ"] or {}).get(_MARK) == str(home())
    ]
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in strays:
            with suppress(psutil.NoSuchProcess):
                end(process)
        wait_until(lambda: not any(map(_is_alive, strays)), _STOP_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _options(program: Program) -> dict[str, object]:
    return {
        "command": shlex.join(program.command).replace("%", "%%"),
        "environment": ",".join(f'{name}="{value}"' for name, value in program.environment.items()),
        "autostart": "false",
        "autorestart": "true",
        "startretries": 1_000_000,
        "stopsignal": program.stop_signal,
        "stopwaitsecs": _STOP_SECONDS,
        "stopasgroup": program.stop_children,
        "killasgroup": "true",
        "redirect_stderr": "true",
        "stdout_logfile": f"%(here)s/logs/{program.name}.log",
        "stdout_logfile_maxbytes": "20MB",
        "stdout_logfile_backups": 3,
    }
