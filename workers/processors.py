"""How many children a worker has, and what each computes on. The parent makes no CUDA call."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from typing import NamedTuple

from icd_model.models.devices import allowed_cores

_TRY_CUDA = "from icd_model.models.devices import cuda_name; print(cuda_name() or '')"
_TRYING_SECONDS = 120


class Gpu(NamedTuple):
    id: str
    """As CUDA_VISIBLE_DEVICES takes it."""
    name: str


@dataclass(frozen=True)
class Layout:
    processes: int
    threads: int
    gpus: tuple[Gpu, ...]

    @property
    def device(self) -> str:
        return f"cuda: {', '.join(gpu.name for gpu in self.gpus)}" if self.gpus else "cpu"

    def gpu_of(self, child: int) -> str:
        return self.gpus[child % len(self.gpus)].id if self.gpus else ""


def bulk_layout(processes: int | None, gpus: tuple[Gpu, ...]) -> Layout:
    """A child a core, since even a model that gains from a GPU does most of its work on one."""
    processes = processes or allowed_cores()
    return Layout(processes, max(1, allowed_cores() // processes), gpus)


def usable_gpus() -> tuple[Gpu, ...]:
    """Those that torch can compute on, each tried in a process of its own."""
    return tuple(Gpu(gpu, name) for gpu in _listed_gpus() if (name := _tried(gpu)))


def _listed_gpus() -> list[str]:
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in chosen.replace(" ", "").split(",") if gpu not in {"", "-1"}]
    if not shutil.which("nvidia-smi"):
        return []
    return _output(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], {}).split()


def _tried(gpu: str) -> str:
    return _output([sys.executable, "-c", _TRY_CUDA], {"CUDA_VISIBLE_DEVICES": gpu}).strip()


def _output(command: list[str], environment: dict[str, str]) -> str:
    try:
        return subprocess.check_output(
            command,
            env=os.environ | environment,
            text=True,
            stderr=subprocess.DEVNULL,
            timeout=_TRYING_SECONDS,
        )
    except subprocess.SubprocessError:
        return ""
