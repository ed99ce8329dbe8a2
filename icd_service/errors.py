"""The users' errors that the API tells apart, and the option that an error is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from icd_model.errors import Option, UserError


class NotFound(UserError):
    """No dataset, coder, version, job or document has that name."""


class Conflict(UserError):
    """The request is sound, but what is stored does not allow it now."""


@contextmanager
def about(option: str) -> Iterator[None]:
    """A mistake in the block is about this option or field, unless it names one of its own."""
    try:
        yield
    except UserError as error:
        error.option = error.option or Option(option)
        raise
