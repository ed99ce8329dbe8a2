"""Which of a coder's versions is live, and who made it so."""

from collections.abc import Sequence

from sqlmodel import Session, col, func, select, update

from icd_model.errors import UserError
from icd_service.coders.judging import once_promoted
from icd_service.coders.registry import find_coder
from icd_service.errors import Conflict, NotFound
from infra.database import lock
from infra.tables.coders import Coder, ModelVersion, Promotion


def versions_of(session: Session, coder: Coder) -> list[ModelVersion]:
    """Newest first, without those that were deleted."""
    query = (
        select(ModelVersion)
        .where(ModelVersion.coder_id == coder.id, col(ModelVersion.deleted_at).is_(None))
        .order_by(col(ModelVersion.number).desc())
    )
    return list(session.exec(query))


def next_number(session: Session, coder: Coder) -> int:
    """A deleted version keeps its number."""
    return session.exec(select(func.count()).where(ModelVersion.coder_id == coder.id)).one() + 1


def find_version(session: Session, coder: Coder, number: int) -> ModelVersion:
    for version in versions_of(session, coder):
        if version.number == number:
            return version
    raise NotFound(f"{coder.name} has no version {number}. `icdflow models {coder.name}` lists them.")


def live_version(session: Session, coder: Coder) -> ModelVersion | None:
    return session.exec(
        select(ModelVersion).where(ModelVersion.coder_id == coder.id, ModelVersion.live)
    ).first()


def live_versions(session: Session, coders: Sequence[str]) -> list[ModelVersion]:
    """One for each name, which must have one."""
    if not coders:
        raise UserError("No coder is named. Give at least one --coder.")
    versions = []
    for name in dict.fromkeys(coders):
        coder = find_coder(session, name)
        if (version := live_version(session, coder)) is None:
            if stored := versions_of(session, coder):
                raise Conflict(
                    f"{name} has no live version. Run `icdflow promote {name} {stored[0].number}`."
                )
            raise Conflict(f"The coder {name} has no model yet. Run `icdflow retrain {name} --wait`.")
        versions.append(version)
    return versions


def outcome_of(coder: Coder, version: ModelVersion) -> str:
    state = "is live" if version.live else "is stored, but not live"
    return f"Version {version.number} of {coder.name} {state}. {version.verdict}"


def promotions_of(session: Session, coder: Coder) -> list[tuple[Promotion, int]]:
    """Newest first, each with the number of the version that it was of."""
    query = select(Promotion, ModelVersion.number).join(ModelVersion).where(Promotion.coder_id == coder.id)
    return list(session.exec(query.order_by(col(Promotion.id).desc())))


def lock_live(session: Session, coder: Coder) -> None:
    lock(session, f"live {coder.id}")


def promote(session: Session, coder: Coder, number: int, who: str, why: str) -> ModelVersion:
    lock_live(session, coder)
    version = find_version(session, coder, number)
    if (live := live_version(session, coder)) and live.id == version.id:
        raise Conflict(f"Version {number} of {coder.name} is already live. Name another.")
    return _make_live(session, version, "promote", who, why)


def rollback(session: Session, coder: Coder, who: str, why: str) -> ModelVersion:
    """Undoes the latest promotion that still stands, so that a second rollback goes further back."""
    lock_live(session, coder)
    if (version := earlier_live(session, coder)) is None:
        raise Conflict(f"{coder.name} has no earlier live version. Choose one with `icdflow promote`.")
    return _make_live(session, version, "rollback", who, why)


def go_live(session: Session, coder: Coder, number: int, who: str, why: str, back: bool = False) -> None:
    """Promotes a version, or rolls `back` to it. A repeat changes nothing."""
    lock_live(session, coder)
    if find_version(session, coder, number).live:
        return
    if not back:
        promote(session, coder, number, who, why)
    elif (earlier := earlier_live(session, coder)) and earlier.number == number:
        rollback(session, coder, who, why)
    else:
        raise Conflict(f"The live version of {coder.name} has changed meanwhile. Reload the page.")


def earlier_live(session: Session, coder: Coder) -> ModelVersion | None:
    """The version that a rollback would choose. It passes over those that were deleted."""
    standing: list[int] = []
    for promotion, number in reversed(promotions_of(session, coder)):
        if promotion.action == "promote":
            standing.append(number)
        elif promotion.action == "rollback":
            while standing[-1] != number:
                standing.pop()
    others = {version.number: version for version in versions_of(session, coder) if not version.live}
    return next((others[number] for number in reversed(standing) if number in others), None)


def end_waiting(session: Session, coder_id: int) -> None:
    waiting = (col(ModelVersion.coder_id) == coder_id) & col(ModelVersion.awaits_judges)
    session.exec(update(ModelVersion).where(waiting).values(awaits_judges=False))


def _make_live(session: Session, version: ModelVersion, action: str, who: str, why: str) -> ModelVersion:
    version.verdict = once_promoted(version.verdict)
    end_waiting(session, version.coder_id)
    live = (col(ModelVersion.coder_id) == version.coder_id) & col(ModelVersion.live)
    session.exec(update(ModelVersion).where(live).values(live=False))
    session.exec(update(ModelVersion).where(col(ModelVersion.id) == version.id).values(live=True))
    session.add(Promotion(coder_id=version.coder_id, version_id=version.id, action=action, who=who, why=why))
    session.flush()
    return version
