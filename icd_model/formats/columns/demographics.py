"""Sex, age and date as people write them. What is not certain is left unknown."""

import datetime
import re
from contextlib import suppress
from functools import cached_property, lru_cache

from icd_model.documents import Sex
from icd_model.text.folding import fold

_MALE = "1 h v male man hombre varon masculino homme masculin uomo maschio maschile ferfi м муж мужской"
_FEMALE = "2 w female woman mujer femenino femme feminin donna femmina femminile no ж жен женский"
_SEXES: dict[str, Sex] = {
    **dict.fromkeys(fold(_MALE).split(), "male"),
    **dict.fromkeys(fold(_FEMALE).split(), "female"),
}
_AGE = re.compile(r"(\d{1,3}(?:[.,]\d+)?)\s*([^\W\d]*)\.?")
_UNITS_A_YEAR = {
    ("a", "y", "ev", "г", "л"): 1.0,
    ("me", "mo", "hon", "мес"): 12.0,
    ("se", "w", "het", "нед"): 52.18,
    ("d", "j", "g", "nap", "д"): 365.25,
}
_YEAR = re.compile(r"(?<!\d)(1|2)(?:(?<=^.)[.,\s])?((?<!2)9\d\d|(?<!1)0\d\d)(?!\d)")
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")
_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.] ?(\d\d?)[-/.] ?(\d\d?)|(\d\d)(\d\d))(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)")


class Conventions:
    """What only a whole column can tell: observe every row, and then ask about each."""

    def __init__(self, language: str | None) -> None:
        self._language = language
        self._sex_cells: set[str] = set()
        self._day_first: set[bool] = set()

    def observe(self, sex: str, date: str) -> None:
        if len(self._sex_cells) < 100:
            self._sex_cells.add(sex)
        if (match := _YEAR_LAST.match(date.strip())) and max(int(match[1]), int(match[2])) > 12:
            self._day_first.add(int(match[1]) > 12)

    def sex(self, cell: str) -> Sex | None:
        return self._sexes.get(_sex_key(cell))

    def date(self, cell: str) -> datetime.date | None:
        """01/02/2024 follows the column's other dates, or the language. In English it stays unknown."""
        cell = cell.strip()
        with suppress(ValueError):
            if match := _YEAR_FIRST.match(cell):
                return datetime.date(*(int(part) for part in match.groups() if part))
            if _SERIAL.fullmatch(cell):
                return _EXCEL_EPOCH + datetime.timedelta(int(cell[:5]))
            if (match := _YEAR_LAST.match(cell)) and (year := parse_year(cell)):
                day, month = int(match[1]), int(match[2])
                if month > 12 or self._day_first == {False}:
                    day, month = month, day
                if day > 12 or day == month or self._day_first or self._language not in {"en", None}:
                    return datetime.date(year, month, day)
        return None

    @cached_property
    def _sexes(self) -> dict[str, Sex]:
        """M is `mujer` beside H or V, and F is `férfi` beside N."""
        column = set(map(_sex_key, self._sex_cells))
        meanings = dict(_SEXES)
        if "0" in column and "2" not in column:
            del meanings["1"]
        if column & {"h", "v"}:
            meanings["m"] = "female"
        elif column & {"f", "w"} or self._language not in {"es", None}:
            meanings["m"] = "male"
        if "n" in column and "m" not in column:
            meanings |= {"f": "male", "n": "female"}
        elif column & {"m", "h"} or self._language != "hu":
            meanings["f"] = "female"
        return meanings


@lru_cache(maxsize=256)
def _sex_key(cell: str) -> str:
    return fold(cell).strip(" .\t").removesuffix(".0")


@lru_cache(maxsize=1024)
def parse_age(cell: str) -> float | None:
    match = _AGE.fullmatch(fold(cell).strip())
    if match:
        for starts, per_year in _UNITS_A_YEAR.items():
            if not match[2] or match[2].startswith(starts):
                years = float(match[1].replace(",", ".")) / per_year
                return years if years <= 130 else None
    return None


@lru_cache(maxsize=4096)
def parse_year(cell: str) -> int | None:
    """A year, or a date's, which is certain even where its day and month are not."""
    cell = cell.strip()
    if match := _YEAR_FIRST.match(cell):
        return int(match[1])
    if match := _YEAR.search(cell):
        return int(match[1] + match[2])
    if match := _YEAR_LAST.match(cell):
        return int(match[3]) + (2000 if int(match[3]) < 69 else 1900) if len(match[3]) == 2 else None
    return (_EXCEL_EPOCH + datetime.timedelta(int(cell[:5]))).year if _SERIAL.fullmatch(cell) else None
