"""Times coding through each interface, on one short text and on large inputs, and the stack at rest.

Usage: python -m benchmarks.interfaces DATA

The model is trained from ICD-10-CM's table alone. The inputs are CodiEsp's English translations.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from statistics import median

import docx
import httpx
import msgspec
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

import icd_model
from benchmarks import invented
from benchmarks.bulk import icdflow, own_stack, run
from benchmarks.bulk_usage import Usage, run_measured
from icd_model.formats.limits import DOCUMENT_CHARACTERS
from infra.settings import settings

_SHORT = "Admitted with pneumonia and CHF. Denies chest pain."
_FILES, _STAY, _IDLE_SECONDS = 200, 40, 20


def seconds(action: Callable[[], object], times: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return median(once() for _ in range(times))


def write_inputs(texts: list[str], folder: Path) -> dict[str, Path]:
    def records(name: str, own: list[str]) -> Path:
        rows = ({"id": f"{name}-{number}", "text": text} for number, text in enumerate(own))
        (path := folder / f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
        return path

    for kind in ("docx", "pdf"):
        (folder / kind).mkdir()
    for number, text in enumerate(texts[:_FILES]):
        document = docx.Document()
        for line in text.splitlines():
            document.add_paragraph(line)
        document.save(str(folder / "docx" / f"{number}.docx"))
        lines = [Paragraph(escape(line), getSampleStyleSheet()["Normal"]) for line in text.splitlines()]
        SimpleDocTemplate(str(folder / "pdf" / f"{number}.pdf")).build(lines)
    deaths = invented.certificates(invented.names(1000), 3000, 0)
    rows = (f'{x.id};{line.number};"{line.text}"\n' for x in deaths for line in x.lines)
    (folder / "deaths.csv").write_text("DocID;LineID;RawText\n" + "".join(rows))
    stays = ["\n\n".join(texts[at : at + _STAY]) for at in range(0, len(texts) - _STAY, _STAY)]
    return {
        "One short text": records("short", [_SHORT]),
        f"{len(texts)} notes": records("notes", texts),
        f"{len(stays)} stays of {_STAY} notes": records("stays", stays),
        f"{_FILES} DOCX files": Path(shutil.make_archive(str(folder / "docx"), "zip", folder / "docx")),
        f"{_FILES} PDF files": Path(shutil.make_archive(str(folder / "pdf"), "zip", folder / "pdf")),
        f"{len(deaths):,} certificates": folder / "deaths.csv",
        "One term, to the limit": records("term", [("fever " * DOCUMENT_CHARACTERS)[:DOCUMENT_CHARACTERS]]),
    }


def show_inputs(inputs: dict[str, Path], folder: Path) -> None:
    model, out = icd_model.load(folder), folder.with_name("run.jsonl")
    model.code([_SHORT])
    print("| Input | Library, s | Shell, s | Its peak MB | Job, s |\n|---|---|---|---|---|")
    for name, path in inputs.items():
        library = seconds(partial(icd_model.predict, model, path, out, threads=1))
        shell, megabytes = run_measured(icdflow("predict", folder, path, "--threads", 1, "--out", out))
        job = seconds(partial(run, "submit", path, "--coder", "english", "--wait"))
        print(f"| {name} | {library:.3f} | {shell:.2f} | {megabytes} | {job:.1f} |", flush=True)


def show_api() -> None:
    run("account", "create", "benchmark")
    token = run("token", "create", "benchmark", "--label", "Timing").strip()
    with httpx.Client(
        base_url=settings().console_url, headers={"Authorization": f"Bearer {token}"}, trust_env=False
    ) as api:
        body = {"coders": ["english"], "documents": [{"id": "short", "text": _SHORT}]}
        took = seconds(lambda: api.post("/api/code", json=body, timeout=60).raise_for_status(), 21)
    print(f"One short text through the API: {took:.3f} s")


def main(data: Path) -> None:
    splits = (data / "codiesp" / split / "text_files_en" for split in ("train", "dev"))
    texts, start = [x.text for split in splits for x in icd_model.read(split)], time.perf_counter()
    with own_stack() as home, tempfile.TemporaryDirectory() as scratch:
        print(f"A first `up`: {time.perf_counter() - start:.0f} s")
        time.sleep(_IDLE_SECONDS)
        with Usage() as idle:
            time.sleep(_IDLE_SECONDS)
        share = sum(idle.seconds.values()) / _IDLE_SECONDS
        print(
            f"At rest: {share:.1%} of a core, {idle.together} MB;",
            {x: round(y, 2) for x, y in idle.seconds.items()},
        )
        print(f"`demo`: {seconds(partial(run, 'demo')):.0f} s")
        run("coder", "create", "english", "--codes", "icd10cm")
        run("retrain", "english", "--wait")
        run("download", "english", "--out", home / "model")
        show_inputs(write_inputs(texts, Path(scratch)), home / "model")
        show_api()
        cold = os.environ | {"NUMBA_CACHE_DIR": str(Path(scratch, "numba"))}
        first = icdflow("predict", home / "model", Path(scratch, "short.jsonl"), "--out", home / "run.jsonl")
        took = seconds(lambda: subprocess.run(first, env=cold, check=True))
        print(f"The first `predict` after an install: {took:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folder codiesp")
    main(**vars(parser.parse_args()))
