"""From the rows of tables and JSON files to documents: several parts of one stay become titled sections."""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from icd_model.errors import Option, UserError
from icd_model.formats.columns.demographics import Conventions, Written
from icd_model.formats.columns.names import Role, role_of
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.spill import Spill
from icd_model.formats.limits import checked_text
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.hospital.entries import short
from icd_model.formats.reports.hospital.stays import titled
from icd_model.formats.reports.hospital.vocabulary import class_of, detail_in, kind_of
from icd_model.records.documents import Circumstances, Document, Label, Line
from icd_model.records.stays import Stay, StayNote

_UNWRITTEN = Written()


class Note(msgspec.Struct, array_like=True):
    where: str
    id: str
    sections: list[tuple[str, str]]
    """The title and the text of each of its columns of prose."""
    converted: bool
    labels: list[Label] | None
    written: Written
    cells: dict[str, str]
    stay: str = ""
    patient: str = ""
    may_repeat: bool = False
    """Whether its table has codes, and so may give a document one row for each."""
    lines: tuple[Line, ...] = ()
    primary_cause: str | None = None
    source: int = 0
    circumstances: Circumstances | None = None
    record: Stay | None = None
    """Of a document that is already a whole stay."""
    scanned: bool = False


def documents_from(
    sources: Iterable[Iterable[Note]], options: ReadOptions, account: InputAccount
) -> Iterator[Document]:
    """In order of first appearance. Each source is one table or file, with its own way of writing details."""
    conventions: list[Conventions] = []
    has_stays = False

    def keyed(notes: Iterable[Note]) -> Iterator[tuple[str, Note]]:
        nonlocal has_stays
        for note in notes:
            note.source, has_stays = len(conventions) - 1, has_stays or bool(note.stay)
            conventions[-1].observe(note.written)
            yield f"stay {note.stay}" if note.stay else f"id {note.id}", note

    with Spill(Note) as spill:
        for notes in sources:
            conventions.append(Conventions(options.language, account))
            spill.extend(keyed(notes))
        by_stay = bool(options.stay_column)
        with Problems() as problems:
            for group in spill.repeated():
                by_stay |= _check(group, problems)
        if by_stay:
            account.add("notes", "The notes of each stay became one document, with the stay's id.")
        documents = (_document(group, by_stay, conventions) for _, group in spill.groups())
        yield from distinct(documents) if has_stays else (document for _, document in documents)


def distinct(documents: Iterable[tuple[str, Document]]) -> Iterator[Document]:
    """Refuses a second document with an id. Each comes with its place."""
    with Spill(str) as seen:
        for where, document in documents:
            if earlier := seen.take(document.id):
                raise UserError(f"{where}: the id is also that of {earlier[0]}. Change one.")
            seen.extend([(document.id, where)])
            yield document


