"""What the manner of death and a pregnancy change in the cause that WHO's steps select."""

from functools import cache
from importlib.resources import files

import msgspec

from icd_model.causes.chain import PART_II, Chain, Choice, intent_of
from icd_model.causes.who_steps import select_by_steps
from icd_model.codes.ranges import covers, looked_up

EXTERNAL = "V01-Y98"


class _Tables(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    follows_injury: str
    by_manner: dict[str, dict[str, str]]
    in_pregnancy: dict[str, str]


def choose(chain: Chain) -> Choice:
    choice = select_by_steps(chain.conditions)
    if intent_of(chain.manner):
        return _by_manner(choice, chain)
    if chain.pregnant and (maternal := looked_up(_tables().in_pregnancy, choice.code)):
        return Choice(maternal, f"{choice.reason}; in pregnancy it is {maternal}")
    return choice


def _by_manner(choice: Choice, chain: Chain) -> Choice:
    tables, (code, reason) = _tables(), choice
    external = next((x.code for x in chain.conditions if covers(EXTERNAL, x.code)), None)
    part_1 = [x.code for x in chain.conditions if x.line < PART_II and not covers(EXTERNAL, x.code)]
    if external and not covers(EXTERNAL, code):
        if all(covers(tables.follows_injury, x) for x in part_1) or covers(tables.follows_injury, code):
            return Choice(external, f"the death was not natural, and part I can follow from {external}")
    elif not external and (other := looked_up(tables.by_manner.get(chain.manner or "", {}), code)):
        return Choice(other, f"{reason}; the manner of death makes it {other}")
    return choice


@cache
def _tables() -> _Tables:
    return msgspec.toml.decode((files(__package__) / "circumstances.toml").read_bytes(), type=_Tables)
