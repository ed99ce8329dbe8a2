"""Each coder's rules for review."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.rules.acceptance import AcceptancePolicy
from icd_service.accounts.reach import EVERYTHING, Reach
from infra.tables.coders import Coder, ModelVersion
from infra.tables.jobs import JobCoder


@dataclass(frozen=True)
class Policy(AcceptancePolicy):
    """How a coder's results are reviewed, with one of its versions."""

    coder_id: int
    coder: str
    system: System
    version: int
    prefix: str
    audit_share: float
    language: str = "en"
    vocabulary: str = ""


def policy_for(coder: Coder, version: ModelVersion) -> Policy:
    return Policy(
        coder_id=coder.id,
        coder=coder.name,
        system=System(coder.system),
        version=version.number,
        prefix=version.prefix,
        audit_share=coder.audit_share,
        language=version.manifest.language,
        vocabulary=coder.vocabulary,
        report=version.manifest.report,
        target_precision=coder.target_precision,
    )


def live_coders(session: Session, reach: Reach = EVERYTHING) -> list[tuple[Coder, ModelVersion]]:
    """The coders that can take work, diagnoses before procedures."""
    query = select(Coder, ModelVersion).join(ModelVersion).where(col(ModelVersion.live), reach.coders())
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