def merged(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Each code once, with all its mentions."""
    found: dict[tuple[object, ...], Label] = {}
    for label in labels:
        key = label.code.upper(), label.system, label.line
        first = found.get(key)
        found[key] = replace(first, mentions=first.mentions + label.mentions) if first else label
    return tuple(found.values())


def _check(group: Sequence[Note], problems: Problems) -> bool:
    """Whether the notes are several parts of a stay, and not only one report with a row for each code."""
    first = max(group, key=lambda note: bool(_main_text(note)))
    patient = next((note.patient for note in group if note.patient), "")
    sex = next((note.written.sex for note in group if note.written.sex and note.source == first.source), "")
    is_stay = False
    for note in group:
        is_same = note.id == first.id and _main_text(note) in {"", _main_text(first)}
        other_sex = note.source == first.source and note.written.sex.casefold() not in {"", sex.casefold()}
        if note is first:
            continue
        if note.patient not in {"", patient} or other_sex:
            problems.add(
                note.where, f"the id is also that of {first.where}, which is another patient's. Change it."
            )
        elif note.lines or not (note.stay or (note.may_repeat and is_same)):
            problems.add(note.where, _clash(note, first))
        is_stay |= not is_same
    return is_stay


def _clash(note: Note, first: Note) -> BadRowError:
    """Tables that each count their rows share ids between patients, and joining those would mix them."""
    remedy: tuple[str, ...] = ("Change it, or check ", Option("id_column"), ".")
    if note.source != first.source:
        remedy = ("Give every report its own id, or read one table at a time, as with ", Option("sheet"), ".")
    elif len(note.id.lstrip("0")) > 3:
        remedy += (" If both are notes of one patient's stay, join them with ", Option("stay_column"), ".")
    return BadRowError(f"the id is also that of {first.where}. ", *remedy)


def _main_text(note: Note) -> str:
    return max((text.strip() for _, text in note.sections), key=len)


def _document(
    group: Sequence[Note], by_stay: bool, conventions: Sequence[Conventions]
) -> tuple[str, Document]:
    first = group[0]
    text, labels = first.sections[0][1], [label for note in group for label in note.labels or ()]
    # A stay's last note is the nearest to the discharge.
    sex = age = date = year = None
    dates: dict[str, datetime.date | None] = {}
    for note in reversed(group):
        if note.written != _UNWRITTEN:
            own = conventions[note.source].read(note.written, note.where)
            sex, date, year = sex or own.sex, date or own.date, year or own.year
            age = own.age if age is None else age
            dates[note.where] = _own_date(note, own.date, conventions[note.source]) if by_stay else None
    is_joined, is_stay, stay = len(first.sections) > 1, by_stay and bool(first.stay), first.record
    if len(group) > 1 or is_joined or is_stay:
        filled = {(title, x.strip()): (note, x) for note in group for title, x in note.sections if x.strip()}
        parts = [(_part(note, title, x, dates), x) for (title, _), (note, x) in filled.items()]
        notes = tuple(part for part, _ in parts)
        if is_joined := bool(filled) and (is_joined or len(filled) > 1):
            text, notes = titled([(part, x.strip()) for part, x in parts])
            labels = [replace(label, mentions=()) for label in labels]
        elif parts:
            text = parts[0][1]
        elif len(group) > 1 or len(first.sections) > 1:
            text = ""
        stay = replace(_details(group, conventions), notes=notes) if is_stay else None
    return first.where, Document(
        first.stay if by_stay and first.stay else first.id,
        checked_text(text, first.where),
        first.lines,
        sex,
        age,
        date,
        year,
        merged(labels) if any(note.labels is not None for note in group) else None,
        first.primary_cause,
        first.cells if len(group) == 1 else _cells(group),
        is_joined or any(note.converted for note in group),
        circumstances=first.circumstances,
        scanned=any(note.scanned for note in group),
        stay=stay,
    )


def _part(note: Note, title: str, text: str, dates: Mapping[str, datetime.date | None]) -> StayNote:
    own = "" if note.id == note.stay else note.id
    return StayNote(own, 0, len(text), kind_of(title), title, _midnight(dates.get(note.where)))


def _own_date(note: Note, date: datetime.date | None, conventions: Conventions) -> datetime.date | None:
    """The row's date may be that of the admission or the discharge, which is not the note's."""
    cells = {name: cell for name, cell in note.cells.items() if role_of(name) is Role.DATE}
    if not any(map(detail_in, cells)):
        return date
    own = next((cell for name, cell in cells.items() if not detail_in(name)), "")
    return conventions.read(Written(date=own[:40]), note.where).date


def _details(group: Sequence[Note], conventions: Sequence[Conventions]) -> Stay:
    """From the columns that are named for them. The last row that has one counts."""
    found = {detail_in(name): (cell, x) for x in group for name, cell in x.cells.items() if cell.strip()}
    cells = {detail: cell for detail, (cell, _) in found.items()}
    times = {
        detail: _midnight(conventions[note.source].read(Written(date=cell[:40]), note.where).date)
        for detail, (cell, note) in found.items()
        if detail in {"admission", "discharge"}
    }
    return Stay(
        admission=times.get("admission"),
        discharge=times.get("discharge"),
        patient_class=class_of(cells.get("patient_class", "")),
        service=short(cells.get("service", "")),
    )


def _midnight(date: datetime.date | None) -> datetime.datetime | None:
    return datetime.datetime.combine(date, datetime.time.min) if date else None


def _cells(group: Sequence[Note]) -> dict[str, str]:
    values: dict[str, dict[str, None]] = {}
    for note in group:
        for name, cell in note.cells.items():
            values.setdefault(name, {})[cell] = None
    return {name: " | ".join(filter(None, own)) for name, own in values.items()}
