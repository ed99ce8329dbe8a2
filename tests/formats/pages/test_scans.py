"""Scanned pages, with the extra `ocr` and without it."""

# ruff: noqa: E501

import base64
import socket

import pytest
from reportlab.lib.utils import ImageReader

from icd_model.errors import UserError
from icd_model.formats.io.markup import plain_text
from icd_model.formats.io.pages import ocr
from tests.formats.files import account_of, read, write
from tests.formats.pages.making import converted, lines, paragraph, pdf_file, png, scan, word_file

needs_ocr = pytest.mark.skipif(not ocr.is_installed(), reason="the extra `ocr` is not installed")
PAGE = scan("Gout")


def pasted(image):
    return lambda canvas: canvas.drawImage(ImageReader(image), 0, 0, 595, 842)


DRAWING = '<w:r><w:drawing><wp:extent cx="5486400" cy="7760000"/><a:blip r:embed="image"/></w:drawing></w:r>'
FILES = {
    ".pdf": pdf_file(lines("Asthma"), [pasted(PAGE)]),
    ".docx": word_file(paragraph("Asthma") + paragraph(DRAWING), image=(".png", png(PAGE))),
    ".rtf": rf"{{\rtf1 Asthma\par{{\*\shppict{{\pict\picwgoal9000\pichgoal12700\pngblip {png(PAGE).hex()}}}}}}}",
    ".html": f'<p>Asthma</p><img src="data:image/png;base64,{base64.b64encode(png(PAGE)).decode()}">',
}


@pytest.mark.parametrize("suffix", FILES)
def test_without_the_extra_a_scan_is_refused(suffix, monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    with pytest.raises(UserError, match=r"scanned.*extra `ocr`"):
        converted(FILES[suffix], suffix)


@needs_ocr
@pytest.mark.parametrize("suffix", FILES)
def test_with_it_a_scan_is_read_offline_and_says_so(suffix, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    assert converted(FILES[suffix], suffix)[:3] == ("Asthma\nGout", True, True)


@needs_ocr
def test_a_crooked_form_on_its_side():
    text = "The answers were:\n☐ Asthma\n☒ Pneumonia"
    image = scan(text).rotate(92, expand=True, fillcolor=245)
    assert (
        converted(pdf_file([lambda canvas: canvas.drawImage(ImageReader(image), 0, 0, 595, 425)])).text
        == text
    )


@needs_ocr
def test_a_bare_string_cannot_hide_a_scan():
    with pytest.raises(UserError, match="scanned page"):
        plain_text(FILES[".html"], "here")


def test_another_programs_ocr_is_used_and_goes_to_review(tmp_path, monkeypatch):
    def layer(canvas):
        text = canvas.beginText(50, 760)
        text.setTextRenderMode(3)
        text.textOut("Gout")
        canvas.drawText(text)

    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    for page in ([pasted(PAGE), layer], [(50, 760, "Gout"), pasted(PAGE)]):
        [document] = read(path := write(tmp_path / "a.pdf", pdf_file(page)))
        assert (document.text, document.scanned) == ("Gout", True)
    assert "go to review" in account_of(path).notes[0]


def test_a_stamp_does_not_hide_a_scan_and_stationery_is_none(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    words = "\n".join(["This was sent by the records office of the hospital, and is confidential."] * 4)
    with pytest.raises(UserError, match="page 1 is a picture"):
        converted(pdf_file([pasted(PAGE), *lines(words, y=55)]))
    assert converted(pdf_file([pasted(PAGE), *lines(words)]))[:3] == (words, True, False)
