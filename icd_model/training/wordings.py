"""A site's own names for conditions, from the statements that the reader got wrong."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from scipy.special import bdtrc

from icd_model.labels import codes_of
from icd_model.models.usage import Usage
from icd_model.reading.axes import Axes
from icd_model.reading.phrase import Phrase, bits_of
from icd_model.reading.statements import Form
from icd_model.records.documents import Document, Label, Span, Term
from icd_model.records.results import RankedCode, Result, assigned_codes
from icd_model.text.context.cues import DIAGNOSES

_MOST_WORDS = 9
_LEAST_PULL = 0.02
"""Where several codes and statements are left, the share of a word's uses that the category must have."""
_LEAST_USES, _MOSTLY, _CHANCE = 4, 0.8, 0.05


class Open(NamedTuple):
    """What a report leaves unexplained: words of its statements, and codes of its labels."""

    words: set[str]
    missed: set[str]


def marked_wordings(document: Document, result: Result) -> Iterator[Term]:
    """The words of the missed labels that have spans."""
    for label in _missed(document, result):
        for pieces in label.mentions:
            if not any(_stands_for(x, label.code, pieces[0]) for x in result.codes):
                yield Term(" ".join(document.text[x.start : x.end] for x in pieces), (label.code,))


def paired_wordings(
    document: Document, result: Result, phrases: Sequence[Phrase], axes: Axes, usage: Usage
) -> Iterator[Term]:
    """A missed code with no span goes to a statement with no right code.

    A statement that was read rightly comes with no code: it speaks for leaving its words as they are.
    """
    gold, assigned = codes_of(document), [x for x in result.codes if x.assigned]
    right = [y for x in assigned if x.code in gold for y in x.evidence]
    titles = [x for x in phrases if x.statement.form is Form.TITLE and not x.gives_no_diagnosis]
    titles = [x for x in titles if x.statement.section in DIAGNOSES] or titles
    open_ = {_text(x): x for x in titles if not any(x.statement.span.overlaps(y) for y in right)}
    yield from (Term(x, ()) for x in dict.fromkeys(map(_text, titles)) if x not in open_)
    codes = [x.code for x in _missed(document, result) if not x.mentions]
    pulls = [(_pull(x, code, usage), text, code) for text, x in open_.items() for code in codes]
    is_forced = len(pulls) == 1 and len(titles) == len(gold)
    for pull, text, code in sorted(pulls, reverse=True):
        if (pull >= _LEAST_PULL or is_forced) and text in open_ and code in codes:
            codes.remove(code)
            if 0 < len(text.split()) <= _MOST_WORDS:
                variant = axes.variant_of(code)
                plain = axes.on_side(variant, None, code)[0] if variant else code
                yield Term(text, (axes.with_encounter(plain, ()),))
            del open_[text]


def open_words(document: Document, result: Result, phrases: Sequence[Phrase]) -> Open:
    gold, assigned = codes_of(document), [x for x in result.codes if x.assigned]
    right = [y for x in assigned if x.code in gold for y in x.evidence]
    spans = (
        Span(*y) for x in phrases for y in zip(x.starts, x.ends, strict=True) if y[0] not in x.report.denied
    )
    words = {document.text[x.start : x.end].lower() for x in spans if not any(map(x.overlaps, right))}
    return Open({x for x in words if x.isalpha()}, gold - {x.code for x in assigned})


def recurring(reports: Sequence[Open]) -> list[Term]:
    """Each use of a word that keeps standing in reports whose labels have the same missed code."""
    uses = Counter(word for x in reports for word in x.words)
    pairs = Counter(pair for x in reports for pair in product(x.words, x.missed))
    missed = Counter(code for x in reports for code in x.missed)

    def is_by_chance(word: str, code: str, count: int) -> bool:
        """A code that is often missed goes with some word or other."""
        return bool(bdtrc(count - 1, uses[word], missed[code] / len(reports)) * len(uses) > _CHANCE)

    return [
        Term(word, (code,))
        for (word, code), count in sorted(pairs.items())
        if count >= max(_LEAST_USES, _MOSTLY * uses[word]) and not is_by_chance(word, code, count)
        for _ in range(count)
    ]


def agreed(terms: Iterable[Term], doubted: Container[str] = ()) -> list[Term]:
    """Each wording with the code that most of its uses have. A `doubted` one needs two."""
    votes = defaultdict[str, Counter[tuple[str, ...]]](Counter)
    for term in terms:
        votes[term.text.lower()][term.codes] += 1
    best = ((text, *own.most_common(1)[0], own.total()) for text, own in votes.items())
    return [
        Term(text, codes)
        for text, codes, count, total in best
        if codes and 2 * count > total and (count > 1 or text not in doubted)
    ]


def _missed(document: Document, result: Result) -> list[Label]:
    given = assigned_codes(result.codes)
    return [x for x in document.labels or () if not any(y.startswith(x.code) for y in given)]


def _text(phrase: Phrase) -> str:
    """Its words, less its side and what it denies."""
    text, denied = phrase.report.passage.text, phrase.report.denied
    kept = bits_of((1 << len(phrase.words)) - 1 & ~phrase.side_words)
    return " ".join(text[phrase.starts[x] : phrase.ends[x]] for x in kept if phrase.starts[x] not in denied)


def _pull(phrase: Phrase, code: str, usage: Usage) -> float:
    return sum(usage.share_of(x, code[:3]) for x in sorted(phrase.all_said))


def _stands_for(found: RankedCode, code: str, span: Span) -> bool:
    """Whether the reader knew the words, and only did not report them or gave them other detail."""
    return found.code[:3] == code[:3] and any(map(span.overlaps, found.evidence))
