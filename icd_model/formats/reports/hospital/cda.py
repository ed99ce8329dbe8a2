"""C-CDA: the narrative of each section under its title, or the one attachment that stands for them."""

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from icd_model.formats import limits
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.markup import html_text
from icd_model.formats.io.recognising import format_of
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError
from icd_model.formats.reports.hospital.bodies import (
    converted,
    from_base64,
    joined,
    suffix_for,
    unpacked,
    worded,
)
from icd_model.formats.reports.hospital.entries import (
    Action,
    Arrival,
    Body,
    Entry,
    first_time,
    of_patient,
    short,
    universal_time,
)
from icd_model.formats.reports.hospital.vocabulary import class_of, kind_of, marked, title_of
from icd_model.records.stays import Stay

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

MOST_MARKS = 2_000_000
"""Tags and attributes together, each of which takes some 200 bytes once it is parsed."""
_HTML = {
    "paragraph": "p", "item": "li", "list": "ul", "caption": "div", "footnote": "div",
    **{x: x for x in ("br", "sub", "sup", "table", "thead", "tbody", "tfoot", "tr", "th", "td")},
}  # fmt: skip
"""Any other element of a narrative is a span."""
_SPANS = ("colspan", "rowspan")
_RELATIONS: dict[str, Action] = {"RPLC": "replace", "APND": "append"}


def parsed(content: bytes) -> "Element":
    """Nothing outside the file is fetched, and no entity is expanded."""
    from lxml import etree

    if len(content) > limits.MARKUP_BYTES or content.count(b"<") + content.count(b"=") > MOST_MARKS:
        raise BadRowError(
            f"the XML is over the limit of {limits.MARKUP_BYTES >> 20} MiB, "
            f"or of {MOST_MARKS:,} tags and attributes. Split it."
        )
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise BadRowError("the XML declares entities, which CDA has no use for. Remove its DOCTYPE.")
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, huge_tree=True
    )
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        line = (error.lineno or 1) + content.count(b"\n", 0, len(content) - len(content.lstrip()))
        raise BadRowError(
            f"the XML is damaged in line {line}, or not in the encoding that it declares. Export it again."
        ) from None
    if root.getroottree().docinfo.doctype:
        raise BadRowError("the XML has a DOCTYPE, which CDA has no use for. Remove it.")
    if _name(root) != "ClinicalDocument":
        raise BadRowError("this XML is no CDA document. Save it as CDA, FHIR's JSON or text, or take it out.")
    return root


def read_cda(content: bytes, where: str, options: ReadOptions, account: InputAccount) -> Iterator[Arrival]:
    root = parsed(content)
    is_withdrawn = _value(root, "statusCode", "code") == "nullified"
    body = Body() if is_withdrawn else body_of(root, where, options, account)
    if not body.text and not is_withdrawn:
        account.leave_out("notes whose text is empty or is not in the input", where)
        return
    related = next((x for x in _all(root, "relatedDocument") if x.get("typeCode") in _RELATIONS), None)
    action: Action = "add" if related is None else _RELATIONS[related.get("typeCode", "")]
    version, series = _value(root, "versionNumber")[:9], _id(root, "setId")
    number, visit = int(version) if version.isdecimal() else 0, "componentOf/encompassingEncounter"
    if number > 1 and action == "add":
        action = "replace"
    code, name = _value(root, "code", "code"), _value(root, "code", "displayName")
    kind = kind_of(code, name, root.findtext("{*}title", ""))
    written, patient = _value(root, "effectiveTime"), "recordTarget/patientRole"
    # A document is often written long after the care that it tells of.
    event = (_value(root, f"documentationOf/serviceEvent/effectiveTime{x}") for x in ("/low", ""))
    date = first_time(account, where, *(event if kind == "operation" else ()), written)
    times = [_value(root, f"{visit}/effectiveTime{x}") for x in ("/low", "", "/high")]
    entry = Entry(
        action="cancel" if is_withdrawn else action,
        stay=_id(root, f"{visit}/id"),
        details=Stay(
            admission=first_time(account, where, *times[:2]),
            discharge=first_time(account, where, times[2]),
            patient_class=class_of(_value(root, f"{visit}/code", "code")),
            service=short(_value(root, f"{visit}/location/healthCareFacility/code", "displayName")),
            disposition=short(_value(root, f"{visit}/dischargeDispositionCode", "code")),
        ),
        note=_id(root, "id") or hashlib.sha256(content).hexdigest()[:16],
        sender="CDA",
        series="" if action == "append" else series and f"set {series}",
        parent="" if related is None else _id(related, "parentDocument/id"),
        version=number,
        sent=universal_time(written),
        date=date,
        # The document's own title may name the patient.
        title=title_of(name, kind),
        kind=kind,
        body=body,
    )
    sex = _value(root, f"{patient}/patient/administrativeGenderCode", "code")
    entry = of_patient(entry, sex, _value(root, f"{patient}/patient/birthTime"), account, where)
    numbers = (x.get("extension") or x.get("root") for x in _all(root, f"{patient}/id")[:20])
    yield Arrival(where, entry, tuple(filter(None, numbers)), "CDA")


