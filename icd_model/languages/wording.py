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
    GRAVE_OPEN_FRACTURE = auto()
    UNCONSCIOUS = auto()
    LEFT_HANDED = auto()
    RESIDUAL = auto()
    UNRELATED = auto()
    """Stands before what is said not to be the cause."""
    FROM = auto()
    """Blames a drug only where it follows the name of a finding."""
    LONG_TERM = auto()
    OVERDOSE = auto()
    INTENTIONAL = auto()
    UNDERDOSED = auto()
    POSTOPERATIVE = auto()
    REMEDY = auto()
    """Stands between a disease and the device that treats it."""
    BILE_DUCT = auto()
    PATHOLOGY = auto()
    AFTERCARE = auto()
    RESOLVED = auto()
    SCREENING = auto()
    COLONOSCOPY = auto()
    MAMMOGRAM = auto()
    PREGNANT = auto()
    """The patient is so now, which `PREGNANCY` does not show."""
    MOTHER = auto()
    """Introduces a pregnant woman. The next two introduce a newborn, and anyone older."""
    NEONATE = auto()
    OLDER = auto()
    DELIVERED = auto()
    STILLBORN = auto()
    TWINS = auto()
    TERM = auto()
    VAGINAL = auto()
    CESAREAN = auto()
    ARRIVED = auto()
    """A newborn came from home or from another hospital."""


class Wording(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """But for `qualifiers`, each is a list of phrases."""

    implied: str = ""
    """Words of a code's title that hold unless the text says otherwise."""
    trimesters: str = ""
    childbirth: str = ""
    """This and the trimesters are as the titles of obstetric codes have them."""
    qualifiers: str = "(?!)"
    """Patterns for the words on a certificate that name no cause: degree, course, side and time."""
    asserting: str = ""
    """Words that stand shortly before a condition that the patient has."""
    planning: str = ""
    """Words that show a sentence to be about what will be done, or was discussed."""
    ordinary: str = ""
    """Words of everyday dictation, which name no condition unless a wording has them all."""
    missing: dict[str, str] = {}
    """For each detail, the words by which a title leaves it unspecified."""
    markers: dict[Marker, str] = {}
    stated: dict[str, str] = {}
    """For a code, phrases that need no heading. A rule takes them if the report is of the code's family."""
    devices: dict[str, str] = {}
    faults: dict[str, str] = {}
    """These two are by their names in `guidelines.toml`. A fault's phrases are single words."""


@cache
def wording_of(language: str) -> Wording:
    return read_settings(language, "reading.toml", Wording)
