"""The `account` and `token` commands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Console
from rich.table import Table

from icd_model.errors import UserError

if TYPE_CHECKING:
    from sqlmodel import Session

    from infra.tables.accounts import Account

app = typer.Typer()
account_app = typer.Typer(help="Manage who may use the console.", no_args_is_help=True)
token_app = typer.Typer(help="Manage the tokens that programs use for the API.", no_args_is_help=True)
app.add_typer(account_app, name="account", rich_help_panel="Console and API")
app.add_typer(token_app, name="token", rich_help_panel="Console and API")

RoleName = Literal["reviewer", "admin"]
Name = Annotated[str, typer.Argument(help="The account's name.")]
AskPassword = Annotated[
    bool, typer.Option("--ask-password", help="Type or pipe in a password, instead of having one generated.")
]


@account_app.command()
def create(
    name: Name,
    role: Annotated[RoleName, typer.Option(help="An admin also manages coders and jobs.")] = "reviewer",
    ask_password: AskPassword = False,
) -> None:
    """Create an account, and print its generated password."""
    from icd_service.accounts.users import create_account
    from infra.database import transaction
    from infra.tables.accounts import Role

    password = _password(ask_password)
    with transaction() as session:
        account = create_account(session, name, Role(role), password)
    _hand_over(f"Created the {role} {account.name}.", None if ask_password else password)


@account_app.command("list")
def list_accounts() -> None:
    """List the accounts."""
    from icd_service.accounts import users
    from icd_service.accounts.reach import limits_in_words
    from infra.database import transaction

    table = Table("Name", "Role", "State", "Created", "Limited to", box=None)
    with transaction() as session:
        for account in users.list_accounts(session):
            state = "disabled" if account.disabled else "active"
            limits = limits_in_words(session, account)
            table.add_row(account.name, account.role, state, _day(account.created_at), limits)
    Console(markup=False).print(table)


@account_app.command()
def reset_password(name: Name, ask_password: AskPassword = False) -> None:
    """Give an account a new password, and end its logins."""
    from icd_service.accounts.users import set_password

    password = _password(ask_password)
    with _account(name) as (session, account):
        set_password(session, account, password)
    _hand_over(f"Changed the password of {account.name}.", None if ask_password else password)


@account_app.command()
def set_role(name: Name, role: RoleName) -> None:
    """Change an account's role. Its logins and tokens have the new one at once."""
    from infra.tables.accounts import Role

    with _account(name) as (_, account):
        account.role = Role(role)
    typer.echo(f"{account.name} now has the role {role}.", err=True)


@account_app.command()
def limit(
    name: Name,
    coder: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeat it for each.")] = None,
    dataset: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeat it for each.")] = None,
    lift: Annotated[bool, typer.Option("--lift", help="Take all its limits away.")] = False,
) -> None:
    """Limit a reviewer to some coders and datasets, in place of any earlier limits."""
    from icd_service.accounts.reach import set_limits
    from icd_service.coders.registry import find_coder
    from icd_service.datasets.registry import find_dataset

    if lift == bool(coder or dataset):
        raise UserError("Give --coder or --dataset, or else --lift.")
    with _account(name) as (session, account):
        coders = [find_coder(session, each) for each in coder] if coder else None
        set_limits(account, coders, [find_dataset(session, each) for each in dataset] if dataset else None)
    typer.echo(f"{account.name} {'has no limits' if lift else 'is limited to those'} now.", err=True)


@account_app.command()
def sign_out(name: Name) -> None:
    """End an account's logins in every browser."""
    from icd_service.accounts.credentials import revoke_all
    from infra.tables.accounts import CredentialKind

    with _account(name) as (session, account):
        revoke_all(session, account, CredentialKind.LOGIN)
    typer.echo(f"Signed {account.name} out everywhere.", err=True)


@account_app.command()
def disable(name: Name) -> None:
    """Shut an account out, and revoke its logins and tokens. Its decisions keep its name."""
    from icd_service.accounts import users

    with _account(name) as (session, account):
        users.disable(session, account)
    typer.echo(f"Disabled {account.name}.", err=True)


@account_app.command()
def enable(name: Name) -> None:
    """Let a disabled account sign in again."""
    with _account(name) as (_, account):
        account.disabled = False
    typer.echo(f"Enabled {account.name}.", err=True)


@token_app.command("create")
def create_token(
    name: Annotated[str, typer.Argument(help="The account that the token acts as.")],
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    days: Annotated[int | None, typer.Option(min=1, max=3650, help="Let it expire after this long.")] = None,
) -> None:
    """Create a token, and print it."""
    from icd_service.accounts.credentials import issue
    from infra.tables.accounts import CredentialKind

    with _account(name) as (session, account):
        secret = issue(session, account, CredentialKind.TOKEN, timedelta(days) if days else None, label)
    _hand_over(f"Created a token for {account.name}.", secret)


@token_app.command("list")
def list_tokens() -> None:
    """List the tokens in force."""
    from icd_service.accounts import credentials
    from infra.database import transaction

    table = Table("Id", "Account", "Label", "Created", "Expires", box=None)
    with transaction() as session:
        for token, name in credentials.list_tokens(session):
            table.add_row(str(token.id), name, token.label, _day(token.created_at), _day(token.expires_at))
    Console(markup=False).print(table)


@token_app.command()
def revoke(token_id: Annotated[int, typer.Argument(metavar="ID", help="From `token list`.")]) -> None:
    """Revoke a token."""
    from icd_service.accounts.credentials import revoke_token
    from infra.database import transaction

    with transaction() as session:
        revoke_token(session, token_id)
    typer.echo(f"Revoked token {token_id}.", err=True)


@contextmanager
def _account(name: str) -> Iterator[tuple["Session", "Account"]]:
    from icd_service.accounts.users import find_account
    from infra.database import transaction

    with transaction() as session:
        yield session, find_account(session, name)


def _password(ask: bool) -> str:
    from icd_service.accounts.users import generate_password

    if not ask:
        return generate_password()
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _hand_over(message: str, secret: str | None) -> None:
    """The secret is alone on standard output, for scripts."""
    typer.echo(f"{message} Keep this, as it is not shown again:" if secret else message, err=True)
    if secret:
        typer.echo(secret)


def _day(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d}" if moment else "never"
