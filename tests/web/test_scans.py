"""A scanned report goes to review, and says why."""

import pytest

from icd_model.formats.io.pages import ocr
from tests.formats.pages.making import pdf_file, scan
from tests.formats.pages.test_scans import pasted
from tests.service.making import fresh
from tests.web.test_inputs import upload


@pytest.mark.skipif(not ocr.is_installed(), reason="the extra `ocr` is not installed")
def test_an_uploaded_scan_is_coded_and_waits_for_a_person(client, coder):
    job = upload(client, coder, f"{fresh('scan')}.pdf", pdf_file([pasted(scan("Fiebre y disnea."))]))
    [document] = client.get(f"/api/jobs/{job['id']}/results").json()["documents"]
    assert (document["text"], document["status"]) == ("Fiebre y disnea.", "needs-review")
    assert "read from a scan" in client.get(f"/api/jobs/{job['id']}/export?format=jsonl").text
    assert "read by OCR" in client.get(f"/jobs/{job['id']}").text
