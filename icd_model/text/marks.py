"""The many ways in which a box, a tick and a deletion are typed."""

import re

from icd_model.languages.forms import EMPTY_BOX, EMPTY_BOXES, HOLLOW_BULLETS, TICKED_BOX, TICKS

_TYPED_TICK = r"\[ {0,2}[xX×✓✔✗√*+] {0,2}\]|\( {0,2}[xX×✓✔✗√] {0,2}\)"
_TICK = rf"{_TYPED_TICK}|[{TICKS}]\ufe0f?"
_EMPTY = rf"\[[ _\xa0-]{{0,4}}\]|❌|\([ _\xa0]{{1,4}}\)|[{EMPTY_BOXES}]\ufe0f?"
MAY_BE_A_FORM = re.compile(
    rf"[{EMPTY_BOXES}{TICKS}❌■●√\[(xX]"
    r"(?:(?<![\[(xX])|(?<=[\[(])[ _\xa0xX×√*+-]{0,5}[\])]|(?:(?<=[ |] [xX])|(?<=[|\t][xX]))(?![^\s|]))"
)
ANY_TICK = re.compile(_TICK)
BOX = re.compile(rf"(?P<tick>{_TICK})|{_EMPTY}")
MORE_BOXES = re.compile(rf"[\s-]{{1,40}}(?:{BOX.pattern})")
BOX_OR_BULLET = re.compile(rf"(?P<tick>{_TICK}|[■●])|{_EMPTY}|[{HOLLOW_BULLETS}]")
BOX_IN_A_GRID = re.compile(rf"(?P<tick>{_TICK}|(?<![^\s|])[xX×√■●](?![^\s|]))|{_EMPTY}|[{HOLLOW_BULLETS}]")
MIXED_BULLETS = re.compile(
    rf"[■●][^■●]{{1,60}}[{HOLLOW_BULLETS}]|[{HOLLOW_BULLETS}][^{HOLLOW_BULLETS}]{{1,60}}[■●]"
)
_STRUCK = re.compile(r"(?<!~)~~(?=[^\W\d])[^~\n]{1,500}(?<=\S)~~(?!~)")
_TICKED_BLANK = re.compile(r"(?<!\S)_{1,4}[xX✓✔]_{1,4}(?!\w)")
_BLANK = re.compile(r"(?:^|(?<=[^:\s] )|(?<=  ))_{2,6}(?= {1,2}[^\W\d_])", re.MULTILINE)
_DENYING_CROSS = re.compile(r"^([ \t-]*)[✗✘]", re.MULTILINE)


def with_usual_marks(text: str) -> str:
    """A text of the same length, less what Markdown strikes out, and with boxes for the marks that vary.

    >>> with_usual_marks("_x_ Gout\\n___ Asthma ~~and sepsis~~").split()
    ['☒', 'Gout', '☐', 'Asthma']
    """
    if "~~" in text:
        text = _STRUCK.sub(lambda found: " " * len(found[0]), text)
    if "_" in text and _TICKED_BLANK.search(text):
        text = _TICKED_BLANK.sub(lambda found: TICKED_BOX.ljust(len(found[0])), text)
        text = _BLANK.sub(lambda found: EMPTY_BOX.ljust(len(found[0])), text)
    # Among ticks, an item that opens with a cross is a no.
    if "✓" in text or "✔" in text:
        text = _DENYING_CROSS.sub(rf"\1{EMPTY_BOX}", text)
    return text
