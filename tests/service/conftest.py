import sys

import pytest

from icd_app.cli.main import main
from tests.service.making import new_coder, reports


@pytest.fixture(scope="session")
def coder(stack):
    """A trained coder that tests share, and so leave as it is."""
    return new_coder(reports(40))


@pytest.fixture
def command(stack, capsys, monkeypatch):
    """Runs `icdflow` in this process, which spares its start, and gives all that it printed."""

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["icdflow", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = "".join(capsys.readouterr())
        assert bool(ending.value.code) == fails, printed
        return printed

    return run
