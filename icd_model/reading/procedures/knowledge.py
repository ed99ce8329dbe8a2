"""The records of `knowledge.toml`.

>>> fits("0D..8 0[BT]J", "0DB68ZX"), fits("0D..8 0[BT]J", "0DB60ZX")
(True, False)
"""

import re
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

REACHES = ("clause", "title", "note", "report")


class _Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    section: str = ""
    """That of the guidelines."""


class _Values(_Record, frozen=True, kw_only=True):
    """Each axis has the characters that it may take, the likeliest first."""

    approach: str = ""
    device: str = ""
    qualifier: str = ""
    code: str = ""
    """A whole code, in place of them."""


class Action(_Values, frozen=True):
    beside: str = ""
    """A group of words that must stand with the verb."""
    operations: str = ""
    systems: str = ""
    """The body systems that it prefers, or the `only` ones that it has."""
    only: bool = False
    part: str = ""
    """The body part, if none is named."""
    named_part: bool = False
    """Whether the verb is too common to take its body part from the diagnoses."""


class Verb(_Record, frozen=True):
    actions: tuple[Action, ...] = ()
    narrated: bool = False
    """Whether it tells of an operation even in the middle of a story."""
    only_listed: bool = False
    """Whether not even its compounds do."""
    telling: bool = False
    """Whether a story may give its body part in another sentence."""
    needs: str = ""
    """Groups of words, one of which must stand near it or in the diagnoses, for a story to tell of it."""
    subordinate: bool = False
    """Whether, beside a named operation and with no body part of its own, it only tells how that was done."""
    samples: bool = False
    """Whether it may stand before a list of sites, or in a list before one site."""
    takes_out: bool = False
    joins: bool = False
    """Whether a compound of it with two body parts is an anastomosis, which has no code of its own."""
    has_a_donor: bool = False
    """Whether it may name the site that a graft is taken from."""
    is_a_thing: bool = False
    """Whether its word also names a device, which may be taken out."""


class Choice(_Values, frozen=True):
    said: str
    codes: str
    unless: str = ""
    within: Literal["clause", "title", "note", "report"] = "title"
    overrules: bool = False
    """Whether the words count as the procedure's own, wherever in the note they stand."""
    operation: str = ""


class Further(_Record, frozen=True):
    said: str
    codes: str
    code: str
    beside: str = ""
    """A group of words that must stand in the same sentence."""
    varies: Literal["", "approach", "device"] = ""
    """The one axis of its code that the note's words may change."""


class Implied(_Record, frozen=True):
    said: str
    """Groups of words, all of which the story must have."""
    code: str
    unless: str
    """The codes which show that the report has named it."""


class Wider(_Record, frozen=True):
    parts: str
    to: str


class Reached(_Record, frozen=True):
    parts: str
    approach: str


class Family(_Record, frozen=True):
    parts: str
    general: str = ""
    codes: str = ""
    """If given, the only operations that it is for."""


class ThroughScope(_Record, frozen=True):
    codes: str
    verbs: str
    systems: str
    sign: str = ""
    """A group of words that shows where the title's excision was, if no verb of the steps does."""


class Knowledge(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    only_if_listed: str
    even_if_told: str
    paired: str
    verbs: dict[str, Verb]
    wider: list[Wider]
    reached: list[Reached]
    families: list[Family]
    through_scopes: list[ThroughScope]
    choices: list[Choice]
    further: list[Further]
    implied: list[Implied]


_NO_VERB = Verb()


@cache
def knowledge() -> Knowledge:
    return msgspec.toml.decode((files(__package__) / "knowledge.toml").read_bytes(), type=Knowledge)


def verb_of(name: str) -> Verb:
    return knowledge().verbs.get(name, _NO_VERB)


def is_general(part: str) -> bool:
    return any(fits(x.general, part) for x in knowledge().families if not x.codes)


def fits(patterns: str, code: str) -> bool:
    """Whether a code, or a body part, starts as one of the patterns does."""
    return _compiled(patterns).match(code) is not None


@cache
def _compiled(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()) or "(?!)")
