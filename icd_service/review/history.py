"""What each revision of a document changed, and how two versions of its codes differ."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from icd_service.coders.reviewed import in_line_order
from icd_service.review.outcome import decidable
from icd_service.review.sheet import Sheet
from infra.tables.review import Decision

type _Standing = dict[tuple[str, int | None], bool]
"""The accepted codes with their lines, and whether each is the principal one."""


class Difference(NamedTuple):
    code: str
    line: int | None
    before: bool | None
    """None where the code is not accepted, and otherwise whether it is the principal one."""
    after: bool | None


@dataclass(frozen=True)
class Revision:
    who: str
    at: datetime
    decisions: list[Decision]
    effect: list[Difference]
    """Against the revision before it, or the model's codes."""


def revisions_of(sheet: Sheet) -> list[Revision]:
    """Newest first, as far as they concern the job's coders."""
    standing = {
        panel.policy.coder_id: {(x.code, x.line): x.principal for x in decidable(panel.result) if x.assigned}
        for panel in sheet.panels
    }
    revisions = []
    for _, group in groupby(sheet.reviews, lambda review: review.revision):
        reviews = list(group)
        revision = Revision(reviews[0].who, reviews[0].created_at, [], [])
        for review in reviews:
            after = _standing(review.decisions)
            revision.decisions.extend(in_line_order(review.decisions))
            revision.effect.extend(
                x for x in _compare(standing[review.coder_id], after) if x.before != x.after
            )
            standing[review.coder_id] = after
        revisions.append(revision)
    return revisions[::-1]


def differences(sheet: Sheet, decisions: Mapping[str, Sequence[Decision]]) -> list[Difference]:
    """Every code that the saved revision or these decisions accept, those that differ first."""
    found = []
    for panel in sheet.panels:
        saved = sheet.latest(panel.policy.coder_id)
        found += _compare(
            _standing(saved.decisions if saved else ()), _standing(decisions[panel.policy.coder])
        )
    return sorted(found, key=lambda x: x.before == x.after)


def _standing(decisions: Iterable[Decision]) -> _Standing:
    return {(x.code, x.line): x.principal for x in in_line_order(decisions) if x.accepted}


def _compare(before: _Standing, after: _Standing) -> list[Difference]:
    return [Difference(*key, before.get(key), after.get(key)) for key in after | before]
