"""How a site applies the coding guidelines, as training found it."""

from math import sqrt
from typing import Literal

import msgspec

from icd_model.records.results import Setting

type PracticeName = Literal["learned", "official"]
"""`learned` follows what the labels do. `official` takes only their wordings, and keeps every rule."""


class Record(msgspec.Struct):
    """The codes that a rule added and dropped on held-out reports, by whether the labels have them."""

    added_right: int = 0
    added_wrong: int = 0
    dropped_right: int = 0
    dropped_wrong: int = 0

    @property
    def helped(self) -> int:
        return self.added_right + self.dropped_wrong

    @property
    def harmed(self) -> int:
        return self.added_wrong + self.dropped_right

    @property
    def is_followed(self) -> bool:
        return self.helped >= self.harmed

    @property
    def is_refuted(self) -> bool:
        """Whether it did more harm than chance would explain."""
        return self.harmed - self.helped > 2 * sqrt(self.harmed + self.helped)

    @property
    def precision(self) -> float:
        """The most that a code which it adds may score."""
        return round((self.added_right + 1) / (self.added_right + self.added_wrong + 2), 4)


class Practice(msgspec.Struct, frozen=True):
    """A model from before the guidelines has no rules."""

    setting: Setting = "inpatient"
    rules: dict[str, Record] = {}
    is_measured: bool = False
    principal_odds: dict[str, float] = {}
    habits: dict[str, float] = {}
    """What is added to the log odds of each kind of finding, as `admission.habits_of` names them."""
    substitutes: dict[str, str] = {}
    """For a procedure's code, the one that the site gives in its place. It is empty if there is none."""
    notice: str = ""
    """What the user should know, if the labels contradict the guidelines."""
    reads_statements: bool = False
    """Whether a report is read by its statements, or else by every mention that the model assigns."""
