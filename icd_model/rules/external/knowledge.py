"""The records of `mechanisms.toml` and `sites.tsv`."""

from functools import cache
from importlib.resources import files

import msgspec

from icd_model.languages.folders import read_rows
from icd_model.records.documents import Manner


class Mechanism(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The fields that are named for a manner hold its code. An empty one is that of `kind_of`."""

    accident: str = ""
    suicide: str = ""
    homicide: str = ""
    undetermined: str = ""
    legal_intervention: str = ""
    war: str = ""
    kind_of: str = "unspecified"
    """The wider mechanism. Unless that is `unspecified`, its words are needed too."""
    covers: str = ""
    """Further codes that are of this mechanism."""
    substances: str = ""
    """The codes of the substances that poison by it."""
    injury: str = ""
    """The code of the injury that its own words name, as "drowning" does."""
    explains: str = ""
    """The codes of substances that are part of it, and no poisoning of their own."""
    force: bool = False
    """Whether it makes a bleeding traumatic."""
    vague: bool = False
    """Whether its words need an injury or a manner that is not natural, and yield to any other's."""


class Vehicle(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    victim: str = ""
    """The code for a person on it. If it has `endings`, the counterpart and the role complete it."""
    endings: str = ""
    counterpart: str = "9"
    """The third character for a collision with it."""


class Endings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The fourth characters for a driver, a passenger and anyone else: in traffic, and then off the road."""

    known: tuple[str, str]
    """With a counterpart that has a category of its own, or with none."""
    motor: tuple[str, str]
    """With some motor vehicle."""
    unknown: tuple[str, str]


class Knowledge(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    doubtful_natures: list[str]
    fractures: str
    common_in_disease: str
    traumatic: dict[str, str]
    spontaneous: dict[str, str]
    sequelae: dict[str, str]
    mechanisms: dict[str, Mechanism]
    vehicles: dict[str, Vehicle]
    endings: dict[str, Endings]

    def code_of(self, name: str, manner: Manner) -> str:
        mechanism = self.mechanisms[name]
        return getattr(mechanism, manner.replace("-", "_")) or self.code_of(mechanism.kind_of, manner)

    def widest(self, name: str) -> str:
        wider = self.mechanisms[name].kind_of
        return name if wider == "unspecified" else self.widest(wider)


@cache
def knowledge() -> Knowledge:
    return msgspec.toml.decode((files(__package__) / "mechanisms.toml").read_bytes(), type=Knowledge)


@cache
def sites() -> dict[str, dict[str, str]]:
    """For each site, the site that it is `within`, the one for `several` of it, and each nature's code."""
    return {row["site"]: row for row in read_rows(files(__package__) / "sites.tsv", dict[str, str])}
