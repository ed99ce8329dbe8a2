"""Accounts and their passwords."""

import re
import secrets
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlmodel import Session, col, select

from icd_model.errors import UserError
from icd_service.accounts import credentials, throttle
from icd_service.errors import Conflict, NotFound
from infra.database import lock
from infra.tables.accounts import Account, CredentialKind, Role

FIRST_ADMIN = "admin"
SHORTEST_PASSWORD = 12

_NAME = re.compile(r"\w[\w.@-]{0,63}")
_hasher = PasswordHasher()


def generate_password() -> str:
    return secrets.token_urlsafe(15)


def create_account(session: Session, name: str, role: Role, password: str) -> Account:
    name = _plain(name)
    if not _NAME.fullmatch(name):
        raise UserError("An account's name is up to 64 letters, digits and . _ - @ with no spaces.")
    lock(session, "accounts")
    if _named(session, name):
        raise Conflict(f"The account {name} already exists. Choose another name, or reset its password.")
    account = Account(name=name, role=role, password_hash=_hash(password))
    session.add(account)
    session.flush()
    return account


def ensure_first_admin(session: Session) -> str | None:
    """Creates `admin` if there is no account at all, and gives its password. Only the hash is kept."""
    lock(session, "accounts")
    if session.exec(select(Account.id).limit(1)).first() is not None:
        return None
    password = generate_password()
    create_account(session, FIRST_ADMIN, Role.ADMIN, password)
    return password


def list_accounts(session: Session) -> list[Account]:
    return list(session.exec(select(Account).order_by(col(Account.name))))


def find_account(session: Session, name: str) -> Account:
    if (account := _named(session, name)) is None:
        raise NotFound(f"There is no account {name!r}. `icdflow account list` shows them.")
    return account


def set_password(session: Session, account: Account, password: str) -> None:
    """Also ends the account's logins, and any wait after failed ones."""
    account.password_hash = _hash(password)
    credentials.revoke_all(session, account, CredentialKind.LOGIN)
    throttle.forgive(session, account.name)


def change_password(session: Session, name: str, old: str, new: str, address: str) -> str | None:
    """The secret of a new login, since all others end. None if `old` is wrong, as in `log_in`."""
    _check_length(new)
    if log_in(session, name, old, address) is None:
        return None
    set_password(session, account := find_account(session, name), new)
    return credentials.issue(session, account, CredentialKind.LOGIN, credentials.LOGIN_LIFETIME)


def set_standing(session: Session, account: Account, role: Role, disabled: bool) -> None:
    """Refuses to leave the console with no admin."""
    lock(session, "accounts")
    account.role, account.disabled = role, disabled
    if disabled:
        disable(session, account)
    admins = select(Account.id).where(Account.role == Role.ADMIN, ~col(Account.disabled))
    if session.exec(admins).first() is None:
        raise Conflict(f"{account.name} is the only admin. Make another one first.")


def disable(session: Session, account: Account) -> None:
    account.disabled = True
    for kind in CredentialKind:
        credentials.revoke_all(session, account, kind)


def log_in(session: Session, name: str, password: str, address: str) -> str | None:
    """The secret of a new login, or None. Commit either way, so that a failure counts."""
    name = _plain(name)
    throttle.count_attempt(session, name, address)
    account = _named(session, name)
    try:
        # An unknown name takes as long as a known one.
        _hasher.verify(account.password_hash if account else _decoy(), password)
    except VerificationError:
        return None
    if account is None or account.disabled:
        return None
    throttle.forgive(session, name, address)
    return credentials.issue(session, account, CredentialKind.LOGIN, credentials.LOGIN_LIFETIME)


def _plain(name: str) -> str:
    return name.strip().casefold()


def _named(session: Session, name: str) -> Account | None:
    if not _NAME.fullmatch(name := _plain(name)):
        return None
    return session.exec(select(Account).where(Account.name == name)).first()


def _check_length(password: str) -> None:
    if len(password) < SHORTEST_PASSWORD:
        raise UserError(f"A password needs at least {SHORTEST_PASSWORD} characters.")


def _hash(password: str) -> str:
    _check_length(password)
    return _hasher.hash(password)


@cache
def _decoy() -> str:
    return _hasher.hash(generate_password())
