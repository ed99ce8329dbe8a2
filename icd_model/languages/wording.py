"""The words by which reports and certificates give a finding's details, from a language's `reading.toml`."""

from enum import StrEnum, auto
from functools import cache

import msgspec

from icd_model.languages.folders import read_settings


class Marker(StrEnum):
    """What a phrase says of the finding beside it, or of the whole report."""

    PREGNANCY = auto()
    NEWBORN = auto()
    TRAUMA = auto()
    NO_DIAGNOSIS = auto()
    """Shows that a statement in a list of diagnoses gives none."""
    WEEKS = auto()
    BODY_MASS = auto()
    ADMITTED = auto()
    """Leads to the reason for an admission."""
    TREATED = auto()
    """A disease is still there, though it is called a history."""
    CURED = auto()
    PLANNED = auto()
    """An operation is of this stay, or still to come."""
    SPREAD = auto()
    TOWARD = auto()
    TYPE_2 = auto()
    ALLERGIC = auto()
    TAKING = auto()
    CAUSED = auto()
    """Stands before a drug that did harm, and the next stands after it."""
    CAUSING = auto()
    SEQUELA = auto()
    NONUNION = auto()
    MALUNION = auto()
    DELAYED_HEALING = auto()
    OPEN_FRACTURE = auto()
    FOLLOW_UP = auto()


class Wording(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """But for `qualifiers`, each is a list of phrases."""

    implied: str = ""
    """Words of a code's title that hold unless the text says otherwise."""
    trimesters: str = ""
    qualifiers: str = "(?!)"
    """Patterns for the words on a certificate that name no cause: degree, course, side and time."""
    missing: dict[str, str] = {}
    """For each detail, the words by which a title leaves it unspecified."""
    markers: dict[Marker, str] = {}


@cache
def wording_of(language: str) -> Wording:
    return read_settings(language, "reading.toml", Wording)
