"""A limit on failed logins."""

from datetime import timedelta

from sqlalchemy import func
from sqlmodel import Session, col, delete, select

from icd_model.errors import UserError
from icd_service.accounts.credentials import digest
from infra.database import lock
from infra.tables.accounts import LoginAttempt

WINDOW_MINUTES = 15
# The tightest limit is for one name at one address, so that a stranger cannot easily lock a person out.
PER_NAME_AND_ADDRESS = 5
PER_NAME = 25
PER_ADDRESS = 50


class Throttled(UserError):
    pass


def count_attempt(session: Session, name: str, address: str) -> None:
    """Counts an attempt as failed until `forgive`, or refuses it."""
    # One login at a time: guesses sent together cannot pass the limit, or fill memory with Argon2's work.
    lock(session, "login")
    expired = col(LoginAttempt.created_at) < func.now() - timedelta(minutes=WINDOW_MINUTES)
    session.exec(delete(LoginAttempt).where(expired))
    by_name, by_address = col(LoginAttempt.name_digest) == digest(name), col(LoginAttempt.address) == address
    limits = ((by_name & by_address, PER_NAME_AND_ADDRESS), (by_name, PER_NAME), (by_address, PER_ADDRESS))
    if any(session.exec(select(func.count()).where(by)).one() >= limit for by, limit in limits):
        raise Throttled(f"Too many failed attempts. Try again in {WINDOW_MINUTES} minutes.")
    session.add(LoginAttempt(name_digest=digest(name), address=address))
    session.flush()


def forgive(session: Session, name: str, address: str | None = None) -> None:
    attempts = delete(LoginAttempt).where(col(LoginAttempt.name_digest) == digest(name))
    session.exec(attempts if address is None else attempts.where(col(LoginAttempt.address) == address))
