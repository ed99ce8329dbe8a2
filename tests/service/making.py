"""Invented documents, and the shortest ways to datasets, coders and jobs made of them."""

import json
import random
import subprocess
from uuid import uuid4

import msgspec
from msgspec.structs import replace

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.models.protocol import no_progress
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Label
from icd_model.training.options import TrainOptions
from icd_service.coders import retraining
from icd_service.coders.artifacts import load_version
from icd_service.coders.editing import edit_coder
from icd_service.coders.registry import create_coder, find_coder
from icd_service.coders.versions import live_versions
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.coders.waiting import judge_waiting
from icd_service.datasets.ingestion import ingest_documents
from icd_service.jobs.export import export_job
from icd_service.jobs.status import job_status
from icd_service.jobs.submission import Order, submit_documents
from infra.database import engine, run_sql, transaction
from infra.settings import scratch
from tests.service.stack import eventually

# The table's wording is never in a text, so a model is only as good as its labels.
WORDS = {
    "A09": "diarrea",
    "E11.9": "diabetes",
    "I10": "hipertension",
    "I21.9": "infarto",
    "J18.9": "neumonia",
    "K35.80": "apendicitis",
    "N39.0": "cistitis",
    "R50.9": "fiebre",
}
CODE_SET = build_code_set(System.CM, "invented", {code: f"Categoria {code}" for code in WORDS})
LEARNING = TrainOptions(language="es", model="tfidf", device="cpu", settings={"learn": "true"})


def fresh(stem):
    return f"{stem}-{uuid4().hex[:6]}"


def reports(count, stem="case", codes=tuple(WORDS)):
    """The same for the same stem, and each with a text of its own."""
    chance, made = random.Random(stem), []
    for number in range(count):
        chosen = chance.sample(codes, 2)
        text = f"Ingresa por {WORDS[chosen[0]]} con {WORDS[chosen[1]]}. Cama {chance.getrandbits(48)}."
        made.append(Document(f"{stem}-{number}", text, labels=tuple(map(Label, chosen))))
    return made


def shuffled(documents):
    labels = random.Random(0).sample([document.labels for document in documents], len(documents))
    return [replace(document, labels=other) for document, other in zip(documents, labels, strict=True)]


def marked(documents, marks):
    """With something added to the texts at some positions."""
    return [replace(x, text=f"{x.text} {marks[at]}") if at in marks else x for at, x in enumerate(documents)]


def write_jsonl(path, documents):
    rows = ({"id": x.id, "text": x.text, "codes": [label.code for label in x.labels]} for x in documents)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def ingest(dataset, documents, update=False):
    with transaction() as session:
        return ingest_documents(session, documents, dataset, "invented", update)


def new_coder(train, dev=None, options=LEARNING):
    """A trained coder's name. Its datasets are that name with -train and -dev."""
    name = fresh("coder")
    ingest(f"{name}-train", train)
    if dev:
        ingest(f"{name}-dev", dev)
    with transaction() as session:
        coder = create_coder(
            session, name, options, CODE_SET, train=f"{name}-train", dev=dev and f"{name}-dev"
        )
        coder.evaluate_cron = None
    retrain(name)
    return name


def retrain(name):
    """The steps of the flow without Prefect, which spares a process. None if nothing has changed."""
    with transaction() as session, scratch() as folder:
        coder = find_coder(session, name)
        frozen, vocabulary = retraining.freeze(coder), vocabulary_of(coder)
        if frozen.same_as:
            return judge_waiting(session, frozen, "test")
        data = retraining.filter_labels(frozen, vocabulary, no_progress)
        trained = retraining.fit_model(frozen, vocabulary, data, folder)
        return retraining.store_version(
            session, frozen, trained, retraining.judge(frozen, trained), "test", None
        )


def edit(name, changes):
    with transaction() as session:
        edit_coder(session, coder := find_coder(session, name), changes)
    return coder


def live(name):
    with transaction() as session:
        return live_versions(session, [name])[0]


def submit(documents, *coders, **options):
    with transaction() as session:
        return submit_documents(session, documents, "invented", Order(coders, "test", **options)).id


def status(job):
    with transaction() as session:
        return job_status(session, job)


def ended(job, seconds=90):
    return eventually(lambda: (found := status(job)).state != "running" and found, seconds)


def exported(job):
    with scratch() as folder:
        export_job(job, folder / "run.jsonl", "test")
        return [json.loads(line) for line in (folder / "run.jsonl").read_bytes().splitlines()]


def predicted(version, documents):
    results = Predictor(load_version(version, "cpu")).stream(documents)
    return [json.loads(msgspec.json.encode(result)) for _, result in results]


def query(statement, **values):
    with transaction() as session:
        return [tuple(row) for row in run_sql(session, statement, **values)]


def dump(database, *options):
    url = engine().url.set(drivername="postgresql", database=database).render_as_string(hide_password=False)
    return subprocess.run(["pg_dump", "--data-only", *options, url], capture_output=True, check=True).stdout
