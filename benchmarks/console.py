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
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import httpx

from benchmarks.bulk import own_stack, run, write_cases
from icd_model.formats.detect import read_documents
from icd_service.jobs.status import follow
from icd_service.review.triage import settle_reviewed
from infra.database import run_sql, transaction
from infra.settings import settings

_CODER = "diagnoses"
_LINK = re.compile(r'href="(/review/\d+/\d+)')
_FIRST = {
    "hipertensión arterial": "I10",
    "insuficiencia renal aguda": "N17.9",
    "neumonia": "J18.9",
    "HTA": "I10",
}
_WORDS = [*_FIRST, "neumo", "fractura femur", "de", "a", "j18", "diabetes tipo 2", "apendicits aguda"]
_REVIEWED_ONE_IN = 3
# Each review rejects the first code and adds one. Their times are spread over the dashboard's days.
_REVIEWS = """
    INSERT INTO review (document_id, coder_id, revision, job_id, audit, decisions, who, created_at)
    SELECT document_id, coder_id, 1, job_id, audit, (
        SELECT json_agg(json_build_object('code', code, 'description', '', 'action', action))
        FROM (
            SELECT code, CASE number WHEN 1 THEN 'reject' ELSE 'accept' END
            FROM unnest(suggested) WITH ORDINALITY AS given (code, number)
            UNION ALL SELECT 'Z66', 'add' WHERE 'Z66' <> ALL(suggested)
        ) AS decided (code, action)
    ), 'reviewer-' || document_id % 10, now() - document_id % 719 * interval '1 hour'
    FROM work_item JOIN job_coder USING (job_id) WHERE document_id % :one_in = 0 RETURNING document_id
"""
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


def add_reviews() -> None:
    with transaction() as session:
        reviewed = list(run_sql(session, _REVIEWS, one_in=_REVIEWED_ONE_IN).scalars())
        settle_reviewed(session, reviewed)
    print(f"{len(reviewed):,} documents are reviewed.")


def search(watch: Stopwatch, name: str | None, job: int, words: str) -> list[str]:
    found = watch.ask(name, f"/review/{job}/codes/search", {"coder": _CODER, "words": words})
    return [match["code"] for match in found.json()]


def check_search(watch: Stopwatch, job: int) -> None:
    started = time.perf_counter()
    search(watch, None, job, "")
    print(f"The first code search, which indexes the table, took {time.perf_counter() - started:.1f} s.")
    for words, wanted in _FIRST.items():
        print(f"{words!r} should give {wanted} first, and gives {search(watch, None, job, words)[:3]}.")


def time_pages(watch: Stopwatch, limited: Stopwatch, job: int, requests: int) -> None:
    waiting = int(_COUNT.findall(watch.ask(None, "/review").text)[0].replace(",", ""))
    print(f"{waiting:,} documents wait for review.")
    chance = random.Random(0)
    for _ in range(requests):
        watch.ask("Worklist", "/review")
        watch.ask("Worklist of the job", f"/review?job={job}")
        page = watch.ask("Worklist, any page", f"/review?page={chance.randint(1, max(waiting // 50, 1))}")
        day = date.today() - timedelta(chance.randrange(30))
        searches = {
            "part of an id": f"document=E-{chance.randrange(10_000)}",
            "code": f"code={chance.choice(['I10', 'j18', 'N17.9', 'R', 'A00.0'])}",
            "reviewer": f"reviewer=reviewer-{chance.randrange(10)}",
            "date": f"since={day}&until={day}",
        }
        for name, query in searches.items():
            watch.ask(f"Documents by {name}", f"/review?view=all&{query}")
        watch.ask("Dashboard", "/dashboard")
        limited.ask("Worklist of a limited account", "/review")
        limited.ask("Dashboard of a limited account", "/dashboard")
        path = chance.choice(_LINK.findall(page.text))
        watch.ask("Review page", path)
        watch.ask("Next review page", f"/review/next?from_job={job}&from_document={path.split('/')[-1]}")
        search(watch, "Code search", job, chance.choice(_WORDS))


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
        run("account", "create", "limited")
        run("account", "limit", "limited", "--coder", _CODER, "--dataset", "cases")
        limited = Stopwatch(run("token", "create", "limited").strip())
        add_reviews()
        check_search(watch, job)
        time_pages(watch, limited, job, given.requests)
        time_texts(watch, [case.text for case in islice(read_documents(background), given.requests)])
    print("| Request | Median, ms | 95th percentile, ms | Slowest, ms |\n|---|---|---|---|")
    for name, times in (limited.times | watch.times).items():
        high = statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(f"| {name} | {statistics.median(times):,.0f} | {high:,.0f} | {max(times):,.0f} |")


if __name__ == "__main__":
    main()
