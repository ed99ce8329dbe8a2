import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


def from_wheel(scratch):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "-o", scratch, CHECKOUT], check=True)
    return next(scratch.glob("*.whl"))


def from_git(scratch):
    if not (CHECKOUT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs git, and a git checkout")
    return f"icdflow @ git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_the_file_commands_work_installed_outside_the_checkout(source, tmp_path):
    site = tmp_path / "site"
    install = ["uv", "pip", "install", "--quiet", "--python", sys.executable, "--no-deps", "--target", site]
    subprocess.run([*install, source(tmp_path)], check=True)
    # This spares half a minute. A loop is compiled again if its installed sources differ.
    for compiled in CHECKOUT.glob("icd_model/**/*.nb[ic]"):
        (folder := site / compiled.parent.relative_to(CHECKOUT)).mkdir(parents=True, exist_ok=True)
        shutil.copy(compiled, folder)
    (tmp_path / "codes.tsv").write_text("R50.9\tFiebre\nR05\tTos\n")
    (tmp_path / "cases.jsonl").write_text('{"id": "a", "text": "Tiene fiebre.", "codes": ["R50.9"]}\n')

    def run(*command):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE
        ).stdout

    icdflow = site / "bin" / "icdflow"
    assert str(site).encode() in run(sys.executable, "-c", "import icd_model; print(icd_model.__file__)")
    options = ["--codes", "codes.tsv", "--system", "cm", "--language", "es", "--model", "tfidf"]
    run(icdflow, "train", "cases.jsonl", *options, "--out", "model")
    run(icdflow, "predict", "model", "cases.jsonl", "--out", "run.jsonl")
    assert json.loads(run(icdflow, "score", "cases.jsonl", "run.jsonl", "--json"))["map"] == 1
