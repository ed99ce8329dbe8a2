"""Files each entry in the document of its stay, or of the note that it acts on. All of it is on disk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Protocol

from msgspec import msgpack
from msgspec.structs import replace

from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.spill import Spill
from icd_model.formats.limits import ROW_CHARACTERS, too_long
from icd_model.formats.reports.hospital.entries import Arrival, Body, Entry
from icd_model.formats.reports.hospital.patients import Patient, is_of, patient_of
from icd_model.formats.reports.hospital.stays import document_of
from icd_model.records.documents import Document

MOST_ENTRIES, _MOST_SHARING = 5000, 20


class History(Protocol):
    """What a dataset was sent before, so that a message can act on a note of an earlier input."""

    is_fed: bool
    """Whether it has been asked, and so the input is of messages."""

    def has(self, name: str) -> bool:
        """Whether it was given a document of this id to keep."""

    def entries(self, keys: Iterable[str]) -> Iterable[Entry]:
        """All the entries of each stay that has one of these among its `keys_of`."""

    def keep(self, name: str, entries: Sequence[Entry]) -> None:
        """All that a document now has, before it is given out."""


def keys_of(entry: Entry) -> list[str]:
    """Those by which a later input finds the document of a filed entry."""
    own = [entry.stay] if entry.stay else entry.targets
    return [*(f"id {x}" for x in own), *(f"note {x}" for x in (*entry.names, entry.parent) if x)]


def _sought(entry: Entry) -> list[str]:
    ids = [f"id {x}" for x in (entry.stay, *entry.targets) if x]
    return ids if entry.stay and entry.action == "add" else [*ids, *(f"note {x}" for x in entry.targets)]


def filed(
    arrivals: Iterable[Arrival], account: InputAccount, history: History | None, are_messages: bool
) -> Iterator[Document]:
    """The documents in order of first mention. Only with a history are those with no note given too."""
    with ExitStack() as stack:
        new = stack.enter_context(Spill(Arrival))
        new.extend((str(number), x) for number, x in enumerate(arrivals))
        if not len(new) and not (history and are_messages):
            return

        def in_order() -> Iterator[Arrival]:
            return (x for _, [x] in new.groups())

        cabinet = _Cabinet(stack, account)
        for entry in history.entries(y for x in in_order() for y in _sought(x.entry)) if history else ():
            cabinet.put(Arrival("", entry), entry.home)
        # An entry with no stay may act on a note that comes after it.
        for arrival in (x for x in in_order() if x.entry.stay or x.entry.action == "add"):
            cabinet.file(arrival)
        for arrival in (x for x in in_order() if not x.entry.stay and x.entry.action != "add"):
            cabinet.file(arrival)
        cabinet.withdraw_moved()
        for where, name, entries in cabinet.touched():
            document = document_of(name, entries, where)
            _account_for(document, entries, account)
            if history:
                history.keep(name, entries)
            elif not document.text and not all(x.resource and x.action == "cancel" for x in entries):
                account.leave_out("stays with no note that stands", where)
            if history or document.text:
                yield document


def _account_for(document: Document, entries: Sequence[Entry], account: InputAccount) -> None:
    notes = len(document.stay.notes) if document.stay else 0
    if not document.text:
        account.add("notes", "A stay is coded only while it has a note.")
    if notes > 1:
        account.add("notes", "The notes of each stay became one document, with the stay's id.")
    if sum(bool(x.body.text) for x in entries) > notes:
        account.add("notes", "Notes that were repeated, replaced or cancelled count only as they now stand.")


class _Cabinet:
    def __init__(self, stack: ExitStack, account: InputAccount) -> None:
        self._account = account
        self._entries = stack.enter_context(Spill(Entry))
        self._withdrawals = stack.enter_context(Spill(Arrival))
        self._patients = stack.enter_context(Spill(Patient))
        self._sizes = stack.enter_context(Spill(tuple[int, int]))
        self._homes = stack.enter_context(Spill(str))
        """The documents that have a stay's number, or a note's id."""
        self._touched = stack.enter_context(Spill(str))

    def file(self, arrival: Arrival) -> None:
        entry = arrival.entry
        keys = [f"stay\n{entry.stay}"] if entry.stay else [_key(entry, x) for x in entry.targets]
        homes = [home for key in keys for home in self._homes.get(key)]
        home = next((x for x in reversed(homes) if self._is_of(arrival, x)), None)
        if home is None:
            home = self._free_name(entry.stay or entry.note, arrival.where)
        self.put(arrival, home)

    def put(self, arrival: Arrival, home: str) -> None:
        """A stored entry has no place in the input."""
        entry = replace(arrival.entry, home=home)
        [known] = self._patients.take(home) or [Patient()]
        self._patients.extend([(home, known.knowing(patient_of(arrival)))])
        [(count, size)] = self._sizes.take(home) or [(0, 0)]
        self._sizes.extend([(home, (count + 1, size + len(entry.body.text)))])
        if count == MOST_ENTRIES:
            raise UserError(
                f"{arrival.where}: its stay has over {MOST_ENTRIES:,} messages. Check its number."
            )
        if size + len(entry.body.text) > ROW_CHARACTERS:
            raise too_long(arrival.where)
        self._entries.extend([(home, entry)])
        keys = [f"stay\n{entry.stay}", *(_key(entry, x) for x in (*entry.names, entry.parent) if x)]
        keys += [f"{home}\n{_key(entry, x)}" for x in entry.names if entry.action == "add"]
        for key in keys[not entry.stay :]:
            if home not in (homes := self._homes.get(key)) and len(homes) < _MOST_SHARING:
                self._homes.extend([(key, home)])
        if entry.action in {"replace", "cancel"}:
            self._withdrawals.extend([(home, arrival._replace(entry=replace(entry, body=Body())))])
        if arrival.where:
            self._touched.extend([(home, arrival.where)])

    def withdraw_moved(self) -> None:
        """A note may be replaced or cancelled under another of the patient's stays than it was sent with."""
        for home, arrivals in self._withdrawals.groups():
            for arrival in arrivals:
                entry = arrival.entry
                key = _key(entry, note := entry.parent or entry.note)
                for other in self._homes.get(key) if not self._homes.get(f"{home}\n{key}") else ():
                    if other != home and self._homes.get(f"{other}\n{key}") and self._is_of(arrival, other):
                        sent, sender = entry.sent, entry.sender
                        copy = Entry(action="cancel", note=note, sender=sender, sent=sent, home=other)
                        self._entries.extend([(other, copy)])
                        self._touched.extend([(other, arrival.where)] if arrival.where else [])

    def touched(self) -> Iterator[tuple[str, str, list[Entry]]]:
        """Each document's first place in the input, its id, and its entries, each of them once."""
        for home, places in self._touched.groups():
            yield places[0], home, list({msgpack.encode(x): x for x in self._entries.get(home)}.values())

    def _is_of(self, arrival: Arrival, home: str) -> bool:
        return is_of(arrival, self._patients.get(home)[0])

    def _free_name(self, wanted: str, where: str) -> str:
        if not self._patients.get(wanted):
            return wanted
        self._account.misread("ids that another patient or sender also has, and so got a number", where)
        for number in range(2, _MOST_SHARING + 1):
            if not self._patients.get(name := f"{wanted} ({number})"):
                return name
        raise UserError(
            f"{where}: over {_MOST_SHARING} patients share its id. Give each stay or note its own."
        )


def _key(entry: Entry, name: str) -> str:
    return f"note\n{entry.sender}\n{name}"
