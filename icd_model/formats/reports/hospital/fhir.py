"""FHIR R4: documents, reports and compositions are notes, of an Encounter and a Patient."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import msgspec
from msgspec.structs import replace

from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.spill import Spill
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.hospital.entries import (
    Action,
    Arrival,
    Body,
    Entry,
    at_fault,
    first_time,
    local_time,
    of_patient,
    short,
    universal_time,
)
from icd_model.formats.reports.hospital.fhir_bodies import body_of
from icd_model.formats.reports.hospital.fhir_elements import (
    Attachment,
    Encounter,
    Note,
    Patient,
    Reference,
    listed,
)
from icd_model.formats.reports.hospital.vocabulary import class_of, kind_of, title_of
from icd_model.records.stays import Stay

_NOTES = {"DocumentReference", "DiagnosticReport", "Composition"}
_WITHDRAWN = {"entered-in-error", "cancelled"}
_CHANGED = {"amended", "corrected", "appended"}
_RELATIONS: dict[str, Action] = {"replaces": "replace", "appends": "append"}
_DEEPEST = 10


class Resources:
    """Gathers resources on disk, since a note may come before the patient or the binary that it names."""

    def __init__(self, stack: ExitStack, options: ReadOptions, account: InputAccount) -> None:
        self._options, self._account = options, account
        self._notes, self._patients = stack.enter_context(Spill(Note)), stack.enter_context(Spill(Patient))
        self._binaries, self._ids = stack.enter_context(Spill(Attachment)), stack.enter_context(Spill(str))
        self._encounters = stack.enter_context(Spill(Encounter))
        self._stays = stack.enter_context(Spill(Encounter))

    def add(self, where: str, resource: dict[str, Any], full_url: str = "", depth: int = 0) -> None:
        kind, is_contained = str(resource.get("resourceType")), full_url.startswith(f"{where}#")
        names = [*([] if is_contained else [f"{kind}/{resource.get('id')}"]), *filter(None, [full_url])]
        if depth > _DEEPEST:
            raise BadRowError("the resources are nested too deeply. Put them in one Bundle.")
        if kind == "Bundle":
            for number, entry in enumerate(_objects(resource, "entry"), 1):
                inner = msgspec.convert(entry.get("resource") or {}, dict[str, Any])
                self.add(f"{where}, entry {number}", inner, str(entry.get("fullUrl") or ""), depth + 1)
        elif kind in _NOTES and not is_contained:
            note = replace(msgspec.convert(_without_nulls(resource), Note), full_url=full_url)
            for inner in _objects(resource, "contained"):
                self.add(where, inner, f"{where}#{inner.get('id')}", depth + 1)
            self._notes.extend([(where, note)])
            self._ids.extend((name, _id_of(note)) for name in names)
        elif kind == "Patient":
            self._patients.extend(
                (name, msgspec.convert(_without_nulls(resource), Patient)) for name in names
            )
        elif kind == "Binary":
            self._binaries.extend(
                (name, msgspec.convert(_without_nulls(resource), Attachment)) for name in names
            )
        elif kind == "Encounter":
            encounter = msgspec.convert(_without_nulls(resource), Encounter)
            if is_contained:
                encounter.id = next((x.value for x in encounter.identifier), "")
            encounter.id = encounter.id or Reference(full_url).id
            self._encounters.extend((name, encounter) for name in names)
            self._stays.extend([(where, encounter)] if encounter.id and not is_contained else [])
        else:
            self._account.leave_out("FHIR resources of other types", where)

    def arrivals(self) -> Iterator[Arrival]:
        with Problems() as problems:
            for where, notes in self._notes.groups():
                for note in notes:
                    with at_fault(problems, where):
                        yield from self._note(where, note)
            for where, encounters in self._stays.groups():
                for each in (x for x in encounters if x.status not in _WITHDRAWN):
                    with at_fault(problems, where):
                        sent, details = universal_time(each.meta.last_updated), _details(each)
                        for written in (each.period.start, each.period.end):
                            first_time(self._account, where, written)
                        entry = Entry(action="update", stay=each.id, details=details, sent=sent)
                        yield self._of_patient(where, replace(entry, date=details.admission), each.subject)

    def _note(self, where: str, note: Note) -> Iterator[Arrival]:
        if not (own := _id_of(note)):
            raise BadRowError(f"the {note.resource_type} has no id or identifier. Give it one.")
        states, body = {note.status, note.doc_status}, Body()
        relation = next((x for x in note.relates_to if x.code in _RELATIONS), None)
        action: Action = "replace" if states & _CHANGED else "add"
        parent = ""
        if states & _WITHDRAWN:
            action = "cancel"
            self._account.leave_out(f"documents marked {min(states & _WITHDRAWN)}", where)
        elif not (body := self._body(where, note)).text:
            self._account.leave_out("notes whose text is empty or is not in the input", where)
            return
        elif relation:
            target = relation.target or relation.target_reference or Reference("", relation.target_identifier)
            action, parent = _RELATIONS[relation.code], _find(self._ids, target, where) or target.id
        visit = next(iter(listed(note.context.encounter)), note.encounter)
        encounter = _find(self._encounters, visit, where)
        concept = note.code if note.resource_type == "DiagnosticReport" else note.type
        others = (y for x in listed(note.category) for y in (*x.codes, x.wording))
        kind, period = kind_of(*concept.codes, concept.wording, note.title, *others), note.context.period
        # A summary's period is that of the whole stay.
        times = [
            period.end if kind == "discharge" else "",
            period.start,
            period.end,
            note.effective_date_time,
        ]
        entry = Entry(
            action=action,
            stay=encounter.id if encounter else visit.id,
            details=_details(encounter) if encounter else Stay(),
            note=own,
            sender=note.resource_type,
            aliases=tuple(x for x in (*note.identifiers, Reference(note.full_url).id) if x and x != own),
            parent=parent,
            sent=universal_time(note.meta.last_updated),
            date=first_time(
                self._account, where, *times, note.effective_period.start, note.date, note.issued
            ),
            title=title_of(concept.wording, kind),
            kind=kind,
            resource=note.resource_type if note.id else "",
            body=body,
            cells={"encounter": _cited(visit, "Encounter", encounter)} if visit.is_literal else {},
        )
        yield self._of_patient(where, entry, note.subject)

    def _body(self, where: str, note: Note) -> Body:
        linked = [*(x.attachment for x in note.content), *note.presented_form]
        held = [x if x.data else _find(self._binaries, Reference(x.url), where) or x for x in linked]
        return body_of(note, held, where, self._options, self._account)

    def _of_patient(self, where: str, entry: Entry, subject: Reference) -> Arrival:
        """The export needs the reference, which is kept unless the server's id is the patient's number."""
        patient = _find(self._patients, subject, where)
        known = patient or Patient()
        numbers = {x.value for x in (subject.identifier, *known.identifier[:20]) if x.value}
        is_opaque = subject.is_literal and numbers.isdisjoint({subject.id, known.id})
        cells = {"subject": _cited(subject, "Patient", patient)} if is_opaque else {}
        entry = replace(entry, cells=cells | entry.cells)
        entry = of_patient(entry, known.gender, known.birth_date, self._account, where)
        return Arrival(where, entry, tuple(filter(None, {subject.id, *numbers})), "FHIR")


def _without_nulls(value: Any) -> Any:
    """FHIR forbids them, and many programs write them for what is absent."""
    if isinstance(value, dict):
        return {name: _without_nulls(x) for name, x in value.items() if x is not None}
    return [_without_nulls(x) for x in value if x is not None] if isinstance(value, list) else value


def _objects(resource: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return msgspec.convert(resource.get(name) or [], list[dict[str, Any]])


def _id_of(note: Note) -> str:
    return note.id or next(iter(note.identifiers), note.full_url)


def _details(encounter: Encounter) -> Stay:
    classes = (class_of(y) for x in listed(encounter.patient_class) for y in (*x.codes, x.wording))
    disposition = encounter.hospitalization.discharge_disposition
    return Stay(
        admission=local_time(encounter.period.start),
        discharge=local_time(encounter.period.end),
        patient_class=next(filter(None, classes), None),
        service=short(encounter.service_type.wording or next(iter(encounter.service_type.codes), "")),
        disposition=short(next(iter(disposition.codes), disposition.wording)),
    )


def _cited(reference: Reference, kind: str, found: Patient | Encounter | None) -> str:
    """A URN means nothing outside its Bundle, so the resource's own id is better."""
    is_local = reference.reference.startswith("urn:") and found and re.fullmatch(r"[\w.-]{1,64}", found.id)
    return f"{kind}/{found.id}" if found and is_local else reference.names[0].replace("\0", "")


def _find[Row](spill: Spill[Row], reference: Reference, where: str) -> Row | None:
    """By a contained, an absolute or a relative reference. Of several, the last stands."""
    names = [f"{where}{reference.reference}"] if reference.reference.startswith("#") else reference.names
    return next(filter(None, map(spill.last, names)), None)
