"""Files coming in and going out, for the pages and the API alike."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from tempfile import mkdtemp
from typing import Annotated

from fastapi import Query, Response, UploadFile
from fastapi.responses import StreamingResponse
from msgspec.structs import replace
from pydantic import BaseModel, Field
from sqlmodel import Session

from icd_app.web.fields import IfFilled
from icd_app.web.gate import RowId, Who, Words
from icd_model.errors import UserError
from icd_model.formats.export.options import ExportOptions, Format, Rows
from icd_model.formats.options import ReadOptions
from icd_service.accounts.reach import Reach
from icd_service.coders.registry import language_for
from icd_service.datasets.ingestion import Ingested, ingest_path
from icd_service.errors import about
from icd_service.jobs.export import export_job
from icd_service.jobs.submission import Order, submit_path
from infra.settings import scratch, settings

_NAME_BYTES = 200
_FORM_BYTES = 2**16
_ASSIGNED_ONLY = "Leave out the codes that are not assigned. By default, only `csv` and `xlsx` do."


class Upload(BaseModel):
    file: UploadFile = Field(
        description="Excel, CSV, JSONL, HL7 v2, CDA, FHIR, text, DOCX, PDF, RTF, HTML, CLEF, Iris, or a zip."
    )
    coders: Sequence[Words] = Field([], description="Repeat the field for each coder. At least one.")
    id_column: Words = Field("", description="Only if the ids' column is not recognised.")
    text_column: Words = Field("", description="Only if the texts' column is not recognised.")
    stay_column: Words = Field("", description="Rows that share its value become one document.")
    sheet: Words = Field("", description="The sheets of a workbook to read, with commas between.")
    recode: bool = Field(False, description="Also code the certificate lines that come with codes.")
    encoding: Words = Field("", description="Only if accents come out wrong, such as `cp1250`.")


class Columns(BaseModel):
    """How to read coded documents, where that is not recognised."""

    id_column: Words = ""
    text_column: Words = ""
    stay_column: Words = ""
    codes_column: Words = ""
    primary_cause_column: Words = ""
    sheet: Words = ""
    encoding: Words = ""


class Corpus(Columns):
    file: IfFilled[UploadFile] = None
    labels: IfFilled[UploadFile] = None
    update: bool = False


def upload_limit() -> int:
    """In bytes, with room for the rest of the form."""
    return settings().upload_megabytes * 2**20 + _FORM_BYTES


def check_chosen(coders: Sequence[str]) -> None:
    if not coders:
        with about("coders"):
            raise UserError("Choose at least one coder.")


def submit_upload(session: Session, upload: Upload, reach: Reach, key: str | None = None) -> int:
    check_chosen(upload.coders)
    reach.check_coders(session, upload.coders)
    reading = with_columns(ReadOptions(recode=upload.recode), upload)
    with scratch() as folder, about("file"):
        order = Order(upload.coders, reach.who, key=key, reuse=True)
        return submit_path(session, received(upload.file, folder), order, reading).id


def ingest_upload(session: Session, corpus: Corpus, dataset: str, language: str | None) -> Ingested:
    with scratch() as folder, about("file"):
        if corpus.file is None:
            raise UserError("Choose a file.")
        reading = ReadOptions(
            language=language or language_for(session, dataset, ()),
            labels=str(received(corpus.labels, folder)) if corpus.labels else None,
            update=corpus.update,
        )
        return ingest_path(session, received(corpus.file, folder), dataset, with_columns(reading, corpus))


def with_columns(reading: ReadOptions, form: Columns | Upload) -> ReadOptions:
    return replace(reading, **{name: given or None for name, given in form if name in Columns.model_fields})


def received(file: UploadFile, folder: Path) -> Path:
    """A copy under its own name, apart from any other file of the form."""
    path = Path(mkdtemp(dir=folder), _base_name(file.filename or ""))
    with path.open("wb") as copy:
        shutil.copyfileobj(file.file, copy)
    return path


def download(
    who: Who,
    job_id: RowId,
    format: Annotated[Format, Query(description="The layout of the file.")] = Format.JSONL,
    rows: Annotated[Rows, Query(description="What a row stands for, in `csv` and `xlsx`.")] = Rows.CODE,
    assigned_only: Annotated[bool | None, Query(description=_ASSIGNED_ONLY)] = None,
) -> Response:
    """The whole job as one file, in input order, with reviewed codes in place of the model's.

    A job that is still running answers 409.
    """
    name = f"job-{job_id}{format.suffix}"
    # The file has no name once it is open, so that a broken download leaves nothing on the disk.
    with scratch() as folder:
        path = folder / name
        export_job(job_id, path, who, ExportOptions(format=format, rows=rows, assigned_only=assigned_only))
        size, file = path.stat().st_size, path.open("rb")

    def chunks() -> Iterator[bytes]:
        with file:
            while chunk := file.read(2**20):
                yield chunk

    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(size)}
    return StreamingResponse(chunks(), media_type="application/octet-stream", headers=headers)


def _base_name(given: str) -> str:
    """The name without any folder. Its end is kept, since that tells the readers its kind."""
    name = "".join(filter(str.isprintable, PureWindowsPath(given).name))
    return name.encode()[-_NAME_BYTES:].decode(errors="ignore").lstrip(".") or "upload"
