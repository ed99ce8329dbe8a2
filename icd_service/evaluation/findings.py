"""Scoring a live model on its dev set, and on the labels that arrived since it was trained."""

from collections.abc import Sequence
from math import hypot

import msgspec
from sqlmodel import Session, col, select

from icd_model.records.results import ContextMode, RankedCode
from icd_model.storage.artifact import TrainedModel
from icd_service.coders.corpus import Member, gather, marks_of_makers
from icd_service.coders.judging import CAUSE, METRIC_NAMES, measure, score
from icd_service.coders.reviewed import reviewed_documents
from icd_service.evaluation import breakdown
from icd_service.evaluation.breakdown import Errors, Move, Output
from icd_service.evaluation.history import evaluations_of
from infra.tables.coders import Coder, Measurement, ModelVersion, Part
from infra.tables.jobs import JobCoder, StoredResult

DEV, NEW, JOBS = "dev", "new", "jobs"
TITLES = {DEV: "Dev set", NEW: "Labels since training", JOBS: "Latest jobs"}
FEWEST_FOR_A_DROP = 20

_CASE_MIX = 0.02
"""A fall that another mix of patients explains well enough, and that should wake nobody."""
_RECENT_RESULTS = 2000


class Material(msgspec.Struct, frozen=True):
    subsets: dict[str, list[Member]]
    recent: list[list[RankedCode]]
    """What the version assigned in its latest jobs."""
    baseline: Measurement | None
    context: ContextMode
    target: float


class Subset(msgspec.Struct, frozen=True):
    measurement: Measurement
    chapters: list[Errors]
    worst_codes: list[Errors]
    drop: str | None


class Findings(msgspec.Struct, frozen=True):
    baseline: Measurement | None
    subsets: dict[str, Subset]
    outputs: dict[str, Output]
    moves: dict[str, list[Move]]
    """Of each later output from the first."""

    def drops(self) -> list[str]:
        return [subset.drop for subset in self.subsets.values() if subset.drop]


def collect(session: Session, coder: Coder, version: ModelVersion) -> Material:
    corpus = gather(session, coder)
    barred = marks_of_makers(session, version)
    audited = {row for row, _ in reviewed_documents(session, coder.id, True, version.frozen_at)}
    dev = [member for member in corpus.judges(barred) if member.labelled_at]

    def is_new(member: Member) -> bool:
        if member.labelled_at is None:
            return member.row in audited
        return member.labelled_at > version.frozen_at or member.part is Part.TRAIN

    subsets = {
        DEV: dev or [member for member in corpus.members if member.part is Part.TUNE],
        NEW: [member for member in corpus.members if is_new(member) and barred.isdisjoint(member.marks)],
    }
    found = {name: members for name, members in subsets.items() if members}
    return Material(
        found,
        _recent_output(session, version),
        _baseline(session, coder, version),
        version.context,
        coder.target_precision,
    )


def examine(trained: TrainedModel, material: Material) -> Findings:
    subsets, assigned = {}, {}
    for name, members in material.subsets.items():
        scored = score(trained, [member.document for member in members], material.context, material.target)
        measurement = measure(scored, flattered=members[0].part is Part.TUNE)
        assert measurement is not None
        subsets[name] = Subset(
            measurement,
            breakdown.by_chapter(scored, trained.code_set),
            breakdown.worst_codes(scored, trained.code_set),
            real_drop(material.baseline, measurement, TITLES[name]),
        )
        assigned[name] = [x.assigned for x in scored]
    outputs = {
        name: breakdown.output_of(codes)
        for name, codes in {**assigned, JOBS: material.recent}.items()
        if codes
    }
    first, *later = outputs
    moves = {name: breakdown.largest_moves(outputs[first], outputs[name]) for name in later}
    return Findings(material.baseline, subsets, outputs, moves)


def real_drop(baseline: Measurement | None, now: Measurement, title: str) -> str | None:
    """A fall in a main metric beyond what the case mix and the two samples' chance can explain."""
    if baseline is None or baseline.flattered != now.flattered or now.documents < FEWEST_FOR_A_DROP:
        return None
    falls = []
    for metric in (x for x in ("map", "f1", CAUSE) if x in baseline.figures and x in now.figures):
        before, after = baseline.figures[metric], now.figures[metric]
        chance = hypot(before.value - before.low, after.high - after.value)
        if before.value - after.value > _CASE_MIX + chance:
            falls.append(f"{METRIC_NAMES[metric]} fell from {before.value:.3f} to {after.value:.3f}")
    return f"{title} ({now.documents:,} documents): {' and '.join(falls)}." if falls else None


def _baseline(session: Session, coder: Coder, version: ModelVersion) -> Measurement | None:
    """The version's first measurement that is large enough, and not flattered if there is such a one."""
    earlier = [x.measurement for x, _ in evaluations_of(session, coder) if x.version_id == version.id]
    large = [x for x in (version.measurement, *earlier) if x and x.documents >= FEWEST_FOR_A_DROP]
    return min(large, key=lambda measurement: measurement.flattered, default=None)


def _recent_output(session: Session, version: ModelVersion) -> list[list[RankedCode]]:
    recent: list[list[RankedCode]] = []
    jobs: Sequence[JobCoder] = session.exec(
        select(JobCoder).where(JobCoder.version_id == version.id).order_by(col(JobCoder.job_id).desc())
    ).all()
    for job in jobs:
        if len(recent) == _RECENT_RESULTS:
            break
        query = select(StoredResult.results).where(StoredResult.job_id == job.job_id)
        rows = session.exec(query.limit(_RECENT_RESULTS - len(recent)))
        recent += ([code for code in results[job.position].codes if code.assigned] for results in rows)
    return recent
