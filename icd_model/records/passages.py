"""The unit that a model ranks codes for: a whole report, or one line of a certificate."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from icd_model.records.documents import Document, Label, Sex
from icd_model.records.stays import Stay

type PassageKind = Literal["reports", "lines"]

PASSAGE_KINDS: tuple[PassageKind, ...] = ("reports", "lines")


class Passage(NamedTuple):
    document: int
    """The place of its document among those given."""
    text: str
    line: int | None = None
    sex: Sex | None = None
    age: float | None = None
    labels: tuple[Label, ...] = ()
    stay: Stay | None = None

    @property
    def kind(self) -> PassageKind:
        return kind_of(self.line)


def kind_of(line: int | None) -> PassageKind:
    """The kind of passage that has this line number, or none."""
    return "reports" if line is None else "lines"


def passages_of(documents: Iterable[Document], labelled: bool = False) -> list[Passage]:
    """To learn from, they are `labelled`, and leave out the lines that lack either their codes or a text."""
    passages = []
    for number, document in enumerate(documents):
        labels = (document.labels or ()) if labelled else ()
        if not document.lines:
            passages.append(
                Passage(number, document.text, None, document.sex, document.age, labels, document.stay)
            )
        for line in document.lines:
            if labelled and (line.pending or (line.codes and not line.text.strip())):
                continue
            own = tuple(label for label in labels if label.line == line.number) if labels else ()
            passages.append(Passage(number, line.text, line.number, document.sex, document.age, own))
    return passages


def is_aligned(document: Document) -> bool:
    """Whether it is a certificate whose every label names one of its lines."""
    numbers = {line.number for line in document.lines}
    return bool(numbers) and all(label.line in numbers for label in document.labels or ())
