"""Where a model errs, and how its output has moved. Only codes and counts: nothing here is a patient's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

import msgspec

from icd_model.codes.code_set import CodeSet
from icd_model.records.results import RankedCode
from icd_service.coders.judging import Scored
from icd_service.evaluation.chapters import chapter_of

_LISTED = 15


class Errors(msgspec.Struct):
    name: str
    description: str = ""
    right: int = 0
    wrong: int = 0
    missed: int = 0

    @property
    def f1(self) -> float:
        return 2 * self.right / (2 * self.right + self.wrong + self.missed)


class Output(msgspec.Struct, frozen=True):
    """What the model assigned in some documents."""

    documents: int
    codes_per_document: float
    mean_confidence: float
    confidence_tenths: list[float]
    """The share of the assigned codes in each tenth of the scores."""
    shares: dict[str, float]
    """The share of the documents that has each code."""


class Move(msgspec.Struct, frozen=True):
    code: str
    before: float
    after: float


def by_chapter(scored: Sequence[Scored], code_set: CodeSet) -> list[Errors]:
    chapters = _errors(scored, lambda code: chapter_of(code, code_set.system))
    return sorted(chapters, key=lambda chapter: (-chapter.right - chapter.missed, chapter.name))


def worst_codes(scored: Sequence[Scored], code_set: CodeSet) -> list[Errors]:
    faulty = (code for code in _errors(scored, str) if code.wrong + code.missed)
    worst = sorted(faulty, key=lambda code: (-code.wrong - code.missed, code.name))[:_LISTED]
    for code in worst:
        code.description = code_set.describe(code.name)
    return worst


def output_of(assigned: Sequence[Sequence[RankedCode]]) -> Output:
    scores = [code.score for codes in assigned for code in codes]
    tenths = Counter(min(9, max(0, int(10 * score))) for score in scores)
    counts = Counter(code for codes in assigned for code in {code.code for code in codes})
    return Output(
        len(assigned),
        len(scores) / len(assigned),
        fmean(scores or [0]),
        [tenths[tenth] / max(len(scores), 1) for tenth in range(10)],
        {code: count / len(assigned) for code, count in counts.items()},
    )


def largest_moves(before: Output, after: Output) -> list[Move]:
    codes = sorted({*before.shares, *after.shares})
    moves = [Move(code, before.shares.get(code, 0), after.shares.get(code, 0)) for code in codes]
    moved = (move for move in moves if move.after != move.before)
    return sorted(moved, key=lambda move: -abs(move.after - move.before))[:_LISTED]


def _errors(scored: Sequence[Scored], group: Callable[[str], str]) -> Iterable[Errors]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for gold, assigned, *_ in scored:
        labels = gold.labels or ()
        by_line = all(label.line is not None for label in labels)
        wanted = {(label.code, label.line if by_line else None) for label in labels}
        given = {(code.code, code.line if by_line else None) for code in assigned}
        for kind, pairs in (("right", wanted & given), ("wrong", given - wanted), ("missed", wanted - given)):
            for code, _ in pairs:
                counts[group(code)][kind] += 1
    return (Errors(name, "", n["right"], n["wrong"], n["missed"]) for name, n in counts.items())
