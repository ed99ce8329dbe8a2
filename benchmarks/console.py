"""Times the console's pages among many coded documents, and single texts during a bulk job.

Usage: python -m benchmarks.console CODIESP [--documents 100000] [--requests 200]
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import httpx

from benchmarks.bulk import own_stack, run, write_cases
from icd_model.formats.detect import read_documents
from icd_service.jobs.status import follow
from infra.settings import settings

_CODER = "diagnoses"
_LINK = re.compile(r'href="(/review/\d+/\d+)')
_COUNT = re.compile(r'To review <span class="badge">([\d,]+)')


class Stopwatch:
    """A client that keeps each request's milliseconds, by name."""

    def __init__(self, token: str) -> None:
        headers = {"Authorization": f"Bearer {token}"}
        self._client = httpx.Client(
            base_url=settings().console_url,
            headers=headers,
            timeout=120,
            trust_env=False,
            follow_redirects=True,
        )
        self.times: dict[str, list[float]] = {}

    def ask(self, name: str | None, path: str, body: Any = None) -> httpx.Response:
        started = time.perf_counter()
        response = self._client.request("POST" if body else "GET", path, json=body).raise_for_status()
        if name:
            self.times.setdefault(name, []).append(1000 * (time.perf_counter() - started))
        return response


def time_pages(watch: Stopwatch, job: int, requests: int) -> None:
    waiting = int(_COUNT.findall(watch.ask(None, "/review").text)[0].replace(",", ""))
    print(f"{waiting:,} documents wait for review.")
    chance = random.Random(0)
    for _ in range(requests):
        watch.ask("Worklist", "/review")
        watch.ask("Worklist of the job", f"/review?job={job}")
        page = watch.ask("Worklist, any page", f"/review?page={chance.randint(1, max(waiting // 50, 1))}")
        path = chance.choice(_LINK.findall(page.text))
        watch.ask("Review page", path)
        watch.ask("Next review page", f"/review/next?from_job={job}&from_document={path.split('/')[-1]}")
        words = chance.choice(["neumo", "fractura femur", "de", "j18", "diabetes tipo 2"])
        watch.ask("Code search", f"/review/{job}/codes/search", {"coder": _CODER, "words": words})


def time_texts(watch: Stopwatch, texts: Sequence[str]) -> None:
    """A bulk job that ends is replaced, and the request during which it ended is not counted."""
    name, job = "One text during a bulk job", 0
    left = list(texts)
    while left:
        if not job:
            job = int(run("submit", "cases", "--coder", _CODER))
            next(status for status in follow(job, every=0.2) if status.done)
        watch.ask(name, "/api/code", {"coders": [_CODER], "documents": [{"id": "1", "text": left[-1]}]})
        if watch.ask(None, f"/api/jobs/{job}").json()["state"] == "running":
            left.pop()
        else:
            watch.times[name].pop()
            job = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("codiesp", type=Path)
    parser.add_argument("--documents", type=int, default=100_000, help="at least 2,000")
    parser.add_argument("--requests", type=int, default=200, help="of each kind")
    given = parser.parse_args()
    if given.documents < 2000:
        parser.error("a job of fewer than 2,000 documents can end before a text is coded")
    background = given.codiesp / "background"
    with own_stack(), tempfile.TemporaryDirectory() as scratch:
        run("ingest", given.codiesp / "train", "--dataset", "train")
        table = ["--codes", given.codiesp / "codiesp-D_codes.tsv", "--system", "cm", "--language", "es"]
        run("coder", "create", _CODER, "--train", "train", *table)
        run("schedule", _CODER, "--evaluate", "off")
        run("retrain", _CODER, "--wait")
        write_cases(background, cases := Path(scratch, "cases.jsonl"), range(given.documents))
        run("ingest", cases, "--dataset", "cases")
        job = int(run("submit", "cases", "--coder", _CODER, "--wait"))
        watch = Stopwatch(run("token", "create", "admin").strip())
        time_pages(watch, job, given.requests)
        time_texts(watch, [case.text for case in islice(read_documents(background), given.requests)])
    print("| Request | Median, ms | 95th percentile, ms | Slowest, ms |\n|---|---|---|---|")
    for name, times in watch.times.items():
        high = statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(f"| {name} | {statistics.median(times):,.0f} | {high:,.0f} | {max(times):,.0f} |")


if __name__ == "__main__":
    main()
