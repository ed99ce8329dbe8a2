"""Where models compute, and on how many cores."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from icd_model.errors import UserError


def choose_device(name: str) -> str:
    """`cpu` or `cuda`, for `auto`, `cpu` or `cuda`."""
    if name == "cpu":
        return name
    if name not in {"auto", "cuda"}:
        raise UserError(f"Unknown device {name!r}. Use auto, cpu or cuda.")
    if cuda_name():
        return "cuda"
    if name == "cuda":
        raise UserError("No CUDA device is available to torch. Use --device cpu.")
    return "cpu"


@cache
def cuda_name() -> str | None:
    """The GPU's, if torch can compute on it. It also lists a card that it has no kernels or no room for."""
    import torch

    try:
        works = torch.cuda.is_available() and torch.ones(2, device="cuda").square().sum().item() == 2
    except RuntimeError:
        return None
    return torch.cuda.get_device_name() if works else None


def allowed_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cores() -> int:
    """Those that this process may use, unless OMP_NUM_THREADS says otherwise."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) else allowed_cores()


def limit_threads(threads: int) -> None:
    """For the whole process: for the libraries that are loaded, and for those that are not yet."""
    os.environ.update(
        dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    )
    ThreadpoolController().limit(limits=threads)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)


@contextmanager
def one_thread() -> Iterator[None]:
    """For small products in numpy, whose threads would only wait for each other."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


_libraries = cache(ThreadpoolController)
