"""Judging a version that was stored when too few documents could judge it."""

from sqlmodel import Session

from icd_service.coders import judging, retraining
from icd_service.coders.artifacts import load_version
from icd_service.coders.corpus import marks_of_makers
from icd_service.coders.versions import live_version, lock_live, versions_of
from infra.tables.coders import Coder, ModelVersion


def waiting_version(session: Session, coder: Coder) -> ModelVersion | None:
    return next((version for version in versions_of(session, coder) if version.awaits_judges), None)


def judge_waiting(session: Session, frozen: retraining.Frozen, who: str) -> ModelVersion | None:
    """Gives the version that waited, if one did, with its new verdict. The session holds the coder's turn."""
    coder = frozen.coder
    version, live = waiting_version(session, coder), live_version(session, coder)
    if version is None or live is None:
        return None
    fair = frozen.corpus.judges(marks_of_makers(session, version) | marks_of_makers(session, live))
    documents, measurement = [member.document for member in fair], None
    if (verdict := judging.too_few(len(documents))) is None:
        trained = load_version(version, coder.options.device)
        scored = judging.score(trained, documents, version.context, coder.target_precision)
        verdict = retraining.compare_with_live(coder, live, documents, scored)
        measurement = retraining.held_out_measurement(list(zip(fair, scored, strict=True)))
    lock_live(session, coder)
    session.refresh(version)
    # A person who has chosen a live version meanwhile has the last word.
    if not version.awaits_judges:
        return None
    version.measurement = measurement or version.measurement
    return retraining.apply_verdict(session, coder, version, verdict, who)
