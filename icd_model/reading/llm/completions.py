"""OpenAI's chat completions, as far as a reader uses them. A server and batch files both speak them."""

import hashlib
from typing import Any, Literal, NamedTuple, Protocol

import msgspec

from icd_model.reading.llm.prompts import Question, schema_of

type Body = dict[str, Any]
type Fault = Literal["too long", "cut off", "no answer", "unavailable", "open"]
"""`unavailable` has been waited out already. `open` awaits the next run of a batch."""

_ANSWER_TOKENS = 4096
_OF_LENGTH = ("context", "too long", "too large", "maximum", "max_tokens")


class Reply(msgspec.Struct, frozen=True, omit_defaults=True):
    content: str = ""
    fault: Fault | None = None
    prompt_tokens: int = 0
    answer_tokens: int = 0


class Completer(Protocol):
    at_once: int
    """How many requests may be under way."""

    def complete(self, body: Body) -> Reply: ...


class Attempt(NamedTuple):
    number: int = 0
    room: int = 1
    """The answer's, in multiples of the usual."""


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(msgspec.Struct):
    choices: tuple[_Choice]
    usage: _Usage | None = None


def body_of(model: str, question: Question[Any], attempt: Attempt) -> Body:
    """A further attempt samples a little, since the same request would get the same answer."""
    schema = {"name": question.answer.__name__, "strict": True, "schema": schema_of(question.answer)}
    return {
        "model": model,
        "messages": [
            {"role": "system", "content": question.instructions},
            {"role": "user", "content": question.message.encode(errors="replace").decode()},
        ],
        "response_format": {"type": "json_schema", "json_schema": schema},
        "max_tokens": _ANSWER_TOKENS * attempt.room,
        "temperature": 0.3 if attempt.number else 0,
        "seed": attempt.number,
    }


def key_of(body: Body) -> str:
    return hashlib.sha256(msgspec.json.encode(body)).hexdigest()[:32]


def reply_from(status: int, content: bytes) -> Reply:
    """An error's own words may quote the report, so they go no further than this."""
    if status != 200:
        said = content.decode(errors="replace").lower()
        is_long = status == 413 or (status in {400, 422} and any(x in said for x in _OF_LENGTH))
        return Reply(fault="too long" if is_long else "no answer")
    try:
        completion = msgspec.json.decode(content, type=_Completion)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return Reply(fault="no answer")
    [choice], usage = completion.choices, completion.usage or _Usage()
    fault: Fault | None = "cut off" if choice.finish_reason == "length" else None
    return Reply(choice.message.content or "", fault, usage.prompt_tokens, usage.completion_tokens)
