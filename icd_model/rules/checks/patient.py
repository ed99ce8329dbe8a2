"""Codes that clash with the patient's sex or age."""

from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files

import msgspec

from icd_model.codes.ranges import bounds
from icd_model.codes.spelling import System
from icd_model.records.documents import Document, Sex
from icd_model.records.results import CodeWarning


class PatientRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    systems: tuple[System, ...]
    codes: str
    sex: Sex | None = None
    ages: tuple[int, int] | None = None

    def covers(self, code: str) -> bool:
        return any(_is_under(code, listed) for listed in _starting(self.codes, code[0]))

    def clash(self, code: str, document: Document) -> CodeWarning | None:
        if self.sex and document.sex and document.sex != self.sex:
            return CodeWarning("sex", f"{code} is for {self.sex} patients, and this one is {document.sex}.")
        if self.ages and document.age is not None:
            youngest, oldest = self.ages
            if document.age < youngest:
                return CodeWarning("age", f"{code} is unusual under the age of {youngest}.")
            if document.age >= oldest + 1:
                return CodeWarning("age", f"{code} is unusual from the age of {oldest + 1}.")
        return None


def rules_for(code: str, system: System) -> tuple[PatientRule, ...]:
    return tuple(rule for rule in _rules() if system in rule.systems and rule.covers(code))


@cache
def _rules() -> list[PatientRule]:
    content = (files(__package__) / "patient.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, list[PatientRule]])["rule"]


@cache
def _starting(codes: str, initial: str) -> list[str]:
    """The patterns and ranges that can hold a code with this first character."""
    return [
        listed
        for listed in codes.split()
        if "?" in listed or "[" in listed or listed[0] <= initial <= bounds(listed)[1][0]
    ]


def _is_under(code: str, listed: str) -> bool:
    if "?" in listed or "[" in listed:
        return fnmatchcase(code, f"{listed}*")
    low, high = bounds(listed)
    return low <= code <= high
