"""Whether each server answers."""

import time
from collections.abc import Callable
from urllib.parse import urlsplit

import httpx
import redis

from icd_model.errors import UserError
from infra.database import connection
from infra.settings import settings
from infra.store import bucket

SERVERS = ("postgres", "redis", "store", "prefect", "console")


def address_of(server: str) -> str:
    """The server's URL, without any password."""
    config = settings()
    urls = (config.database_url, config.redis_url, config.s3_url, config.prefect_ui, config.console_url)
    parts = urlsplit(urls[SERVERS.index(server)])
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def is_healthy(server: str) -> bool:
    config = settings()
    try:
        match server:
            case "postgres":
                with connection():
                    pass
            case "redis":
                with redis.Redis.from_url(config.required("redis_url"), socket_timeout=3) as client:
                    client.ping()
            case "store":
                bucket().check()
            case "prefect":
                return answers(f"{config.required('prefect_url').rstrip('/')}/api/health")
            case _:
                return answers(f"{config.required('console_url').rstrip('/')}/health")
    except (UserError, redis.RedisError):
        return False
    return True


def answers(url: str) -> bool:
    try:
        return httpx.get(url, timeout=5, trust_env=False, verify=url.startswith("https")).is_success
    except httpx.HTTPError:
        return False


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.25)
    return True
