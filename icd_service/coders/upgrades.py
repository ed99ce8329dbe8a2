"""What to say of a live version that another release trained than the one that now codes with it."""

from sqlmodel import Session

from icd_model.storage.provenance import made_with
from icd_service.coders.versions import versions_of
from infra.tables.coders import Coder, ModelVersion


def is_of_this_release(version: ModelVersion) -> bool:
    """A manifest of format 1 or 2 names no release, and so is of an earlier one."""
    return version.manifest.made_with == made_with()


def upgrade_notice(session: Session, coder: Coder, live: ModelVersion | None) -> str | None:
    """None if this release trained the live version, or if there is none."""
    if live is None or is_of_this_release(live):
        return None
    then = live.manifest.made_with
    release = f"the release {then}" if then else "an earlier release"
    latest = versions_of(session, coder)[0]
    # Retraining would be skipped, so it must not be the advice.
    advice = (
        f"Version {latest.number} was trained with this release, but is not live. "
        f"`icdflow models {coder.name}` gives its verdict."
        if is_of_this_release(latest)
        else f"It needs retraining. Run `icdflow retrain {coder.name} --wait`."
    )
    return (
        f"Version {live.number} of {coder.name} was trained with {release}, and now codes with the cues, "
        f"rules and vocabulary of {made_with()}. Its answers may have changed since it was measured. {advice}"
    )
