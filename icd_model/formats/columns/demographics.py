"""Sex, age and date as people write them. What is not certain is left unknown, and counted."""

import datetime
import re
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

import msgspec

from icd_model.formats.columns.cells import is_missing
from icd_model.formats.input_account import InputAccount
from icd_model.languages.folding import fold
from icd_model.records.documents import Sex

_MALE = "1 h v male man hombre varon masculino homme masculin uomo maschio maschile ferfi м муж мужской"
_FEMALE = "2 w female woman mujer femenino femme feminin donna femmina femminile no ж жен женский"
_SEXES: dict[str, Sex] = {
    **dict.fromkeys(fold(_MALE).split(), "male"),
    **dict.fromkeys(fold(_FEMALE).split(), "female"),
}
_UNKNOWN = {"9", "u", "unknown", "desconocido", "inconnu", "sconosciuto", "ismeretlen"}
_AGE_PART = re.compile(r"(\d{1,4}(?:[.,]\d+)?) ?([^\W\d]*)\.?(?:[ ,]+(?:(?:y|and|et?|es|и) )?)?")
_UNITS_A_YEAR = {
    ("min", "perc", "мин"): 525_960.0,
    ("a", "y", "ev", "г", "л"): 1.0,
    ("m", "hon", "м"): 12.0,
    ("se", "w", "het", "нед"): 52.18,
    ("d", "j", "g", "nap", "д", "сут"): 365.25,
    ("h", "or", "ч"): 8766.0,
}
_MONTHS = {
    start: number
    for number, starts in enumerate(
        (
            "jan ene gen янв", "feb fev фев", "mar мар", "apr abr avr апр", "may mai mag maj мая май",
            "jun juin giu июн", "jul juil lug июл", "aug ago aou авг", "sep set sze сен", "oct ott okt окт",
            "nov ноя", "dec dic дек",
        ),
        1,
    )
    for start in fold(starts).split()
}  # fmt: skip
_YEAR = re.compile(r"(?<!\d)(1|2)(?:(?<=^.)[.,\s])?((?<!2)9\d\d|(?<!1)0\d\d)(?!\d)")
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")
_EARLY_SERIAL = re.compile(r"(?!9999)([1-9]|1\d)\d{3}([.,]0+)?")
_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_CENTURY = r"(?:18|19|20)\d\d"
_YEAR_FIRST = re.compile(
    rf"({_CENTURY})(?:[-/.] ?(\d\d?)[-/.] ?(\d\d?)(?!\d)|(0\d|1[012])(\d\d)(?:\d{{4,6}})?(?!\d))"
)
_YEAR_LAST = re.compile(rf"(\d\d?)(?:[-/.] ?(\d\d?)[-/.] ?({_CENTURY}|\d\d)|(\d\d)({_CENTURY}))(?!\d)")
_TIME = re.compile(r"\d\d?:\d\d(:\d\d)?")


class Written(msgspec.Struct, array_like=True, gc=False):
    """A row's cells. Each is empty if the table lacks its column."""

    sex: str = ""
    age: str = ""
    date: str = ""
    birth: str = ""


class Details(NamedTuple):
    sex: Sex | None
    age: float | None
    date: datetime.date | None
    year: int | None


class Conventions:
    """What only a table's whole column can tell: observe every row, and then read each."""

    def __init__(self, language: str | None, account: InputAccount) -> None:
        self._language, self._account = language, account
        self._sex_cells: set[str] = set()
        self._day_first: set[bool] = set()

    def observe(self, written: Written) -> None:
        if len(self._sex_cells) < 100:
            self._sex_cells.add(written.sex)
        for cell in (written.date, written.birth):
            if cell and (parts := _date_parts(cell)) and not parts.is_ordered and max(parts[1:3]) > 12:
                self._day_first.add(parts.day > 12)

    def read(self, written: Written, where: str) -> Details:
        sex, age = self._sexes.get(_sex_key(written.sex)), parse_age(written.age)
        date, year = self._date(written.date), parse_year(written.date)
        if age is None and date and (birth := self._date(_unserial(written.birth))):
            # A year of two digits can fall a century late.
            age = round(
                (date - birth).days / 365.25 % 100 if birth > date else (date - birth).days / 365.25, 3
            )
        if written.sex and not sex and not is_missing(written.sex) and _sex_key(written.sex) not in _UNKNOWN:
            self._account.misread("sex unknown or ambiguous", where)
        if age is None and not is_missing(written.age):
            self._account.misread("age unreadable", where)
        elif age is None and not is_missing(written.birth):
            self._account.misread("age unknown, as the dates do not give it", where)
        if written.date and not year and not is_missing(written.date):
            self._account.misread("date unreadable", where)
        elif year and not date and len(written.date.strip()) > len("2024.0"):
            self._account.misread("day or month unclear, year kept", where)
        return Details(sex, age, date, year)

    def _date(self, cell: str) -> datetime.date | None:
        """01/02/2024 follows the column's other dates, or the language. In English it stays unknown."""
        if not (parts := _date_parts(cell)):
            return None
        year, month, day, is_ordered = parts
        if not is_ordered:
            if month > 12 or self._day_first == {False}:
                day, month = month, day
            is_ordered = day > 12 or day == month or len(self._day_first) == 1
        with suppress(ValueError):
            if is_ordered or (not self._day_first and self._language not in {"en", None}):
                return datetime.date(year, month, day)
        return None

    @cached_property
    def _sexes(self) -> dict[str, Sex]:
        """M is `mujer` beside H or V, and F is `férfi` beside N. A letter that could be either is neither."""
        column, language = set(map(_sex_key, self._sex_cells)), self._language
        meanings = dict(_SEXES)
        if "0" in column and "2" not in column:
            del meanings["1"]
        beside_male, beside_female = bool(column & {"h", "v"}), bool(column & {"f", "w"})
        if language not in {"es", None} or (beside_female and not beside_male):
            meanings["m"] = "male"
        elif beside_male and not beside_female:
            meanings["m"] = "female"
        if language == "hu" and "n" in column and "m" not in column:
            meanings |= {"f": "male", "n": "female"}
        elif column & {"m", "h"} or not (language == "hu" or (language is None and "n" in column)):
            meanings["f"] = "female"
        if language not in {"hu", None}:
            del meanings["no"]
        return meanings


