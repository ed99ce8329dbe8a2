"""Assigned codes as FHIR R4 resources: a Condition for a diagnosis or a cause, and a Procedure."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import msgspec

from icd_model.codes.spelling import System
from icd_model.formats.export.options import Coded, ExportOptions, status_of
from icd_model.records.documents import Document
from icd_model.records.results import RankedCode, Result

type _Resource = dict[str, Any]

SYSTEM_URIS = {
    System.CM: "http://hl7.org/fhir/sid/icd-10-cm",
    System.PCS: "http://www.cms.gov/Medicare/Coding/ICD10",
    System.WHO: "http://hl7.org/fhir/sid/icd-10",
}
_HL7 = "http://terminology.hl7.org/CodeSystem"


def write_fhir(coded: Coded, path: Path, options: ExportOptions) -> None:
    """A Bundle, or one resource a line for a file that ends in .ndjson or .jsonl."""
    resources = (resource for document, results in coded for resource in _resources(document, results))
    with path.open("wb") as file:
        if path.suffix.lower() in {".ndjson", ".jsonl"}:
            file.writelines(msgspec.json.encode(resource) + b"\n" for resource in resources)
            return
        file.write(b'{"resourceType":"Bundle","type":"collection"')
        number = 0
        for number, resource in enumerate(resources, 1):
            entry = msgspec.json.encode({"fullUrl": f"urn:uuid:{resource['id']}", "resource": resource})
            file.write((b',"entry":[\n' if number == 1 else b",\n") + entry)
        file.write(b"\n]}\n" if number else b"}\n")


def _resources(document: Document, results: Sequence[Result]) -> Iterator[_Resource]:
    """A document with no assigned code gives an OperationOutcome, so that its status is not lost."""
    status = status_of(results)
    tags = [{"system": "urn:icdflow:status", "code": status}]
    # Two hospitals' documents can share an id, and must not share a resource.
    namespace = uuid5(NAMESPACE_URL, repr((document.id, document.text)))

    def resource(kind: str, *identity: object, role: str = "") -> _Resource:
        name = str(uuid5(namespace, repr(identity)))
        own = [{"system": "urn:icdflow:role", "code": role}] * bool(role)
        return {"resourceType": kind, "id": name, "meta": {"tag": tags + own}}

    assigned = {
        (x.system or System.CM, code.code, code.line): code
        for x in results
        for code in x.codes
        if code.assigned
    }
    roles = {key: "principal" for key, code in assigned.items() if code.principal}
    for result in results:
        if cause := result.underlying_cause:
            key = (result.system or System.CM, cause.code, cause.line)
            assigned.setdefault(key, RankedCode(cause.code, cause.description, cause.score, True))
            roles[key] = "underlying-cause"
    for (system, _, line), code in assigned.items():
        kind, content = ("Procedure", _procedure) if system is System.PCS else ("Condition", _condition)
        coding = {"system": SYSTEM_URIS[system], "code": code.code} | (
            {"display": code.description} if code.description else {}
        )
        yield resource(kind, system.value, code.code, line, role=roles.get((system, code.code, line), "")) | {
            "code": {"coding": [coding]} | ({"text": code.finding} if code.finding else {}),
            **({"note": [{"text": f"Not stated: {', '.join(code.missing)}."}]} if code.missing else {}),
            **_patient(document),
            **content(document, code, status != "needs-review" and code.context != "uncertain"),
        }
    if not assigned:
        failed = status == "not-coded"
        issue = {
            "severity": "error" if failed else "information",
            "code": "processing" if failed else "informational",
            "diagnostics": f"Document {document.id} {'was not coded' if failed else 'has no assigned code'}.",
        }
        yield resource("OperationOutcome") | {"issue": [issue]}


def _condition(document: Document, code: RankedCode, confirmed: bool) -> _Resource:
    return {
        "verificationStatus": _concept("condition-ver-status", "confirmed" if confirmed else "provisional"),
        "category": [_concept("condition-category", "encounter-diagnosis")],
        "evidence": [{"detail": _sources(document, code)}],
    }


def _procedure(document: Document, code: RankedCode, confirmed: bool) -> _Resource:
    return {"status": "completed" if confirmed else "unknown", "report": _sources(document, code)}


def _patient(document: Document) -> _Resource:
    """The references that came with a note. FHIR demands a subject even where none is known."""
    found: _Resource = {"subject": {"display": f"The patient of document {document.id}"}}
    for name in ("subject", "encounter"):
        if (reference := document.cells.get(name, "")).startswith(("urn:", "http", "Patient/", "Encounter/")):
            found[name] = {"reference": reference}
    if "encounter" not in found and document.stay and document.id not in {x.id for x in document.stay.notes}:
        found["encounter"] = {"type": "Encounter", "identifier": {"value": document.id}}
    return found


def _sources(document: Document, code: RankedCode) -> list[_Resource]:
    """The notes that hold the code's evidence, or all of them if it has none."""
    notes = document.stay.notes if document.stay else ()
    cited = [x for span in code.evidence for x in notes if x.start <= span.start < x.end] or notes
    named = dict.fromkeys((x.resource, x.id or document.id) for x in cited) or {("", document.id): None}
    return [
        {"type": resource or "DocumentReference", "identifier": {"value": name}}
        | ({"reference": f"{resource}/{name}"} if resource else {})
        for resource, name in named
    ]


def _concept(system: str, code: str) -> _Resource:
    return {"coding": [{"system": f"{_HL7}/{system}", "code": code}]}
