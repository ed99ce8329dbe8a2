"""JSON Lines, or a JSON array: an object a document or a note."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from icd_model.codes.spelling import System
from icd_model.errors import Option, UserError
from icd_model.formats.columns.circumstances import circumstances_in
from icd_model.formats.columns.codes import labels_in
from icd_model.formats.columns.demographics import Written
from icd_model.formats.columns.names import CODE_FAMILIES, Role, is_personal, name_key, role_of
from icd_model.formats.columns.prose import holds_sentences
from icd_model.formats.input_account import UNREAD_PROSE, InputAccount
from icd_model.formats.io.conversion import read_whole
from icd_model.formats.io.decoding import decode as decode_text
from icd_model.formats.io.decoding import read_lines
from icd_model.formats.io.markup import converted_text
from icd_model.formats.limits import checked_lines
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems, storable
from icd_model.formats.reports.hospital.fhir import Resources
from icd_model.formats.reports.notes import Note, documents_from
from icd_model.records.documents import Document, Label, Line, Span, with_codes
from icd_model.records.stays import Stay

JSONL_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_STRING_OR_NAN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')
_MOST_VALUES = 10_000_000
"""Of JSON that is read whole, in which each takes some 100 bytes."""
_OF_A_BULK_LOG = {"exportId", "eventId"}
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


class _Layout(NamedTuple):
    """What holds for every record with the same fields."""

    fields: dict[str, list[str]]
    used: dict[str, str]
    """What each field is for."""
    filled: list[str]
    """The uses that have a field, and take one short value."""


def json_objects(
    path: Path, options: ReadOptions, problems: Problems
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object with its place: one on each line, or the items of a JSON document that is read whole."""
    name, lines = storable(path.name), read_lines(path, options)
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    if _is_one_document(path):
        content = read_whole(path)
        if sum(map(content.count, (b",", b"[", b"{"))) > _MOST_VALUES:
            raise UserError(f"{name} is over the limit of {_MOST_VALUES:,} values. Split it, or use NDJSON.")
        try:
            whole = msgspec.json.decode(
                decode_text(content, name, options), type=dict[str, Any] | list[dict[str, Any]]
            )
        except (msgspec.DecodeError, RecursionError) as error:
            # Unless it is spread over lines, the lines below say where it is broken.
            if re.match(rb"[^{\[]{0,9}\{\s*\n", content):
                at = int(byte[1]) if (byte := re.search(r"\(byte (\d+)\)", str(error))) else len(content)
                number = content.count(b"\n", 0, at) + 1
                raise UserError(f"{name}, line {number}: the JSON is broken or cut short. Mend it.") from None
        else:
            del content
            items = [whole] if isinstance(whole, dict) else whole
            yield from ((f"{name}, item {number}", item) for number, item in enumerate(items, 1))
            return
    for number, line in enumerate(lines, 1):
        if line := line.strip().removeprefix("\ufeff"):
            try:
                yield f"{name}, line {number}", decode(_without_nan(line))
            except (msgspec.DecodeError, RecursionError):
                problems.add(
                    f"{name}, line {number}",
                    "this is not a JSON object. Write one whole object on each line.",
                )


def read_jsonl(
    paths: Iterable[Path],
    options: ReadOptions,
    account: InputAccount,
    resources: Resources | None = None,
    needs_text: bool = True,
) -> Iterator[Document]:
    """Records of our own layout. FHIR's are all handed to `resources` before the first is given."""

    def notes(path: Path) -> Iterator[Note]:
        with Problems() as problems:
            for where, record in json_objects(path, options, problems):
                try:
                    if resources and "resourceType" in record:
                        resources.add(where, record)
                    elif record.keys() >= _OF_A_BULK_LOG:
                        account.add("files_unused", f"{path.name} (the log of a bulk export)")
                    else:
                        yield _note(record if needs_text else {"text": "", **record}, where, options, account)
                except BadRowError as problem:
                    problems.add(where, problem)
                except (msgspec.ValidationError, RecursionError):
                    problems.add(where, "a field is of the wrong type. Correct it.")

    return documents_from(map(notes, paths), options, account)


def _without_nan(line: str) -> str:
    """Python writes a missing number as NaN, which is not JSON."""
    return _STRING_OR_NAN.sub(lambda x: x[1] or "null", line) if "NaN" in line or "Infinity" in line else line


def is_run(path: Path) -> bool:
    """Whether a file begins as our own results do."""
    with path.open("rb") as file:
        return _RESULT.match(file.read(4096)) is not None


