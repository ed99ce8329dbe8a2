"""A procedure's code while its axes are being chosen."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self


@dataclass(slots=True)
class Draft:
    code: str
    """Always a row of the table."""
    words: range
    """With the next two, places among the report's words."""
    clause: range
    statement: range
    is_listed: bool
    """Whether the statement is a title, and not a sentence of the story."""
    is_named: bool = False
    """Whether the vocabulary has the operation, or else it was built from a verb and a body part."""
    stated: set[int] = field(default_factory=set)
    """The axes that the report's own words have settled."""
    side: str | None = None
    rivals: tuple[str, ...] = ()

    def with_code(self, code: str, stated: Iterable[int] = (), rivals: Iterable[str] = ()) -> Self:
        return replace(self, code=code, stated=set(stated), rivals=tuple(rivals))
