"""The CPU time and memory of a command, and of the local stack's programs."""

import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Event, Thread
from typing import Self

import psutil

from infra.local.plan import read_plan
from infra.local.supervision import Supervisor

_MEGABYTE = 2**20


def run_measured(command: Sequence[str]) -> tuple[float, int]:
    """The command's seconds and peak megabytes."""
    started, peak = time.monotonic(), 0
    with psutil.Popen(command) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.monotonic() - started, peak // _MEGABYTE


class Usage:
    """Each program's CPU seconds in a block, with its children's, and its largest unshared memory."""

    def __init__(self) -> None:
        plan = read_plan()
        assert plan is not None
        self._programs = {name: psutil.Process(x["pid"]) for name, x in Supervisor(plan).programs().items()}
        self._ended = Event()
        self._sampler = Thread(target=self._sample)
        self.seconds: dict[str, float] = {}
        self.megabytes = dict.fromkeys(self._programs, 0)
        self.together = 0
        """The megabytes of all the processes, counting once what they share."""

    def __enter__(self) -> Self:
        self.seconds = {name: -_cpu_seconds(program) for name, program in self._programs.items()}
        self._sampler.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        self._sampler.join()
        for name, program in self._programs.items():
            self.seconds[name] += _cpu_seconds(program)

    def _sample(self) -> None:
        while True:
            together = 0
            for name, program in self._programs.items():
                for process in (program, *program.children()):
                    with suppress(psutil.NoSuchProcess):
                        memory = process.memory_full_info()
                        own, together = memory.uss, together + memory.pss
                        self.megabytes[name] = max(self.megabytes[name], own // _MEGABYTE)
            self.together = max(self.together, together // _MEGABYTE)
            if self._ended.is_set():
                return
            # Each look takes a tenth of a second from the cores that are being timed.
            self._ended.wait(15)


def _cpu_seconds(program: psutil.Process) -> float:
    total = 0.0
    for process in (program, *program.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
