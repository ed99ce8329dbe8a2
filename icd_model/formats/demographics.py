"""Sex, age and date as people write them. What is not certain is left unknown."""

import datetime
import re
from collections.abc import Set
from contextlib import suppress
from functools import lru_cache

from icd_model.documents import Sex
from icd_model.text.folding import fold

_MALE = "1 h v male man hombre varon masculino homme masculin uomo maschio maschile ferfi м муж мужскои"
_FEMALE = "2 n w female woman mujer femenino femme feminin donna femmina femminile no ж жен женскии"
_SEXES: dict[str, Sex] = {**dict.fromkeys(_MALE.split(), "male"), **dict.fromkeys(_FEMALE.split(), "female")}
_AGE = re.compile(r"(\d{1,3}(?:[.,]\d+)?)\s*([^\W\d]*)\.?")
_UNITS_A_YEAR = {
    ("a", "y", "ev", "г", "л"): 1.0,
    ("me", "mo", "hon", "мес"): 12.0,
    ("se", "w", "het", "нед"): 52.18,
    ("d", "j", "g", "nap", "д"): 365.25,
}
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.] ?(\d\d?)[-/.] ?(\d\d?)|(\d\d)(\d\d))(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)")


@lru_cache(maxsize=256)
def sex_key(cell: str) -> str:
    return fold(cell).strip(" .\t\xa0")[:12]


def sexes(column: Set[str], language: str | None) -> dict[str, Sex]:
    """What each `sex_key` means. M is `mujer` beside H or V, and F is `férfi` beside N."""
    meanings = dict(_SEXES)
    if "0" in column:
        del meanings["1"]
    if column & {"h", "v"}:
        meanings["m"] = "female"
    elif column & {"f", "w"} or language not in {"es", None}:
        meanings["m"] = "male"
    if "n" in column:
        meanings["f"] = "male"
    elif column & {"m", "h"} or language != "hu":
        meanings["f"] = "female"
    return meanings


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
def parse_date(cell: str, language: str | None) -> tuple[datetime.date | None, int | None]:
    """The date and the year. Where 01/02/2024 could be either day, as in English, only the year."""
    cell = cell.strip()
    with suppress(ValueError):
        if match := _YEAR_FIRST.match(cell):
            date = datetime.date(*(int(part) for part in match.groups() if part))
            return date, date.year
        if (match := _YEAR_LAST.match(cell)) and (len(match[3]) == 4 or language != "hu"):
            day, month, year = map(int, match.groups())
            if year < 100:
                year += 2000 if year < 69 else 1900
            if month > 12:
                day, month = month, day
            elif day <= 12 and day != month and language in {"en", None}:
                return None, year
            return datetime.date(year, month, day), year
    match = _YEAR.search(cell)
    return None, int(match[0]) if match else None
