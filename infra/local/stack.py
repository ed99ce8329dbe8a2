"""Starting and stopping the local stack."""

import fcntl
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from icd_model.errors import UserError
from infra.health import address_of, answers, is_healthy, wait_until
from infra.local.plan import Plan, make_plan, read_plan
from infra.local.programs import prefect_programs, service_programs, storage_programs
from infra.local.supervision import Supervisor, log_of, stop_strays
from infra.schema import migrate
from infra.settings import SCRATCH, home
from infra.store import bucket

_START_SECONDS = 240


def start(tell: Callable[[str], object]) -> None:
    """Starts whatever is not running, and returns once every server answers."""
    with _home_lock():
        plan = read_plan()
        fresh = plan is None or not Supervisor(plan).programs()
        if plan is None or fresh:
            tell(f"Preparing {home()}")
            plan = _launch()
        try:
            _start_programs(plan, tell)
        except BaseException:
            if fresh:
                Supervisor(plan).shut_down()
            raise


def stop() -> bool:
    """Whether there was a stack to stop."""
    if (plan := read_plan()) is None:
        return False
    with _home_lock():
        supervisor = Supervisor(plan)
        running = bool(supervisor.programs())
        supervisor.shut_down()
        # A killed process leaves its scratch folder, which may hold a document that is later forgotten.
        shutil.rmtree(home() / SCRATCH, ignore_errors=True)
    return running


def program_states() -> dict[str, str]:
    plan = read_plan()
    programs = Supervisor(plan).programs() if plan else {}
    return {name: program["statename"].lower() for name, program in programs.items()}


def await_ready(name: str, ready: Callable[[], object]) -> None:
    if not wait_until(ready, _START_SECONDS):
        raise UserError(f"{name} did not come up. The reason is in {log_of(name)}.")


def _launch() -> Plan:
    stop_strays()
    plan = make_plan()
    Supervisor(plan).launch(
        {
            "storage": storage_programs(plan),
            "prefect": prefect_programs(plan),
            "service": service_programs(plan),
        }
    )
    return plan


def _start_programs(plan: Plan, tell: Callable[[str], object]) -> None:
    supervisor = Supervisor(plan)
    tell("Starting Postgres, Redis and MinIO")
    supervisor.start("storage")
    _await_server(plan, "postgres")
    supervisor.start("prefect")
    migrate()
    _await_server(plan, "redis")
    if "minio" in plan.servers:
        await_ready("minio", lambda: answers(f"{plan.url('minio')}/minio/health/cluster"))
    bucket().create()
    tell("Starting Prefect, the workers and the console")
    supervisor.start("service")
    _await_server(plan, "prefect")
    await_ready("console", lambda: answers(f"{plan.url('console')}/health"))


def _await_server(plan: Plan, name: str) -> None:
    if name in plan.servers:
        await_ready(name, lambda: is_healthy(name))
    elif not is_healthy(name):
        raise UserError(f"{name} at {address_of(name)} does not answer. Start it, or check its setting.")


@contextmanager
def _home_lock() -> Iterator[None]:
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home() / "stack.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
