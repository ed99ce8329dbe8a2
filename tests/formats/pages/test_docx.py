"""What Word shows of a DOCX."""

# ruff: noqa: E501

import pytest
from PIL import Image

from icd_model.errors import UserError
from icd_model.formats import limits
from tests.formats.pages.making import converted, png, run, table, word_file
from tests.formats.pages.making import paragraph as p

STYLES = """
<w:style w:type="character" w:styleId="Gone"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Help"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="MoreHelp"><w:basedOn w:val="Help"/></w:style>
<w:style w:type="paragraph" w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>
<w:style w:type="table" w:styleId="Dark"><w:tblStylePr><w:tcPr><w:shd w:fill="000080"/></w:tcPr></w:tblStylePr></w:style>
"""
NUMBERING = """
<w:abstractNum w:abstractNumId="1">
<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%2."/></w:lvl></w:abstractNum>
<w:abstractNum w:abstractNumId="2"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/><w:lvlText w:val="\uf0a8"/>
<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr></w:lvl></w:abstractNum>
<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="2"/></w:num>
<w:num w:numId="3"><w:abstractNumId w:val="1"/>
<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>
"""
WHITE = '<w:color w:val="FFFFFF"/>'
BOX = f"<w:txbxContent>{p('Gout')}</w:txbxContent>"


