"""Requests and their answers as files, for a cluster that runs them in batches."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from icd_model.errors import RequestsWaiting, UserError
from icd_model.reading.llm.completions import Body, Reply, key_of, reply_from

REQUESTS, RESPONSES = "requests.jsonl", "responses*.jsonl"
_KEPT = "answered.jsonl"
"""What earlier runs have read, so that a file of responses may be overwritten by the next."""


class _Response(msgspec.Struct):
    status_code: int = 200
    body: msgspec.Raw = msgspec.Raw(b"null")


class _Line(msgspec.Struct):
    custom_id: str
    response: _Response | None = None
    error: msgspec.Raw = msgspec.Raw(b"null")

    @property
    def reply(self) -> Reply:
        if self.response is None or bytes(self.response.body) == b"null":
            return reply_from(400, bytes(self.error))
        return reply_from(self.response.status_code, bytes(self.response.body))


class BatchFiles:
    at_once = 1

    def __init__(self, folder: Path) -> None:
        self._folder, self.open = folder, dict[str, Body]()
        self._replies = dict(_lines_of([folder / _KEPT], tuple[str, Reply]))
        for line in _lines_of(sorted(folder.glob(RESPONSES)), _Line):
            if self._replies.get(line.custom_id, Reply(fault="open")).fault:
                self._replies[line.custom_id] = line.reply

    def complete(self, body: Body) -> Reply:
        if (key := key_of(body)) not in self._replies:
            self.open[key] = body
        return self._replies.get(key, Reply(fault="open"))

    def settle(self) -> None:
        """Raises, having written the requests, if any has no answer yet."""
        requests = self._folder / REQUESTS
        if not self.open:
            requests.unlink(missing_ok=True)
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write(self._folder / _KEPT, self._replies.items())
        _write(
            requests,
            (
                {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body}
                for key, body in self.open.items()
            ),
        )
        raise RequestsWaiting(
            f"{len(self.open):,} requests wait in {requests}. Have them answered into "
            f"{self._folder / RESPONSES}, and run this again. These files hold patients' text."
        )


def _lines_of[T](paths: Iterable[Path], kind: type[T]) -> Iterator[T]:
    """A last line that a stopped run left unfinished counts as no answer."""
    decoder = msgspec.json.Decoder(kind)
    for path in filter(Path.is_file, paths):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                try:
                    yield from [decoder.decode(line)] if line.strip() else ()
                except msgspec.DecodeError:
                    if line.endswith("\n") or number == 1:
                        raise UserError(
                            f"{path}, line {number}: this is not a response of a batch. Each line must be "
                            "JSON in UTF-8, with `custom_id` and `response.body`."
                        ) from None


def _write(path: Path, records: Iterable[object]) -> None:
    draft = path.with_suffix(".draft")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(msgspec.json.encode(x) + b"\n" for x in records)
    draft.replace(path)
