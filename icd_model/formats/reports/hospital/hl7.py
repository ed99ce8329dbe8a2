"""HL7 v2: MDM and ORU messages carry notes, and ADT and BAR a stay's dates and codes."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from icd_model.codes.spelling import System, parse_code
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.hospital.entries import (
    Action,
    Arrival,
    Body,
    Entry,
    at_fault,
    first_time,
    of_patient,
    short,
    universal_time,
)
from icd_model.formats.reports.hospital.hl7_results import WITHDRAWN, body_of, is_worded
from icd_model.formats.reports.hospital.hl7_syntax import Segment, messages_in
from icd_model.formats.reports.hospital.vocabulary import class_of, kind_of, title_of
from icd_model.records.documents import Label
from icd_model.records.stays import Stay

_EVENTS: dict[str, Action] = {
    "T05": "append", "T06": "append", "T07": "replace", "T08": "replace", "T09": "replace", "T10": "replace",
    "T11": "cancel",
}  # fmt: skip
_OF_ANOTHER = {"T05", "T06", "T09", "T10"}
"""The events that act on the document in TXA-13, if there is one."""
_GONE = {"CA", "OB"}
"""In TXA-19: cancelled, and obsolete."""
_UNSETTLED = {"A", "W"}
"""In DG1-6: an admitting and a working diagnosis."""
_ICD_10 = ("I10", "ICD10", "CIE10", "CIM10", "2168401113883690", "216840111388364")
_NO_REPORT = "HL7 messages and orders with no report"
_NO_NUMBER = {"0", "-1"}


def read_hl7(path: Path, options: ReadOptions, account: InputAccount) -> Iterator[Arrival]:
    with Problems() as problems:
        for message in messages_in(path):
            with at_fault(problems, message.where):
                header, *rest = message.segments(options)
                for segments in _by_patient(rest):
                    yield from _Reader(header, segments, message.where, options, account).arrivals()


def _by_patient(segments: Sequence[Segment]) -> list[list[Segment]]:
    """One message may hold the results of several."""
    found: list[list[Segment]] = [[]]
    has_patient = False
    for segment in segments:
        if segment.name == "PID" and has_patient:
            found.append([])
        has_patient |= segment.name == "PID"
        found[-1].append(segment)
    return found


class _Reader:
    """Of one patient's part of a message."""

    def __init__(
        self,
        header: Segment,
        segments: list[Segment],
        where: str,
        options: ReadOptions,
        account: InputAccount,
    ) -> None:
        self._header, self._segments, self._where = header, segments, where
        self._options, self._account = options, account
        self._firsts = {x.name: x for x in reversed(segments)}
        self._event = (header.get(9, 2) or self._first("EVN").get(1)).upper()

    def arrivals(self) -> Iterator[Arrival]:
        kind, patient = self._header.get(9).upper(), self._first("PID")
        readers = {"MDM": self._document, "ORU": self._results, "ADT": self._visit, "BAR": self._visit}
        if not kind:
            raise BadRowError("MSH-9 does not give the message's type. Correct it.")
        if kind not in readers:
            self._account.leave_out("HL7 messages of other types", self._where)
            return
        if self._first("DSC").get(1) or self._header.get(14):
            raise BadRowError("the message is one of several fragments. Have the sender join them.")
        numbers = tuple(filter(None, patient.each(3) + patient.each(2)))
        for entry in readers[kind](self._common()):
            entry = of_patient(entry, patient.get(8), patient.get(7), self._account, self._where)
            yield Arrival(self._where, entry, numbers, f"HL7 {self._header.get(4)}")

    def _common(self) -> Entry:
        visit = self._first("PV1")
        occurred = [self._first("EVN").get(6), self._first("EVN").get(2), self._header.get(7)]
        details = Stay(
            admission=self._time(visit.get(44), *(occurred if self._event == "A01" else ())),
            discharge=self._time(visit.get(45), *(occurred if self._event == "A03" else ())),
            patient_class=class_of(visit.get(2)),
            service=short(visit.get(10)),
            disposition=short(visit.get(36)),
        )
        stay = "" if visit.get(19) in _NO_NUMBER else visit.get(19)
        return Entry(action="update", stay=stay, details=details, sent=universal_time(self._header.get(7)))

    def _document(self, common: Entry) -> Iterator[Entry]:
        if "TXA" not in self._firsts:
            raise BadRowError("the MDM message has no TXA segment. Add it.")
        about = self._first("TXA")
        action = _EVENTS.get(self._event, "add")
        if about.get(19).upper() in _GONE and self._event not in _OF_ANOTHER:
            action = "cancel"
        # The comments before the first result are about the patient or the order.
        first = next((at for at, x in enumerate(self._segments) if x.name == "OBX"), len(self._segments))
        kind = kind_of(about.get(2), about.get(2, 2))
        entry = replace(
            common,
            action=action,
            note=_identifier(about, 12),
            sender=short(f"MDM {self._header.get(4)}"),
            parent=_identifier(about, 13) if self._event in _OF_ANOTHER else "",
            date=self._time(about.get(4), about.get(6), about.get(7), self._header.get(7)),
            title=title_of(about.get(2, 2) or about.get(2) * (len(about.get(2)) > 3), kind),
            kind=kind,
        )
        yield from self._note(entry, self._segments[first:])

    def _results(self, common: Entry) -> Iterator[Entry]:
        """The orders that share a number are one report."""
        orders: dict[str, list[Segment]] = {}
        own = None
        for segment in self._segments:
            if segment.name == "OBR" or (segment.name == "OBX" and own is None):
                number = segment.name == "OBR" and (_identifier(segment, 3) or _identifier(segment, 2))
                own = orders.setdefault(number or "", [])
            if own is not None:
                own.append(segment)
        if not orders:
            self._account.leave_out(_NO_REPORT, self._where)
        for number, segments in orders.items():
            order = segments[0] if segments[0].name == "OBR" else self._first("")
            kind = kind_of(order.get(4), order.get(24), order.get(4, 2))
            states = {x.get(25).upper() for x in segments if x.name == "OBR"}
            entry = replace(
                common,
                action="cancel" if states == {"X"} else "replace" if "C" in states else "add",
                note=number,
                sender=short(f"{self._header.get(3)} {self._header.get(4)}"),
                date=self._time(order.get(7), order.get(22), self._header.get(7)),
                title=title_of(order.get(4, 2) or order.get(4, 5), kind),
                kind=kind,
            )
            yield from self._note(entry, segments)

    def _note(self, entry: Entry, segments: Sequence[Segment]) -> Iterator[Entry]:
        states = {x.get(11).upper() for x in segments if is_worded(x)}
        body = Body()
        if entry.action != "cancel":
            body = body_of(segments, self._where, self._options, self._account)
        action = entry.action
        if states & WITHDRAWN and not body.text:
            action = "cancel"
        elif states & {"C", *WITHDRAWN} and action == "add":
            action = "replace"
        elif not body.text and action == "replace" and entry.parent not in {"", entry.note}:
            # A notice with no content still says that the first one no longer stands.
            entry, action = replace(entry, note=entry.parent, parent=""), "cancel"
        if not body.text and action != "cancel":
            self._account.leave_out(_NO_REPORT, self._where)
        elif action == "cancel" and not entry.note:
            raise BadRowError("the cancellation names no document in TXA-12 or OBR-3. Correct it.")
        else:
            note = entry.note or entry.parent or self._digest(body)
            yield replace(entry, action=action, note=note, body=body)

    def _digest(self, body: Body) -> str:
        """For a note with no id. Two patients' normal reports have the same words, but not one message."""
        return hashlib.sha256(f"{self._header.raw(10)}\n{body.text}".encode()).hexdigest()[:16]

    def _visit(self, common: Entry) -> Iterator[Entry]:
        if not common.stay:
            self._account.leave_out("admission messages with no visit number in PV1-19", self._where)
            return
        diagnoses = [x for x in self._segments if x.name == "DG1" and x.get(21).upper() != "D"]
        settled = [x for x in diagnoses if x.get(6).upper() not in _UNSETTLED]
        if not settled and self._event == "A03":
            settled = diagnoses
        if len(settled) < len(diagnoses):
            self._account.leave_out("admitting and working diagnoses", self._where)
        procedures = [x for x in self._segments if x.name == "PR1" and x.get(20).upper() != "D"]
        labels = [(x, self._label(x)) for x in (*settled, *procedures) if not self._options.ignore_labels]
        principal = (y for x, y in labels if y and x.name == "DG1" and x.get(15) in {"1", "01"})
        yield replace(
            common,
            action="reopen" if self._event == "A13" else "update",
            date=self._time(self._header.get(7)) or common.details.admission,
            labels=tuple(dict.fromkeys(y for _, y in labels if y)),
            principal=next((x.code for x in principal), None),
        )

    def _label(self, segment: Segment) -> Label | None:
        """From the code or its alternate, whichever is in ICD-10."""
        system = System.CM if segment.name == "DG1" else System.PCS
        for code, named in ((1, segment.get(3, 3) or segment.get(2)), (4, segment.get(3, 6))):
            written, named = segment.get(3, code), "".join(filter(str.isalnum, named.upper()))
            if written and (named.startswith(_ICD_10) or not named) and parse_code(written, system):
                return Label(written, system)
            if written and named.startswith(_ICD_10):
                raise BadRowError(f"a code in {segment.name}-3 is not one of ICD-10. Correct it.")
        self._account.leave_out("diagnoses and procedures that are not in ICD-10", self._where)
        return None

    def _first(self, name: str) -> Segment:
        return self._firsts.get(name) or Segment(name, self._header.marks)

    def _time(self, *written: str) -> datetime | None:
        return first_time(self._account, self._where, *written)


def _identifier(segment: Segment, field: int) -> str:
    """Epic leaves the first component empty, and has the number in the third."""
    return segment.get(field) or segment.get(field, 3)
