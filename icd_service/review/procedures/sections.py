"""What holds throughout each section of ICD-10-PCS, in English."""

from functools import cache
from importlib.resources import files

import msgspec


class Section(msgspec.Struct, frozen=True):
    name: str = ""
    axes: tuple[str, ...] = ("Body system", "Operation", "Body part", "Approach", "Device", "Qualifier")
    """The names of the six that follow the section."""
    systems: dict[str, str] = {}
    operations: dict[str, str] = {}
    approaches: dict[str, str] = {}


def section_of(code: str) -> Section:
    return _sections().get(code[0]) or Section()


@cache
def _sections() -> dict[str, Section]:
    return msgspec.toml.decode(
        files(__package__).joinpath("sections.toml").read_bytes(), type=dict[str, Section]
    )
