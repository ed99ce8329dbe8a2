"""Tells HL7 v2, CDA and FHIR by their first characters, since interface engines give files any suffix.

Read as plain text, such a file would have the patient's name stored and coded.
"""

import os
import re
from enum import Enum, auto
from pathlib import Path

HL7_SUFFIXES = {".hl7", ".er7"}
START_BYTES = 2**16
_HL7 = re.compile(rb"(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{2,5}\1")
_HL7_BELOW = re.compile(rb"[\r\n\x0b]MSH\|\^")
_BEFORE_THE_ROOT = re.compile(rb"(?:\s++|<\?.*?\?>|<!--.*?-->)*+", re.DOTALL)
_CDA = re.compile(rb"<(?:!DOCTYPE\s+)?(?:[\w.-]+:)?ClinicalDocument\b")
_FHIR = re.compile(rb'[\[{].*(?<!\\)"resourceType"\s*:', re.DOTALL)


class Format(Enum):
    HL7 = auto()
    CDA = auto()
    FHIR = auto()


def format_of(content: bytes) -> Format | None:
    start = content[:START_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\x0b \t\r\n")
    if _HL7.match(start):
        return Format.HL7
    if (prolog := _BEFORE_THE_ROOT.match(start)) and _CDA.match(start, prolog.end()):
        return Format.CDA
    if _FHIR.match(start):
        return Format.FHIR
    return Format.HL7 if b"MSH|^" in start and _HL7_BELOW.search(start) else None


def format_of_file(path: Path) -> Format | None:
    """The suffix counts only where the content does not tell, so that the right reader refuses it."""
    with path.open("rb", buffering=0) as file:
        found = format_of(start := file.read(START_BYTES))
        if not found and len(start) == START_BYTES and start.startswith(b"{"):
            # Some servers write a resource's type after its attachment.
            file.seek(-START_BYTES, os.SEEK_END)
            found = format_of(b"{" + file.read(START_BYTES)[1:])
    return found or (Format.HL7 if path.suffix.lower() in HL7_SUFFIXES else None)
