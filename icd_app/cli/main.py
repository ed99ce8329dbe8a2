"""The `icdflow` command."""

import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from icd_app.cli import accounts, files, service, tabulate
from icd_app.cli.progress import Notices
from icd_model.errors import RequestsWaiting, UserError
from infra.collecting import collect_seldom

app = typer.Typer(
    help="Ranked ICD-10 codes, with their evidence, for clinical reports and death certificates.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's tracebacks can show local variables, which hold clinical text.
    pretty_exceptions_enable=False,
)
app.add_typer(files.app)
app.add_typer(tabulate.app)
app.add_typer(service.app)
app.add_typer(accounts.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"icdflow {version('icdflow')}")
        raise typer.Exit


@app.callback()
def _common(
    show_version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    library = logging.getLogger("icd_model")
    library.handlers = [Notices()]
    library.propagate = False


def main() -> None:
    collect_seldom()
    # Threads that spin while they wait make torch many times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        status = app(args=sys.argv[1:] or ["--help"], prog_name="icdflow", standalone_mode=False)
    except RequestsWaiting as error:
        _fail(str(error), 3)
    except UserError as error:
        _fail(str(error))
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}. See --help.", error.exit_code)
    except typer.Abort:
        _fail("Stopped.", 130)
    except BrokenPipeError:
        # Python would complain again when it flushes standard output at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        _fail(f"{error.filename}: {cause}." if error.filename else f"{cause}.")
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int = 1) -> NoReturn:
    print(f"icdflow: {' '.join(message.split())}", file=sys.stderr)
    sys.exit(status)
