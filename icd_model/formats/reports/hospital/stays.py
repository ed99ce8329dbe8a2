"""From a stay's entries to its document."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import asdict, replace

from icd_model.formats.limits import checked_text
from icd_model.formats.reports.hospital.entries import Entry
from icd_model.formats.reports.hospital.versions import standing
from icd_model.records.documents import Document, Label
from icd_model.records.stays import Stay, StayNote


def titled(notes: Sequence[tuple[StayNote, str]], are_cells: bool = True) -> tuple[str, tuple[StayNote, ...]]:
    """One text with each note under its title, and the notes with their places in it."""
    pieces, placed, end = [], list[StayNote](), 0
    for note, text in notes:
        # A form's short answer stays beside its question.
        gap = " " if are_cells and len(text.split(maxsplit=2)) <= 2 else "\n"
        title = "\n\n" * bool(placed) + f"{note.title.rstrip(': ')}:{gap}"
        pieces += [title, text]
        end += len(title) + len(text)
        placed.append(replace(note, start=end - len(text), end=end))
    return "".join(pieces), tuple(placed)


def document_of(name: str, entries: Sequence[Entry], where: str) -> Document:
    """It has no text if no note has come yet, or if every one was cancelled."""
    live = standing(entries)
    notes = [(_note(x), x.body.text) for x in live]
    if len(notes) == 1:
        text, placed = notes[0][1], tuple[StayNote, ...]([notes[0][0]])
    else:
        text, placed = titled(notes, are_cells=False)
    told = [*live, *(x for x in entries if x.action in {"update", "reopen"})]
    if all(x.sent for x in told):
        told.sort(key=lambda x: x.sent or datetime.min)
    stay = replace(_details(told), notes=placed)
    dates = [x.date for x in live if x.date]
    date = stay.discharge or max(dates, default=stay.admission)
    labels, principal = _labels(told)
    return Document(
        name,
        checked_text(text, where),
        sex=next((x.sex for x in reversed(told) if x.sex), None),
        age=_age(told, stay.admission or min(dates, default=None)),
        date=date.date() if date else None,
        year=date.year if date else None,
        labels=labels or None,
        primary_cause=principal,
        cells={column: cell for x in told for column, cell in x.cells.items()},
        converted=True,
        scanned=any(x.body.scanned for x in live),
        stay=stay,
    )


def _note(entry: Entry) -> StayNote:
    is_addendum, body = entry.action == "append", entry.body
    title = "Addendum" if is_addendum else entry.title
    return StayNote(
        entry.note,
        0,
        len(body.text),
        entry.kind,
        title,
        entry.date,
        is_addendum,
        entry.resource,
        body.sections,
    )


def _details(entries: Sequence[Entry]) -> Stay:
    """The latest word on each. A note only fills what the admissions system has not said."""
    by_notes, by_admissions = Stay(), Stay()
    for entry in entries:
        if entry.action == "update":
            by_admissions = with_details(by_admissions, entry.details)
        elif entry.action == "reopen":
            by_notes = replace(by_notes, discharge=None, disposition="")
            by_admissions = replace(
                with_details(by_admissions, entry.details), discharge=None, disposition=""
            )
        else:
            was_admitted = by_notes.patient_class == "inpatient"
            by_notes = with_details(by_notes, entry.details)
            by_notes = replace(by_notes, patient_class="inpatient") if was_admitted else by_notes
    stay = with_details(by_notes, by_admissions)
    # The message that admitted an emergency may not have been sent here.
    is_admitted = stay.patient_class == "emergency" and by_notes.patient_class == "inpatient"
    return replace(stay, patient_class="inpatient") if is_admitted else stay


def with_details(stay: Stay, later: Stay) -> Stay:
    return replace(stay, **{name: value for name, value in asdict(later).items() if value})


def _age(entries: Sequence[Entry], start: datetime | None) -> float | None:
    """When the stay began, on which a newborn's codes depend."""
    for entry in reversed(entries):
        if entry.age is not None and entry.date:
            passed = (entry.date.date() - (start or entry.date).date()) / timedelta(365.25)
            return max(round(entry.age - passed, 3), 0.0)
    return None


def _labels(entries: Sequence[Entry]) -> tuple[tuple[Label, ...], str | None]:
    """A message has all the diagnoses, or all the procedures, that the stay had when it was sent."""
    latest = {label.system: x for x in entries for label in x.labels}
    labels = tuple(label for system, x in latest.items() for label in x.labels if label.system is system)
    principals = (x.principal for x in latest.values() if x.principal in {y.code for y in labels})
    return labels, next(principals, None)
