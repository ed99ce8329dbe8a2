"""The corrections that reviewers keep making. They are proposed as rules, and overrule older labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace
from sqlmodel import Session

from icd_model.codes.spelling import System, parse_code
from icd_model.labels import serves
from icd_model.languages.folding import fold_phrase
from icd_model.records.documents import Document, Label, Span
from icd_model.records.local_rules import LocalRule
from icd_service.coders.reviewed import Reviewed, is_cause, latest_reviews
from icd_service.coders.rules import changes_of
from infra.tables.coders import Coder
from infra.tables.review import Decision

TIMES = 3
_AGREEMENT = 0.75
_LONGEST = 80


class Correction(NamedTuple):
    rule: LocalRule
    old: frozenset[str]
    """The codes that reviewers took away."""
    times: int
    of: int
    """The documents in which they met the words, or the code."""
    latest: datetime


class _Verdict(NamedTuple):
    """What became of one code, or of some words, in one document."""

    row: int
    words: str
    old: str
    new: str
    at: datetime


def corrections_in(reviews: Iterable[Reviewed]) -> list[Correction]:
    by_words: dict[str, list[_Verdict]] = defaultdict(list)
    by_code: dict[str, list[_Verdict]] = defaultdict(list)
    for verdict in (verdict for review in reviews for verdict in _verdicts(review)):
        by_words[fold_phrase(verdict.words)].append(verdict)
        by_code[verdict.old].append(verdict)
    found, covered = [], set()
    for code, verdicts in by_code.items():
        agreed = _agreed(verdicts) if code else []
        if len({fold_phrase(verdict.words) for verdict in agreed}) >= TIMES:
            new = agreed[0].new
            found.append(
                _correction(LocalRule("replace" if new else "never", old=code, code=new), agreed, verdicts)
            )
            covered.add(code)
    for words, verdicts in by_words.items():
        if words and (agreed := _agreed(verdicts)) and not {verdict.old for verdict in agreed} <= covered:
            rule = LocalRule("term" if agreed[0].new else "ignore", agreed[-1].words, code=agreed[0].new)
            found.append(_correction(rule, agreed, verdicts))
    return sorted(found, key=lambda correction: -correction.times)


def proposals(session: Session, coder: Coder) -> list[Correction]:
    """Those that no rule has answered. One that was withdrawn is not proposed again."""
    answered = {(x.rule.subject, x.rule.code) for x in changes_of(session, coder.id)}
    reviews = [review for audit in (False, True) for review in latest_reviews(session, coder.id, audit)]
    return [x for x in corrections_in(reviews) if (x.rule.subject, x.rule.code) not in answered]


class Relabeller:
    """A few reviews would be outvoted by years of labels from before the practice changed."""

    def __init__(self, corrections: Iterable[Correction], system: System) -> None:
        self._system = system
        self._by_code: dict[str, list[Correction]] = defaultdict(list)
        for correction in corrections:
            for code in correction.old:
                self._by_code[code].append(correction)

    def corrected(self, document: Document, labelled_at: datetime) -> Document:
        if not self._by_code or not document.labels:
            return document
        return replace(
            document,
            labels=tuple(filter(None, (self._label(document, x, labelled_at) for x in document.labels))),
        )

    def _label(self, document: Document, label: Label, labelled_at: datetime) -> Label | None:
        code = parse_code(label.code, self._system) if serves(label, self._system) else None
        for rule, _, _, _, latest in self._by_code.get(code or "", ()):
            if labelled_at < latest and (
                not rule.words or _rests_on(document, label, fold_phrase(rule.words))
            ):
                return replace(label, code=rule.code) if rule.code else None
        return label


def _verdicts(review: Reviewed) -> Iterator[_Verdict]:
    decisions = [x for x in review.decisions if not is_cause(review.document, x.line)]
    heirs = {x: _heir(x, decisions) for x in decisions if not x.accepted}
    for decision in decisions:
        heir = heirs.get(decision, decision)
        if decision.action == "add" and decision in heirs.values():
            continue
        words = " ".join(_words(review.document, decision.line, decision.evidence[:1]).split())
        old = "" if decision.action == "add" else decision.code
        yield _Verdict(
            review.row, words * (len(words) <= _LONGEST), old, heir.code if heir else "", review.at
        )


def _heir(rejected: Decision, decisions: Sequence[Decision]) -> Decision | None:
    """The code that took a rejected one's place, whether or not the reviewer said so."""
    others = [x for x in decisions if x.accepted and x.line == rejected.line]
    named = [x for x in others if x.replaces == rejected.code]
    on_its_words = [x for x in others if x.evidence and x.evidence[:1] == rejected.evidence[:1]]
    related = [x for x in others if x.code[:3] == rejected.code[:3]]
    return next(iter(named + on_its_words + related), None)


def _agreed(verdicts: Sequence[_Verdict]) -> list[_Verdict]:
    """Those of the commonest change, a document each, if most documents have it."""
    changes = {(x.row, x.new): x for x in verdicts if x.new != x.old}
    for new, times in Counter(new for _, new in changes).most_common(1):
        if times >= max(TIMES, _AGREEMENT * len({x.row for x in verdicts})):
            return [x for x in changes.values() if x.new == new]
    return []


def _correction(rule: LocalRule, agreed: Sequence[_Verdict], verdicts: Sequence[_Verdict]) -> Correction:
    old = frozenset(verdict.old for verdict in agreed if verdict.old)
    return Correction(rule, old, len(agreed), len({x.row for x in verdicts}), max(x.at for x in agreed))


def _rests_on(document: Document, label: Label, words: str) -> bool:
    texts = [_words(document, label.line, mention) for mention in label.mentions]
    return any(f" {words} " in f" {fold_phrase(text)} " for text in texts or [_text(document, label.line)])


def _words(document: Document, line: int | None, pieces: Sequence[Span]) -> str:
    return " ".join(_text(document, line)[piece.start : piece.end] for piece in pieces)


def _text(document: Document, line: int | None) -> str:
    return next((own.text for own in document.lines if own.number == line), document.text)
