"""`up`, `down`, `status` and `migrate`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from icd_app.cli import options as opt
from icd_app.cli.progress import say
from icd_app.cli.service.display import print_json, print_table
from icd_model.errors import UserError

app = typer.Typer()

PANEL = "Running the service"


@app.command(rich_help_panel=PANEL)
def up(
    detach: Annotated[bool, typer.Option("--detach", "-d", help="Return, and leave it running.")] = False,
) -> None:
    """Start every server on this machine, on loopback."""
    from infra.health import wait_until
    from infra.local.stack import program_states

    print_addresses(start_stack())
    if detach:
        return
    say("Press Ctrl-C to stop.")
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        wait_until(lambda: not program_states(), float("inf"))
        return
    down()


@app.command(rich_help_panel=PANEL)
def down() -> None:
    """Stop the servers that `up` started. Data, jobs and schedules are kept."""
    from infra.local.stack import stop

    say("Stopped." if stop() else "Nothing was running.")


@app.command(rich_help_panel=PANEL)
def status(as_json: opt.Json = False) -> None:
    """Show the servers, workers, datasets and coders. The exit status is 1 if any server is down."""
    from flows.launch import refused_schedules
    from icd_model.storage.provenance import made_with
    from icd_service.overview import overview
    from infra.database import transaction
    from infra.health import SERVERS, address_of, is_healthy
    from infra.local.stack import program_states

    servers = {name: {"url": address_of(name) or None, "healthy": is_healthy(name)} for name in SERVERS}
    contents: dict[str, Any] = {}
    if servers["postgres"]["healthy"]:
        with transaction() as session:
            contents = overview(session)
    if as_json:
        print_json({**servers, **contents, "programs": program_states(), "release": made_with()})
    else:
        print_table(
            {"Server": name, "State": "up" if server["healthy"] else "down", "Address": server["url"] or ""}
            for name, server in servers.items()
        )
        print(f"\nRelease {made_with()}")
        notices = [coder.pop("upgrade_notice") for coder in contents.get("coders", ())]
        for rows in contents.values():
            if rows:
                print()
                print_table(
                    {k.replace("_", " ").capitalize(): "" if v is None else v for k, v in x.items()}
                    for x in rows
                )
        for notice in filter(None, notices):
            print(f"\n{notice}")
    if servers["prefect"]["healthy"]:
        with suppress(UserError):
            for name in refused_schedules():
                say(f"'{name}' never runs, because Prefect refuses its cron expression. Set it again.")
    if stopped := [name for name, server in servers.items() if not server["healthy"]]:
        raise UserError(f"Down: {', '.join(stopped)}. Run `icdflow up`, or check the ICDFLOW_* settings.")


@app.command(rich_help_panel=PANEL)
def migrate() -> None:
    """Create or update the tables and the bucket, on servers that `up` did not start."""
    from infra import schema
    from infra.store import bucket

    schema.migrate()
    bucket().create()
    say("The tables and the bucket are ready. `icdflow account create NAME --role admin` makes a login.")


@app.command(rich_help_panel=PANEL)
def backup(folder: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy the database and the bucket into a folder, while the service runs."""
    from infra.backups import back_up

    back_up(folder)
    say(f"Backed up into {folder}. It holds patient data.")


@app.command(rich_help_panel=PANEL)
def restore(folder: Annotated[Path, typer.Argument(help="What `backup` wrote.")]) -> None:
    """Fill a service that has no data yet from a backup."""
    from infra import backups

    backups.restore(folder)
    say("Restored. Forget again any document that was forgotten after the backup was made.")


def start_stack() -> str | None:
    """Gives the first admin's password, if the account has only now been made."""
    from flows.launch import await_schedules
    from infra.local import stack

    stack.start(lambda step: say(f"{step}..."))
    stack.await_ready("flows", lambda: await_schedules(1))
    stack.await_ready("worker", _has_workers)
    return _first_password()


def print_addresses(password: str | None) -> None:
    from infra.local.supervision import log_of
    from infra.settings import settings

    config = settings()
    user, _, secret = config.prefect_auth.partition(":")
    console_login = (
        f"admin, password {password} (shown only this once)"
        if password
        else "admin (`icdflow account reset-password admin` gives a new password)"
    )
    print(f"Console     {config.console_url}  login: {console_login}")
    print(f"Prefect UI  {config.prefect_ui}" + (f"  login: {user}:{secret}" if user else ""))
    print(f"Metrics     http://{config.metrics_host}:{config.metrics_port}/metrics")
    print(f"Logs        {log_of('worker').parent}", flush=True)


def _has_workers() -> bool:
    from icd_service.jobs.workforce import BULK, DISPATCHER, INTERACTIVE, processes_on
    from infra.database import transaction

    with transaction() as session:
        return all(processes_on(session, queue) for queue in (BULK, INTERACTIVE, DISPATCHER))


def _first_password() -> str | None:
    from icd_service.accounts.users import ensure_first_admin
    from infra.database import transaction

    with transaction() as session:
        return ensure_first_admin(session)