def _is_one_document(path: Path) -> bool:
    """Whether it is an array, a Bundle, or an object spread over lines."""
    with path.open("rb") as file:
        start = file.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    is_bundle = path.suffix.lower() == ".json" and re.search(rb'"(Bundle|entry)"', start) is not None
    return is_bundle or re.match(rb"\[|\{\s*\n", start) is not None


@lru_cache(maxsize=64)
def _layout(names: tuple[str, ...], options: ReadOptions) -> _Layout:
    fields = _fields(names, options)
    used = {name: use for use, own in fields.items() for name in own if use not in {"patient", "kind"}}
    filled = [use for use, own in fields.items() if own and use not in {"text", "codes", "lines"}]
    return _Layout(fields, used, filled)


def _fields(names: tuple[str, ...], options: ReadOptions) -> dict[str, list[str]]:
    """The names of a record's fields, by what they are for."""

    def given(written: str | None) -> list[str]:
        keys = {name_key(name) for name in (written or "").split(",") if name}
        return [name for name in names if name_key(name) in keys]

    def of(*roles: Role) -> list[str]:
        return [name for name in names if role_of(name) in roles and not is_personal(name)]

    ids = next(
        (
            x
            for x in (given("id"), of(Role.ID), given(options.stay_column), of(Role.STAY), of(Role.PATIENT))
            if x
        ),
        [],
    )
    stays = (
        [] if options.id_column and not set(given(options.id_column)) & set(of(Role.STAY)) else of(Role.STAY)
    )
    return {
        "id": given(options.id_column) if options.id_column else ids,
        "stay": given(options.stay_column) if options.stay_column else stays,
        "text": given(options.text_column) if options.text_column else of(Role.TEXT, Role.NOTE),
        "codes": given(options.codes_column) if options.codes_column else of(*CODE_FAMILIES),
        "patient": of(Role.PATIENT),
        "kind": of(Role.KIND),
        "sex": of(Role.SEX),
        "age": of(Role.AGE),
        "date": of(Role.DATE)[::-1] + of(Role.YEAR),
        "birth date, for the age only": of(Role.BIRTH),
        "primary cause": given(options.primary_cause_column or "primary_cause,underlying_cause"),
        "lines": given("lines"),
    }


def _note(record: dict[str, Any], where: str, options: ReadOptions, account: InputAccount) -> Note:
    fields = (layout := _layout(tuple(record), options)).fields

    cell = {use: _cell(record, fields[use]) for use in layout.filled}.get
    written = {name: record[name] for name in fields["text"] if isinstance(record[name], str)}
    labels, worded = _labels(record, fields["codes"], options)
    lines: tuple[Line, ...] = ()
    if record.get("lines"):
        lines = checked_lines(msgspec.convert(record["lines"], tuple[Line, ...]), where)
        written = {"text": "\n".join(line.text for line in lines)}
        lines, labels = _matched(lines, labels)
    elif not options.text_column:
        written |= worded
    if (
        len(fields["id"]) != 1
        or type(record[fields["id"][0]]) not in {str, int}
        or not cell("id", "")
        or not written
    ):
        remedy = "Fill them in, or give ", Option("id_column"), " and ", Option("text_column")
        raise BadRowError("an id and a text are needed. ", *remedy, ".")
    if "\0" in cell("id", "") or "\0" in "".join(written.values()):
        raise BadRowError("the document holds a NUL character, so it is not text. Remove it.")
    # Offsets that came with the text count its own characters.
    is_fixed = bool(lines) or record.get("converted") is True or any(x.mentions for x in labels or ())
    marked_up = {} if is_fixed else written
    read = {name: converted_text(text, where).entered(account, where) for name, text in marked_up.items()}
    texts = written | {name: x.text for name, x in read.items()}
    circumstances, used = circumstances_in(record, account, where) if lines else (None, {})
    return Note(
        where,
        str(record[fields["id"][0]]).strip(),
        [
            (cell("kind", "")[:60] if len(texts) == 1 and cell("kind", "") else name, text)
            for name, text in texts.items()
        ],
        texts != written or record.get("converted") is True,
        None if options.ignore_labels else labels,
        Written(*[cell(use, "")[:40] for use in ("sex", "age", "date", "birth date, for the age only")]),
        _other_fields(
            record,
            layout.used | used | dict.fromkeys(written, "text") | dict.fromkeys(fields["id"], "id"),
            options,
            account,
            where,
        ),
        cell("stay", "") if len(fields["stay"]) == 1 else "",
        cell("patient", ""),
        lines=lines,
        primary_cause=cell("primary cause", "") or None,
        circumstances=circumstances,
        record=_stay(record, "".join(texts.values())),
        scanned=record.get("scanned") is True or any(x.scanned for x in read.values()),
    )


