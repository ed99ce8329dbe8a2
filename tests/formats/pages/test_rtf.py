"""What a word processor shows of RTF."""

# ruff: noqa: E501

import random

import pytest

from icd_model.errors import UserError
from tests.formats.pages.making import converted

START = (
    r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\fswiss{\*\panose 02}Arial;}{\f1\fcharset2 Wingdings;}"
    r"{\f2\fcharset204 Arial Cyr;}{\f3\fcharset128 MS Gothic;}{\f4\fcharset2 Symbol;}}"
    r"{\colortbl;\red255\green255\blue255;\red0\green0\blue128;}{\stylesheet{\s1\v Help;}}"
    r"{\info{\title Sepsis}}{\*\generator Riched20}"
)
BOX = r"{\field{\*\fldinst {FORMCHECKBOX }{{\*\formfield{\fftype1\ffres%d{\*\ffname c}\ffdefres%d}}}}{\fldrslt}}"
CASES = {
    "switched off again": (r"\v a\v0 b\strike c\strike0 d\striked1 e\plain f", "bdf"),
    "a hidden paragraph": (r"a\par{\v b\par}c", "a\nc"),
    "a deleted break": (r"No sign of{\deleted\par}{\revised gout}", "No sign of gout"),
    "white": (r"a{\cf1 b}{\cf1\highlight2 c}{\cf2 d}", "acd"),
    "code pages": (r"\'f1 {\f2 \'f0\'e0\'ea} {\f3 \'94x}", "ñ рак 肺"),
    "unicode": (r"\u241? {\uc2\u1088\'3f\'3f}{\uc0\u1072 k} \u9744\'3f", "ñ раk ☐"),
    "accents as they are": ("neumonía", "neumonía"),
    "two spellings": (r"{\upr{a}{\*\ud{\u241?}}}", "ñ"),
    "symbols": (r"{\f1\'a8 \'fe \u-3928?} {\f4 b}", "☐ ☒ ☐ β"),
    "a symbol's field": (r'{\field{\*\fldinst SYMBOL 168 \\f "Wingdings" \\s 10}{\fldrslt\f1}}', "☐"),
    "boxes": (BOX % (25, 0) + BOX % (25, 1) + BOX % (0, 1) + BOX % (1, 0), "☐☒☐☒"),
    "LibreOffice's box, with no state": (r"{\field{\*\fldinst{ FORMCHECKBOX }}{\fldrslt{}}} a", "☐ a"),
    "a list of choices": (
        r"{\field{\*\fldinst FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl a}{\*\ffl b}}}}{\fldrslt b}}",
        "b",
    ),
    "a link": (r'{\field{\*\fldinst{HYPERLINK "sepsis"}}{\fldrslt{Gout}}}', "Gout"),
    "WordPad's list": (
        r"\pard{\pntext\f4\'B7\tab}{\*\pn\pnlvlblt{\pntxtb\'B7}}a\par{\pntext\f0 2.\tab}b\par\pard c",
        "- a\n2. b\nc",
    ),
    "Word's list": (r"{\listtext\pard\plain 1.\tab}\pard\ls1 a\par\pard\ls2\ilvl1 b\par", "1. a\n  - b"),
    "a table": (
        r"\trowd\cellx1\cellx2\pard\intbl a\cell b\cell\row\trowd\intbl c\cell d\cell\row\pard e",
        "a | b\nc | d\ne",
    ),
    "a table in a table": (
        r"\trowd\pard\intbl a\cell\pard\intbl\itap2 b\nestcell c\nestcell{\*\nesttableprops\trowd\nestrow}"
        r"{\nonesttables\par}d\nestcell e\nestcell{\*\nesttableprops\trowd\nestrow}\pard\intbl\cell\row\pard f",
        "a |\nb | c\nd | e\nf",
    ),
    "margins": (
        r"{\header a\par}{\headerf x\par}{\footer d\par}No{\super\chftn}{\footnote\chftn c} b",
        "a\n―――\nNo b\n―――\nd\nc",
    ),
    "a text box, stored twice": (
        r"No {\shp{\*\shpinst{\sp{\sn fLine}{\sv 0}}{\shptxt b\par}}{\shprslt{\*\do\dptxbx{\dptxbxtext b}}}}a\par",
        "No a\nb",
    ),
    "a comment and an index": (r"a{\*\atnid x}{\*\annotation sepsis}{\xe sepsis}{\*\bkmkstart x}b", "ab"),
    "binary data": (r"a{\*\x\bin3 }}{}b", "ab"),
    "breaks": (r"a\line b\page c\sect d\tab e\~f\_g\-h\{\}\\", "a\nb\nc\nd\te f-gh{}\\"),
    "mail": (r"{\*\htmltag <p>}\htmlrtf{\htmlrtf0 a\htmlrtf\par}\htmlrtf0 b", "a\nb"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_text_is_what_is_shown(case):
    body, text = CASES[case]
    assert converted(START + body + "}\r\n\0").text == text


def test_damage_is_refused_or_named():
    assert converted(START + "Gout").unread == ("cut-off endings",)
    for body, message in (
        (r"a{\*\x b", "damaged"),
        ("{" * 5000, "nested too deeply"),
        (r"\itap999 a", "nested"),
    ):
        with pytest.raises(UserError, match=message):
            converted(START + body)


def test_no_order_of_words_crashes_or_invents_text():
    rng = random.Random(0)
    words = (
        r"{ { } } \par \cell \row \trowd \intbl \pard \nestcell \nestrow \itap2 \header \footnote \shptxt \*"
    )
    words += (
        r" \field \fldinst \fldrslt \formfield \fftype2 \ffl \pict \listtext \u-9000 \ud \fonttbl \f9 \v gout"
    )
    for _ in range(2000):
        chosen = rng.choices(words.split(), k=rng.randrange(20))
        try:
            text = converted(START + " ".join(chosen) + "}" * 5).text
        except UserError:
            continue
        assert text.encode().count(b"gout") <= chosen.count("gout")
