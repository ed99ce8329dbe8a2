"""One document's counts, from which every metric is a ratio of sums."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from icd_model.codes.spelling import System, parse_code
from icd_model.metrics.ranking import average_precision
from icd_model.records.documents import Document, Label
from icd_model.records.results import RankedCode, Result

EVIDENCE_SLACK = 10


class Tally(NamedTuple):
    """A ranking is a document's, or a line's where the gold is aligned."""

    average_precision: float = 0
    rankings: float = 0
    right: float = 0
    assigned: float = 0
    gold: float = 0
    first_right: float = 0
    rankings_with_gold: float = 0
    primary_found: float = 0
    primaries: float = 0
    cause_right: float = 0
    causes_given: float = 0
    documents: float = 0
    """This and the next two count only results that have a status."""
    skipped: float = 0
    skipped_right: float = 0
    evidence_right: float = 0
    evidence_given: float = 0
    evidence_gold: float = 0


def tally(
    gold: Document,
    codes: Sequence[RankedCode] | None,
    per_line: bool | None = None,
    cause: str | None = None,
    status: str | None = None,
) -> Tally:
    """Scores ranked codes against a document whose labels have been through `labels.for_system`.

    `codes` is None for a document that the run lacks: its gold is missed, but as in trectools it is
    no part of MAP. Certificates are scored per line if their labels have lines, unless `per_line` says.
    """
    # Beside an underlying cause, a line that has only codes is the question, and no part of the answer.
    given = {x.number for x in gold.lines if x.codes and not x.text.strip()} if gold.primary_cause else set()
    labels = [label for label in gold.labels or () if label.line not in given]
    if gold.lines and (gold.labels is None or len(given) == len(gold.lines)):
        per_line, codes = True, codes and [code for code in codes if code.line is not None]
    elif per_line is None:
        per_line = bool(gold.lines) and all(label.line is not None for label in labels)
    wanted: dict[int | None, set[str]] = defaultdict(set)
    ranked: dict[int | None, list[RankedCode]] = defaultdict(list)
    for label in labels:
        wanted[label.line if per_line else None].add(label.code)
    pending = given | {line.number for line in gold.lines if line.pending or gold.labels is None}
    for code in codes or ():
        if code.line not in pending:
            ranked[code.line if per_line else None].append(code)
    if not per_line and any(code.line is not None for code in ranked[None]):
        ranked[None].sort(key=lambda code: (not code.assigned, -code.score))
    coded = (line.number for line in gold.lines if line.number not in pending)
    units = dict.fromkeys([*coded, *wanted, *ranked] if per_line else [None])
    precision_sum = 0.0
    right = assigned = first_right = 0
    for unit in units:
        ranking = [code.code for code in ranked[unit]]
        chosen = {code.code for code in ranked[unit] if code.assigned}
        precision_sum += average_precision(ranking, wanted[unit])
        right += len(chosen & wanted[unit])
        assigned += len(chosen)
        first_right += bool(ranking) and ranking[0] in wanted[unit]
    total = sum(map(len, wanted.values()))
    primary = parse_code(gold.primary_cause, System.WHO) if gold.primary_cause and gold.lines else None
    return Tally(
        precision_sum,
        0 if codes is None else len(units),
        right,
        assigned,
        total,
        first_right,
        sum(map(bool, wanted.values())),
        any(code.assigned and code.code == primary for code in codes or ()),
        primary is not None,
        cause is not None and cause == primary,
        cause is not None,
        status is not None,
        status == "accepted",
        status == "accepted"
        and right == assigned == total
        and (None in {cause, primary} or cause == primary),
        *_evidence_counts(labels, codes or ()),
    )


def tally_result(gold: Document, result: Result) -> Tally:
    cause = result.underlying_cause.code if result.underlying_cause else None
    return tally(gold, result.codes, cause=cause, status=result.status)


def _evidence_counts(labels: Sequence[Label], codes: Sequence[RankedCode]) -> tuple[int, int, int]:
    """CodiEsp-X: an assigned code's best span must hold a gold mention, with little to spare."""
    mentions = {label.code: label.mentions for label in labels if label.mentions}
    given = {code.code: code.evidence[0] for code in reversed(codes) if code.assigned and code.evidence}
    right = sum(
        any(
            0 <= min(piece.start for piece in mention) - span.start <= EVIDENCE_SLACK
            and 0 <= span.end - max(piece.end for piece in mention) <= EVIDENCE_SLACK
            for mention in mentions.get(code, ())
        )
        for code, span in given.items()
    )
    return right, len(given), len(mentions)