def _stay(record: dict[str, Any], text: str) -> Stay | None:
    """As a stored document has it."""
    if not isinstance(record.get("stay"), dict) or record["stay"].keys().isdisjoint(Stay.__struct_fields__):
        return None
    stay = msgspec.convert(record["stay"], Stay)
    bounds = [y for x in stay.notes for y in (x.start, *(x.start + z.start for z in x.sections), x.end)]
    times = (stay.admission, stay.discharge, *(x.date for x in stay.notes))
    if any(first > second for first, second in pairwise([0, *bounds, len(text)])):
        raise BadRowError("the stay's notes do not lie in order within the text. Correct their offsets.")
    if any(x and x.tzinfo for x in times):
        raise BadRowError("a time of the stay has a zone. Give it as the hospital's clock showed it.")
    return stay


def _cell(record: dict[str, Any], names: list[str]) -> str:
    value = next((record[name] for name in names if record[name] is not None), "")
    value = value.get("code", "") if isinstance(value, dict) else value
    return str(value).strip()[:500] if isinstance(value, str | int | float) else ""


def _matched(
    lines: tuple[Line, ...], labels: list[Label] | None
) -> tuple[tuple[Line, ...], list[Label] | None]:
    """A line's codes may stand in the line, or among the record's codes with its number."""
    if any(line.codes for line in lines):
        own = [Label(code, System.WHO, line=line.number) for line in lines for code in line.codes]
        return lines, labels or own
    return with_codes(lines, labels or ()), labels


def _other_fields(
    record: dict[str, Any], used: dict[str, str], options: ReadOptions, account: InputAccount, where: str
) -> dict[str, str]:
    """Those that are kept for export. Also enters every field in the account."""
    cells = msgspec.convert(record["cells"], dict[str, str]) if record.get("cells") else {}
    for name, value in record.items():
        use, shown = used.get(name), name if len(name) <= 40 else "a field with a long name"
        if name in {"cells", "converted"} or (name == "scanned" and value is True):
            continue
        if not use and holds_sentences(value):
            account.leave_out(UNREAD_PROSE, where)
        if use and not (use == "codes" and options.ignore_labels):
            account.add("columns_used", f"{shown} ({use})")
        elif is_personal(name) or (role_of(name) is Role.PATIENT and " " in str(value).strip()):
            account.add("columns_unused", f"{shown} (personal, dropped)")
        elif use or isinstance(value, dict | list):
            account.add("columns_unused", shown)
        else:
            account.add("columns_unused", f"{shown} (kept for export)")
            cells[name] = "" if value is None else str(value)
    return {name: cell for name, cell in cells.items() if not is_personal(name)}


def _labels(
    record: dict[str, Any], names: list[str], options: ReadOptions
) -> tuple[list[Label] | None, dict[str, str]]:
    """Also gives the fields, such as `diagnosis`, that hold wording where codes might be."""
    labels: list[Label] | None = None
    worded = {}
    for name in names:
        value, system = record[name], CODE_FAMILIES.get(role_of(name) or Role.CODES)
        # That no procedure was done does not say that the diagnoses were coded.
        if value is None or value == "" or (value == [] and system is System.PCS):
            continue
        try:
            found = [
                x for entry in (value if isinstance(value, list) else [value]) for x in _entry(entry, system)
            ]
        except (BadRowError, msgspec.ValidationError):
            if (
                system
                and not options.codes_column
                and isinstance(value, str)
                and not any(map(str.isdigit, value[:3]))
            ):
                worded[name] = value
            elif not options.ignore_labels:
                raise
        else:
            labels = [*(labels or ()), *found]
    return labels, worded


def _entry(entry: object, system: System | None) -> list[Label]:
    if isinstance(entry, str):
        return labels_in(entry, system)
    code = msgspec.convert(entry, _Code)
    mentions = code.mentions + tuple((span,) for span in code.evidence)
    labels = labels_in(code.code, code.system or system) if code.assigned else []
    return [Label(label.code, label.system, mentions, code.line, code.standard_text) for label in labels]
