"""The characters of symbol fonts, whose boxes and ticks are stored as letters, and the markers of lists.

>>> shown("\\uf0a8 o þ", "Wingdings"), shown("b", "Symbol"), shown("o", "Arial")
('☐ ☐ ☒', 'β', 'o')
"""

import re
from functools import lru_cache

from icd_model.languages.forms import EMPTY_BOXES, HOLLOW_BULLETS, TICKS

_PRIVATE = 0xF000
"""Word adds this to the code of a symbol font's character."""
_FONTS = {
    "wingdings2": {"☐": "\xa3*)\x99\x9a\x81", "☒": "QRSTUVWX\xa2\x9c\x9d\x9e", "✓": "P", "✗": "O"},
    "wingdings3": {},
    "wingdings": {
        "☐": "op\xa8r", "❑": "q", "○": "\xa1m", "☒": "x\xfd\xfe", "◉": "\xa4\xa5", "✓": "\xfc", "✗": "\xfb",
        "→": "\xe0\xe8", "←": "\xdf\xe7", "↑": "\xe1\xe9", "↓": "\xe2\xea", "■": "n", "●": "l",
    },
    "webdings": {"☐": "c", "✓": "a", "✗": "r"},
    "dingbats": {"☐": "opqr❏❐❑❒", "○": "m", "✓": "34", "✗": "5678", "■": "n", "●": "l"},
}  # fmt: skip
"""By a part of the font's name, what it shows for which letters. Its other characters become bullets."""
_SYMBOL = dict(
    zip(
        "abcdefghiklmnpqrstuwxyzDFGLPQSW\xa3\xb3\xb4\xb7\xb8\xb9\xbb\xac\xad\xae\xaf\xd6\x7f\xa8\xf0",
        "αβχδεφγηικλμνπθρστυωξψζΔΦΓΛΠΘΣΩ≤≥×•÷≠≈←↑→↓√☐•☐",
        strict=True,
    )
)
_USUAL = {
    _PRIVATE + ord(a): b for a, b in zip("\xa8oq\xfe\xfdx\xfc\xb7\xa7\xd8v", "☐☐❑☒☒☒✓••••", strict=True)
}
_STRAY = re.compile("[\uf020-\uf0ff]")
_SYMBOL_FIELD = re.compile(
    r'\s*SYMBOL\s+(0x[0-9a-f]{1,4}|\d{1,4})(?:.{0,40}?\\f\s*"([^"]*)")?', re.IGNORECASE
)
_BUTTON_FIELD = re.compile(r"\s*MACROBUTTON\s+\S+\s(.*)", re.IGNORECASE)
_BOXES = EMPTY_BOXES + TICKS + HOLLOW_BULLETS.replace("○", "")
_ROMAN = re.compile(r"\(?[IVX]+[.)]|\(?[ivx]{2,}[.)]")


def shown(text: str, font: str) -> str:
    """Where the font's name is lost, Word's usual bullets and boxes are still known."""
    if table := symbols_of(font):
        return text.translate(table)
    return text if text.isascii() or not _STRAY.search(text) else text.translate(_USUAL)


@lru_cache(maxsize=256)
def symbols_of(font: str) -> dict[int, str]:
    """Empty for a font of letters."""
    name = re.sub(r"[^a-z0-9]|^[a-z]{6}\+", "", font.lower())
    if name in {"symbol", "symbolmt", "symbolregular"}:
        table = {code: _SYMBOL.get(chr(code), chr(code)) for code in range(32, 256)}
    elif kind := next((kind for kind in _FONTS if kind in name), None):
        table = dict.fromkeys(range(33, 256), "•") | {32: " ", 160: " "}
        table |= {ord(letter): mark for mark, letters in _FONTS[kind].items() for letter in letters}
    else:
        return {}
    return table | {code + _PRIVATE: mark for code, mark in table.items()}


def field_text(instruction: str, font: str = "") -> str:
    """What one of Word's fields shows that stores no result."""
    if symbol := _SYMBOL_FIELD.match(instruction):
        return shown(chr(int(symbol[1], 16 if "x" in symbol[1].lower() else 10)), symbol[2] or font)
    return shown(button[1].strip(), font) if (button := _BUTTON_FIELD.match(instruction)) else ""


def list_marker(printed: str) -> str:
    """A box stays a box and a number a number, and any other bullet is a dash.

    >>> [list_marker(x) for x in ("·", "o", "☐", "2.", "3", "b)", "IV.", "")]
    ['-', '-', '☐', '2.', '3.', 'b)', '-', '']
    """
    printed = printed.strip()
    if printed.isdecimal():
        return printed + "."
    is_bullet = len(printed) == 1 and printed not in _BOXES
    return "-" if is_bullet or _ROMAN.fullmatch(printed) else printed
