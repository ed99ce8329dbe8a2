"""The programs of the local stack, and how each is started."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from icd_model.errors import UserError
from infra.local.plan import LOOPBACK, Plan, write_private
from infra.settings import home, settings

_POSTGRES_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "max_connections": "200",
    "max_wal_size": "4GB",
    "wal_buffers": "32MB",
    "default_toast_compression": "lz4",
    # The detail, context and statement of an error can all quote a row.
    "log_error_verbosity": "terse",
    "log_min_error_statement": "panic",
}


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    stop_signal: str = "TERM"
    stop_children: bool = False
    """Whether its children get the signal too. The others end their own."""


def storage_programs(plan: Plan) -> list[Program]:
    """The servers that hold data, with their folders and configuration made ready."""
    makers = {"postgres": _postgres, "redis": _redis, "minio": _minio}
    return [make(plan) for name, make in makers.items() if name in plan.servers]


def service_programs(plan: Plan) -> list[Program]:
    commands = {
        "dispatcher": ["serve", "dispatcher"],
        "worker": ["worker"],
        "interactive": ["worker", "--interactive"],
        "flows": ["serve", "flows"],
        "console": ["serve", "console", "--port", str(plan.ports["console"])],
    }
    if settings().reader_url:
        commands["reader"] = ["worker", "--reader"]
    return [
        Program(name, _icdflow(*arguments), stop_children=name == "flows")
        for name, arguments in commands.items()
    ]


def prefect_programs(plan: Plan) -> list[Program]:
    command = _icdflow("serve", "prefect", "--port", str(plan.ports["prefect"]))
    return [Program("prefect", command)] if "prefect" in plan.servers else []


def executable(name: str) -> str:
    found = shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if found is None:
        raise UserError(
            f"{name} is not installed. Start icdflow with ./run, which installs the servers, "
            "or point the ICDFLOW_* settings at existing ones."
        )
    return found


def _icdflow(*arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", "icd_app", *arguments]


def _postgres(plan: Plan) -> Program:
    # Postgres refuses to run as root. In a user namespace it is not root, yet reads root's private folders.
    unprivileged = []
    if os.geteuid() == 0:
        unprivileged = [executable("unshare"), "--user", "--map-user=1000", "--map-group=1000"]
    postgres, data = [*unprivileged, executable("postgres")], home() / "postgres"
    if not data.exists():
        with tempfile.TemporaryDirectory(dir=home()) as scratch:
            draft, password = Path(scratch, "data"), Path(scratch, "password")
            write_private(password, plan.secrets["postgres"])
            initdb = [*unprivileged, executable("initdb"), f"--pgdata={draft}", f"--pwfile={password}"]
            _run([*initdb, "--username=icdflow", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"])
            _run([*postgres, "--single", "-D", str(draft), "postgres"], "CREATE DATABASE icdflow")
            draft.rename(data)
    options = [f"--{name}={value}" for name, value in _POSTGRES_SETTINGS.items()]
    command = [*postgres, "-D", str(data), "-p", str(plan.ports["postgres"]), *options]
    return Program("postgres", command, stop_signal="INT")


def _redis(plan: Plan) -> Program:
    # It holds only batch ids, which the dispatcher sends again, so it saves nothing.
    lines = [f"bind {LOOPBACK}", f"port {plan.ports['redis']}", f"requirepass {plan.secrets['redis']}"]
    lines += ['save ""', "set-proc-title no"]
    write_private(home() / "redis.conf", "\n".join(lines))
    return Program("redis", [executable("redis-server"), str(home() / "redis.conf")])


def _minio(plan: Plan) -> Program:
    address = f"--address={LOOPBACK}:{plan.ports['minio']}"
    certificates = f"--certs-dir={home() / 'minio-certs'}"
    environment = {
        "MINIO_ROOT_USER": "icdflow",
        "MINIO_ROOT_PASSWORD": plan.secrets["minio"],
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [executable("minio"), "server", "--quiet", certificates, address, str(home() / "minio")]
    return Program("minio", command, environment)


def _run(command: list[str], given: str = "") -> None:
    done = subprocess.run(command, input=given, capture_output=True, text=True, cwd=home(), check=False)
    if done.returncode:
        cause = " ".join(done.stderr.split())
        raise UserError(f"Postgres could not be set up in {home()}: {cause}")
