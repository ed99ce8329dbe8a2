"""What becomes of a stored document when its id arrives again."""

from collections.abc import Sequence

from msgspec.structs import astuple, replace

from icd_model.codes.spelling import System, parse_code
from icd_model.records.documents import Circumstances, Document, Label

_UNSAID = {None, ""}


def is_other_document(stored: Document, given: Document) -> bool:
    """Many certificates have the same words, so another sex, year or manner tells them apart as well."""
    if stored.text != given.text or _numbers(stored) != _numbers(given):
        return True
    if stored.lines and not stored.text.strip() and _codes(stored) != _codes(given):
        return True
    pairs = zip(_details(stored), _details(given), strict=True) if stored.lines else ()
    return any(old != new and not {old, new} & _UNSAID for old, new in pairs)


def revised(stored: Document, given: Document, clears: bool = False) -> Document:
    """The given document, with all that it does not speak of taken from the stored one.

    An empty list of labels speaks of the diagnoses, and of the procedures too if it `clears`.
    """
    return replace(
        given,
        sex=given.sex or stored.sex,
        age=stored.age if given.age is None else given.age,
        date=given.date or (stored.date if given.year in {None, stored.year} else None),
        year=given.year or stored.year,
        primary_cause=given.primary_cause or stored.primary_cause,
        circumstances=_circumstances(stored.circumstances, given.circumstances),
        cells=stored.cells | given.cells,
        # Which lines were coded is a part of what the labels say.
        lines=stored.lines
        if given.labels is None
        and stored.labels
        and stored.text == given.text
        and _numbers(stored) == _numbers(given)
        else given.lines,
        labels=() if clears and given.labels == () else _labels(stored, given),
    )


def _details(document: Document) -> tuple[object, ...]:
    return document.sex, document.year, *astuple(document.circumstances or Circumstances())


def _circumstances(stored: Circumstances | None, given: Circumstances | None) -> Circumstances | None:
    if not stored or not given:
        return given or stored
    pregnant = stored.pregnant if given.pregnant is None else given.pregnant
    return Circumstances(given.manner or stored.manner, given.injury or stored.injury, pregnant)


def _labels(stored: Document, given: Document) -> tuple[Label, ...] | None:
    if stored.labels is None:
        return given.labels
    old = [_moved(label, stored, given) for label in stored.labels]
    if given.labels is None:
        return tuple(old)
    families = {_is_procedure(label) for label in given.labels} or {False}
    waiting = {line.number for line in given.lines if line.pending}
    kept = [label for label in old if _is_procedure(label) not in families or label.line in waiting]
    evidence = {_key(label): label.mentions for label in old}
    new = [replace(label, mentions=label.mentions or evidence.get(_key(label), ())) for label in given.labels]
    together = (*new, *kept)
    return stored.labels if set(together) == set(stored.labels) else together


def _moved(label: Label, stored: Document, given: Document) -> Label:
    """After a correction, a label keeps only the mentions whose words are still in their place."""
    line = label.line if label.line in _numbers(given) else None
    before, after = _text(stored, label.line), _text(given, line)
    mentions = (
        x for x in label.mentions if all(before[p.start : p.end] == after[p.start : p.end] for p in x)
    )
    return replace(label, line=line, mentions=tuple(mentions))


def _text(document: Document, number: int | None) -> str:
    return next((line.text for line in document.lines if line.number == number), document.text)


def _codes(document: Document) -> list[list[str | None]]:
    """Of a certificate with no text, they are all that it says."""
    return [[parse_code(code, System.WHO) for code in line.codes] for line in document.lines]


def _numbers(document: Document) -> Sequence[int]:
    return [line.number for line in document.lines]


def _key(label: Label) -> tuple[str, int | None]:
    return label.code.upper().replace(".", ""), label.line


def _is_procedure(label: Label) -> bool:
    return label.system is System.PCS if label.system else parse_code(label.code, System.CM) is None
