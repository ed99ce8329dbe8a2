"""What a browser shows of HTML, and what is only text with a bracket in it."""

# ruff: noqa: E501

import pytest

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.markup import plain_text
from tests.formats.pages.making import converted

CASES = {
    "a class": ("<style>.x, #y{display:none} p>b{text-decoration:line-through}</style><p>a<b>x</b><i class=x>x</i><i id=y>x", "a"),
    "the cascade": ("<style>p{display:none} .on{display:block} i{display:none!important}</style><p>x<p class=on>a<i style='display:inline'>x", "a"),
    "other media": ("<style>@media print{p{display:none}} @media screen{i{display:none}}</style><p>a<i>x", "a"),
    "a child is visible": ("<div style='visibility:hidden'>x<b style='visibility:visible'>a</b></div>", "a"),
    "no size": ("<div style='font-size:0'>x<b style='font-size:12px'>a</b></div><p style='opacity:0'>x", "a"),
    "no room": ("<p>a<p style='position:absolute;left:-9999px'>x<p style='max-height:0;overflow:hidden'>x", "a"),
    "white": ("<p>a<font color=white>x</font><table bgcolor=navy><tr><td style='color:#FFF'>b</table>", "a\nb"),
    "radios": ("<p><input type=radio>a<input type=RADIO checked>b", "☐ a ☒ b"),
    "boxes by style": ("<style>.off::before{content:'\\2610 '}</style><p class=off>a", "☐a"),
    "boxes by role": ("<p><span role=checkbox aria-checked=false></span>a <i class='fa fa-check-square'></i>b", "☐ a ☒ b"),
    "boxes as pictures": ("<p><img src='img/unchecked.gif'>a <img alt=checked src=1.gif>b", "☐ a ☒ b"),
    "boxes by font": ("<p><span style='font-family:Wingdings'>¨</span> a", "☐ a"),
    "choices": ("<p><select><option>a<option>x</select><select multiple><option selected>b<option>x<option selected>c</select>", "a b, c"),
    "entries": ("<p><input type=hidden value=x><input placeholder=x><input value=a><textarea>b\nc</textarea><datalist><option>x", "a\nb\nc"),
    "a hidden row": ("<table><tr><td>a<td hidden>x<td>b<tr style='display:none'><td>x</table>", "a | b"),
    "a grid": ("<table><tr><th><th>Yes<th>No<tr><td>a<td><td>X</table>", "| Yes | No\na | | X"),
    "a caption": ("<table><caption>a</caption><tr><td>b</table>", "a\nb"),
    "blocks by style": ("<p><span style='display:block'>a</span><span style='display:block'>b", "a\nb"),
    "kept lines": ("<div style='white-space:pre-wrap'>No a\nb</div><pre>\nc\n  d</pre>", "No a\nb\nc\n  d"),
    "past the end": ("<html><body><p>a</p></body></html><p>b", "a\nb"),
    "a bracket": ("<html><p>Hb<normal, a</p><p>b", "Hb<normal, a\nb"),
    "Word's list": ("<p><![if !supportLists]><span style='font-family:Symbol'>·</span><![endif]> a<o:p></o:p>", "• a"),
    "no tags": ("No a\nb", "No a\nb"),
    "unclosed tags": ("<p>" + "<font>" * 1500 + "a", "a"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_text_is_what_is_shown(case):
    source, text = CASES[case]
    assert converted(source, ".html").text == text


@pytest.mark.parametrize(
    "text",
    [
        "<S> Cough.\n<O> Crackles.\n<A> Pneumonia.\n<P> Rest.",
        "<S>Cough</S> <O>Crackles</O> <A>Pneumonia</A> <P>Rest</P>",
        "From: Dr A <a@example.org>\nGout <s/p flare> and <table 2>",
        "Hb <b 12 and K> 5\n<title> Gout\n<script> for colchicine\n<!-- asthma",
        "<Diagnosis>Gout</Diagnosis>",
    ],
)
def test_plain_text_stays_plain(text):
    assert plain_text(text, "here") is text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("No fever\nGout<br>\nAsthma<br><br>Signed", "No fever\nGout\nAsthma\n\nSigned"),
        ("<b>Gout</b> <s> Asthma <x@y.org>\nK<normal", "Gout <s> Asthma <x@y.org>\nK<normal"),
        ("<p>No sign of\ngout, <see below></p><!-- x -->", "No sign of gout, <see below>"),
        ("No fever\nGout\n<p>Asthma</p>\nEnd", "No fever\nGout\nAsthma\nEnd"),
        ("<p>a</p>\nNo fever\nGout", "a\nNo fever\nGout"),
        ("<input type=checkbox> Gout", "☐ Gout"),
    ],
)
def test_a_few_tags_cost_no_word_and_no_line(source, text):
    assert plain_text(source, "here") == text


def test_what_is_not_fetched_is_named():
    source = "<link rel=stylesheet href=a.css><p>a<img src=b.png><iframe src=c.html></iframe>"
    assert converted(source, ".html").unread == ("linked style sheets", "pictures", "embedded files")


@pytest.mark.parametrize(("start", "unit"), [("<html>", "<b></b>"), ("{\\rtf1 ", "{\\b0}")])
def test_markup_has_its_limit(start, unit, monkeypatch):
    monkeypatch.setattr(limits, "MARKUP_BYTES", 2**20)
    with pytest.raises(UserError, match="1 MiB of markup"):
        converted(start + unit * 2**18, ".html")
    monkeypatch.setattr(limits, "MARKUP_NODES", 1000)
    monkeypatch.setattr(limits, "ITEMS", 150_000)
    with pytest.raises(UserError, match="over the limit of 1"):
        plain_text(start + unit * 2**16 * (1 + (unit[0] == "{")), "here")
