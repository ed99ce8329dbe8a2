"""Drops the approach, the closure and the other steps that are part of another procedure."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import msgspec

from icd_model.reading.procedures.knowledge import fits
from icd_model.rules.edits import Drop, Edit
from icd_model.rules.guidelines.case import Case


class _Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    step: str
    beside: str
    because: str
    section: str
    same: tuple[int, ...] = ()

    def is_part_of(self, code: str, other: str) -> bool:
        return (
            code != other and fits(self.beside, other) and all(code[x - 1] == other[x - 1] for x in self.same)
        )


@cache
def _steps() -> list[_Step]:
    data = (files(__package__) / "integral.toml").read_bytes()
    return msgspec.toml.decode(data, type=dict[str, list[_Step]])["steps"]


def integral_steps(case: Case) -> Iterator[Edit]:
    for finding in case.assigned():
        for row in (x for x in _steps() if fits(x.step, finding.code)):
            if whole := next((x for x in case.assigned() if row.is_part_of(finding.code, x.code)), None):
                yield Drop(finding, f"{row.because}, beside {whole.code} ({row.section})", whole)
                break
