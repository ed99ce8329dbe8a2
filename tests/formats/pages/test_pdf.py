"""What a PDF's pages show, and in what order."""

# ruff: noqa: E501

import random

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from icd_model.formats.io.pages.reading_order import text_of
from icd_model.formats.io.pages.rows import Piece
from tests.formats.pages.making import converted, lines, pdf_file

PROSE = "The scan that was done on arrival was read that day, and it showed no sign"


def across(*rows, xs=(50, 300, 400)):
    """Drawn line by line."""
    return [
        (x, 700 - 15 * n, cell)
        for n, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=False)
        if cell
    ]


def styled(x, y, text, **state):
    def draw(canvas):
        for name, values in state.items():
            getattr(canvas, name)(*values)
        canvas.drawString(x, y, text)

    return draw


def unpainted(canvas):
    text = canvas.beginText(50, 680)
    text.setTextRenderMode(3)
    text.textOut("Sepsis")
    canvas.drawText(text)


def patch(grey):
    return lambda canvas: (canvas.setFillGray(grey), canvas.rect(45, 675, 100, 17, stroke=0, fill=1))


def box(y):
    return lambda canvas: canvas.rect(50, y, 9, 9)


def strike_out(canvas):
    from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName

    area = {"Subtype": PDFName("StrikeOut"), "Type": PDFName("Annot"), "Rect": PDFArray([49, 677, 90, 690])}
    canvas._addAnnotation(PDFDictionary(area))


