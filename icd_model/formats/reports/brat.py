"""brat's standoff annotations as labels with their mentions."""

import re
from contextlib import nullcontext
from pathlib import Path

from icd_model.formats.columns.codes import evident_system, holds_codes, labels_in
from icd_model.formats.io.conversion import read_text
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.labels import CODIESP_TYPES, parse_offsets
from icd_model.formats.reports.notes import merged
from icd_model.records.documents import Label, Span

_MISTYPED = re.compile(r"\d{3}(\.?\d\d?)?")


def read_annotations(
    path: Path, text: str, options: ReadOptions, gathered: Problems | None = None
) -> tuple[Label, ...]:
    """A code is an entity's type, or its normalisation, note or attribute."""
    entities: dict[str, tuple[str, tuple[Span, ...]]] = {}
    coded: list[tuple[str, str, str]] = []
    numbers: list[tuple[str, str, str]] = []
    with nullcontext(gathered) if gathered else Problems() as problems:
        for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(path, options)), 1):
            where = f"{path.name}, line {number}"
            name, body, tail = [*line.strip().split("\t", 2), "", ""][:3]
            kind, _, rest = body.partition(" ")
            target, _, value = rest.partition(" ")
            try:
                if name.startswith("T"):
                    entities[name] = kind, _located(parse_offsets(rest), tail, text)
                    target, value = name, kind.replace("_", ".")
                elif name.startswith("#"):
                    value = tail
                if name.startswith("N") and re.match(r"(?i)icd|cie|cim|bno", value):
                    labels_in(value := value.rpartition(":")[2])
                    coded.append((where, target, value))
                elif name.startswith(("T", "#", "A", "N")) and _is_coded(value := value.rpartition(":")[2]):
                    coded.append((where, target, value))
                elif name.startswith("#") and _MISTYPED.fullmatch(value.strip()):
                    numbers.append((where, target, value))
            except BadRowError as problem:
                problems.add(where, problem)
        # On an entity of no known type, a number may be anything.
        coded += [x for x in numbers if x[1] in entities and entities[x[1]][0].upper() in CODIESP_TYPES]
        labels = []
        for where, target, value in coded:
            if target not in entities:
                problems.add(where, "the code is for no entity. Correct its target, or delete the line.")
                continue
            kind, mention = entities[target]
            try:
                found = labels_in(value, CODIESP_TYPES.get(kind.upper()))
            except BadRowError as problem:
                problems.add(where, problem)
                continue
            labels += [Label(label.code, label.system, (mention,)) for label in found]
    return merged(labels)


def _is_coded(value: str) -> bool:
    """Other terminologies' numbers, such as SNOMED's or a UMLS concept's, are not ICD codes."""
    return holds_codes(value) and (not value.strip().isdigit() or evident_system(value.strip()) is not None)


def _located(spans: tuple[Span, ...], quoted: str, text: str) -> tuple[Span, ...]:
    """Offsets into the text as it is, even if its line ends became CRLF after it was annotated."""

    def shifted(offset: int) -> int:
        for match in re.finditer("\r\n", text):
            if match.start() >= offset:
                break
            offset += 1
        return offset

    def matches(pieces: tuple[Span, ...]) -> bool:
        covered = " ".join(text[span.start : span.end] for span in pieces)
        return covered.split() == quoted.split() or (not quoted and pieces[-1].end <= len(text))

    if matches(spans) or matches(spans := tuple(Span(shifted(x.start), shifted(x.end)) for x in spans)):
        return spans
    raise BadRowError("the offsets do not give the annotated words. Check that the text is unchanged.")
