"""The kinds of note and the classes of patient, from the codes and the words that systems have for them."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

import msgspec

from icd_model.formats.reports.hospital.entries import short
from icd_model.languages.folding import fold
from icd_model.records.stays import NoteKind, NoteSection, PatientClass, SectionKind

type Detail = Literal["admission", "discharge", "patient_class", "service"]


class _Known(msgspec.Struct):
    codes: str
    words: str = ""
    title: str = ""


class _Vocabulary(msgspec.Struct):
    kinds: dict[NoteKind, _Known]
    classes: dict[PatientClass, _Known]
    sections: dict[SectionKind, _Known]
    columns: dict[Detail, _Known]


@cache
def _vocabulary() -> _Vocabulary:
    written = (files(__package__) / "vocabulary.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(written), _Vocabulary)


def kind_of(*written: str) -> NoteKind:
    """By the first of a note's codes and titles that tells."""
    return next((kind for x in written if (kind := _kind(x[:200]))), "other")


def title_of(written: str, kind: NoteKind) -> str:
    return short(written) or _vocabulary().kinds[kind].title


@lru_cache(maxsize=256)
def class_of(written: str) -> PatientClass | None:
    return _meaning(written[:200], _vocabulary().classes)


def marked(codes: Iterable[str], title: str, has_subsections: bool) -> tuple[NoteSection]:
    """A subsection may be of another kind, but in a family history it is a relative."""
    kind = next(filter(None, (_section(x[:200]) for x in (*codes, title))), None)
    return (NoteSection(0, kind if kind == "family" or not has_subsections else None),)


@lru_cache(maxsize=1024)
def _section(written: str) -> SectionKind | None:
    """`Personal and family history` is more than a relative's."""
    kind = _meaning(written, _vocabulary().sections)
    return kind if len(written.replace("/", " ").split()) <= 2 else None


@lru_cache(maxsize=256)
def detail_in(column: str) -> Detail | None:
    return _meaning(column[:200], _vocabulary().columns)


@lru_cache(maxsize=1024)
def _kind(written: str) -> NoteKind | None:
    return _meaning(written, _vocabulary().kinds)


def _meaning[T](written: str, meanings: dict[T, _Known]) -> T | None:
    code, words = written.strip().upper(), f" {' '.join(re.findall(r'[^\W_]+', fold(written)))} "
    for meaning, known in meanings.items():
        phrases = (fold(x).strip() for x in known.words.split(",") if x)
        if code in known.codes.split() or any(f" {x} " in words for x in phrases):
            return meaning
    return None
