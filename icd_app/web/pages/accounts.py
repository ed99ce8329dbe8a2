"""Accounts, their limits and their tokens."""

from contextlib import suppress
from datetime import timedelta
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Request, Response
from pydantic import Field as Bounds

from icd_app.web.fields import Field, IfFilled, Names, Number, Tick
from icd_app.web.gate import SIGNED_IN_ADMIN, Database, Words
from icd_app.web.rendering import go_to, notice, render
from icd_service.accounts import credentials, users
from icd_service.accounts.reach import limits_in_words, set_limits
from icd_service.coders.registry import find_coder, list_coders
from icd_service.datasets.registry import find_dataset, named_datasets
from icd_service.errors import NotFound, about
from infra.tables.accounts import Account, CredentialKind, Role

router = APIRouter(prefix="/accounts", dependencies=SIGNED_IN_ADMIN)

_ONCE = "Keep it, as it is not shown again:"


def _named(session: Database, account_name: Words) -> Account:
    return users.find_account(session, account_name)


Named = Annotated[Account, Depends(_named)]
RoleField = Annotated[Role, Form()]


@router.get("")
def show_all(request: Request, session: Database) -> Response:
    accounts = [(each, limits_in_words(session, each)) for each in users.list_accounts(session)]
    return render(request, "accounts", accounts=accounts, tokens=credentials.list_tokens(session))


@router.post("")
def create(session: Database, name: Field, role: RoleField) -> Response:
    password = users.generate_password()
    with about("name"):
        account = users.create_account(session, name, role, password)
    return notice(f"Created the {role} {account.name}, with this password. {_ONCE}", secret=password)


@router.get("/{account_name}")
def show(request: Request, session: Database, shown: Named) -> Response:
    return render(
        request,
        "account",
        shown=shown,
        coders=list_coders(session),
        datasets=named_datasets(session),
        tokens=[token for token, name in credentials.list_tokens(session) if name == shown.name],
    )


@router.post("/{account_name}")
def change(
    session: Database,
    account: Named,
    role: RoleField,
    coders: Names,
    datasets: Names,
    disabled: Tick = False,
    some_coders: Tick = False,
    some_datasets: Tick = False,
) -> Response:
    with about("role"):
        users.set_standing(session, account, role, disabled)
        set_limits(
            account,
            [find_coder(session, name) for name in coders] if some_coders else None,
            [find_dataset(session, name) for name in datasets] if some_datasets else None,
        )
    return _back(account)


@router.post("/{account_name}/password")
def reset_password(session: Database, account: Named) -> Response:
    users.set_password(session, account, password := users.generate_password())
    return notice(f"This is the new password of {account.name}. {_ONCE}", secret=password)


@router.post("/{account_name}/sign-out")
def sign_out(session: Database, account: Named) -> Response:
    credentials.revoke_all(session, account, CredentialKind.LOGIN)
    return notice(f"Signed {account.name} out everywhere.")


@router.post("/{account_name}/tokens")
def create_token(
    session: Database,
    account: Named,
    label: Field = "",
    days: Annotated[IfFilled[Annotated[int, Bounds(ge=1, le=3650)]], Form()] = None,
) -> Response:
    token = credentials.issue(
        session, account, CredentialKind.TOKEN, timedelta(days) if days else None, label
    )
    return notice(f"This token acts as {account.name}. {_ONCE}", secret=token)


@router.post("/{account_name}/revoke")
def revoke_token(session: Database, account: Named, token: Number) -> Response:
    with suppress(NotFound):
        credentials.revoke_token(session, token)
    return _back(account)


def _back(account: Account) -> Response:
    return go_to(f"/accounts/{quote(account.name)}?saved=true")
