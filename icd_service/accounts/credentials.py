"""Logins and tokens: random secrets of which only a digest is stored."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import func
from sqlmodel import Session, col, delete, or_, select

from icd_model.errors import UserError
from icd_service.errors import NotFound
from infra.tables.accounts import Account, Credential, CredentialKind

LOGIN_LIFETIME = timedelta(hours=12)

_IN_FORCE = or_(col(Credential.expires_at).is_(None), col(Credential.expires_at) > func.now())


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(
    session: Session, account: Account, kind: CredentialKind, lifetime: timedelta | None, label: str = ""
) -> str:
    if account.disabled:
        raise UserError(f"The account {account.name} is disabled. Enable it first.")
    session.exec(delete(Credential).where(~_IN_FORCE))
    secret = f"icd_{secrets.token_urlsafe(32)}"
    ends = None if lifetime is None else session.exec(select(func.now())).one() + lifetime
    session.add(
        Credential(account_id=account.id, kind=kind, digest=digest(secret), label=label, expires_at=ends)
    )
    return secret


def account_for(session: Session, secret: str, kind: CredentialKind) -> Account | None:
    query = (
        select(Account).join(Credential).where(Credential.digest == digest(secret), Credential.kind == kind)
    )
    return session.exec(query.where(_IN_FORCE, ~col(Account.disabled))).first()


def list_tokens(session: Session) -> list[tuple[Credential, str]]:
    """The tokens in force, each with its account's name."""
    query = select(Credential, Account.name).join(Account).where(Credential.kind == CredentialKind.TOKEN)
    return list(session.exec(query.where(_IN_FORCE).order_by(col(Credential.id))))


def revoke_token(session: Session, token_id: int) -> None:
    token = next((token for token, _ in list_tokens(session) if token.id == token_id), None)
    if token is None:
        raise NotFound(f"There is no token {token_id}. `icdflow token list` shows them.")
    session.delete(token)


def revoke(session: Session, secret: str) -> None:
    session.exec(delete(Credential).where(col(Credential.digest) == digest(secret)))


def revoke_all(session: Session, account: Account, kind: CredentialKind) -> None:
    owned = col(Credential.account_id) == account.id
    session.exec(delete(Credential).where(owned, col(Credential.kind) == kind))
