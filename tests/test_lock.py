"""constraints.txt agrees with pyproject.toml, environment.yml and the image."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]
LINES = [x for x in (CHECKOUT / "constraints.txt").read_text().splitlines() if not x.startswith("#")]
PIN = re.compile(r"([a-z0-9-]+)==([\w.]+)(?: ; [\w .'()<>=!]+)?")


def locked() -> list[tuple[str, str]]:
    return [(found[1], found[2]) for found in map(PIN.fullmatch, LINES) if found]


def test_the_lock_holds_only_versions_and_suits_any_build_of_torch() -> None:
    assert [line for line in LINES if not PIN.fullmatch(line)] == []
    assert [name for name, _ in locked() if name.startswith(("cuda-", "nvidia-", "triton"))] == []


def test_the_lock_satisfies_the_packages_ranges() -> None:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    groups = project["dependencies"], *project["optional-dependencies"].values()
    for wanted in (Requirement(each) for group in groups for each in group):
        if wanted.name != project["name"]:
            versions = [version for name, version in locked() if name == canonicalize_name(wanted.name)]
            assert versions and all(x in wanted.specifier for x in versions), f"Run .ci/lock for {wanted}."


def test_conda_and_the_image_install_the_same_versions() -> None:
    environment = (CHECKOUT / "environment.yml").read_text().replace("pytorch-cpu", "torch")
    conda = dict(re.findall(r"^  - ([\w-]+)=([\w.]+)", environment, re.MULTILINE))
    shared = {(name, version) for name, version in locked() if name in conda}
    assert shared <= conda.items() and {"torch", "lightgbm"} <= dict(shared).keys()
    assert f"uv=={conda['uv']} " in (CHECKOUT / "infra/Dockerfile").read_text()
