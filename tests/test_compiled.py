import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import icd_model

_LOOP = """
from icd_model.numerics.compiled import compiled
from icd_model.middle import FACTOR

@compiled
def scaled(number):
    return number * FACTOR
"""
_USE = "from icd_model.loop import scaled; print(scaled(2), len(scaled.stats.cache_hits))"


@pytest.mark.parametrize("elsewhere", [False, True], ids=["beside the sources", "in a volume"])
def test_a_cached_loop_follows_a_constant_from_a_file_that_it_imports_indirectly(tmp_path, elsewhere):
    package = tmp_path / "icd_model"
    (package / "numerics").mkdir(parents=True)
    for name in ("__init__.py", "numerics/compiled.py"):
        shutil.copy(Path(icd_model.__file__).parent / name, package / name)
    (package / "loop.py").write_text(_LOOP)
    (package / "middle.py").write_text("from icd_model.constants import FACTOR\n")
    environment = {
        **os.environ,
        "PYTHONDONTWRITEBYTECODE": "1",
        "NUMBA_CACHE_DIR": str(tmp_path / "volume") * elsewhere,
    }

    def result_and_hits(factor):
        (package / "constants.py").write_text(f"FACTOR = {factor}\n")
        return subprocess.check_output([sys.executable, "-c", _USE], cwd=tmp_path, env=environment).split()

    assert [result_and_hits(factor) for factor in (3, 3, 4)] == [[b"6", b"0"], [b"6", b"1"], [b"8", b"0"]]
    assert len(list(tmp_path.rglob("*.nbi"))) == 1
