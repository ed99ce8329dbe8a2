"""A tiny coder, and clients of the running console."""

import dataclasses
import re

import httpx
from msgspec.structs import replace

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.models.protocol import no_progress
from icd_model.records.calibration import Acceptance, Completeness
from icd_model.training.options import TrainOptions
from icd_service.accounts.credentials import issue
from icd_service.accounts.users import create_account
from icd_service.coders import retraining
from icd_service.coders.registry import create_coder
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.review.worklist import Listing, View, entries
from infra.database import transaction
from infra.settings import scratch, settings
from infra.tables.accounts import CredentialKind, Role
from tests.service.making import fresh
from tests.service.stack import eventually

PASSWORD = "correct horse battery"
TABLE = {
    "J18.9": "Neumonía",
    "R50.9": "Fiebre",
    "I10": "Hipertensión",
    "R06.00": "Disnea",
    "J15.9": "Infección bacteriana pulmonar",
    "R11.0": "Náuseas",
}
CODE_SET = build_code_set(System.CM, "test", TABLE)
# By cosine, each of a text's findings scores 1 alone, 0.71 among two and 0.58 among three.
SURE = "Acude con fiebre."
DOUBTFUL = "Acude con fiebre, disnea y neumonía."
THRESHOLD = 0.7


def make_coder(audit_share=0.0, context="apply", code_set=CODE_SET, model="tfidf"):
    """A live `tfidf` coder whose codes meet 95% precision on reports from THRESHOLD up, and miss none."""
    options = TrainOptions(language="es", model=model, device="cpu")
    with transaction() as session:
        coder = create_coder(session, fresh("web"), options, code_set, context=context)
        coder.audit_share, coder.evaluate_cron = audit_share, None
    add_version(coder)
    return coder


def add_version(coder):
    """Any but the first waits for promotion."""
    with transaction() as session, scratch() as folder:
        frozen, vocabulary = retraining.freeze(coder), vocabulary_of(coder)
        data = retraining.filter_labels(frozen, vocabulary, no_progress)
        trained = retraining.fit_model(frozen, vocabulary, data, folder)
        report, levels = trained.manifest.report, (Acceptance(0.95, THRESHOLD, 0.5, 0.5),)
        measured = replace(
            report.reports, acceptance=levels, completeness=Completeness((9, 0, 0, 0, 0), 0.99, ())
        )
        manifest = replace(trained.manifest, report=replace(report, reports=measured))
        trained = dataclasses.replace(trained, manifest=manifest)
        retraining.store_version(session, frozen, trained, retraining.judge(frozen, trained), "test", None)


def make_account(role=Role.REVIEWER):
    with transaction() as session:
        return create_account(session, fresh(role), role, PASSWORD)


def stranger(**options):
    return httpx.Client(base_url=settings().console_url, trust_env=False, timeout=60, **options)


def with_token(account):
    with transaction() as session:
        token = issue(session, account, CredentialKind.TOKEN, None)
    return stranger(headers={"Authorization": f"Bearer {token}"})


def signed_in(account):
    """A browser's login, which sends its CSRF token with every request."""
    client = stranger()
    log_in(client, account.name)
    client.headers["X-CSRF-Token"] = csrf_of(client, "/password")
    return client


def csrf_of(client, path="/jobs"):
    return re.search(r'name="csrf" value="(\w+)"', client.get(path).text)[1]


def log_in(client, name, password=PASSWORD, **fields):
    form = {"name": name, "password": password, "csrf": csrf_of(client, "/login"), **fields}
    return client.post("/login", data=form)


def finished(client, job):
    return eventually(lambda: (got := client.get(f"/api/jobs/{job}").json())["state"] != "running" and got)


def run_job(client, coder, documents, also=(), **patient):
    """The id of a finished job of these texts, or lists of lines, by id. `also` names more coders."""
    given = [
        {"id": name, "text": content, **patient}
        if isinstance(content, str)
        else {"id": name, "lines": [{"number": n, "text": line} for n, line in enumerate(content, 1)]}
        for name, content in documents.items()
    ]
    response = client.post("/api/jobs", json={"coders": [x.name for x in (coder, *also)], "documents": given})
    return finished(client, response.raise_for_status().json()["id"])["id"]


def assigned(client, job):
    """The codes of a job's first document, in the order of its export."""
    results = client.get(f"/api/jobs/{job}/results").json()["documents"][0]["results"]
    return [code for result in results for code in result["codes"] if code["assigned"]]


def listed(job, view=View.OPEN):
    """The path of each document's review page, by its id, in the worklist's order."""
    with transaction() as session:
        found = entries(session, Listing(view, job), 100, 0)
    return {entry.document: f"/review/{job}/{entry.item.document_id}" for entry in found}
