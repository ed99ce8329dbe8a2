"""The names of datasets and coders, which also name deployments and stored objects."""

import re
from collections.abc import Sequence

from icd_model.errors import UserError
from icd_service.errors import NotFound

_NAME = re.compile(r"\w[\w .-]{0,62}(?<! )")
_LISTED = 10


def check_name(noun: str, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise UserError(
            f"{name[:70]!r} cannot name a {noun}. "
            "Use up to 63 letters, digits, spaces, dots, dashes and underscores."
        )


def unknown(noun: str, name: str, known: Sequence[str], remedy: str) -> NotFound:
    more = f" and {len(known) - _LISTED} more" if len(known) > _LISTED else ""
    choice = f"Use one of: {', '.join(known[:_LISTED])}{more}." if known else remedy
    return NotFound(f"There is no {noun} named {name[:70]!r}. {choice}")
