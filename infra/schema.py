"""Creating the databases and bringing their tables up to date."""

import ssl
from importlib.resources import files

from alembic import command
from alembic.config import Config
from psycopg.pq import Conninfo
from sqlalchemy import URL, Connection, text

from infra.database import connection, engine, lock, transaction

_ADDRESS = {"host", "port", "user", "password"}


def alembic_config(opened: Connection) -> Config:
    config = Config(attributes={"connection": opened})
    config.set_main_option("script_location", str(files("infra") / "migrations").replace("%", "%%"))
    return config


def migrate() -> None:
    with transaction() as session:
        lock(session, "migrate")
        command.upgrade(alembic_config(session.connection()), "head")


def create_prefect_database() -> None:
    name = prefect_database().database or ""
    with connection() as opened:
        if not opened.scalar(text("SELECT 1 FROM pg_database WHERE datname = :name"), {"name": name}):
            opened.execute(text(f"CREATE DATABASE {opened.dialect.identifier_preparer.quote(name)}"))


def prefect_database() -> URL:
    """Prefect's own database, beside the service's. Its driver refuses libpq's options in a URL."""
    url = engine().url
    address = {name: value for name, value in url.query.items() if name in _ADDRESS}
    return url.set(drivername="postgresql+asyncpg", database=f"{url.database}_prefect", query=address)


def connection_variables() -> dict[str, str]:
    """The URL's options, such as `sslmode`, as the PG* variables that Prefect's driver reads instead."""
    names = {x.keyword.decode(): x.envvar.decode() for x in Conninfo.get_defaults() if x.envvar}
    options = engine().url.normalized_query
    variables = {names[x]: values[-1] for x, values in options.items() if x in names and x not in _ADDRESS}
    if variables.get("PGSSLROOTCERT") == "system":
        variables = {"PGSSLMODE": "verify-full", **variables}
        variables["PGSSLROOTCERT"] = ssl.get_default_verify_paths().cafile or ""
    return variables
