"""Gets a usable answer to a question: from memory, or in a few attempts."""

import threading
from collections.abc import Callable
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Protocol

import msgspec

from icd_model.reading.llm.batch_files import BatchFiles
from icd_model.reading.llm.completions import Attempt, Completer, Fault, body_of, key_of
from icd_model.reading.llm.prompts import Question
from icd_model.reading.llm.server import Server, ServerSettings
from icd_model.records.documents import Document
from icd_model.records.readers import ReaderUsage

_ATTEMPTS = 3


class Memory(Protocol):
    """Answers that need not be asked for again. Each belongs to a document. Several threads call it."""

    def recall(self, document: Document, key: str) -> str | None: ...

    def keep(self, document: Document, key: str, answer: str) -> None: ...


class RunMemory(dict[str, str]):
    def recall(self, document: Document, key: str) -> str | None:
        return self.get(key)

    def keep(self, document: Document, key: str, answer: str) -> None:
        self[key] = answer


class Asker:
    """One run's way to whatever answers. It serves every model of the run, and counts for them all."""

    def __init__(
        self,
        connect: Callable[[], Completer] = lambda: Server(ServerSettings.from_environment()),
        memory: Memory | None = None,
        watch: Callable[[ReaderUsage], None] = lambda _: None,
    ) -> None:
        """It does not `connect` until there is something to ask. `watch` is told what `usage` gains."""
        self._connect, self.memory, self._watch = connect, memory, watch
        self._completer: Completer | None = None
        self._pool: ThreadPool | None = None
        self.usage, self._lock = ReaderUsage(), threading.Lock()

    @property
    def completer(self) -> Completer:
        self._completer = self._completer or self._connect()
        return self._completer

    @property
    def is_waiting(self) -> bool:
        """Whether a batch has requests with no answer yet."""
        return isinstance(self._completer, BatchFiles) and bool(self._completer.open)

    def settle(self) -> None:
        if isinstance(self._completer, BatchFiles):
            self._completer.settle()

    def start[T](self, work: Callable[[], T]) -> "AsyncResult[T]":
        """This pool's threads, unlike an executor's, do not keep a stopped program waiting for a server."""
        self._pool = self._pool or ThreadPool(self.completer.at_once)
        return self._pool.apply_async(work)

    def close(self) -> None:
        """Withdraws what has not been sent. It can be used again."""
        if pool := self._pool:
            self._pool = None
            pool.terminate()

    def count(self, **more: int) -> None:
        with self._lock:
            self.usage.add(added := ReaderUsage(**more))
            self._watch(added)

    def ask[T](self, model: str, document: Document, question: Question[T]) -> T | Fault:
        """An answer that is cut off gets more room. One that has the wrong shape is asked for again."""
        key, attempt = key_of(body_of(model, question, Attempt())), Attempt()
        if self.memory is not None and (known := self.memory.recall(document, key)):
            return msgspec.json.decode(known, type=question.answer)
        while True:
            reply = self.completer.complete(body_of(model, question, attempt))
            if reply.fault in {"open", "unavailable"}:
                return reply.fault
            tokens = {"prompt_tokens": reply.prompt_tokens, "answer_tokens": reply.answer_tokens}
            self.count(requests=1, retries=bool(attempt.number), **tokens)
            if not reply.fault and (answer := _decoded(reply.content, question.answer)) is not None:
                if self.memory is not None:
                    self.memory.keep(document, key, msgspec.json.encode(answer).decode())
                return answer
            if reply.fault == "too long" or attempt.number + 1 == _ATTEMPTS:
                return reply.fault or "no answer"
            attempt = Attempt(attempt.number + 1, attempt.room * (2 if reply.fault == "cut off" else 1))


def _decoded[T](content: str, answer: type[T]) -> T | None:
    """A server that enforces no schema may leave thoughts or a fence around the JSON."""
    own = content.rpartition("</think>")[2]
    try:
        return msgspec.json.decode(own[own.find("{") : own.rfind("}") + 1], type=answer)
    except msgspec.DecodeError:
        return None
