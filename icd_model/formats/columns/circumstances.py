"""The manner of a death, how an injury occurred and pregnancy, in the columns and words that offices use."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, get_args

import msgspec

from icd_model.formats.columns.cells import is_missing
from icd_model.formats.columns.names import name_key
from icd_model.formats.input_account import InputAccount
from icd_model.formats.problems import BadRowError
from icd_model.languages.folding import fold_phrase
from icd_model.records.documents import Circumstances, Manner

type Use = Literal["manner of death", "how the injury occurred", "pregnancy", "time since pregnancy"]
type _Pregnancy = Literal["yes", "no"]

MANNERS: tuple[Manner, ...] = get_args(Manner.__value__)
INJURY_CHARACTERS = 10_000
_UNKNOWN = "unknown"


class _Column(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    use: Use
    names: str
    numbers: dict[str, str] = {}
    note: str = ""


class _Knowledge(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    columns: list[_Column]
    unknown: str
    manners: dict[Manner, str]
    pregnancy: dict[_Pregnancy, str]


class CircumstanceColumns:
    """Those of a table's columns, or of a record's fields, that give the circumstances of a death."""

    def __init__(self, names: Sequence[str]) -> None:
        self._columns = {at: found for at, name in enumerate(names) if (found := _column(name_key(name)))}
        self.uses: dict[int, str] = {at: column.use for at, column in self._columns.items()}

    def read(self, cells: Mapping[int, str], account: InputAccount, where: str) -> Circumstances | None:
        """`cells` has those of `uses`. A value that is not understood stays unknown, and is counted."""
        said: dict[Use, list[str]] = {}
        for at, column in self._columns.items():
            if is_missing(cell := cells[at].strip()):
                continue
            if column.use == "how the injury occurred":
                said.setdefault(column.use, []).append(_checked(cell))
                continue
            number = cell.removesuffix(".0").removesuffix(",0").lstrip("0") or "0"
            meaning = column.numbers.get(number) or _meaning(column.use, cell[:200])
            if number in column.numbers and column.note:
                account.add("notes", column.note)
            if meaning is None:
                account.misread(f"{column.use} unreadable", where)
            elif meaning != _UNKNOWN:
                said.setdefault(column.use, []).append(meaning)
        if not said:
            return None
        pregnancy = said.get("time since pregnancy") or said.get("pregnancy")
        return Circumstances(
            next((x for given in said.get("manner of death", ()) for x in MANNERS if x == given), None),
            "; ".join(dict.fromkeys(said.get("how the injury occurred", ()))),
            "yes" in pregnancy if pregnancy else None,
        )


def circumstances_in(
    record: Mapping[str, object], account: InputAccount, where: str
) -> tuple[Circumstances | None, dict[str, str]]:
    """From a JSON record's own fields, or those of its `circumstances`. Also gives each field's use."""
    nested = record.get("circumstances") or {}
    if not isinstance(nested, dict):
        raise BadRowError("circumstances is not an object. Give it manner, injury or pregnant.")
    fields = [(name, name, value) for name, value in record.items()]
    fields += [("circumstances", name, value) for name, value in nested.items()]
    columns = CircumstanceColumns([name for _, name, _ in fields])
    if any(isinstance(fields[at][2], dict | list) for at in columns.uses):
        raise BadRowError("a field is of the wrong type. Correct it.")
    cells = {at: "" if fields[at][2] is None else str(fields[at][2]) for at in columns.uses}
    return columns.read(cells, account, where), {fields[at][0]: use for at, use in columns.uses.items()} | (
        {"circumstances": "of the death"} if nested else {}
    )


def who_cells(circumstances: Circumstances | None) -> dict[str, str]:
    """As WHO's table writes them."""
    given = circumstances or Circumstances()
    column = _column("mannerofdeath")
    numbers = {manner: number for number, manner in column.numbers.items()} if column else {}
    return {
        "MannerOfDeath": numbers.get(given.manner or "", ""),
        "MannerOfDeathDescriptionExternalCause": given.injury,
        "MaternalDeathWasPregnant": "" if given.pregnant is None else str(int(given.pregnant)),
    }


def _checked(injury: str) -> str:
    if len(injury) > INJURY_CHARACTERS:
        raise BadRowError(
            f"the description of the injury is over {INJURY_CHARACTERS:,} characters. Shorten it."
        )
    if "\0" in injury:
        raise BadRowError("the description of the injury holds a NUL character. Remove it.")
    return injury


@lru_cache(maxsize=1024)
def _column(key: str) -> _Column | None:
    return next((x for x in _knowledge().columns if re.fullmatch(x.names, key, re.VERBOSE)), None)


@lru_cache(maxsize=1024)
def _meaning(use: Use, cell: str) -> str | None:
    knowledge, words = _knowledge(), fold_phrase(cell)
    patterns = list((knowledge.manners if use == "manner of death" else knowledge.pregnancy).items())
    for meaning, pattern in (*patterns, (_UNKNOWN, knowledge.unknown)):
        if re.fullmatch(rf"(?:\d\d?_)?(?:{pattern})", words.replace(" ", "_"), re.VERBOSE):
            return meaning
    return None


@cache
def _knowledge() -> _Knowledge:
    return msgspec.toml.decode(
        files(__package__).joinpath("circumstances.toml").read_bytes(), type=_Knowledge
    )
