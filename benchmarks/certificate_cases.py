"""Certificates made for measuring."""

import random
from collections.abc import Iterable, Sequence
from itertools import batched

from icd_model.codes.code_set import CodeSet
from icd_model.languages.folding import fold
from icd_model.models.evidence.training.synthetic import with_typo
from icd_model.records.documents import Document, Label, Line, Term

# The example in the overview of CLEF eHealth 2018 task 1: each line, and its standard terms.
_EXAMPLE = {
    "choc septique": {"choc septique": "A419"},
    "peritonite stercorale sur perforation colique": {
        "peritonite stercorale": "K659",
        "perforation colique": "K631",
    },
    "Syndrome de detresse respiratoire aigue": {"syndrome detresse respiratoire aigue": "J800"},
    "defaillance multivicerale": {"defaillance multiviscerale": "R579"},
    "HTA": {"hta": "I100"},
}


def certificate(name: str, texts: Iterable[str], labels: Iterable[Label]) -> Document:
    lines = tuple(Line(number, text) for number, text in enumerate(texts, 1))
    return Document(name, "\n".join(line.text for line in lines), lines, labels=tuple(labels))


def regrouped(documents: Iterable[Document]) -> list[Document]:
    """Raw certificates of four lines: codes for the whole, with no line and no standard text."""
    return [
        certificate(
            group[0].id,
            (document.text for document in group),
            map(Label, sorted({label.code for document in group for label in document.labels or ()})),
        )
        for group in batched(documents, 4)
    ]


def french_example(dictionary: Sequence[Term]) -> tuple[list[Term], Document]:
    """The dictionary with the example's terms in place of any of the same words, and the example."""
    own = [Term(text, (code,)) for terms in _EXAMPLE.values() for text, code in terms.items()]
    taken = {_long_words(term.text) for term in own}
    labels = [
        Label(code, line=line) for line, terms in enumerate(_EXAMPLE.values(), 1) for code in terms.values()
    ]
    kept = [term for term in dictionary if _long_words(term.text) not in taken]
    return kept + own, certificate("example", _EXAMPLE, labels)


def _long_words(text: str) -> frozenset[str]:
    return frozenset(word for word in fold(text).split() if len(word) > 2)


def mistyped_titles(code_set: CodeSet) -> list[Document]:
    """Every five-character code's title, in capitals, without accents and with one typo."""
    rng = random.Random(0)
    return [
        certificate(code, [with_typo(fold(title), rng).upper()], [Label(code, line=1)])
        for code, title in code_set.descriptions.items()
        if len(code) == 6
    ]
