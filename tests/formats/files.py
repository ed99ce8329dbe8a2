"""Small files for the tests of readers."""

import csv
import io
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from icd_model.errors import UserError
from icd_model.formats.detect import read_documents
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import ReadOptions

CASES = Path(__file__).with_name("cases")
DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")

ALIGNED_HEADER = (
    "DocID;YearCoded;Gender;Age;LocationOfDeath;LineID;RawText;IntType;IntValue;"
    "CauseRank;StandardText;ICD10\n"
)


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def csv_text(rows, delimiter=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def zipped(path, members):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def read(path, **options):
    return list(read_documents(path, ReadOptions(**options)))


def account_of(path, **options):
    account = InputAccount()
    list(read_documents(path, ReadOptions(**options), account))
    return account


def remarks(listed):
    return {remark.what: remark.count for remark in listed}


def brief(documents):
    return [
        (x.id, x.text, None if x.labels is None else [label.code for label in x.labels]) for x in documents
    ]


def refusal(path, **options):
    with pytest.raises(UserError) as caught:
        read(path, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