def body_of(root: "Element", where: str, options: ReadOptions, account: InputAccount) -> Body:
    for text in _all(root, "component/nonXMLBody/text"):
        media_type = text.get("mediaType", "text/plain")
        data = "".join(filter(None, [text.text, *(x.tail for x in text)]))
        if not data.strip():
            return Body()
        if suffix_for(media_type) is None:
            raise BadRowError("the document is a picture or a recording. Send it as text or as a PDF.")
        if text.get("representation") != "B64":
            return worded(data.strip(), where, account)
        content = unpacked(from_base64(data), bool(text.get("compression")))
        if format_of(content):
            raise BadRowError("the attachment is itself a message. Send that one by itself.")
        return converted(content, media_type, where, options, account)
    sections = _all(root, "component/structuredBody/component/section")
    return joined((_section(x, where, account) for x in sections), where)


def _section(section: "Element", where: str, account: InputAccount) -> tuple[str, Body]:
    """Its subsections stay under its heading, so that a relative's diseases are still a family history."""
    pieces = []
    for each in list(section.iter("{*}section")):
        narrative = "\n".join(_narrative(x, where, account) for x in _all(each, "text"))
        if not narrative.strip() and _all(each, "entry") and not each.get("nullFlavor"):
            account.misread("sections with coded entries and no narrative, which were not read", where)
        title = _title(each) if each is not section else ""
        pieces += [f"{title}:"] * bool(title) + [narrative] * bool(narrative.strip())
    kind = marked([_value(section, "code", "code")], _title(section), bool(_all(section, "component")))
    return _title(section), Body(repaired("\n".join(pieces)), kind)


def _title(section: "Element") -> str:
    written = "".join(x for title in _all(section, "title") for x in title.itertext())
    return " ".join((written or _value(section, "code", "displayName")).split()).rstrip(":")


def _narrative(text: "Element", where: str, account: InputAccount) -> str:
    """CDA's narrative is HTML by other names."""
    from lxml import etree

    for element in text.iter("*"):
        name, given = _name(element), dict(element.attrib)
        if name == "renderMultiMedia":
            account.misread("documents with pictures that were not read", where)
        element.tag = "ol" if given.get("listType") == "ordered" else _HTML.get(name, "span")
        if given.get("revised") == "delete" or "strike" in given.get("styleCode", "").lower():
            element.tag = "del"
        element.attrib.clear()
        element.attrib.update({x: given[x] for x in _SPANS if x in given})
    text.tag, text.tail = "div", None
    return html_text(etree.tostring(text, encoding="unicode", method="html"), where)


def _name(element: "Element") -> str:
    return str(element.tag).rpartition("}")[2]


def _all(element: "Element", path: str) -> list["Element"]:
    return element.findall("/".join(f"{{*}}{x}" for x in path.split("/")))


def _value(element: "Element", path: str, attribute: str = "value") -> str:
    return next((x.get(attribute, "").strip() for x in _all(element, path)), "")


def _id(element: "Element", path: str) -> str:
    """A root beside a null flavour names only the kind of id that is missing."""
    known = (x for x in _all(element, path) if not x.get("nullFlavor"))
    return next(((x.get("extension") or x.get("root", "")).strip() for x in known), "")