@lru_cache(maxsize=256)
def _sex_key(cell: str) -> str:
    return fold(cell).strip(" .\t").removesuffix(".0")


@lru_cache(maxsize=1024)
def parse_age(cell: str) -> float | None:
    """In years. `>89` is 90, `85+` is 85, and `2 años y 3 meses` and `P2Y3M` are 2.25."""
    written = fold(cell).strip()
    if re.fullmatch(r"\d([.,]\d+)?e[+-]0*[0-4]", written):
        written = f"{float(written.replace(',', '.')):f}"
    if bound := re.fullmatch(r"(>=?|≥) ?(\d{2,3})|(\d{2,3}) ?\+|< ?1", written):
        return float(bound[2] or bound[3] or 0) + (bound[1] == ">")
    written = re.sub(r"^pt?(?=\d)|[ -](old|de edad|de vida)$", "", written)
    parts = list(_AGE_PART.finditer(written))
    if not parts or "".join(part[0] for part in parts) != written:
        return None
    years = 0.0
    for part in parts:
        unit = part[2] or "y" * (len(parts) == 1)
        if not (
            per_year := next((x for starts, x in _UNITS_A_YEAR.items() if unit.startswith(starts)), None)
        ):
            return None
        years += float(part[1].replace(",", ".")) / per_year
    return years if years <= 130 else None


@lru_cache(maxsize=4096)
def parse_year(cell: str) -> int | None:
    """A year, or a date's, which is certain even where its day and month are not."""
    if parts := _date_parts(cell):
        return parts.year
    return int(match[1] + match[2]) if (match := _YEAR.search(cell.strip())) else None


class _DateParts(NamedTuple):
    year: int
    month: int
    day: int
    is_ordered: bool
    """False if the day and the month might be the other way round."""


@lru_cache(maxsize=4096)
def _date_parts(cell: str) -> _DateParts | None:
    cell = cell.strip()
    if match := _YEAR_FIRST.match(cell):
        year, month, day = (int(part) for part in match.groups() if part)
        return _DateParts(year, month, day, True)
    if _SERIAL.fullmatch(cell):
        date = _serial_date(cell)
        return _DateParts(date.year, date.month, date.day, True)
    if match := _YEAR_LAST.match(cell):
        day, month, year = (int(part) for part in match.groups() if part)
        return _DateParts(_full_year(year), month, day, False)
    # The last month's name counts, as `mardi` and `martes` start like March.
    words = re.findall(r"[^\W\d]+", fold(cell))
    months = [found for word in words if (found := _MONTHS.get(word[:4]) or _MONTHS.get(word[:3]))]
    numbers = [int(number) for number in re.findall(r"\d{1,4}", _TIME.sub("", cell))]
    if not months or len(numbers) != 2:
        return None
    day, year = numbers[::-1] if numbers[0] > 31 else numbers
    return _DateParts(_full_year(year), months[-1], day, True) if year < 100 or year > 1800 else None


def _unserial(birth: str) -> str:
    """Births before 1954 have serial numbers that, as other dates, would more likely be something else."""
    is_serial = _EARLY_SERIAL.fullmatch(birth := birth.strip()) and not re.match(rf"{_CENTURY}(?!\d)", birth)
    return _serial_date(birth).isoformat() if is_serial else birth


def _serial_date(cell: str) -> datetime.date:
    return _EXCEL_EPOCH + datetime.timedelta(int(float(cell.replace(",", "."))))


def _full_year(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 69 else 1900)