def item(text, listed=1, level=0):
    return p(text, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{listed}"/></w:numPr>')


def field(code, result=None, data=""):
    def edge(kind, inner=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'

    code = code if code.startswith("<") else f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    shown = "" if result is None else edge("separate") + run(result)
    return edge("begin", data and f"<w:ffData>{data}</w:ffData>") + code + shown + edge("end")


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


CASES = {
    "a style hides": (p(run("Gout") + run(" sepsis", '<w:rStyle w:val="Gone"/>')), "Gout"),
    "a parent style hides": (p("a") + p("b", '<w:pStyle w:val="MoreHelp"/>') + p("c"), "a\nc"),
    "a run overrules": (p(run("Gout", '<w:vanish w:val="0"/>'), '<w:pStyle w:val="Help"/>'), "Gout"),
    "a style is its own parent": (p("Gout", '<w:pStyle w:val="Loop"/>'), "Gout"),
    "only the mark is hidden": (p("Gout", "<w:rPr><w:vanish/></w:rPr>"), "Gout"),
    "struck twice": (p(run("Sepsis", "<w:dstrike/>") + run("Gout", '<w:strike w:val="false"/>')), "Gout"),
    "once struck": (p(run("Gout", "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>")), "Gout"),
    "tracked": (
        p(f"<w:del>{run('a')}</w:del><w:ins>{run('b')}</w:ins><w:moveFrom>{run('c')}</w:moveFrom>")
        + p(f"<w:moveTo>{run('c')}</w:moveTo>"),
        "b\nc",
    ),
    "a deleted break": (p("No sign of", "<w:rPr><w:del/></w:rPr>") + p("gout"), "No sign of gout"),
    "a deleted row": (table(["a"], ["b"]).replace("<w:tr>", "<w:tr><w:trPr><w:del/></w:trPr>", 1), "b"),
    "white on white": (p(run("Gout") + run("Sepsis", WHITE)), "Gout"),
    "white on a fill": (p(run("Gout", WHITE), '<w:shd w:val="clear" w:fill="000000"/>'), "Gout"),
    "white in a table's style": (
        table([run("Gout", WHITE)]).replace("<w:tr>", '<w:tblPr><w:tblStyle w:val="Dark"/></w:tblPr><w:tr>'),
        "Gout",
    ),
    "a field": (p(field("MERGEFIELD Sepsis", "Gout")), "Gout"),
    "a field within a field's code": (p(field(field("MERGEFIELD x", "Sepsis"), "Gout")), "Gout"),
    "a box that was ticked": (
        p(field("FORMCHECKBOX", "", '<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')),
        "☒",
    ),
    "a box that was unticked": (
        p(field("FORMCHECKBOX", None, '<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>')),
        "☐",
    ),
    "a list at its default": (
        p(field("FORMDROPDOWN", "a", '<w:ddList><w:listEntry w:val="a"/><w:listEntry w:val="b"/></w:ddList>')),
        "a",
    ),
    "a symbol's field": (p(field('SYMBOL 254 \\f "Wingdings"')), "☒"),
    "symbols": (
        p('<w:r><w:sym w:font="Wingdings 2" w:char="F0A3"/></w:r>' + run("þ", '<w:rFonts w:ascii="Wingdings"/>')),
        "☐☒",
    ),
    "a control's choice": (
        p(control('<w:dropDownList><w:listItem w:displayText="Sepsis"/></w:dropDownList>', run("Gout"))),
        "Gout",
    ),
    "a control's prompt": (p("Gout") + control("<w:showingPlcHdr/>", p("Such as sepsis")), "Gout"),
    "a control around a cell": (
        table(["Gout"]).replace("<w:tc>", control("<w14:checkbox/>", f"<w:tc>{p('☐')}</w:tc>") + "<w:tc>"),
        "☐ | Gout",
    ),
    "a link and a tag": (p(f"<w:hyperlink><w:smartTag>{run('Gout')}</w:smartTag></w:hyperlink>"), "Gout"),
    "a text box, stored twice": (
        p(
            f"{run('No sign of ')}<w:r><mc:AlternateContent><mc:Choice><w:drawing>{BOX}</w:drawing></mc:Choice>"
            f"<mc:Fallback><w:pict>{BOX}</w:pict></mc:Fallback></mc:AlternateContent></w:r>{run('sepsis')}"
        ),
        "No sign of sepsis\nGout",
    ),
    "breaks": (p("<w:r><w:t>a</w:t><w:br/><w:t>b</w:t><w:tab/><w:t>c</w:t><w:noBreakHyphen/></w:r>"), "a\nb\tc-"),
    "a superscript": (p(run("Diabetes") + run("1", '<w:vertAlign w:val="superscript"/>')), "Diabetes^1"),
    "numbers": (
        item("a") + item("b", 1, 1) + item("c") + item("d", 1, 1) + item("e", 3) + item("f", 0),
        "1. a\n  a) b\n2. c\n  a) d\n7. e\nf",
    ),
    "boxes as bullets": (item("Gout", 2), "☐ Gout"),
    "a table in a table": (table(["Signs", table(["Fever", "No"], ["Cough", "Yes"])]), "Signs |\nFever | No\nCough | Yes"),
    "a grid": (table(["", "Yes", "No"], ["Gout", "", "X"]), "| Yes | No\nGout | | X"),
    "sections side by side": (
        table([p("Family history:") + p("Gout"), p("Diagnoses:") + p("Asthma")]),
        "Family history:\nGout\nDiagnoses:\nAsthma",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_text_is_what_word_shows(case):
    body, text = CASES[case]
    assert converted(word_file(body, styles=STYLES, numbering=NUMBERING)).text == text


def test_margins_and_notes_stand_apart_and_comments_are_named():
    cited = '<w:r><w:footnoteReference w:id="2"/><w:commentReference w:id="0"/></w:r>'
    section = (
        '<w:sectPr><w:headerReference w:type="default" r:id="header1"/>'
        '<w:headerReference w:type="first" r:id="header2"/><w:footerReference r:id="footer1"/></w:sectPr>'
    )
    notes = f'<w:footnote w:id="1">{p("Uncited")}</w:footnote><w:footnote w:id="2">{p("Note")}</w:footnote>'
    body = p(run("No") + cited + run(" gout"), section) + section
    read = converted(word_file(body, header1=p("Top"), header2=p("Off"), footer1=p("End"), footnotes=notes))
    assert (read.text, read.unread) == ("Top\n―――\nNo gout\n―――\nNote\nEnd", ("comments",))


@pytest.mark.parametrize(
    "chunk",
    [
        (".rtf", r"{\rtf1 Gout{\v  x}}"),
        (".txt", "Gout"),
        (".docx", word_file(p("Gout"))),
        (
            ".mht",
            "MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: base64\n\nPHA+R291dA==",
        ),
    ],
    ids=lambda chunk: chunk[0],
)
def test_an_embedded_document_is_read_in_its_place(chunk):
    body = p("a") + '<w:altChunk r:id="aFChunk"/>' + p("b")
    assert converted(word_file(body, aFChunk=chunk)).text == "a\nGout\nb"


def test_what_is_not_read_is_named():
    things = '<w:drawing><a:blip r:embed="image"/><c:chart/></w:drawing><w:object><o:OLEObject/></w:object>'
    image = (".png", png(Image.new("L", (90, 30))))
    assert converted(word_file(p("a") + p(f"<w:r>{things}</w:r>"), image=image)).unread == (
        "pictures",
        "charts",
        "embedded files",
    )
    with pytest.raises(UserError, match="holds pictures and no text"):
        converted(word_file(p(f"<w:r>{things}</w:r>"), image=image))


def test_limits_and_damage():
    nested = word_file(p("a"))
    for _ in range(limits.NESTING + 2):
        nested = word_file('<w:altChunk r:id="aFChunk"/>', aFChunk=(".docx", nested))
    for content, message in (
        (word_file("<w:p/>" * limits.MARKUP_NODES), "1,000,000 tags"),
        (word_file("<w:ins>" * 300 + "</w:ins>" * 300), "nested too deeply"),
        (nested, "nested too deeply"),
        (word_file('<w:altChunk r:id="lost"/>'), "damaged"),
        (word_file(p("a"))[:-30], "damaged"),
    ):
        with pytest.raises(UserError, match=message):
            converted(content)
