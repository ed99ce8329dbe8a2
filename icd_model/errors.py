"""The error that a user can put right."""

from collections.abc import Callable


class Option(str):
    """The name of an option within a message, as Python spells it: `text_column`."""

    __slots__ = ()


def as_flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


class UserError(Exception):
    """One line that names the cause and the remedy.

    The message is printed, logged and stored as it is, so it never holds clinical text. It is given in
    parts, and a part that is an `Option` is named as each interface names it:

    >>> error = UserError("Two columns could be the text. Name one with ", Option("text_column"), ".")
    >>> error.option, str(error)
    ('text_column', 'Two columns could be the text. Name one with --text-column.')
    """

    def __init__(self, *parts: str) -> None:
        super().__init__(*parts)
        self.option = next((part for part in parts if isinstance(part, Option)), None)
        """The option that would put it right, if there is one."""

    def worded(self, name_of: Callable[[str], str]) -> str:
        return "".join(name_of(part) if isinstance(part, Option) else part for part in self.args)

    def __str__(self) -> str:
        return self.worded(as_flag)


class ReaderError(UserError):
    """One of a language model's that no document causes, such as a wrong key."""


class RequestsWaiting(UserError):
    """Not a mistake: a run with batch files goes on when it is started again with their answers."""
