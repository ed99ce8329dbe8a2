"""From what a caller passes to what the stages take."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

import msgspec
from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import System
from icd_model.errors import Option, UserError
from icd_model.formats.detect import read_documents
from icd_model.formats.export.options import Format, Rows
from icd_model.formats.io.markup import with_plain_text
from icd_model.formats.limits import checked_lines, checked_text
from icd_model.formats.options import ReadOptions, language_code
from icd_model.formats.rule_tables import read_rules
from icd_model.records.documents import Document
from icd_model.records.local_rules import LocalRule, check_rules, standing

type Location = str | os.PathLike[str]
type Corpus = Location | Iterable[Document]
type Texts = str | Document | os.PathLike[str] | Iterable[str | Document]
type SystemName = System | Literal["cm", "pcs", "who"]


class Reading(TypedDict, total=False):
    """The options for reading files, as on the command line."""

    encoding: str | None
    id_column: str | None
    text_column: str | None
    stay_column: str | None
    codes_column: str | None
    primary_cause_column: str | None
    sheet: str | None
    labels: Location | None
    years: str | None


class Writing(TypedDict, total=False):
    """The options for writing results, as on the command line."""

    format: Format | str | None
    rows: Rows | str
    assigned_only: bool | None
    delimiter: str | None


def converted[T](given: object, shape: type[T], option: str | None = None) -> T:
    """Checks a value, or the options in a mapping, against their types."""
    if isinstance(given, Mapping):
        if unknown := [name for name in given if name not in getattr(shape, "__struct_fields__", given)]:
            raise TypeError(f"Unexpected keyword argument {unknown[0]!r}.")
        given = {name: os.fspath(x) if isinstance(x, os.PathLike) else x for name, x in given.items()}
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise UserError(Option(option) if option else "An option", f" is wrong: {error}.") from None


def read_options(reading: Mapping[str, Any], language: str | None) -> ReadOptions:
    return converted({**reading, "language": language and language_code(language)}, ReadOptions)


def system_named(name: SystemName | None) -> System | None:
    return converted(name.lower(), System, "system") if name else None


def rules_of(
    rules: Location | Sequence[LocalRule] | None, code_set: CodeSet, language: str
) -> tuple[LocalRule, ...]:
    if isinstance(rules, str | os.PathLike):
        rules = read_rules(Path(rules), code_set.system, language)
    check_rules(rules or (), code_set)
    return standing(rules or ())


def source_of(corpus: Corpus) -> Path | list[Document]:
    return Path(corpus) if isinstance(corpus, str | os.PathLike) else list(corpus)


def documents_of(texts: Texts, language: str) -> Iterator[Document]:
    """A string is a text, whose id is its number from 1. A path must be a `Path`."""
    if isinstance(texts, os.PathLike):
        yield from read_documents(Path(texts), ReadOptions(language=language, ignore_labels=True))
        return
    for number, text in enumerate([texts] if isinstance(texts, str | Document) else texts, 1):
        if not isinstance(text, str | Document):
            raise TypeError(f"Item {number} is {type(text).__name__}, not a text or a Document.")
        document = Document(str(number), text) if isinstance(text, str) else text
        where = f"Document {number}"
        if checked_lines(document.lines, where) and not document.text:
            document = replace(document, text="\n".join(line.text for line in document.lines))
        checked_text(document.text, where)
        yield with_plain_text(document, where) if isinstance(text, str) else document
