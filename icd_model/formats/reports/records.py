"""Files of records, read together: JSON of our own layout, FHIR, HL7 v2 and CDA."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from icd_model.formats.columns.names import Role, role_of
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.conversion import read_whole
from icd_model.formats.io.recognising import Format
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import Problems, storable
from icd_model.formats.reports.hospital.cda import read_cda
from icd_model.formats.reports.hospital.entries import Arrival, at_fault
from icd_model.formats.reports.hospital.fhir import Resources
from icd_model.formats.reports.hospital.filing import History, filed
from icd_model.formats.reports.hospital.hl7 import read_hl7
from icd_model.formats.reports.jsonl import read_jsonl
from icd_model.formats.reports.notes import distinct
from icd_model.records.documents import Document


def read_records(
    files: Mapping[Path, Format | None], options: ReadOptions, account: InputAccount, history: History | None
) -> Iterator[Document]:
    """One stay's notes may be in any of the files, in any of the formats. A file with no format is JSON.

    The history is asked before this returns.
    """
    documents = _read(files, options, account, history)
    return chain(list(islice(documents, 1)), documents) if history else documents


def _read(
    files: Mapping[Path, Format | None], options: ReadOptions, account: InputAccount, history: History | None
) -> Iterator[Document]:
    as_json = [path for path, its in files.items() if its in {None, Format.FHIR}]
    with ExitStack() as stack:
        resources = Resources(stack, options, account)
        own = read_jsonl(as_json, options, account, resources)
        first = list(islice(own, 1))
        arrivals: Iterator[Arrival] = chain(_messages(files, options, account), resources.arrivals())
        if options.id_column and role_of(options.id_column) is not Role.STAY and not options.stay_column:
            arrivals = (x._replace(entry=replace(x.entry, stay="")) for x in arrivals if x.entry.note)
        stays = filed(arrivals, account, history, any(files.values()))
        first_stay = list(islice(stays, 1))
        every = chain(first, own, first_stay, stays)
        placed = ((f"document {number}", x) for number, x in enumerate(every, 1))
        yield from distinct(placed) if first and first_stay else every


def _messages(
    files: Mapping[Path, Format | None], options: ReadOptions, account: InputAccount
) -> Iterator[Arrival]:
    with Problems() as problems:
        for path, its in files.items():
            if its is Format.HL7:
                yield from read_hl7(path, options, account)
            elif its is Format.CDA:
                with at_fault(problems, storable(path.name)):
                    yield from read_cda(read_whole(path), storable(path.name), options, account)
