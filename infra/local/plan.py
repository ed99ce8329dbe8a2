"""A home's ports and secrets: generated once, and turned into settings."""

import os
import random
import secrets
import socket
from pathlib import Path

import msgspec

from infra.settings import CHOSEN, GENERATED, home, read_settings, settings

LOOPBACK = "127.0.0.1"

_PORTS = ("supervisor", "postgres", "redis", "minio", "prefect", "console", "metrics")
_SECRETS = ("supervisor", "postgres", "redis", "minio", "prefect")
_POINTED_AT_BY = {
    "postgres": "database_url",
    "redis": "redis_url",
    "minio": "s3_url",
    "prefect": "prefect_url",
}
# Below the range of outgoing connections, one of which could take a port while its server restarts.
_PORT_RANGE = (20_000, 32_000)


class Plan(msgspec.Struct):
    ports: dict[str, int]
    secrets: dict[str, str]
    servers: list[str]
    """Those run here: the ones that no setting places elsewhere."""

    def url(self, name: str) -> str:
        return f"http://{LOOPBACK}:{self.ports[name]}"


def read_plan() -> Plan | None:
    path = home() / "stack.json"
    return msgspec.json.decode(path.read_bytes(), type=Plan) if path.exists() else None


def make_plan() -> Plan:
    """The plan for a stack that is about to start. Secrets stay; a port moves only if it has been taken."""
    plan = read_plan() or Plan({}, {name: secrets.token_hex(16) for name in _SECRETS}, [])
    for name in _PORTS:
        port = plan.ports.pop(name, None)
        while port is None or port in plan.ports.values() or not _is_free(port):
            port = random.SystemRandom().randrange(*_PORT_RANGE)
        plan.ports[name] = port
    chosen = read_settings(CHOSEN)
    plan.servers = [name for name, setting in _POINTED_AT_BY.items() if not getattr(chosen, setting)]
    write_private(home() / "stack.json", msgspec.json.encode(plan).decode())
    lines = (f"ICDFLOW_{name}={value}\n" for name, value in _settings_of(plan).items())
    write_private(home() / GENERATED, "".join(lines))
    settings.cache_clear()
    return plan


def write_private(path: Path, content: str) -> None:
    draft = path.with_suffix(".draft")
    with open(draft, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    draft.replace(path)


def _settings_of(plan: Plan) -> dict[str, object]:
    ports, keys = plan.ports, plan.secrets
    by_server = {
        "postgres": {
            "DATABASE_URL": f"postgresql://icdflow:{keys['postgres']}@{LOOPBACK}:{ports['postgres']}/icdflow"
        },
        "redis": {"REDIS_URL": f"redis://:{keys['redis']}@{LOOPBACK}:{ports['redis']}/0"},
        "minio": {"S3_URL": plan.url("minio"), "S3_ACCESS_KEY": "icdflow", "S3_SECRET_KEY": keys["minio"]},
        "prefect": {"PREFECT_URL": plan.url("prefect"), "PREFECT_AUTH": f"admin:{keys['prefect']}"},
    }
    found: dict[str, object] = {"CONSOLE_URL": plan.url("console"), "METRICS_PORT": ports["metrics"]}
    for server in plan.servers:
        found |= by_server[server]
    return found


def _is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True
