"""Creating a coder, and changing what its next version is made from."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, File, Request, Response, UploadFile
from sqlmodel import Session

from flows.launch import start_training
from icd_app.web.fields import IfFilled
from icd_app.web.gate import SIGNED_IN_ADMIN, Database, Who, Words
from icd_app.web.messages import in_console_words
from icd_app.web.pages.coders import Named
from icd_app.web.rendering import go_to_coder, notice, render
from icd_app.web.transfers import Corpus, ingest_upload, received, upload_limit
from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import language_code
from icd_model.models.kinds import DEFAULT_KIND, KINDS
from icd_model.records.calibration import PRECISIONS
from icd_model.records.practice import PracticeName
from icd_model.records.readers import NO_READER
from icd_model.records.results import ContextMode, Setting
from icd_service.coders.editing import Edit, edit_coder, set_up_coder
from icd_service.coders.registry import claim_name
from icd_service.datasets.registry import named_datasets
from icd_service.deletion.periods import leaving_warnings
from icd_service.errors import about
from icd_service.overview import setup_of
from infra.database import transaction
from infra.faults import ServerDown
from infra.settings import scratch


class Setup(Corpus):
    """Its `file` holds coded documents to learn from. No field may name a path on the server."""

    name: Words = ""
    table: Literal["", "icd10cm", "icd10"] = ""
    codes: IfFilled[UploadFile] = None
    system: IfFilled[System] = None
    language: Words = ""
    train: Words = ""
    dev: Words = ""
    dictionary: IfFilled[UploadFile] = None
    index: tuple[UploadFile, ...] = ()
    conversions: IfFilled[UploadFile] = None
    without: tuple[Literal["dictionary", "index", "conversions"], ...] = ()
    model: Words = DEFAULT_KIND
    context: ContextMode = "apply"
    guidelines: Setting = "inpatient"
    practice: PracticeName = "learned"
    underlying_cause: bool = True
    review_causes: Words = ""
    reader: Words = ""


def router() -> APIRouter:
    """Made on demand, because the upload limit is a setting."""
    routes = APIRouter(prefix="/coders", dependencies=SIGNED_IN_ADMIN)
    # No coder's name has a plus sign.
    routes.get("/+/new")(show_new)
    routes.post("/+/new", max_body_size=upload_limit())(create)
    routes.get("/{coder_name}/settings")(show)
    routes.post("/{coder_name}/settings", max_body_size=upload_limit())(edit)
    return routes


def show_new(request: Request, session: Database) -> Response:
    return render(request, "new_coder", datasets=named_datasets(session), kinds=KINDS)


def create(who: Who, form: Annotated[Setup, File()]) -> Response:
    with transaction() as session, scratch() as folder:
        claim_name(session, form.name)
        set_up_coder(session, form.name, _given(session, form, form.name, folder, InputAccount()))
    try:
        return go_to_coder(form.name, f"?started={start_training(form.name, who)}")
    except ServerDown:
        return go_to_coder(form.name, "?unstarted=true")


def show(request: Request, session: Database, coder: Named) -> Response:
    return render(
        request,
        "coder_settings",
        coder=coder,
        setup=setup_of(session, coder),
        datasets=named_datasets(session),
        kinds=KINDS,
        targets=sorted({*PRECISIONS, coder.target_precision}),
    )


def edit(session: Database, coder: Named, form: Annotated[Setup, File()]) -> Response:
    warnings, account = leaving_warnings(session, coder), InputAccount()
    with scratch() as folder:
        edit_coder(session, coder, _given(session, form, coder.name, folder, account), account)
    read = [f"{heading}: {text}." for heading, text in account.rows()]
    left = [warning for dataset, warning in warnings.items() if dataset not in coder.dataset_ids]
    return notice(
        f"Saved. The next version of {coder.name} is made like this.", *map(in_console_words, read + left)
    )


def _given(session: Session, form: Setup, coder: str, folder: Path, account: InputAccount) -> Edit:
    """Stores any training documents, in the chosen dataset or else in one that is named after the coder."""

    def kept(file: UploadFile | None) -> Path | None:
        return received(file, folder) if file else None

    with about("language"):
        language = language_code(form.language)
    with about("codes"):
        if form.codes and form.table:
            raise UserError("Both a file and a built-in table are chosen. Keep one of them.")
    train = form.train or (f"{coder[:50]}-train" if form.file else "")
    if form.file:
        account.include(ingest_upload(session, form, train, language).account)
    options = form.model_dump(
        include={"model", "guidelines", "practice", "underlying_cause", "review_causes"}
    )
    return Edit(
        codes=str(kept(form.codes) or form.table),
        system=form.system,
        index=[received(file, folder) for file in form.index],
        conversions=kept(form.conversions),
        dictionary=kept(form.dictionary),
        encoding=form.encoding or None,
        train=train,
        dev=form.dev,
        context=form.context,
        options={**options, "language": language, "reader": form.reader or NO_READER},
        without=[*form.without, *(part for part, name in (("train", train), ("dev", form.dev)) if not name)],
    )
