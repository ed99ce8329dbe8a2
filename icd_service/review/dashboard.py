"""How review is going. A document counts once for each job that holds it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from sqlmodel import Session, col, func, select

from icd_service.accounts.reach import Reach
from icd_service.review.outcome import latest_decisions
from infra.database import run_sql
from infra.tables.jobs import Job, JobCoder, JobState

DAYS = 30
_AGES = {"Under a day": 1, "1 to 7 days": 7, "7 to 30 days": 30, "Over 30 days": float("inf")}
_REVIEWED = "state = 'reviewed' AND reviewed_at >= :since AND job_id = ANY(:jobs)"
_BY_JOB = "SELECT job_id, state, count(*) FROM work_item WHERE job_id = ANY(:jobs) GROUP BY 1, 2"
_BY_DAY = f"""
    SELECT CAST(reviewed_at AT TIME ZONE 'UTC' AS date), audit AND doubts = 0, count(*),
        sum(cardinality(suggested)), sum(cardinality(removed)),
        count(*) FILTER (WHERE cardinality(removed) + cardinality(added) = 0)
    FROM work_item WHERE {_REVIEWED} GROUP BY 1, 2
"""
_CORRECTED = f"""
    SELECT code, count(*) FILTER (WHERE code = ANY(removed)), count(*) FILTER (WHERE code <> ALL(removed)),
        max(document_id)
    FROM (
        SELECT unnest(removed || added) AS code, removed, document_id FROM work_item WHERE {_REVIEWED}
    ) AS changed
    GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 10
"""


class Corrected(NamedTuple):
    code: str
    description: str
    removed: int
    added: int


@dataclass
class Tally:
    documents: int = 0
    suggested: int = 0
    kept: int = 0
    unchanged: int = 0
    """Documents in which no code was removed or added."""


@dataclass
class Dashboard:
    backlog: dict[str, int]
    """By the age of the documents' jobs."""
    oldest: timedelta | None
    days: list[date]
    coded: Counter[date]
    """By the day of their job's submission."""
    reviewed: Counter[date]
    unseen: int
    reviews: Tally
    audits: Tally
    """Of documents that would have skipped review, had they not been drawn."""
    corrected: list[Corrected]


def dashboard(session: Session, reach: Reach, coder_id: int | None = None) -> Dashboard:
    """The backlog as it stands, and the rest over the last days, in UTC."""
    now: datetime = session.exec(select(func.now())).one().astimezone(UTC)
    days = [now.date() - timedelta(days=back) for back in reversed(range(DAYS))]
    query = select(Job.id, Job.created_at, Job.state).where(reach.jobs())
    if coder_id is not None:
        query = query.where(col(Job.id).in_(select(JobCoder.job_id).where(JobCoder.coder_id == coder_id)))
    jobs = {job: (at.astimezone(UTC), state) for job, at, state in session.exec(query)}
    scope = {"jobs": list(jobs), "since": datetime.combine(days[0], time(), UTC)}
    corrected = _described(session, run_sql(session, _CORRECTED, **scope).all())
    board = Dashboard(
        dict.fromkeys(_AGES, 0), None, days, Counter(), Counter(), 0, Tally(), Tally(), corrected
    )
    for job, state, count in run_sql(session, _BY_JOB, jobs=list(jobs)):
        at, job_state = jobs[job]
        if state == "open" and job_state != JobState.CANCELLED:
            board.backlog[next(name for name, most in _AGES.items() if (now - at).days < most)] += count
            board.oldest = max(now - at, board.oldest or timedelta())
        if at.date() >= days[0]:
            board.coded[at.date()] += count
            board.unseen += count * (state == "skipped")
    for day, was_sure, count, suggested, removed, unchanged in run_sql(session, _BY_DAY, **scope):
        board.reviewed[day] += count
        for tally in (board.reviews, board.audits) if was_sure else (board.reviews,):
            tally.documents += count
            tally.suggested += suggested
            tally.kept += suggested - removed
            tally.unchanged += unchanged
    return board


def _described(session: Session, rows: Sequence[Sequence[Any]]) -> list[Corrected]:
    """A review of each code has its description, which spares loading the code tables."""
    reviews = latest_decisions(session, [document for *_, document in rows]).values()
    described = {decision.code: decision.description for decisions in reviews for decision in decisions}
    return [Corrected(code, described.get(code, ""), removed, added) for code, removed, added, _ in rows]
