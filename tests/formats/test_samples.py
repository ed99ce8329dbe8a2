"""Files that other people's software wrote."""

import csv

from icd_model.errors import UserError
from tests.formats.files import DATA, needs_data, read

# Nothing in the file replaces this note, and its exporter marks all but a patient's newest one so.
OTHERWISE = {"fhir/documentreference-superseded.json": 1}


@needs_data
def test_each_sample_gives_its_reports():
    with (DATA / "formats" / "expected.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        try:
            texts = [" ".join(x.text.split()) for x in read(DATA / "formats" / row["path"])]
        except UserError as error:
            texts = [] if "holds no documents" in str(error) else None
        assert texts is not None and len(texts) == OTHERWISE.get(row["path"], int(row["reports"])), row[
            "path"
        ]
        assert row["phrase"] in " ".join(texts), row["path"]
