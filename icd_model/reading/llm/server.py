"""A server of chat completions. Its address and key come from the environment alone."""

import logging
import os
import socket
import time
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

import msgspec

from icd_model.errors import ReaderError
from icd_model.reading.llm.completions import Body, Reply, reply_from

_BUSY = {408, 429, 502, 503, 504}
_LONGEST_PAUSE = 15


class ServerSettings(msgspec.Struct, frozen=True):
    """Each is the variable `ICDFLOW_READER_` with its name in capitals."""

    url: str = ""
    key: str = ""
    requests: int = 32
    """How many a process sends at once."""
    seconds: float = 300
    """The wait for one answer."""
    patience: float = 600
    """How many seconds a server that is down or busy is waited for."""

    @classmethod
    def from_environment(cls) -> Self:
        given = {x: y for x in cls.__struct_fields__ if (y := os.environ.get(f"ICDFLOW_READER_{x.upper()}"))}
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            name = str(error).rpartition(".")[2].strip("`").upper()
            raise ReaderError(f"ICDFLOW_READER_{name} must be a number.") from None

    def __repr__(self) -> str:
        return "ServerSettings(...)"


class Server:
    def __init__(self, settings: ServerSettings, awaits_first: bool = False) -> None:
        """Unless it `awaits_first`, a server that has never answered is taken for a wrong address."""
        if not settings.url:
            raise ReaderError(
                "A reader needs a server. Set ICDFLOW_READER_URL, such as http://127.0.0.1:8001/v1."
            )
        check_address(settings.url)
        import openai

        # At the level that OPENAI_LOG can set, the client logs whole requests.
        logging.getLogger("openai").setLevel(logging.WARNING)
        # A proxy or a redirection could take plain text to where the address was not checked.
        is_secure = settings.url.lower().startswith("https:")
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=is_secure)
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key=settings.key or "none",
            timeout=openai.Timeout(settings.seconds, connect=10),
            max_retries=0,
            http_client=http,
        )
        self.at_once, self._settings, self._is_known = max(settings.requests, 1), settings, awaits_first
        self.down_since: float | None = None

    def complete(self, body: Body) -> Reply:
        """Once an outage has outlasted the patience, each request is tried once, until one is answered."""
        started, pause = time.monotonic(), 0.25
        while isinstance(outcome := self._try(body), float):
            self.down_since = self.down_since or time.monotonic()
            left = min(started, self.down_since) + self._settings.patience - time.monotonic()
            if left <= 0:
                return Reply(fault="unavailable")
            time.sleep(min(max(pause, outcome), left))
            pause = min(2 * pause, _LONGEST_PAUSE)
        self._is_known, self.down_since = True, None
        return outcome

    def _try(self, body: Body) -> Reply | float:
        """The reply, or the seconds that a server which is down or busy asks for."""
        import openai

        try:
            if not check_address(self._settings.url):
                return self._unreachable()
            response = self._client.chat.completions.with_raw_response.create(**body).http_response
        except openai.APIConnectionError as error:
            is_slow = type(error.__cause__).__name__ == "ReadTimeout"
            return Reply(fault="no answer") if is_slow else self._unreachable()
        except openai.APIStatusError as error:
            response = error.response
        if (status := response.status_code) in _BUSY:
            asked = response.headers.get("retry-after", "")
            return float(asked) if asked.isdecimal() else 0.0
        if status in {401, 403}:
            raise ReaderError("The reader's server refuses the key. Check ICDFLOW_READER_KEY.")
        if status in {404, 405} or 300 <= status < 400:
            raise ReaderError(
                f"The reader's server does not serve {body['model']} at that address (HTTP {status}). "
                "Check the name, and ICDFLOW_READER_URL, which mostly ends in /v1."
            )
        return reply_from(status, response.content)

    def _unreachable(self) -> float:
        if not self._is_known:
            raise ReaderError(
                "The reader's server cannot be reached. Check ICDFLOW_READER_URL, and that it runs."
            )
        return 0.0


def check_address(url: str) -> bool:
    """Refuses plain HTTP beyond loopback and private networks. False if the host's name is not known now."""
    try:
        parts = urlsplit(url)
        host, port, scheme = parts.hostname, parts.port, parts.scheme
    except ValueError:
        host, port, scheme = None, None, ""
    if not host or scheme not in {"http", "https"}:
        raise ReaderError("ICDFLOW_READER_URL must be an address such as http://127.0.0.1:8001/v1.")
    if scheme == "https":
        return True
    try:
        addresses = [ip_address(x[4][0]) for x in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return False
    if not all(x.is_private and not x.is_link_local for x in addresses):
        raise ReaderError(
            "ICDFLOW_READER_URL would send patients' text in plain HTTP beyond a private network. Use https."
        )
    return True
