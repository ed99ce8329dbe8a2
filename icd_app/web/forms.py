"""Errors as a form shows them: beside a field, and in the console's words."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from icd_model.errors import Option, UserError

_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z`])")
_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")


@contextmanager
def field(name: str) -> Iterator[None]:
    """A mistake in the block is about this field, unless it names an option of its own."""
    try:
        yield
    except UserError as error:
        error.option = error.option or Option(name)
        raise


def in_console_words(message: str) -> str:
    """Without the sentences that name a command, and with options as forms label them."""
    sentences = [sentence for sentence in _SENTENCE_END.split(message) if "`icdflow " not in sentence]
    return _FLAG.sub(
        lambda flag: f"“{flag[1].replace('-', ' ').capitalize()}”", " ".join(sentences) or message
    )
