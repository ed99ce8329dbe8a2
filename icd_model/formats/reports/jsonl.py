"""JSON Lines: an object a document."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.documents import Document, Label, Line, Span
from icd_model.errors import Option, UserError
from icd_model.formats.columns.codes import labels_in
from icd_model.formats.columns.demographics import Conventions, parse_age, parse_year
from icd_model.formats.columns.names import CODE_FAMILIES, Role, name_key, role_of
from icd_model.formats.io.decoding import read_lines
from icd_model.formats.io.spill import Spill
from icd_model.formats.limits import checked_text
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems, storable

JSONL_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_RESULT = re.compile(rb'{"id":"[^"]*","model":"[^"]*","codes":')


class _Code(msgspec.Struct):
    """A code as an object: a `Label`, or an entry of a result record."""

    code: str
    system: System | None = None
    mentions: tuple[tuple[Span, ...], ...] = ()
    evidence: tuple[Span, ...] = ()
    line: int | None = None
    standard_text: str | None = None
    assigned: bool = True


class _Row(msgspec.Struct, array_like=True):
    where: str
    sex: str
    date: str
    document: Document


def json_objects(
    path: Path, options: ReadOptions, problems: Problems
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's place and object."""
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    for number, line in enumerate(read_lines(path, options), 1):
        if line := line.strip().removeprefix("\ufeff"):
            where = f"{storable(path.name)}, line {number}"
            try:
                yield where, decode(line)
            except (msgspec.DecodeError, RecursionError):
                problems.add(where, "this is not a JSON object. Write one whole object on each line.")


def read_jsonl(path: Path, options: ReadOptions, needs_text: bool = True) -> Iterator[Document]:
    conventions = Conventions(options.language)

    def rows() -> Iterator[tuple[str, _Row]]:
        with Problems() as problems:
            for where, record in json_objects(path, options, problems):
                try:
                    row = _row(record if needs_text else {"text": "", **record}, where, options)
                except BadRowError as problem:
                    problems.add(where, problem)
                except msgspec.ValidationError:
                    problems.add(where, "its lines or codes are of the wrong type. Correct them.")
                else:
                    conventions.observe(row.sex, row.date)
                    yield row.document.id, row

    with Spill(_Row) as spill:
        spill.extend(rows())
        with Problems() as clashes:
            for first, *others in spill.repeated():
                for other in others:
                    clashes.add(other.where, f"the id is also that of {first.where}. Change it.")
        for _, (row,) in spill.groups():
            yield replace(row.document, sex=conventions.sex(row.sex), date=conventions.date(row.date))


def is_run(path: Path) -> bool:
    """Whether a file begins as our own results do."""
    with path.open("rb") as file:
        return _RESULT.match(file.read(4096)) is not None


def _row(record: dict[str, Any], where: str, options: ReadOptions) -> _Row:
    identity = _field(record, options.id_column, "id", Role.ID, Role.PATIENT)
    text = _field(record, options.text_column, "text", Role.TEXT, Role.NOTE)
    lines = msgspec.convert(record.get("lines") or (), tuple[Line, ...])
    if lines:
        text = "\n".join(line.text for line in lines)
    if type(identity) not in {str, int} or not str(identity).strip() or not isinstance(text, str):
        fields = ", ".join(name for name in record if name.isidentifier() and len(name) <= 30)
        raise BadRowError(
            f"an id and a text are needed, and its fields are: {fields}. Fill them in, or give ",
            Option("id_column"),
            " and ",
            Option("text_column"),
            ".",
        )
    if len({line.number for line in lines}) < len(lines):
        raise BadRowError("two of its lines have one number. Change one.")
    date = _detail(record, "date", Role.DATE)
    document = Document(
        str(identity).strip(),
        checked_text(text, where),
        lines,
        age=parse_age(_detail(record, "age", Role.AGE)),
        year=parse_year(_detail(record, "year", Role.YEAR) or date),
        labels=None if options.ignore_labels else _labels(record, options),
        primary_cause=str(record.get(options.primary_cause_column or "primary_cause") or "") or None,
    )
    if "\0" in text or "\0" in document.id:
        raise UserError(f"{where}: the document holds a NUL character, so it is not text. Remove it.")
    return _Row(where, _detail(record, "sex", Role.SEX), date, document)


def _field(record: dict[str, Any], given: str | None, usual: str, *roles: Role) -> Any:
    if (given or usual) in record:
        return record[given or usual]
    if given:
        return next((value for name, value in record.items() if name_key(name) == name_key(given)), None)
    for role in roles:
        if found := [value for name, value in record.items() if role_of(name) is role]:
            return found[0] if len(found) == 1 else None
    return None


def _detail(record: dict[str, Any], usual: str, role: Role) -> str:
    value = _field(record, None, usual, role)
    return "" if value is None else str(value)[:40]


def _labels(record: dict[str, Any], options: ReadOptions) -> tuple[Label, ...] | None:
    given = {name_key(name) for name in (options.codes_column or "").split(",") if name}
    labels: list[Label] | None = None
    for name, value in record.items():
        role = role_of(name)
        if value is None or value == "" or not (name_key(name) in given if given else role in CODE_FAMILIES):
            continue
        system = CODE_FAMILIES.get(role) if role else None
        try:
            found = [
                x for entry in (value if isinstance(value, list) else [value]) for x in _entry(entry, system)
            ]
        except BadRowError:
            if system and not given and isinstance(value, str) and not any(map(str.isdigit, value[:3])):
                continue  # `diagnosis` holds the wording here.
            raise
        labels = [*(labels or ()), *found]
    return None if labels is None else tuple(labels)


def _entry(entry: object, system: System | None) -> list[Label]:
    if isinstance(entry, str):
        return labels_in(entry, system)
    code = msgspec.convert(entry, _Code)
    mentions = code.mentions + tuple((span,) for span in code.evidence)
    labels = labels_in(code.code, code.system or system) if code.assigned else []
    return [Label(label.code, label.system, mentions, code.line, code.standard_text) for label in labels]
