"""Documents as Word, WordPad and PDF printers save them."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from PIL import Image, ImageDraw, ImageFont
from reportlab.pdfgen.canvas import Canvas

from icd_model.formats.io.conversion import convert
from icd_model.formats.options import ReadOptions

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PREFIXES = " ".join(f'xmlns:{x}="urn:{x}"' for x in ("w14", "mc", "wp", "a", "v", "wps", "o", "c"))
_SPACES = (
    f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{_OFFICE}" {_PREFIXES}'
)


def converted(content, suffix=""):
    return convert(content.encode() if isinstance(content, str) else content, "a", suffix, ReadOptions())


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def table(*rows):
    def cell(content):
        return f"<w:tc>{content if content.startswith(('<w:p>', '<w:tbl>')) else paragraph(content)}</w:tc>"

    return "<w:tbl>" + "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows) + "</w:tbl>"


def word_file(body, **parts):
    """Each part's keyword is its id, and less its digits its kind. A pair gives a suffix and a content."""
    file, links = io.BytesIO(), ""
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {_SPACES}><w:body>{body}</w:body></w:document>")
        for key, part in parts.items():
            suffix, content = part if isinstance(part, tuple) else (".xml", f"<w:x {_SPACES}>{part}</w:x>")
            archive.writestr(f"word/{key}{suffix}", content)
            links += f'<Relationship Id="{key}" Type="{_OFFICE}/{key.rstrip("123")}" Target="{key}{suffix}"/>'
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
    return file.getvalue()


def pdf_file(*pages, **options):
    """A page is a list of `(x, y, text)`, and of functions that draw on the canvas."""
    canvas = Canvas(file := io.BytesIO(), **options)
    for page in pages:
        for step in page:
            canvas.saveState()
            step(canvas) if callable(step) else canvas.drawString(*step)
            canvas.restoreState()
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def lines(text, x=50, y=700):
    return [(x, y - 15 * number, line) for number, line in enumerate(text.split("\n")) if line]


def scan(text, size=(1240, 1754)):
    """A line that opens with a box has it drawn."""
    image = Image.new("L", size, 245)
    pen = ImageDraw.Draw(image)
    for number, line in enumerate(text.split("\n")):
        top = 150 + 45 * number
        if line[:1] in {"☐", "☒"}:
            pen.rectangle((100, top + 4, 122, top + 26), outline=20, width=2)
        if line[:1] == "☒":
            pen.line((100, top + 4, 122, top + 26, 122, top + 4, 100, top + 26), fill=20, width=2)
        pen.text((100 + 30 * (line[:1] in "☐☒"), top), line.lstrip("☐☒"), 20, ImageFont.load_default(26))
    return image


def png(image):
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
