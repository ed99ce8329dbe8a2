"""When an input goes on with a stored stay, and so needs no leave to give it another text."""

from typing import NamedTuple

from msgspec.structs import replace

from icd_model.formats.columns.names import Role, role_of
from icd_model.formats.limits import checked_text
from icd_model.formats.reports.hospital.stays import titled, with_details
from icd_model.records.documents import Document
from icd_model.records.stays import Stay, StayNote

type _Notes = dict[str, list[tuple[StayNote, str]]]


class Messages(NamedTuple):
    """Whether any of a stay's messages has a note."""

    before: bool
    now: bool | None
    """None if the input has no message about it."""


def continued(stored: Document, given: Document, messages: Messages, corrects: bool) -> Document | None:
    """The stay as it is now. None if the input does not go on with it, and may be of another patient."""
    if messages.before and messages.now:
        return given
    if messages.before:
        return replace(given, stay=stored.stay) if stored.text == given.text else None
    if stored.lines or given.lines or not (stored.stay or given.stay) or _is_another_patient(stored, given):
        return None
    before, now = stored.stay or Stay(), given.stay or Stay()
    if messages.now is False:
        # The admissions system speaks of a stay whose report came in a file.
        stay = replace(with_details(before, now), notes=before.notes)
        return replace(stored, stay=stay, labels=given.labels, primary_cause=given.primary_cause)
    if stored.stay and stored.text in {"", given.text}:
        return replace(given, stay=with_details(before, now))
    old, new = _notes(stored), _notes(given)
    if messages.now or not old or not new or (corrects and next(iter(old)) in new):
        return None
    if not corrects and any(_texts(old[x]) != _texts(new[x]) for x in old.keys() & new.keys()):
        return None
    if not corrects and new.keys() <= old.keys():
        return replace(stored, labels=given.labels)
    text, notes = titled([x for own in (old | new).values() for x in own])
    return replace(
        given,
        text=checked_text(text, "A stay"),
        converted=True,
        scanned=stored.scanned or given.scanned,
        labels=given.labels and tuple(replace(x, mentions=()) for x in given.labels),
        stay=replace(with_details(before, now), notes=notes),
    )


def has_other_guidelines(stored: Document, given: Document) -> bool:
    """Its results and reviews then no longer hold, though its text is the same."""
    before, now = ((x.stay and x.stay.setting) or "inpatient" for x in (stored, given))
    return before != now


def _is_another_patient(stored: Document, given: Document) -> bool:
    numbers = [
        (x, given.cells.get(name)) for name, x in stored.cells.items() if role_of(name) is Role.PATIENT
    ]
    return any(old and new and old != new for old, new in [(stored.sex, given.sex), *numbers])


def _notes(document: Document) -> _Notes:
    """By id. Without ids of their own, a later note cannot be told from a correction."""
    notes = document.stay.notes if document.stay else ()
    found: _Notes = {}
    for note in notes if all(x.id for x in notes) else ():
        found.setdefault(note.id, []).append((note, document.text[note.start : note.end].strip()))
    return found


def _texts(parts: list[tuple[StayNote, str]]) -> list[str]:
    return [text for _, text in parts]
