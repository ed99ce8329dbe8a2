"""An entry is one thing that a hospital's system said of a note or of a stay, in whatever format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple
from unicodedata import normalize

import msgspec
from msgspec.structs import replace

from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.problems import BadRowError, Problems
from icd_model.records.documents import Label, Sex
from icd_model.records.stays import NoteKind, NoteSection, Stay

type Action = Literal["add", "append", "replace", "cancel", "update", "reopen"]
"""The last two are about the stay alone. `reopen` also takes back its discharge."""

LONGEST_ID = 200
_NO_STAY = Stay()
_TIME = re.compile(
    r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ]?(\d\d)(?::?(\d\d)(?::?(\d\d)(\.\d{1,6})?\d*)?)?)?(?:([+-]\d\d):?(\d\d))?"
)
_SEXES: dict[str, Sex | None] = {
    **{"m": "male", "male": "male", "f": "female", "female": "female"},
    **dict.fromkeys(["", "u", "un", "o", "a", "n", "x", "unknown", "other"]),
}
_A_YEAR = timedelta(365.25)


class Body(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str = ""
    sections: tuple[NoteSection, ...] = ()
    scanned: bool = False


_NO_BODY = Body()


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The service stores these, so no field may name or number the patient."""

    action: Action
    stay: str = ""
    details: Stay = _NO_STAY
    note: str = ""
    sender: str = ""
    """Whose numbering the note's id is in."""
    series: str = ""
    """An id that all versions of the note share, where each has an id of its own."""
    aliases: tuple[str, ...] = ()
    parent: str = ""
    """The other note that this one adds to or replaces."""
    version: int = 0
    sent: datetime | None = None
    """In UTC where the zone is known. It orders what is said of one note."""
    date: datetime | None = None
    title: str = ""
    kind: NoteKind = "other"
    resource: str = ""
    body: Body = _NO_BODY
    sex: Sex | None = None
    age: float | None = None
    """At `date`."""
    labels: tuple[Label, ...] = ()
    principal: str | None = None
    cells: dict[str, str] = {}
    home: str = ""
    """The id of the document that it was filed in."""

    @property
    def names(self) -> list[str]:
        """All by which another entry may mean its note."""
        return [x for x in (self.note, self.series, *self.aliases) if x]

    @property
    def targets(self) -> list[str]:
        """The names of the notes that it is about."""
        return [x for x in (self.note, self.series, self.parent) if x]

    @property
    def born(self) -> float | None:
        """In years from 2000, to tell two patients apart."""
        if self.age is None or self.date is None:
            return None
        return (self.date - datetime(2000, 1, 1)) / _A_YEAR - self.age


class Arrival(NamedTuple):
    """An entry as it was read, with what serves only while its input is open."""

    where: str
    entry: Entry
    patient: tuple[str, ...] = ()
    """The patient's numbers."""
    numbered_by: str = ""


def _checked(entry: Entry) -> Entry:
    if any(len(x) > LONGEST_ID or not x.isprintable() for x in (entry.stay, entry.parent, *entry.names)):
        raise BadRowError(f"an id is not of up to {LONGEST_ID} printable characters. Correct it.")
    return entry


def local_time(written: str) -> datetime | None:
    """As the hospital's clock showed it, from HL7's or ISO's spelling. A year or a month alone is none."""
    if match := _TIME.match(written.strip()):
        year, month, day, hour, minute, second = (int(x or 0) for x in match.groups()[:6])
        with suppress(ValueError):
            moment = datetime(year, month, day, hour, minute, second, int(float(match[7] or 0) * 1e6))
            return moment if 1800 < year < 2200 else None
    return None


def universal_time(written: str) -> datetime | None:
    if not (moment := local_time(written)) or not (match := _TIME.match(written.strip())) or not match[8]:
        return moment
    offset = timedelta(hours=int(match[8]), minutes=int(match[8][0] + match[9]))
    return (moment.replace(tzinfo=UTC) - offset).replace(tzinfo=None)


def first_time(account: InputAccount, where: str, *written: str) -> datetime | None:
    """The first that can be read. The account counts one that is written and cannot."""
    for each in filter(None, written):
        if moment := local_time(each):
            return moment
        account.misread("date unreadable", where)
    return None


def of_patient(entry: Entry, sex: str, birth: str, account: InputAccount, where: str) -> Entry:
    """With the sex and the age. The birth date serves for nothing else."""
    if sex.strip().lower() not in _SEXES:
        account.misread("sex unknown or ambiguous", where)
    age, born = None, first_time(account, where, birth)
    if entry.date and born and born.date() <= entry.date.date():
        age = round((entry.date.date() - born.date()) / _A_YEAR, 3)
    return _checked(replace(entry, sex=_SEXES.get(sex.strip().lower()), age=age))


def short(written: str) -> str:
    """A title, a service or the like, on one line."""
    return " ".join("".join(x if x.isprintable() else " " for x in normalize("NFC", written[:200])).split())[
        :60
    ]


@contextmanager
def at_fault(problems: Problems, where: str) -> Iterator[None]:
    """Gives its place to whatever is wrong with one message."""
    try:
        yield
    except UserError as error:
        cause, *rest = error.args
        problems.add(where, BadRowError(cause.removeprefix(f"{where}: "), *rest))
