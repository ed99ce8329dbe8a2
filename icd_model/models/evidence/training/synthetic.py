"""Passages made from the dictionary and the table, for a ranker that has few real ones to learn from."""

import random
from collections.abc import Sequence

from icd_model.records.documents import Label, Span, Term
from icd_model.records.passages import Passage


def term_passages(dictionary: Sequence[Term], first_document: int) -> list[Passage]:
    """Each term as a line of its own."""
    return [
        Passage(first_document + number, term.text, 1, labels=tuple(map(Label, dict.fromkeys(term.codes))))
        for number, term in enumerate(dictionary)
    ]


def invented_line(
    terms: Sequence[Term], joiners: Sequence[str], document: int, rng: random.Random
) -> Passage:
    text, labels = "", {}
    for term in terms:
        text += rng.choice(joiners) if text else ""
        wording = with_typo(term.text, rng) if rng.random() < 0.25 else term.text
        span = Span(len(text), len(text) + len(wording))
        labels.update({code: Label(code, mentions=((span,),)) for code in term.codes})
        text += wording
    return Passage(document, text, 1, labels=tuple(labels.values()))


def with_description(passage: Passage, code: str, wording: str, rng: random.Random) -> Passage:
    """The passage with one more sentence, which names a code."""
    text = f"{passage.text}. "
    wording = with_typo(wording, rng) if rng.random() < 0.25 else wording
    label = Label(code, mentions=((Span(len(text), len(text) + len(wording)),),))
    return passage._replace(text=text + wording, labels=(*passage.labels, label))


def with_typo(text: str, rng: random.Random) -> str:
    """A letter dropped, doubled, replaced or swapped with the next."""
    places = [at for at in range(len(text) - 1) if text[at : at + 2].isalpha()]
    if len(places) < 4:
        return text
    at = rng.choice(places)
    pair = text[at : at + 2]
    slips = (pair[1], pair[0] + pair, text[rng.choice(places)] + pair[1], pair[::-1])
    return text[:at] + rng.choice(slips) + text[at + 2 :]
