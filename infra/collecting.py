"""Collecting garbage seldom. `python -m infra.collecting MODULE ...` runs another program's module so."""

import atexit
import gc
import runpy
import sys


def collect_seldom() -> None:
    """Imports and coding make millions of objects and hardly a cycle, so collections find nothing."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def module_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", "infra.collecting", module, *arguments]


if __name__ == "__main__":
    collect_seldom()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
