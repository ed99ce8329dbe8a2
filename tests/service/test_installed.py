import os
import shutil
import subprocess
import sys
from pathlib import Path

from infra.database import connection
from infra.settings import settings
from tests.service.making import fresh

_USE_THE_WHEEL = """
import sys
from importlib.resources import files

import infra
from icd_app.cli.main import main
from icd_model import sample

assert infra.__file__.startswith(sys.argv.pop(1))
assert (files("icd_service.evaluation") / "report.html").is_file()
sys.argv += ["migrate"]
assert sample.reports().train.is_file() and sample.certificates("hu").dictionary.is_file()
main()
"""


def test_a_wheel_holds_the_migrations_the_sample_and_the_report(stack, tmp_path):
    site, database = tmp_path / "site", fresh("wheel").replace("-", "")
    subprocess.run(
        ["uv", "build", "--quiet", "--wheel", "-o", tmp_path, Path(__file__).parents[2]], check=True
    )
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    with connection() as opened:
        opened.exec_driver_sql(f"CREATE DATABASE {database}")
    elsewhere = {"ICDFLOW_DATABASE_URL": f"{settings().database_url.rpartition('/')[0]}/{database}"}
    assert "icdflow migrate" in stack.refusal("jobs", env=elsewhere)
    environment = {**os.environ, **elsewhere, "PYTHONPATH": str(site)}
    subprocess.run([sys.executable, "-c", _USE_THE_WHEEL, site], cwd=tmp_path, env=environment, check=True)
    assert stack.cli("jobs", "--json", env=elsewhere).stdout.strip() == "[]"
