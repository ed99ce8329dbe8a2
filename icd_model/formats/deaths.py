"""Deaths to count, from a run or from any certificates that have their underlying cause."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from icd_model.codes.ranges import covers
from icd_model.codes.spelling import System, normalise_code, parse_code
from icd_model.errors import UserError
from icd_model.formats.columns.cells import unguarded
from icd_model.formats.columns.demographics import parse_age, parse_year
from icd_model.formats.detect import read_documents
from icd_model.formats.io.tables import TABLE_SUFFIXES, Table, check_exists, open_tables
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import Problems
from icd_model.formats.reports.jsonl import JSONL_SUFFIXES, is_run, json_objects
from icd_model.formats.reports.labels import is_export
from icd_model.records.documents import Document, Sex
from icd_model.records.results import Result

_SEXES: dict[str, Sex] = {"male": "male", "female": "female"}
_POISONS = "T36-T65"


class Poison(NamedTuple):
    code: str
    words: str
    """Those that may name its substances: the code's term, or else its line."""


class Death(NamedTuple):
    id: str
    cause: str | None
    sex: Sex | None = None
    age: float | None = None
    year: int | None = None
    awaits_review: bool = False
    poisons: tuple[Poison, ...] = ()


class _Cause(msgspec.Struct):
    code: str


class _Code(msgspec.Struct):
    code: str
    assigned: bool = True
    term: str | None = None


class _Record(msgspec.Struct):
    id: str
    underlying_cause: _Cause | None = None
    sex: Sex | None = None
    age: float | None = None
    year: int | None = None
    status: str = ""
    codes: list[_Code] = []


def read_deaths(source: Path | Iterable[Result | Document | Death], options: ReadOptions) -> list[Death]:
    name = source.name if isinstance(source, Path) else "The run"
    deaths = []
    for found in _read(source, options) if isinstance(source, Path) else source:
        death = found if isinstance(found, Death) else _death(found)
        cause = death.cause and normalise_code(death.cause, System.WHO, f"{name}, certificate {death.id}")
        deaths.append(death._replace(cause=cause or None))
    if not any(death.cause for death in deaths):
        raise UserError(
            f"{name} has no underlying causes. Give certificates' results as jsonl, doris, csv or xlsx."
        )
    return deaths


def poisons_in(codes: Iterable[tuple[str, str]]) -> tuple[Poison, ...]:
    """From a certificate's codes, in any spelling, each with its words."""
    parsed = ((parse_code(code, System.WHO) or "", words) for code, words in codes if code[:1] in "Tt")
    return tuple(Poison(code, words) for code, words in parsed if covers(_POISONS, code))


def exported_deaths(table: Table) -> Iterator[Death]:
    """From a spreadsheet of ours, whose rows of one certificate follow each other."""
    keys = ("id", "underlyingcause", "sex", "age", "year", "status", "assigned", "code", "codes", "evidence")
    columns = [table.find(key) for key in keys]
    rows = (
        [table.padded(cells)[x].strip() if x is not None else "" for x in columns]
        for _, cells in table.rows()
    )
    for key, (*own,) in groupby(rows, lambda row: row[0]):
        _, cause, sex, age, year, status, *_ = own[0]
        codes = (
            (code, words)
            for *_, assigned, one, several, words in own
            for code in (one or several).split(" | ")
            if assigned != "no"
        )
        person = _SEXES.get(sex), parse_age(age), parse_year(year)
        yield Death(unguarded(key), cause, *person, status == "needs-review", poisons_in(codes))


def _read(path: Path, options: ReadOptions) -> Iterator[Document | Death]:
    check_exists(path)
    if path.suffix.lower() in JSONL_SUFFIXES and is_run(path):
        with Problems() as problems:
            for where, record in json_objects(path, options, problems):
                try:
                    yield _death(msgspec.convert(record, _Record))
                except msgspec.ValidationError:
                    problems.add(where, "this is not a result. Export the run again.")
        return
    with open_tables([path] if path.suffix.lower() in TABLE_SUFFIXES else [], options) as tables:
        if tables and all(map(is_export, tables)):
            # A certificate's rows can run on from one sheet into the next.
            deaths = (death for table in tables for death in exported_deaths(table))
            for _, (first, *rest) in groupby(deaths, lambda death: death.id):
                yield first._replace(poisons=sum((x.poisons for x in rest), first.poisons))
            return
    yield from read_documents(path, options)


def _death(found: Document | Result | _Record) -> Death:
    sex, age, year = (None if x is msgspec.UNSET else x for x in (found.sex, found.age, found.year))
    if isinstance(found, Document):
        cause, status = found.primary_cause if found.lines else None, found.cells.get("CodingStatus")
        codes = [(code, line.text) for line in found.lines for code in line.codes]
    else:
        cause, status = found.underlying_cause.code if found.underlying_cause else None, found.status
        codes = [(x.code, x.term or "") for x in found.codes if x.assigned]
    return Death(found.id, cause, sex, age, year, status == "needs-review", poisons_in(codes))  # type: ignore[arg-type]
