"""Past evaluations."""

from sqlmodel import Session, col, select

from infra.tables.coders import Coder, Evaluation, ModelVersion


def reports_prefix(coder: Coder) -> str:
    return f"reports/{coder.name}/"


def evaluations_of(session: Session, coder: Coder) -> list[tuple[Evaluation, int]]:
    """Oldest first, each with its version's number."""
    query = (
        select(Evaluation, ModelVersion.number).join(ModelVersion).where(ModelVersion.coder_id == coder.id)
    )
    return list(session.exec(query.order_by(col(Evaluation.id))))
