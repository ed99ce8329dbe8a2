"""What a DOCX's styles and lists do to its text: what they hide, and how they number it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple, TypedDict

from icd_model.formats import limits
from icd_model.formats.io.pages.docx_package import Element, is_on, name_of, number, parsed, value
from icd_model.formats.io.pages.symbols import list_marker, shown

_LONGEST_CHAIN = 20
_TABLE_STYLE = re.compile(rb'\s*<w:style w:type="table"[^>]*[^/>]>')
_NO_FILL = {"", "auto", "ffffff", "none", "white"}


class Format(TypedDict, total=False):
    """Only what was set, so that a later format overrides an earlier one."""

    vanish: bool
    strike: bool
    dstrike: bool
    is_tiny: bool
    is_white: bool
    is_shaded: bool
    is_raised: bool
    is_heading: bool
    font: str
    style: str
    list: str
    level: int


def format_of(properties: Element | None) -> Format:
    """Of a run, a paragraph or a cell."""
    found = Format()
    for element in properties if properties is not None else ():
        match name_of(element):
            case "vanish":
                found["vanish"] = is_on(element)
            case "strike":
                found["strike"] = is_on(element)
            case "dstrike":
                found["dstrike"] = is_on(element)
            case "rStyle" | "pStyle" | "tblStyle":
                found["style"] = value(element)
            case "rFonts" if (
                font := value(element, "ascii") or value(element, "hAnsi") or value(element, "asciiTheme")
            ):
                found["font"] = font
            case "sz":
                found["is_tiny"] = number(element, default=20) <= 2
            case "color":
                found["is_white"] = value(element).lower() == "ffffff"
            case "shd" if value(element, "fill").lower() not in _NO_FILL or value(element) not in {
                "clear",
                "nil",
            }:
                found["is_shaded"] = True
            case "highlight" if value(element) not in _NO_FILL:
                found["is_shaded"] = True
            case "vertAlign":
                found["is_raised"] = value(element) == "superscript"
            case "outlineLvl":
                found["is_heading"] = number(element) < 6
            case "numPr":
                if listed := value(element.find("{*}numId")):
                    found["list"] = listed
                found["level"] = number(element.find("{*}ilvl"))
    return found


class Styles:
    """Each is worked out when it is first used, since a document uses few of the many that it stores."""

    def __init__(self, styles: Iterable[Element] = ()) -> None:
        self._elements = {value(style, "styleId"): style for style in styles}
        self._formats: dict[str, Format] = {}
        usual = (
            key
            for key, x in self._elements.items()
            if value(x, "type") == "paragraph" and value(x, "default") in {"1", "true", "on"}
        )
        self.default = self.of(next(usual, ""))
        """Of a paragraph with no style."""

    def of(self, key: str, generation: int = 0) -> Format:
        if key in self._formats:
            return self._formats[key]
        if (style := self._elements.get(key)) is None or generation > _LONGEST_CHAIN:
            return Format()
        found = self.of(value(style.find("{*}basedOn")), generation + 1)
        if value(style, "type") != "table":
            found = found | format_of(style.find("{*}pPr")) | format_of(style.find("{*}rPr"))
        elif next(style.iter("{*}shd"), None) is not None:
            found = Format(is_shaded=True)
        self._formats[key] = found
        return found


def _lightened(part: bytes) -> bytes:
    """Less the details of tables' styles, which are most of the part. Only whether they shade matters."""
    before, _, rest = part.partition(b"<w:latentStyles")
    styles = (
        before + rest.partition(b"</w:latentStyles>")[2] if b"</w:latentStyles>" in rest else part
    ).split(b"</w:style>", 5000)
    for at, style in enumerate(styles[:-1]):
        if opening := _TABLE_STYLE.match(style):
            styles[at] = opening[0] + b"<w:shd/>" * (b"<w:shd " in style)
    return b"</w:style>".join(styles)


@lru_cache(maxsize=4)
def _styles(part: bytes) -> Styles:
    root = parsed(_lightened(part), "The document", limits.Budget("The document"))
    return Styles(root.iterfind("{*}style"))


def styles_of(part: bytes) -> Styles:
    """A hospital's reports mostly come from a few templates, so the latest answers are kept."""
    return (_styles if len(part) < 2**20 else _styles.__wrapped__)(part)


class _Level(NamedTuple):
    kind: str = "bullet"
    start: int = 1
    printed: str = "-"


class Lists:
    def __init__(self, root: Element) -> None:
        abstract = {value(x, "abstractNumId"): x for x in root.iterfind("{*}abstractNum")}
        linked = {value(link): x for x in abstract.values() if (link := x.find("{*}styleLink")) is not None}
        self._lists = {value(x, "numId"): x for x in root.iterfind("{*}num")}
        self._abstract = {key: linked.get(value(x.find("{*}numStyleLink")), x) for key, x in abstract.items()}
        self._levels: dict[str, tuple[str, dict[int, _Level]]] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)

    def marker(self, key: str, depth: int) -> str:
        """Counts the next item of a list."""
        if key not in self._levels:
            self._levels[key] = self._read(key)
        counter, levels = self._levels[key]
        level, counts = levels.get(depth, _Level()), self._counts[counter]
        count = counts.get(depth, level.start - 1) + 1
        self._counts[counter] = {at: n for at, n in counts.items() if at < depth} | {depth: count}
        if level.kind in {"bullet", "none"}:
            return list_marker(level.printed)
        if level.kind.endswith("Letter"):
            return f"{ascii_lowercase[(count - 1) % 26]})"
        words = level.printed.partition("%")[0].strip("([ ")
        return f"{words} {count}:" if len(words) > 1 else f"{count}."

    def _read(self, key: str) -> tuple[str, dict[int, _Level]]:
        """Lists of one definition count together, unless they restart."""
        own = self._lists.get(key)
        counter = value(own.find("{*}abstractNumId")) if own is not None else ""
        if own is None or counter not in self._abstract:
            return key, {}
        levels = {}
        for x in [*self._abstract[counter].findall("{*}lvl")[:9], *own.iterfind("{*}lvlOverride/{*}lvl")]:
            printed = shown(value(x.find("{*}lvlText"))[:60], format_of(x.find("{*}rPr")).get("font", ""))
            kind = value(next(x.iter("{*}numFmt"), None))
            levels[number(x, "ilvl")] = _Level(kind, number(x.find("{*}start"), default=1), printed)
        for x in own.iterfind("{*}lvlOverride"):
            if (start := x.find("{*}startOverride")) is not None and (depth := number(x, "ilvl")) in levels:
                levels[depth], counter = levels[depth]._replace(start=number(start)), f"list {key}"
        return counter, levels
