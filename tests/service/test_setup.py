import json
import os
import subprocess
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from infra.database import connection
from infra.local.plan import make_plan, read_plan
from infra.settings import settings
from infra.tables.columns import Table
from tests.service.making import fresh, reports, write_jsonl

ROOT = Path(__file__).parents[2]
SECRETS = {f"{server}_PASSWORD": f"secret-{server}" for server in ("POSTGRES", "REDIS", "MINIO", "PREFECT")}


def compose(*arguments, secrets=SECRETS):
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "gpu", "config", *arguments]
    environment = {"PATH": os.environ["PATH"], **secrets}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_the_compose_file_is_valid_checked_and_private():
    done = compose("--format", "json")
    assert done.returncode == 0, done.stderr
    services = json.loads(done.stdout)["services"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {
        "127.0.0.1"
    }
    assert not {"ports", "container_name"} & set(services["worker"])
    [network] = json.loads(done.stdout)["networks"]["default"]["ipam"]["config"]
    assert services["console"]["environment"]["FORWARDED_ALLOW_IPS"] == network["subnet"]
    assert services["gpu-worker"]["profiles"] == ["gpu"]
    assert all(services[name]["volumes"][0]["type"] == "volume" for name in ("postgres", "minio"))
    assert "\nUSER icdflow\n" in (ROOT / services["worker"]["build"]["dockerfile"]).read_text()


@pytest.mark.parametrize("missing", SECRETS)
def test_the_compose_file_has_no_default_password(missing):
    done = compose("--quiet", secrets={name: value for name, value in SECRETS.items() if name != missing})
    assert done.returncode != 0 and missing in done.stderr


def test_the_migration_gives_the_tables(stack):
    with connection() as opened:
        assert compare_metadata(MigrationContext.configure(opened), Table.metadata) == []


def test_status_names_each_server_and_no_password(stack):
    printed = stack.cli("status", "--json").stdout
    assert json.loads(printed)["console"] == {"url": stack.console_url, "healthy": True}
    assert not any(secret in printed for secret in read_plan().secrets.values())


def test_a_second_home_gets_its_own_ports_and_secrets_and_runs_no_server_that_is_set(
    stack, tmp_path, monkeypatch
):
    first = read_plan()
    try:
        with monkeypatch.context() as patch:
            patch.setenv("ICDFLOW_HOME", str(tmp_path))
            patch.setenv("ICDFLOW_REDIS_URL", settings().redis_url)
            (tmp_path / "stack.json").write_text(
                json.dumps({"ports": first.ports, "secrets": first.secrets, "servers": []})
            )
            moved = make_plan()
            (tmp_path / "stack.json").unlink()
            second = make_plan()
    finally:
        settings.cache_clear()
    assert not set(moved.ports.values()) & set(first.ports.values()) and moved.secrets == first.secrets
    assert not set(second.secrets.values()) & set(first.secrets.values())
    assert second.servers == ["postgres", "minio", "prefect"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("ingest", "absent.csv", "--dataset", "x"), "absent.csv"),
        (("submit", "absent", "--coder", "{coder}"), "no dataset named 'absent'"),
        (("retrain", "nobody"), "no coder named 'nobody'"),
        (("export", "999999", "--out", "run.jsonl"), "no job 999999"),
    ],
)
def test_a_mistake_gets_one_line(stack, coder, arguments, cause):
    assert cause in stack.refusal(*(argument.format(coder=coder) for argument in arguments))


def test_a_server_that_refuses_gets_one_line(stack, coder, tmp_path):
    path = write_jsonl(tmp_path / "cases.jsonl", reports(1, fresh("refused")))
    assert "object store at" in stack.refusal(
        "submit", path, "--coder", coder, env={"ICDFLOW_S3_SECRET_KEY": "wrong"}
    )
    assert "Prefect at" in stack.refusal("retrain", coder, env={"ICDFLOW_PREFECT_AUTH": "admin:wrong"})
    assert "Run `icdflow up`" in stack.refusal("jobs", env={"ICDFLOW_HOME": str(tmp_path)})


def test_the_demo_codes_reports_and_certificates_and_leaves_the_stack_up(stack):
    printed = stack.cli("demo").stdout
    assert printed.count("Evidence") == 8 and printed.count("Line") == 6 and "model-labelled" in printed
    assert settings().prefect_url in printed and settings().prefect_auth in printed
    assert stack.cli("status").returncode == 0
