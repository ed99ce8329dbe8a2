"""Pins a release: `python -m tests.releases.pin VERSION`, on the released commit.

It writes a model of each kind and a backup of a used service, all from the bundled sample, with what they
gave at the time. It uses only the documented commands and the console, so it runs on any release.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from icd_model import sample

REPORTS, DEATHS = sample.reports(), sample.certificates("fr")
DIAGNOSES = ["--codes", REPORTS.diagnoses, "--system", "cm", "--language", "es"]
PROCEDURES = ["--codes", REPORTS.procedures, "--system", "pcs", "--language", "es"]
CAUSES = ["--codes", DEATHS.table, "--system", "who", "--language", "fr", "--dictionary", DEATHS.dictionary]
_SMALL_SEQ2SEQ = ("epochs=25", "patience=25", "dimension=24", "rate=0.01", "batch=16")
# One language's certificates are too few to train a ranker.
_ALL_DEATHS = [sample.certificates(language).train for language in sample.CERTIFICATE_LANGUAGES]
MODELS = {
    "evidence-reports": [REPORTS.train, *DIAGNOSES],
    "evidence-lines": [*_ALL_DEATHS, *CAUSES],
    "evidence-mixed": [REPORTS.train, *_ALL_DEATHS, *DIAGNOSES],
    "evidence-table": DIAGNOSES,
    "attention": [REPORTS.train, *DIAGNOSES, "--model", "attention", "--set=epochs=4", "--set=dimension=32"],
    "seq2seq": [DEATHS.train, *CAUSES, "--model", "seq2seq", *(f"--set={pair}" for pair in _SMALL_SEQ2SEQ)],
    "tfidf": [REPORTS.train, *DIAGNOSES, "--model", "tfidf"],
    "frequency": [DEATHS.train, *CAUSES, "--model", "frequency"],
}


def icdflow(*arguments):
    command = [sys.executable, "-m", "icd_app", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def pin_models(folder):
    """Each model, the documents that it learned from and others, and its results on both."""
    shutil.copytree(REPORTS.train.parent, folder / "inputs" / "es")
    shutil.copytree(DEATHS.train.parent, folder / "inputs" / "fr")
    for name, arguments in MODELS.items():
        icdflow("train", *arguments, "--out", folder / name)
        own = DEATHS if DEATHS.train in arguments else REPORTS
        for source in (own.train, own.uncoded):
            icdflow("predict", folder / name, source, "--out", folder / f"{name}.{source.stem}.jsonl")


def pin_service(folder):
    """Three coders, two jobs, a review and its correction, two accounts and a token."""
    icdflow("up", "--detach")
    icdflow("ingest", REPORTS.train, "--dataset", "history", "--language", "es")
    icdflow("ingest", DEATHS.train, "--dataset", "deaths", "--language", "fr")
    for name, arguments in {"diagnoses": DIAGNOSES, "procedures": PROCEDURES, "causes": CAUSES}.items():
        icdflow("coder", "create", name, "--train", "deaths" if name == "causes" else "history", *arguments)
        icdflow("retrain", name, "--wait")
    icdflow("evaluate", "diagnoses", "--wait")
    icdflow("schedule", "diagnoses", "--retrain", "0 3 1 1 *", "--timezone", "Europe/Madrid")
    jobs = [
        icdflow("submit", REPORTS.uncoded, "--coder", "diagnoses", "procedures", "--wait"),
        icdflow("submit", DEATHS.uncoded, "--coder", "causes", "--wait"),
    ]
    password = icdflow("account", "create", "maria")
    token = icdflow("token", "create", "maria", "--label", "Night feed")
    url = json.loads(icdflow("status", "--json"))["console"]["url"]
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as client:
        page = client.get(f"/review/next?job={jobs[0]}").headers["location"].partition("?")[0]
        documents = client.get(f"/api/jobs/{jobs[0]}/results").json()["documents"]
        opened = client.get(page).text
        [results] = [document["results"] for document in documents if document["id"] in opened]
        choices = [
            {"coder": coder, "code": code["code"], "accepted": True}
            for coder, result in zip(("diagnoses", "procedures"), results, strict=True)
            for code in result["codes"]
            if code["assigned"]
        ]
        client.post(page, json={"revision": 0, "choices": choices}).raise_for_status()
        choices[0]["accepted"] = False
        choices.append({"coder": "diagnoses", "code": "K35.80", "accepted": True, "principal": True})
        client.post(page, json={"revision": 1, "choices": choices}).raise_for_status()
        facts = {"token": token, "reviewed": page, "coders": client.get("/api/coders").json()}
    facts["password"] = password
    facts["jobs"] = json.loads(icdflow("jobs", "--json"))
    facts["models"] = json.loads(icdflow("models", "diagnoses", "--json"))
    for job in jobs:
        icdflow("export", job, "--out", folder / f"job-{job}.jsonl")
    (folder / "facts.json").write_text(json.dumps(facts, indent=1))
    icdflow("backup", folder / "backup")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"ICDFLOW_HOME": f"{scratch}/home", "LOGNAME": "engineer"}
        try:
            for part, pin in (("models", pin_models), ("service", pin_service)):
                Path(scratch, part).mkdir()
                pin(Path(scratch, part))
                archive = Path(__file__).with_name(f"{sys.argv[1]}-{part}")
                shutil.make_archive(str(archive), "xztar", Path(scratch, part))
        finally:
            icdflow("down")
