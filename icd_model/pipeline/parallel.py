"""Coding on several cores, in processes that share the model which their parent has loaded."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from functools import cache
from itertools import chain, islice
from typing import Any

import msgspec
import numpy as np

from icd_model.errors import Option, UserError
from icd_model.models.devices import limit_threads
from icd_model.records.documents import Document

_LARGE_BLOCK = 30 << 20
type _Code[T] = Callable[[Sequence[Document]], list[T]]

_inherited: list[_Code[Any]] = []


def code_batches[T](
    code: _Code[T], batches: Iterable[list[Document]], processes: int, kind: type[T]
) -> Iterator[tuple[Document, T]]:
    """In order, holding a batch or two for each process. Only Linux can share the model safely."""
    _keep_freed_memory()
    batches = iter(batches)
    first = list(islice(batches, processes if sys.platform == "linux" else 1))
    if len(first) > 1:
        from multiprocessing import current_process

        if not current_process().daemon:
            yield from _in_children(code, first, batches, kind)
            return
    for batch in chain(first, batches):
        yield from zip(batch, code(batch), strict=True)


@cache
def _keep_freed_memory() -> None:
    """Once glibc has seen a large block freed, it stops giving each batch's arrays back to the system."""
    np.empty(_LARGE_BLOCK, np.uint8)


def _in_children[T](
    code: _Code[T], first: list[list[Document]], rest: Iterator[list[Document]], kind: type[T]
) -> Iterator[tuple[Document, T]]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    code(first[0][:1])  # What a first document loads is then loaded once, and shared.
    pool = ProcessPoolExecutor(len(first), get_context("fork"), _start_child, (code,))
    waiting: deque[tuple[list[Document], Future[bytes]]] = deque()
    try:
        for batch in chain(first, rest):
            waiting.append((batch, pool.submit(_code, batch)))
            if len(waiting) > len(first) + 1:
                yield from _finished(*waiting.popleft(), kind)
        while waiting:
            yield from _finished(*waiting.popleft(), kind)
    except BrokenExecutor:
        raise UserError(
            "A process that was coding died, perhaps for want of memory. Lower ", Option("threads"), "."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _finished[T](
    batch: list[Document], encoded: Future[bytes], kind: type[T]
) -> Iterator[tuple[Document, T]]:
    return zip(batch, msgspec.msgpack.decode(encoded.result(), type=list[kind]), strict=True)  # type: ignore[valid-type]


def _start_child(code: _Code[Any]) -> None:
    from multiprocessing import parent_process

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    limit_threads(1)
    _inherited.append(code)


def _code(batch: list[Document]) -> bytes:
    return msgspec.msgpack.encode(_inherited[0](batch))
