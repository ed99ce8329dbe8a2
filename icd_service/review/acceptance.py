"""Which codes come pre-accepted, and which are in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from icd_model.codes.spelling import System
from icd_model.documents import Document
from icd_model.errors import UserError
from icd_model.models.report import Report
from icd_model.passages import PassageKind, kind_of
from icd_model.results import RankedCode, Result
from infra.tables.coders import Coder, ModelVersion
from infra.tables.jobs import JobCoder


@dataclass(frozen=True)
class Policy:
    """How a coder's results are reviewed, with one of its versions."""

    coder_id: int
    coder: str
    system: System
    version: int
    prefix: str
    audit_share: float
    report: Report
    target_precision: float

    def threshold(self, kind: PassageKind) -> float | None:
        """None if the version has not shown the target precision on this kind: nothing is pre-accepted."""
        level = self.report.of(kind).reaching(self.target_precision)
        return level.threshold if level else None

    def preaccepts(self, code: RankedCode) -> bool:
        threshold = self.threshold(kind_of(code.line))
        sure = threshold is not None and code.score >= threshold
        return sure and code.assigned and code.context == "affirmed"


def policy_for(coder: Coder, version: ModelVersion) -> Policy:
    return Policy(
        coder_id=coder.id,
        coder=coder.name,
        system=System(coder.system),
        version=version.number,
        prefix=version.prefix,
        audit_share=coder.audit_share,
        report=version.manifest.report,
        target_precision=coder.target_precision,
    )


def live_coders(session: Session) -> list[tuple[Coder, ModelVersion]]:
    """The coders that can take work, diagnoses before procedures."""
    query = select(Coder, ModelVersion).join(ModelVersion).where(col(ModelVersion.live))
    return list(session.exec(query.order_by(col(Coder.system), col(Coder.name))))


def policies_of(session: Session, job_id: int) -> list[Policy]:
    """One for each of a job's coders, in the order of its results."""
    query = (
        select(Coder, ModelVersion)
        .join(JobCoder, col(JobCoder.coder_id) == Coder.id)
        .where(JobCoder.job_id == job_id, JobCoder.version_id == ModelVersion.id)
        .order_by(col(JobCoder.position))
    )
    return [policy_for(coder, version) for coder, version in session.exec(query)]


def set_policy(coder: Coder, target_precision: float, audit_share: float) -> None:
    if not 0 < target_precision <= 1 or not 0 <= audit_share <= 1:
        raise UserError("The target precision and the audit share are each between 0 and 100%.")
    coder.target_precision, coder.audit_share = target_precision, audit_share


def weigh(document: Document, results: Sequence[Result], policies: Sequence[Policy]) -> tuple[int, float]:
    """How many things in a document need a person, and the confidence in its weakest."""
    doubts, certainty = 0, 1.0
    coded_lines = set()
    for result, policy in zip(results, policies, strict=True):
        for code in result.codes:
            if code.assigned:
                coded_lines.add(code.line)
                doubts += bool(code.warnings) or not policy.preaccepts(code)
                # A finding that the text itself leaves open is at best as likely as not.
                certainty = min(certainty, code.score, 0.5 if code.context == "uncertain" else 1)
    written: set[int | None] = {line.number for line in document.lines if line.text.strip()}
    uncoded = len((written or {None}) - coded_lines)
    return doubts + uncoded, 0.0 if uncoded else certainty