GOUT, SEPSIS = (50, 700, "Gout"), (50, 680, "Sepsis")
CASES = {
    "unpainted": ([GOUT, unpainted], "Gout"),
    "white": ([GOUT, styled(*SEPSIS, setFillGray=[1])], "Gout"),
    "white on black": ([patch(0), styled(50, 680, "Gout", setFillGray=[1])], "Gout"),
    "blacked out": ([GOUT, SEPSIS, patch(0)], "Gout"),
    "typed over": ([SEPSIS, patch(1), (50, 680, "Gout")], "Gout"),
    "off the page": ([GOUT, (700, 680, "Sepsis")], "Gout"),
    "struck": ([(50, 680, "Sepsis Gout"), lambda c: c.line(50, 684, 87, 684)], "Gout"),
    "struck by a note": ([GOUT, SEPSIS, strike_out], "Gout"),
    "underlined": ([GOUT, lambda c: c.line(50, 698, 77, 698)], "Gout"),
    "typed across a rule": ([GOUT, lambda c: c.line(40, 704, 500, 704)], "Gout"),
    "drawn boxes": (
        [box(700), box(680), box(660), (65, 700, "a"), (65, 680, "b"), (65, 660, "c"), (50.5, 660.5, "X"),
         lambda c: c.lines([(51, 681, 58, 688), (51, 688, 58, 681)])],
        "☐ a\n☒ b\n☒ c",
    ),
    "a box of four lines": (
        [lambda c: [c.line(*x) for x in ((50, 700, 60, 700), (60, 700, 60, 710), (50, 710, 60, 710), (50, 700, 50, 710))],
         (65, 700, "Gout")],
        "☐ Gout",
    ),
    "dingbats": ([styled(50, 700, "❏", setFont=["ZapfDingbats", 12]), (65, 700, "Gout")], "☐ Gout"),
    "radios": (
        [(70, 700, "a"), (70, 680, "b"),
         lambda c: [c.acroForm.radio(name="r", value=v, selected=v == "b", x=50, y=y, size=12) for v, y in (("a", 698), ("b", 678))]],
        "☐ a\n☒ b",
    ),
    "entries": (
        [(50, 700, "Diagnosis:"), (50, 670, "Other:"), (50, 640, "End"),
         lambda c: c.acroForm.choice(value="g", options=[("Sepsis", "s"), ("Gout", "g")], x=150, y=695, height=18),
         lambda c: c.acroForm.textfield(value="Asthma", x=150, y=665, height=18),
         lambda c: c.acroForm.textfield(value="Sepsis", x=150, y=635, height=18, annotationFlags="hidden")],
        "Diagnosis: Gout\nOther: Asthma\nEnd",
    ),
    "a table": (across(["Fever", "No"], ["Cough", "Yes"]), "Fever | No\nCough | Yes"),
    "a table drawn by column": (
        lines("Mother\nFather\nSister") + lines("Gout\nAsthma\nWell", 300),
        "Mother | Gout\nFather | Asthma\nSister | Well",
    ),
    "labels": (across(["Diagnosis:", "Gout"], ["Family history:", "Asthma"]), "Diagnosis: Gout\nFamily history: Asthma"),
    "a grid": (across(["", "Yes", "No"], ["Gout", "", "X"], ["Asthma", "X"]), "| Yes | No\nGout | | X\nAsthma | X |"),
    "columns under a title": (
        [(50, 730, PROSE), *across(["Family history", "Diagnoses"], ["Gout", "Asthma"], ["Sepsis"]), (50, 640, PROSE)],
        f"{PROSE}\n\nFamily history\nGout\nSepsis\nDiagnoses\nAsthma\n\n{PROSE}",
    ),
    "columns of prose": (
        across(["She came in and had no", "He is known to have a"], ["signs of gout.", "mild asthma."]),
        "She came in and had no\nsigns of gout.\nHe is known to have a mild asthma.",
    ),
    "a table in small letters": (
        across(["Gout", "Not seen at all"], ["Asthma", "ruled out"]),
        "Gout | Not seen at all\nAsthma | ruled out",
    ),
    "prose on the right": (
        across(["Gout was treated.", "There was no sign of any acute or old"], ["So was asthma.", "sepsis."]),
        "Gout was treated.\nSo was asthma.\nThere was no sign of any acute or old sepsis.",
    ),
    "a browser's bullets and ruled boxes": (
        [lambda c: c.circle(40, 704, 2, stroke=0, fill=1), GOUT, lambda c: c.rect(45, 655, 19, 19), box(660), (70, 660, "a")],
        "• Gout\n☐ a",
    ),
    "three columns": (
        across(["Allergies:", "Plan:", "Diagnoses:"], ["Latex", "Rest", "Gout"]),
        "Allergies:\nLatex\nPlan:\nRest\nDiagnoses:\nGout",
    ),
    "drawn from the bottom": (lines("Denies:\n- gout")[::-1], "Denies:\n- gout"),
    "a watermark": (
        [*lines("No sign of\ngout"), styled(450, 400, "DRAFT", rotate=[30])],
        "No sign of\ngout\n―――\nDRAFT",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_text_is_what_is_shown(case):
    page, text = CASES[case]
    assert converted(pdf_file(page)).text == text


@pytest.mark.parametrize("angle", [90, 180, 270])
@pytest.mark.parametrize("is_flagged", [False, True])
def test_a_turned_page(angle, is_flagged):
    def draw(canvas):
        canvas.setPageRotation(angle * is_flagged)
        canvas.translate(300, 300)
        canvas.rotate(angle)
        for step in [(0, 0, "Bad fever"), (100, 0, "No"), (0, -15, "Dry cough"), (100, -15, "Yes")]:
            canvas.drawString(*step)

    assert converted(pdf_file([draw])).text == "Bad fever | No\nDry cough | Yes"


@pytest.mark.parametrize(
    ("feet", "heads", "above", "below"),
    [
        (["1", "2"], ["", ""], "", ""),
        (["Private", "Private"], ["Dx: asthma", "Dx: asthma"], "Dx: asthma\n―――\n", "\n―――\nPrivate"),
        (
            ["Printed by A, page 1", ""],
            ["", "J Doe, continued"],
            "J Doe, continued\n―――\n",
            "\n―――\nPrinted by A, page 1",
        ),
        (["Private and confidential", ""], ["", ""], "", "\n―――\nPrivate and confidential"),
    ],
)
def test_no_margin_parts_a_sentence(feet, heads, above, below):
    bodies = [(50, 100, PROSE), (50, 750, "of gout.")]
    pages = [
        [(50, 800, head), body, (50, 40, foot)] for head, body, foot in zip(heads, bodies, feet, strict=True)
    ]
    assert converted(pdf_file(*pages)).text == f"{above}{PROSE} of gout.{below}"


def test_a_margin_may_touch_the_body():
    pages = [[(50, 815, "Ward 3"), (50, 800, a), (50, 55, b), (50, 40, "Private")] for a, b in ("AB", "CD")]
    assert converted(pdf_file(*pages)).text == "Ward 3\n―――\nA\nB\nC\nD\n―――\nPrivate"


def test_a_heading_that_opens_two_pages_stays_in_both():
    pages = [[(50, 800, "Family history:"), (50, 770, x)] for x in ("Gout", "Asthma")]
    assert converted(pdf_file(*pages)).text == "Family history:\nGout\nFamily history:\nAsthma"


def test_a_logo_is_passed_over_and_other_things_are_named():
    def picture(y):
        return lambda canvas: canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 300, y, 60, 40)

    assert converted(pdf_file([GOUT, picture(780)])).unread == ()
    read = converted(pdf_file([GOUT, picture(400), lambda c: c.textAnnotation("Sepsis", (9, 9, 30, 30))]))
    assert (read.text, read.unread) == ("Gout", ("comments", "pictures"))


def test_any_layout_keeps_each_word_once():
    rng = random.Random(0)
    for _ in range(400):
        places = {
            (rng.choice([0, 90, 200, 330]), 12 * rng.randrange(12) + rng.choice([0, 0, 5])) for _ in range(25)
        }
        words = [
            f"{rng.choice(['W', 'w', 'and so w', 'Plan: w'])}{n}x{rng.choice(['', ':'])}"
            for n in range(len(places))
        ]
        orders = rng.sample(range(99), len(words)) if rng.random() < 0.5 else [None] * len(words)
        pieces = [
            Piece(w, x, x + rng.choice([40, 80, 150]), y, y + 10, n)
            for w, (x, y), n in zip(words, places, orders, strict=True)
        ]
        assert sorted(text_of(pieces).replace("|", "").split()) == sorted(" ".join(words).split())
