"""`worker` and `serve`: the service's long-running processes, one to a command."""

import os
import socket
from typing import Annotated, Literal

import typer

from icd_app.cli.service.stack import PANEL
from icd_model.errors import UserError
from infra.collecting import module_command

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def worker(
    processes: Annotated[int | None, typer.Option(min=1, help="By default one a core.")] = None,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Take single texts instead of jobs.")
    ] = False,
    reader: Annotated[
        bool, typer.Option("--reader", help="Take the work of coders that have a language model as reader.")
    ] = False,
) -> None:
    """Run a worker, on this host or any that has the ICDFLOW_* settings."""
    from icd_service.jobs.workforce import BULK, INTERACTIVE, READER
    from infra.logs import start_logging
    from workers.worker import run_worker

    start_logging()
    run_worker(processes, READER if reader else INTERACTIVE if interactive else BULK)


@app.command(rich_help_panel=PANEL)
def serve(
    part: Literal["dispatcher", "flows", "prefect", "console"],
    host: Annotated[str, typer.Option(help="Where prefect or console listens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
) -> None:
    """Run one part of the service, as `up` and the compose file do."""
    from infra.logs import start_logging
    from infra.prefect_environment import configure_prefect, configure_prefect_server

    start_logging()
    if part == "dispatcher":
        from workers.dispatcher import Dispatcher

        Dispatcher().run()
    elif part == "flows":
        configure_prefect()
        from flows.server import serve_flows

        serve_flows()
    elif part == "prefect":
        from infra.schema import connection_variables, create_prefect_database, prefect_database

        create_prefect_database()
        os.environ.update(connection_variables())
        configure_prefect_server(prefect_database().render_as_string(hide_password=False))
        command = module_command("prefect", "server", "start", f"--host={host}", f"--port={port}")
        os.execv(command[0], command)
    else:
        import uvicorn

        factory = "icd_app.web.app:create_app"
        uvicorn.run(
            factory,
            factory=True,
            host=host,
            port=port,
            access_log=False,
            log_config=None,
            timeout_graceful_shutdown=5,
        )


@app.command(hidden=True)
def check(part: Literal["worker", "dispatcher", "flows", "prefect", "console"]) -> None:
    """Fail unless that part is at work: the containers' health check."""
    from flows.launch import flow_server_is_up
    from icd_service.jobs.workforce import DISPATCHER, has_worker, processes_on
    from infra.database import transaction
    from infra.health import is_healthy

    if part == "worker":
        with transaction() as session:
            healthy = has_worker(session, socket.gethostname())
    elif part == "dispatcher":
        with transaction() as session:
            healthy = processes_on(session, DISPATCHER) > 0
    else:
        healthy = flow_server_is_up() if part == "flows" else is_healthy(part)
    if not healthy:
        raise UserError(f"The {part} does not answer. Look at its log.")
