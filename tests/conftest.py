import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from infra.collecting import collect_seldom

# No test may reach the servers that the developer's own settings name.
_KEPT_HOME = os.environ.get("ICDFLOW_TEST_HOME")
for _name in [name for name in os.environ if name.startswith("ICDFLOW_")]:
    del os.environ[_name]

collect_seldom()
# Tests run side by side, so the clock says little about any one of them.
settings.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    path = Path(_KEPT_HOME) if _KEPT_HOME else tmp_path_factory.mktemp("home")
    os.environ["ICDFLOW_HOME"] = str(path)
    return path


@pytest.fixture(scope="session")
def stack(home):
    """Every server, started once. ICDFLOW_TEST_HOME names a home to use instead, and to leave running."""
    from tests.service.stack import Stack

    started = Stack(home)
    try:
        started.start()
        yield started
    finally:
        if not _KEPT_HOME:
            started.cli("down")


@pytest.fixture
def command(stack, capsys, monkeypatch):
    """Runs `icdflow` in this process, which spares its start, and gives all that it printed."""
    from icd_app.cli.main import main

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["icdflow", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = "".join(capsys.readouterr())
        assert bool(ending.value.code) == fails, printed
        return printed

    return run
