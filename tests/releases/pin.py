"""Pins a release: `python -m tests.releases.pin VERSION`, on the released commit.

It writes a model of each kind and a backup of a used service, from the bundled sample and the invented
inputs below, with what they gave at the time. It uses only the documented commands and the console.
"""

import json
import os
import random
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
    "naive-bayes": [DEATHS.train, *CAUSES, "--model", "naive-bayes"],
    "ensemble": [REPORTS.train, *DIAGNOSES, "--model", "ensemble", "--set=members=evidence,tfidf"],
    "selector": [DEATHS.train, "inputs/history.jsonl", *CAUSES, "--review-causes", "K70-K77"],
    "local-rules": [*DIAGNOSES, "--rules", "inputs/rules.csv"],
    "english": ["--codes", "inputs/en/codes.tsv", "--system", "cm", "--language", "en"],
}
RULES = """\
term,code,never,replace
mal de altura,R51,,
Unidad de Ictus,ignore,,
,,R05,
,E11.65,,E11.9
"""
ENGLISH_TABLE = {
    "E11.9": "Type 2 diabetes mellitus without complications",
    "I10": "Essential (primary) hypertension",
    "I48.91": "Unspecified atrial fibrillation",
    "J18.9": "Pneumonia, unspecified organism",
    "J45.909": "Unspecified asthma, uncomplicated",
    "K21.9": "Gastro-esophageal reflux disease without esophagitis",
    "M25.561": "Pain in right knee",
    "M25.562": "Pain in left knee",
    "N39.0": "Urinary tract infection, site not specified",
    "R05.9": "Cough, unspecified",
    "R50.9": "Fever, unspecified",
}
ENGLISH_NOTES = (
    ("Admitted with pneumonia. She also has hypertension.", ["J18.9", "I10"]),
    ("Seen for pain in the left knee. Asthma is well controlled.", ["M25.562", "J45.909"]),
    ("Atrial fibrillation and type 2 diabetes mellitus.", ["I48.91", "E11.9"]),
    ("Urinary tract infection, treated with nitrofurantoin.", ["N39.0"]),
    ("Three days of cough and fever.", ["R05.9", "R50.9"]),
    ("Long-standing GERD.", ["K21.9"]),
)


def certificates(count: int, seed: int) -> list[dict[str, object]]:
    """Of an office that prefers diabetes wherever it stands, which WHO's steps do not."""
    chance, made = random.Random(seed), []
    for number in range(count):
        lines = {
            1: chance.choice(["J18.9", "A41.9", "I50.9", "J96.0"]),
            2: chance.choice(["C34.9", "I21.9", "G30.9", "K74.6"]),
        }
        if chance.random() < 0.4:
            lines[6] = "E11.9"
        made.append(
            {
                "id": f"{seed}-{number}",
                "lines": [{"number": at, "text": "", "codes": [code]} for at, code in lines.items()],
                "primary_cause": lines.get(6, lines[2]),
                "age": chance.randrange(50, 90),
                "year": 2024,
            }
        )
    return made


def write_inputs(folder: Path) -> None:
    shutil.copytree(REPORTS.train.parent, folder / "es")
    shutil.copytree(DEATHS.train.parent, folder / "fr")
    (folder / "en").mkdir()
    (folder / "en/codes.tsv").write_text("".join(f"{x}\t{y}\n" for x, y in ENGLISH_TABLE.items()))
    (folder / "rules.csv").write_text(RULES)
    notes = [{"id": f"note-{n}", "text": text, "codes": x} for n, (text, x) in enumerate(ENGLISH_NOTES)]
    for name, records in {
        "en/train": notes[:4],
        "en/uncoded": [{"id": note["id"], "text": note["text"]} for note in notes[4:]],
        "history": certificates(400, seed=0),
        "unseen": certificates(40, seed=1),
    }.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def inputs_of(folder: Path, name: str) -> dict[str, Path]:
    """A model's coded documents and its uncoded ones."""
    own = "en/{}.jsonl" if name == "english" else "es/{}.jsonl"
    if DEATHS.train in MODELS[name]:
        own = "fr/{}.csv"
    return {part: folder / "inputs" / own.format(part) for part in ("train", "uncoded")}


def icdflow(*arguments: object) -> str:
    command = [sys.executable, "-m", "icd_app", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def pin_models(folder: Path) -> None:
    """Each model, its inputs, and its own results on them, which no cue or guideline has overruled."""
    write_inputs(folder / "inputs")
    for name, arguments in MODELS.items():
        placed = (folder / x if str(x).startswith("inputs/") else x for x in arguments)
        icdflow("train", *placed, "--out", folder / name)
        for part, source in inputs_of(folder, name).items():
            out = folder / f"{name}.{part}.jsonl"
            icdflow("predict", folder / name, source, "--context", "ignore", "--recode", "--out", out)
    unseen = folder / "inputs/unseen.jsonl"
    icdflow("predict", folder / "selector", unseen, "--out", folder / "selector.unseen.jsonl")


def pin_service(folder: Path) -> None:
    """Three coders, local rules, two jobs, a corrected review, a draft, three accounts and two tokens."""
    icdflow("up", "--detach")
    icdflow("ingest", REPORTS.train, "--dataset", "history", "--language", "es")
    icdflow("ingest", DEATHS.train, "--dataset", "deaths", "--language", "fr")
    icdflow("ingest", DEATHS.uncoded, "--dataset", "new-deaths", "--language", "fr")
    for name, arguments in {"diagnoses": DIAGNOSES, "procedures": PROCEDURES, "causes": CAUSES}.items():
        icdflow("coder", "create", name, "--train", "deaths" if name == "causes" else "history", *arguments)
        icdflow("retrain", name, "--wait")
    icdflow("evaluate", "diagnoses", "--wait")
    icdflow("schedule", "diagnoses", "--retrain", "0 3 1 1 *", "--timezone", "Europe/Madrid")
    icdflow("coder", "rule", "diagnoses", "--never", "E66", "--why", "A mistake")
    icdflow("coder", "rule", "diagnoses", "--withdraw", 1, "--why", "Obesity is coded here")
    (rules := folder / "rules.csv").write_text(RULES)
    icdflow("coder", "rule", "diagnoses", "--rules", rules, "--why", "House style")
    icdflow("coder", "rule", "diagnoses", "--out", rules)
    jobs = [
        icdflow("submit", REPORTS.uncoded, "--coder", "diagnoses", "procedures", "--wait"),
        icdflow("submit", "new-deaths", "--coder", "causes", "--wait"),
    ]
    password = icdflow("account", "create", "maria")
    token = icdflow("token", "create", "maria", "--label", "Night feed")
    icdflow("account", "create", "luc")
    icdflow("account", "limit", "luc", "--coder", "causes", "--dataset", "new-deaths")
    limited = icdflow("token", "create", "luc", "--label", "Registry")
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
        drafted = client.get(f"/review/next?job={jobs[0]}").headers["location"].partition("?")[0]
        draft = [
            {"coder": "diagnoses", "code": "K40.90", "accepted": True, "principal": True, "span": [0, 5]},
            {"coder": "diagnoses", "code": "I10", "accepted": False},
        ]
        client.post(f"{drafted}/draft", json={"revision": 0, "choices": draft}).raise_for_status()
    facts |= {"password": password, "drafted": drafted, "limited_token": limited}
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
