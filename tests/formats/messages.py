"""Invented messages and documents, as a hospital's systems write them."""

import base64

from tests.formats.files import write


def segment(name, **fields):
    """`f3="x"` is the third field."""
    given = {int(key[1:]) - (name == "MSH"): value for key, value in fields.items()}
    return "|".join([name, *(given.get(at, "") for at in range(1, max(given) + 1))])


def message(kind, *segments, visit="V1", sent="20260301", patient="77001", sex="F", born="19500301", **more):
    name, app, charset = more.pop("name", "Roe"), more.pop("app", "EHR"), more.pop("charset", "")
    header = segment("MSH", f2="^~\\&", f3=app, f4="GENERAL", f7=sent, f9=kind, f10="C1", f18=charset)
    person = segment(
        "PID", f3=f"{patient}^^^H^MR", f5=f"{name}^Jo", f7=born, f8=sex, f11=f"{name} St", f18=f"A{patient}"
    )
    stay = [segment("PV1", **{"f2": "I", "f19": visit, **more})] if visit else []
    return "\r".join([header, person, f"NTE|1||Chart of {name}", *stay, *segments]) + "\r"


def results(text, status="F", kind="TX", label=""):
    return [segment("OBX", f2=kind, f3=label, f5=line, f11=status) for line in text.split("\n") if text]


def mdm(note, text="", event="T02", kind="PR", parent="", date="", **more):
    return message(
        f"MDM^{event}", segment("TXA", f2=kind, f4=date, f12=note, f13=parent), *results(text), **more
    )


def oru(order, *segments, title="Chest study", status="F", **more):
    return message("ORU^R01", segment("OBR", f3=order, f4=f"1^{title}", f25=status), *segments, **more)


def adt(event, *segments, **more):
    return message(f"ADT^{event}", *segments, **more)


def hl7_file(folder, *messages, name="a.hl7"):
    return write(folder / name, "".join(messages))


def encoded(content):
    return base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()


def section(title, narrative, *inner):
    content = f"<title>{title}</title><text>{narrative}</text>{''.join(inner)}"
    return f"<component><section>{content}</section></component>"


def cda(*sections, note="C1", visit="V1", header="", body="", name="Roe", patient="77001", code="18842-5"):
    stay = (
        f'<componentOf><encompassingEncounter><id root="1.9" extension="{visit}"/><code code="IMP"/>'
        '<effectiveTime><low value="202603010830-0500"/><high value="20260305"/></effectiveTime>'
        "</encompassingEncounter></componentOf>"
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet type="text/xsl" href="cda.xsl"?>
<ClinicalDocument xmlns="urn:hl7-org:v3"><id root="1.2" extension="{note}"/><code code="{code}"/>
<title>Letter about {name}</title><effectiveTime value="20260305120000"/>{header}
<recordTarget><patientRole><id root="1.3" extension="{patient}"/><addr>{name} St</addr><patient>
<name><family>{name}</family></name><administrativeGenderCode code="F"/><birthTime value="19500301"/>
</patient></patientRole></recordTarget>{stay if visit else ""}
<component>{body or f"<structuredBody>{''.join(sections)}</structuredBody>"}</component></ClinicalDocument>"""
