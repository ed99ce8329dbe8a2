"""One text as each kind of file that a hospital's systems write."""

import html
import io
import textwrap
from html.entities import codepoint2name

import docx
from reportlab.pdfgen.canvas import Canvas


def as_docx(text):
    document, file = docx.Document(), io.BytesIO()
    for line in text.splitlines():
        document.add_paragraph(line)
    document.save(file)
    return file.getvalue()


def as_pdf(text, **options):
    """Wrapped, and on as many pages as it takes."""
    file = io.BytesIO()
    canvas = Canvas(file, **options)
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, 90, break_on_hyphens=False)]
    for number, line in enumerate(lines):
        if number and not number % 50:
            canvas.showPage()
        canvas.drawString(40, 800 - 15 * (number % 50), line)
    canvas.save()
    return file.getvalue()


def as_html(text):
    named = {point: f"&{name};" for point, name in codepoint2name.items() if point > 127}
    body = "".join(f"<p>{html.escape(line).translate(named)}</p>\n" for line in text.splitlines())
    return f"<html><head><title>Informe</title></head><body>{body}</body></html>".encode(
        "ascii", "xmlcharrefreplace"
    )


def as_rtf(text):
    def escaped(character):
        if character in "\\{}":
            return f"\\{character}"
        point = ord(character)
        return character if point < 128 else f"\\'{point:02x}" if 160 <= point < 256 else f"\\u{point}?"

    body = "\\par\n".join("".join(map(escaped, line)) for line in text.splitlines())
    return f"{{\\rtf1\\ansi\\ansicpg1252{{\\fonttbl{{\\f0 Arial;}}}}\\f0 {body}}}".encode()


SAVERS = {".docx": as_docx, ".pdf": as_pdf, ".html": as_html, ".rtf": as_rtf}
