"""Settings: `ICDFLOW_*` variables, then the home's settings.env, then what `up` generated."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from icd_model.errors import UserError

GENERATED = "local.env"
CHOSEN = "settings.env"
SCRATCH = "scratch"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ICDFLOW_", env_ignore_empty=True, extra="ignore")

    database_url: str = Field("", repr=False)
    redis_url: str = Field("", repr=False)
    s3_url: str = ""
    s3_access_key: str = ""
    s3_secret_key: str = Field("", repr=False)
    s3_bucket: str = "icdflow"
    s3_region: str = "us-east-1"
    prefect_url: str = ""
    """The Prefect server, without `/api`."""
    prefect_auth: str = Field("", repr=False)
    """`user:password`."""
    prefect_public_url: str = ""
    """Where browsers reach Prefect, if not at `prefect_url`."""
    console_url: str = ""
    upload_megabytes: int = Field(200, ge=1)
    """The largest file that the console and the API take."""
    metrics_host: str = "127.0.0.1"
    metrics_port: int = Field(9464, ge=1, le=65535)

    reader_url: str = Field("", repr=False)
    """This and the next four are those of the library's `ServerSettings`, which has their defaults."""
    reader_key: str = Field("", repr=False)
    reader_requests: int | None = Field(None, ge=1)
    reader_seconds: float | None = Field(None, gt=0)
    reader_patience: float | None = Field(None, ge=0)

    device: Literal["auto", "cpu", "cuda"] = "auto"
    worker_processes: int | None = Field(None, ge=1)
    """By default one for each core."""
    worker_models: int = Field(8, ge=1)
    """How many models a worker's process keeps loaded."""
    batch_characters: int = Field(500_000, ge=1)
    batch_seconds: int = Field(600, ge=1)
    """A batch that takes longer is stopped and split."""
    lease_seconds: float = Field(30, ge=1)
    """How long a worker may stay silent before its batch goes to another."""
    settle_seconds: float = Field(30, ge=0)
    """How long a watched file must have stayed unchanged before it is taken."""

    def required(self, name: str) -> str:
        value: str = getattr(self, name)
        if not value:
            raise UserError(
                f"No service is set up in {home()}. Run `icdflow up`, or set ICDFLOW_{name.upper()}."
            )
        return value

    @property
    def prefect_ui(self) -> str:
        return (self.prefect_public_url or self.prefect_url).rstrip("/")


def home() -> Path:
    """The folder of all local state."""
    return Path(os.environ.get("ICDFLOW_HOME") or "~/.icdflow").expanduser().resolve()


@contextmanager
def scratch() -> Iterator[Path]:
    """A private folder for patient data in passing. It lies in the home, on whatever disk protects that."""
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    (home() / SCRATCH).mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home() / SCRATCH) as folder:
        yield Path(folder)


def read_settings(*files: str) -> Settings:
    try:
        return Settings(_env_file=[home() / name for name in files])  # type: ignore[call-arg]
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"ICDFLOW_{str(first['loc'][0]).upper()} is wrong: {first['msg']}.") from None


@cache
def settings() -> Settings:
    return read_settings(GENERATED, CHOSEN)
