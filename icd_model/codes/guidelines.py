"""What the Official Guidelines say of particular codes, as the records of `guidelines.toml`."""

from functools import cache
from importlib.resources import files

import msgspec

from icd_model.codes.ranges import Ranges, covers, ranges_of


class _Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True, eq=False):
    section: str = ""
    """That of the guidelines. A row with none has its table's."""


class Group(_Record, frozen=True):
    codes: str

    def __contains__(self, code: str) -> bool:
        return covers(self.codes, code)


class Row(_Record, frozen=True):
    codes: str
    """Those that the row is about."""
    code: str = ""
    """The one that it gives."""
    others: str = ""
    """Those that it relates them to."""
    stays: bool = False
    """Whether the first code is reported beside the one that it gives."""
    is_loose: bool = False
    """Whether it depends on what the doctor lists. Its table says how."""


class Combination(_Record, frozen=True):
    code: str
    parts: tuple[str, ...]
    """The report must have a code of each."""
    replaces: tuple[str, ...] = ()
    """The parts that give way to it."""
    is_together: bool = False
    """Whether the parts must stand in one sentence, since the link is not presumed."""
    marker: str = ""
    """What must stand next to the first part."""


class Device(_Record, frozen=True):
    name: str
    faults: dict[str, str]
    """The code of each. Of several in one statement, the first is taken."""
    status: str = ""
    """The codes for its presence."""
    misread: str = ""
    """The diseases that its words, or those of a fault, may be taken for."""


class Encounter(_Record, frozen=True):
    marker: str
    character: str


class Screening(_Record, frozen=True):
    marker: str
    code: str


class Table[T](_Record, frozen=True):
    rows: tuple[T, ...]


class Guidelines(_Record, frozen=True):
    """The file explains each."""

    symptoms: Group
    never_principal: Group
    background: Group
    standing: Group
    ending: Group
    vague: Group
    complications: Group
    other_sites: Group
    weight: Group
    confirmed_only: Group
    lasting: Group
    courses: Group
    reasons: Group
    sided_apart: Group
    history: Table[Row]
    family: Table[Row]
    secondary: Table[Row]
    sited: Table[Row]
    integral: Table[Row]
    sequenced_first: Table[Row]
    code_first: Table[Row]
    companions: Table[Row]
    obstetric: Table[Row]
    perinatal: Table[Row]
    late_effects: Table[Row]
    superficial: Table[Row]
    abnormal: Table[Row]
    aftercare: Table[Row]
    screenings: Table[Screening]
    devices: Table[Device]
    combinations: Table[Combination]
    pneumonias: Table[Combination]
    organisms: Table[Combination]
    encounters: Table[Encounter]


@cache
def guidelines() -> Guidelines:
    return msgspec.toml.decode((files(__package__) / "guidelines.toml").read_bytes(), type=Guidelines)


@cache
def rows_for(table: Table[Row], code: str) -> list[Row]:
    return [row for row, ranges in _rows_by_head(table, code[:2]) if code in ranges]


def code_for(table: Table[Row], code: str) -> str:
    """What the first row about a code gives. Empty if there is no such row."""
    return next((row.code for row in rows_for(table, code)), "")


def others_for(table: Table[Row], code: str) -> str:
    """All that a table's rows relate a code to."""
    return " ".join(row.others for row in rows_for(table, code))


@cache
def is_symptom(code: str) -> bool:
    return code in guidelines().symptoms


@cache
def _rows_by_head(table: Table[Row], head: str) -> list[tuple[Row, Ranges]]:
    return [(row, ranges) for row in table.rows if head in (ranges := ranges_of(row.codes)).heads]
