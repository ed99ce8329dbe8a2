"""Creating the databases and bringing their tables up to date."""

from importlib.resources import files

from alembic import command
from alembic.config import Config
from sqlalchemy import URL, Connection, text

from infra.database import connection, engine, lock, transaction


def alembic_config(opened: Connection) -> Config:
    config = Config(attributes={"connection": opened})
    config.set_main_option("script_location", str(files("infra") / "migrations").replace("%", "%%"))
    return config


def migrate() -> None:
    with transaction() as session:
        lock(session, "migrate")
        command.upgrade(alembic_config(session.connection()), "head")


def prefect_database() -> URL:
    """Prefect's own database, beside the service's. It is created if it is missing."""
    name = f"{engine().url.database}_prefect"
    with connection() as opened:
        if not opened.scalar(text("SELECT 1 FROM pg_database WHERE datname = :name"), {"name": name}):
            opened.execute(text(f"CREATE DATABASE {opened.dialect.identifier_preparer.quote(name)}"))
    return engine().url.set(drivername="postgresql+asyncpg", database=name)
