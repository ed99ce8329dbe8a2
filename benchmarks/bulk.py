"""Measures bulk jobs against `predict` on the same cores, with every process's memory and CPU time.

Usage: python -m benchmarks.bulk DATA [--cases 100000] [--lines 1000000]

DATA holds codiesp/ and short-texts/fr/. Each load runs at a tenth of its size and then whole, in a home
of its own, with the default model and settings.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

import msgspec

from benchmarks.bulk_usage import Usage, run_measured
from icd_model.formats.detect import read_documents
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.models.devices import allowed_cores
from icd_service.jobs.status import follow
from infra.database import run_sql, transaction

_LINES_A_CERTIFICATE = 4


@dataclass(frozen=True)
class Load:
    name: str
    size: int
    suffix: str
    write: Callable[[Path, range], None]
    """Writes the cases or lines of those numbers."""
    coder: Sequence[object]


def icdflow(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "icd_app", *map(str, arguments)]


def run(*arguments: object) -> str:
    return subprocess.run(icdflow(*arguments), stdout=subprocess.PIPE, text=True, check=True).stdout


@contextmanager
def own_stack() -> Iterator[Path]:
    """A running service with default settings, in a home that is deleted afterwards."""
    for name in [name for name in os.environ if name.startswith("ICDFLOW_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home:
        os.environ["ICDFLOW_HOME"] = home
        run("up", "--detach")
        try:
            yield Path(home)
        finally:
            run("down")


def write_cases(corpus: Path, path: Path, numbers: range) -> None:
    texts = cycle(document.text for document in read_documents(corpus))
    with path.open("wb") as file:
        for number, text in zip(numbers, texts, strict=False):
            file.write(msgspec.json.encode({"id": f"case-{number}", "text": f"{text}\n{number}"}) + b"\n")


def write_lines(dictionary: Path, path: Path, numbers: range) -> None:
    terms = [term.text for term in read_dictionary(dictionary)]
    chance = random.Random(numbers.start)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(["DocID", "YearCoded", "Gender", "Age", "LineID", "RawText"])
        for number in numbers:
            certificate, line = divmod(number, _LINES_A_CERTIFICATE)
            text = ", ".join(chance.sample(terms, chance.randint(1, 3)))
            writer.writerow([certificate, 2015, 1 + certificate % 2, 80, line + 1, text])


def predict_seconds(load: Load, size: int, model: Path, folder: Path) -> float:
    """One `predict` on each core at once, each with its share of the input."""
    cores = allowed_cores()
    commands = []
    for core in range(cores):
        share = folder / f"share-{core}{load.suffix}"
        load.write(share, range(size * core // cores, size * (core + 1) // cores))
        commands.append(icdflow("predict", model, share, "--threads", 1, "--out", folder / f"{core}.jsonl"))
    started = time.monotonic()
    if any(process.wait() for process in [subprocess.Popen(command) for command in commands]):
        raise SystemExit("predict failed")
    return time.monotonic() - started


def measure(load: Load, size: int, model: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        source, dataset = Path(scratch, f"input{load.suffix}"), f"{load.name}-{size}"
        load.write(source, range(size))
        ingest_time, ingest_memory = run_measured(icdflow("ingest", source, "--dataset", dataset))
        with Usage() as usage:
            job = int(run("submit", dataset, "--coder", load.name))
            *_, status = follow(job, every=1)
        assert status.finished_at and status.done == status.total
        seconds = (status.finished_at - status.created_at).total_seconds()
        export_time, export_memory = run_measured(icdflow("export", job, "--out", Path(scratch, "job.jsonl")))
        whole, _ = run_measured(icdflow("predict", model, source, "--out", Path(scratch, "whole.jsonl")))
        alone = predict_seconds(load, size, model, Path(scratch))
    with transaction() as session:
        batches = run_sql(session, "SELECT count(*) FROM batch WHERE job_id = :job", job=job).scalar_one()
    each = {name: 1000 * cpu / batches for name, cpu in usage.seconds.items()}
    return {
        "Load": f"{size:,} {load.name}",
        "Job, s": f"{seconds:.1f}",
        "Job, a second": f"{size / seconds:,.0f}",
        "predict, a second": f"{size / alone:,.0f}",
        "Job as a share of predict": f"{alone / seconds:.0%}",
        "The same, counting ingest": f"{alone / (seconds + ingest_time):.0%}",
        "The same, beside one predict on every core": f"{whole / (seconds + ingest_time):.0%}",
        "Ingest, s and MB": f"{ingest_time:.1f}, {ingest_memory}",
        "Export, s and MB": f"{export_time:.1f}, {export_memory}",
        "Batches": f"{batches:,}",
        **{f"CPU ms a batch: {name}": f"{cost:.1f}" for name, cost in each.items()},
        "Worker cores that one Postgres core feeds": f"{each['worker'] / each['postgres']:.0f}",
        **{f"Unshared MB: {name}": str(peak) for name, peak in usage.megabytes.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", type=int, default=100_000, help="0 leaves them out")
    parser.add_argument("--lines", type=int, default=1_000_000, help="0 leaves them out")
    given = parser.parse_args()
    codiesp, french = given.data / "codiesp", given.data / "short-texts" / "fr"
    diagnoses = ["--train", "train", "--codes", codiesp / "codiesp-D_codes.tsv", "--system", "cm"]
    causes = ["--dictionary", french / "dictionary.csv", "--codes", french / "codes.tsv", "--system", "who"]
    cases, lines = (
        partial(write_cases, codiesp / "background"),
        partial(write_lines, french / "dictionary.csv"),
    )
    loads = [
        Load("cases", given.cases, ".jsonl", cases, [*diagnoses, "--language", "es"]),
        Load("lines", given.lines, ".csv", lines, [*causes, "--language", "fr"]),
    ]
    columns = []
    with own_stack() as home:
        run("ingest", codiesp / "train", "--dataset", "train")
        for load in (load for load in loads if load.size):
            run("coder", "create", load.name, *load.coder)
            run("schedule", load.name, "--evaluate", "off")
            run("retrain", load.name, "--wait")
            run("download", load.name, "--out", home / load.name)
            columns += [measure(load, size, home / load.name) for size in (load.size // 10, load.size)]
    for heading in columns[0]:
        print(f"| {heading} | {' | '.join(column[heading] for column in columns)} |")
        if heading == "Load":
            print("|---" * (len(columns) + 1) + "|")


if __name__ == "__main__":
    main()
