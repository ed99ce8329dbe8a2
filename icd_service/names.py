"""The names of datasets and coders, which also name deployments and stored objects, and lists in messages."""

import re
from collections.abc import Sequence

from icd_model.errors import UserError
from icd_service.errors import NotFound

UPLOAD_NAME = "upload-[0-9a-f]{12}"
"""The pattern of the datasets that submitted files get for themselves."""

_NAME = re.compile(r"\w[\w .-]{0,62}(?<! )")
_LISTED = 10


def check_name(noun: str, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise UserError(
            f"{name[:70]!r} cannot name a {noun}. "
            "Use up to 63 letters, digits, spaces, dots, dashes and underscores."
        )


def unknown(noun: str, name: str, known: Sequence[str], remedy: str) -> NotFound:
    choice = f"Use one of: {some_of(known)}." if known else remedy
    return NotFound(f"There is no {noun} named {name[:70]!r}. {choice}")


def some_of(names: Sequence[object]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(map(str, names[:_LISTED])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
