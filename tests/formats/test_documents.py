"""DOCX, PDF, RTF and HTML."""

import html
import json
import zlib

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

import icd_model
from icd_model import sample
from icd_model.formats import limits
from icd_model.formats.io.markup import html_text, plain_text
from tests.formats.files import brief, read, refusal, write, zipped
from tests.formats.saving import SAVERS, as_pdf

TEXT = "Niño con neumonía {basal}, TA <90 & FC >100.\nNo presenta fiebre – ni tos."
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@pytest.mark.parametrize("suffix", SAVERS)
def test_alone_in_a_folder_and_in_a_zip(tmp_path, suffix):
    members = {f"a{suffix.upper()}": SAVERS[suffix](TEXT), "labels.csv": f"id,code\na{suffix},J18.9\n"}
    paths = [write(tmp_path / "in" / name, content) for name, content in members.items()]
    assert brief(read(paths[0])) == [("a", TEXT, None)]
    for source in (tmp_path / "in", zipped(tmp_path / "in.zip", members)):
        assert brief(read(source)) == [("a", TEXT, ["J18.9"])]


@pytest.mark.parametrize("suffix", SAVERS)
def test_the_content_counts_more_than_a_wrong_suffix(tmp_path, suffix):
    assert read(write(tmp_path / "a.txt", SAVERS[suffix](TEXT)))[0].text == TEXT


def test_a_result_has_the_text_only_if_it_was_converted(tmp_path):
    write(tmp_path / "in" / "a.pdf", as_pdf(TEXT))
    write(tmp_path / "in" / "b.txt", TEXT)
    model = icd_model.train(codes=sample.reports().diagnoses, system="cm", language="es", model="tfidf")
    icd_model.predict(model, tmp_path / "in", tmp_path / "run.jsonl")
    converted, plain = map(json.loads, (tmp_path / "run.jsonl").read_text().splitlines())
    assert converted["text"] == TEXT and "text" not in plain and converted["codes"] == plain["codes"]


def test_word_keeps_its_headings_lists_and_tables(tmp_path):
    document = docx.Document()
    document.add_paragraph("Acude por tos.")
    document.add_heading("Niega:")
    for style, item in (("Bullet", "fiebre"), ("Bullet", "disnea"), ("Number", "Asma"), ("Number", "Gota")):
        document.add_paragraph(item, f"List {style}")
    for cell, text in zip(
        document.add_table(2, 2)._cells, ("Prueba", "Resultado", "Rx", "Neumonía"), strict=True
    ):
        cell.text = text
    document.save(tmp_path / "a.docx")
    assert read(tmp_path / "a.docx")[0].text == (
        "Acude por tos.\n\nNiega:\n- fiebre\n- disnea\n1. Asma\n2. Gota\nPrueba | Resultado\nRx | Neumonía"
    )


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<div>a<br>b<br><br>c</div><script>x</script><style>y</style><!-- z -->d", "a\nb\n\nc\nd"),
        ("<ul><li><p>a</p><ol start=3><li>b</ol></li><li>c</ul>", "- a\n  3. b\n- c"),
        ("<table><tr>\n<td> a </td>\n<td><p>b</p></td></tr><tr><td>c<td>d</table>", "a | b\nc | d"),
        ("<p>neu<b>mo</b>nía,\n  TA <90 <s>asma</s></p>", "neumonía, TA <90"),
        ("<b>Niega</b> tos\nAsma", "Niega tos\nAsma"),
        ("Tos &amp; asma&#33; R&D; &copy", "Tos & asma! R&D; &copy"),
        ("{\\rtf1\\ansi \\trowd a\\cell b\\cell\\row c\\par}", "a | b\nc"),
        ("{\\rtf1\\ansi\\ansicpg1251 \\'f0\\'e0\\'ea \\u-10179?\\u-8649?}", "рак 😷"),
    ],
)
def test_markup(source, text):
    assert plain_text(source, "here") == text


@pytest.mark.parametrize(
    "text", ["TA <90 y FC >100", "a<b y p<0,05 o b>c", "<nombre> con tos", "H&P; ok", " a\r\n"]
)
def test_plain_text_is_untouched(text):
    assert plain_text(text, "here") is text


@quick
@given(
    st.lists(st.text("añ<>&;/ p9", min_size=1).map(lambda x: " ".join(x.split())).filter(bool), max_size=4)
)
def test_escaped_paragraphs_come_back_as_lines(lines):
    assert html_text("".join(f"<p>{html.escape(line)}</p>" for line in lines)) == "\n".join(lines)


@quick
@given(
    st.lists(
        st.sampled_from(
            ["<p>", "</p>", "<li>", "<ol>", "</ul>", "<td>", "<tr>", "<br>", "<pre>", "<s>", "</ol>", "tos"]
        )
    )
)
def test_no_word_is_invented_by_any_nesting(pieces):
    assert html_text("".join(pieces)).count("tos") <= pieces.count("tos")


def test_an_html_file_declares_its_encoding(tmp_path):
    path = write(tmp_path / "a.htm", '<meta charset="windows-1250"><p>Tüdő</p>', "cp1250")
    assert read(path, language="es")[0].text == "Tüdő"


def test_what_was_typed_into_a_pdf_form_is_read(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.drawString(40, 800, "Diagnosis:")
    canvas.acroForm.textfield(value="pneumonia", x=120, y=795, height=20)
    canvas.save()
    assert read(tmp_path / "a.pdf")[0].text.split() == ["Diagnosis:", "pneumonia"]


def test_locked_empty_and_damaged_files_are_refused_by_name(tmp_path):
    assert "a.pdf is a locked PDF" in refusal(write(tmp_path / "a.pdf", as_pdf(TEXT, encrypt="secret")))
    assert "a.pdf is a PDF with no readable text" in refusal(write(tmp_path / "a.pdf", as_pdf(".")))
    assert "a.docx is damaged" in refusal(zipped(tmp_path / "a.docx", {"word/document.xml": "<SECRETO"}))


def test_the_limits_on_expansion_and_length(tmp_path):
    blank = bytes(limits.EXPANSION_ALLOWANCE + 1)
    pdf = b"%PDF-1.4\n1 0 obj<<>>stream\n" + zlib.compress(blank) + b"\nendstream"
    for path in (zipped(tmp_path / "a.docx", {"word/document.xml": blank}), write(tmp_path / "a.pdf", pdf)):
        assert "expands past the limit" in refusal(path)
    long = "tos " * (limits.DOCUMENT_CHARACTERS // 4 + 1)
    assert "over the limit" in refusal(write(tmp_path / "a.html", f"<p>{long}"))
    assert "nested too deeply" in refusal(write(tmp_path / "a.html", "<div>" * 5000 + "tos"))
