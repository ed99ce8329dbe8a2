"""How many children a worker has, and what each computes on. The parent makes no CUDA call."""

import os
import shutil
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    processes: int
    threads: int
    gpus: tuple[str, ...]

    def environment(self, child: int) -> dict[str, str]:
        """What torch reads when a child first imports it."""
        threads = dict.fromkeys(
            ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(self.threads)
        )
        return {**threads, "CUDA_VISIBLE_DEVICES": self.gpus[child % len(self.gpus)] if self.gpus else ""}


def bulk_layout(processes: int | None, gpus: tuple[str, ...]) -> Layout:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = processes or len(gpus) or cores
    return Layout(processes, max(1, cores // processes), gpus)


def visible_gpus() -> tuple[str, ...]:
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return tuple(gpu for gpu in chosen.replace(" ", "").split(",") if gpu not in {"", "-1"})
    if not shutil.which("nvidia-smi"):
        return ()
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    return tuple(listing.stdout.split()) if listing.returncode == 0 else ()
