"""A coder's practice is chosen in the console, and labels that contradict the guidelines are pointed out."""

from collections.abc import Callable

from playwright.sync_api import Page, expect

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.records.documents import Document, Label
from icd_model.training.options import TrainOptions
from icd_service.coders.registry import create_coder
from infra.database import transaction
from tests.service.making import fresh, ingest, retrain
from tests.web.browsing import click
from tests.web.console import TABLE

EVERY_MENTION = TABLE | {"N18.9": "Nefropatía crónica", "I12.9": "Nefroesclerosis", "J18.1": "Neumonía lobar"}
TEXT = "Ingresa por neumonía lobar. La neumonía cursa con fiebre. Tiene hipertensión y nefropatía crónica."


def test_the_page_says_when_labels_contradict_the_guidelines(page: Page, command: Callable[..., str]) -> None:
    name, labels = fresh("coder"), tuple(map(Label, ("J18.1", "J18.9", "R50.9", "I10", "N18.9")))
    ingest(name, [Document(str(n), f"{TEXT} Cama {n}.", labels=labels) for n in range(30)])
    with transaction() as session:
        table, options = (
            build_code_set(System.CM, "test", EVERY_MENTION),
            TrainOptions(language="es", model="tfidf"),
        )
        create_coder(session, name, options, table, train=name).evaluate_cron = None
    notice = retrain(name).manifest.practice.notice
    page.goto(f"/coders/{name}")
    expect(page.locator(".notice", has_text="The practice of version 1")).to_contain_text(notice)
    page.goto(f"/coders/{name}/settings")
    page.locator("[name=practice]").select_option("official")
    click(page, "Save for the next version")
    expect(page.get_by_text("Saved. The next version")).to_be_visible()
    assert "practice official" in " ".join(command("coder", "edit", name).split())
    assert retrain(name).manifest.practice.notice not in {"", notice}
