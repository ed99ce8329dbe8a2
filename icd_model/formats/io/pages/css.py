"""The few properties of CSS that decide whether an element's words are seen, and on which line."""

import re
from collections.abc import Iterator
from typing import Any

import cssselect2
import tinycss2
from lxml import etree

from icd_model.formats import limits
from icd_model.formats.io.pages.writer import Writer

type Style = dict[str, str]

_PROPERTIES = frozenset([
    "display", "visibility", "opacity", "text-decoration", "text-decoration-line", "white-space", "content",
    "color", "background", "background-color", "background-image", "font-size", "font-family", "position",
    "left", "top", "right", "bottom", "text-indent", "width", "height", "max-height", "max-width", "overflow",
    "overflow-y", "clip", "clip-path", "mso-hide", "mso-element", "list-style", "list-style-type",
])  # fmt: skip
_COSTLY = re.compile(r"-of-type|:has\(|:nth-last|\bof\b")
"""The time for these selectors grows with the square of a page's size."""
_SMALL_PAGE, _STYLE_CHARACTERS = 3000, 2**20
_LENGTH = re.compile(r"(-?\d{0,6}\.?\d{1,6})\s*(px|pt|in|cm|mm|r?em|%|)")
_POINTS = {"px": 0.75, "": 0.75, "pt": 1, "in": 72, "cm": 28.35, "mm": 2.835, "em": 12, "rem": 12, "%": 5}
_NO_ROOM = re.compile(r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)")
_WHITE = re.compile(r"white|#fff(?:fff)?|rgb\(255, ?255, ?255\)")
_CLEAR = re.compile(r"transparent|none|rgba\([\d, ]*, ?0\)")
_OFF_THE_PAGE = -700


class Sheet:
    """A page's own style sheets. Linked ones are never fetched."""

    def __init__(self, root: etree._Element, writer: Writer) -> None:
        self._matcher, self._writer, self.rules = cssselect2.Matcher(), writer, 0
        self._inline: dict[str, tuple[Style, Style]] = {}
        self._length = 0
        for element in root.iter("style"):
            if _is_for_screens(element.get("media", "")):
                self._count(element.text or "")
                self._add(tinycss2.parse_stylesheet(element.text or "", True, True), root)
        if any("stylesheet" in link.get("rel", "").lower() for link in root.iter("link")):
            writer.pass_over("linked style sheets")

    def _count(self, css: str) -> None:
        self._length += len(re.sub(r"base64,[^)]*", "", css))
        if self._length > _STYLE_CHARACTERS:
            raise limits.over(self._writer.name, f"{_STYLE_CHARACTERS >> 20} MiB of styles")

    def _add(self, rules: list[Any], root: etree._Element) -> None:
        for rule in rules:
            if (
                rule.type == "at-rule"
                and rule.content
                and rule.lower_at_keyword in {"media", "layer", "supports"}
            ):
                if rule.lower_at_keyword != "media" or _is_for_screens(tinycss2.serialize(rule.prelude)):
                    self._add(tinycss2.parse_rule_list(rule.content, True, True), root)
            elif rule.type == "qualified-rule" and any(declared := _declarations(rule.content)):
                if _COSTLY.search(tinycss2.serialize(rule.prelude)) and root.xpath(
                    f"boolean((//*)[{_SMALL_PAGE}])"
                ):
                    self._writer.pass_over("styles")
                    continue
                try:
                    selectors = cssselect2.compile_selector_list(rule.prelude)
                except (cssselect2.SelectorError, SyntaxError, MemoryError):
                    continue  # A browser passes over such a rule too.
                for selector in selectors:
                    self._matcher.add_selector(selector, declared)
                    self.rules += 1

    def wrapped(self, root: etree._Element) -> Any:
        """The page as selectors see it, or None if there are none. Each step that they take is counted."""
        budget = self._writer.budget

        def chain(element: Any, link: str) -> Iterator[Any]:
            while (element := getattr(element, link)) is not None:
                budget.spend(1)
                yield element

        class Counted(cssselect2.ElementWrapper):  # type: ignore[misc]
            ancestors = property(lambda element: chain(element, "parent"))
            previous_siblings = property(lambda element: chain(element, "previous"))

        return Counted.from_html_root(root) if self.rules else None

    def styles(self, element: etree._Element, wrapper: Any) -> dict[str | None, Style]:
        """An element's own style under None, and those of its `before` and `after`."""
        matched = [(pseudo, own) for _, _, pseudo, own in self._matcher.match(wrapper)] if wrapper else []
        if inline := element.get("style"):
            if inline not in self._inline:
                self._count(inline)
                self._inline[inline] = _declarations(inline)
            matched.append((None, self._inline[inline]))
        found: dict[str | None, Style] = {None: {}}
        for importance in (0, 1):
            for pseudo, declared in matched:
                found.setdefault(pseudo, {}).update(declared[importance])
        return found


def _is_for_screens(media: str) -> bool:
    """For a desktop's screen, that is."""
    queries = media.lower().split(",")
    return any(
        not re.search(r"(?<!not )print|speech|max-(?:device-)?width|dark|not screen", x) for x in queries
    )


def _declarations(source: Any) -> tuple[Style, Style]:
    """The usual ones, and the important ones."""
    found: tuple[Style, Style] = ({}, {})
    for x in tinycss2.parse_blocks_contents(source, True, True):
        if x.type == "declaration" and x.lower_name in _PROPERTIES:
            name = x.lower_name.removesuffix("-line").removesuffix("-y").removesuffix("-type")
            text = (
                "".join(_strings(x.value))
                if name == "content"
                else tinycss2.serialize(x.value).strip().lower()
            )
            found[x.important][name] = text
    return found


def _strings(tokens: list[Any]) -> Iterator[str]:
    return (token.value for token in tokens if token.type == "string")


def points(length: str | None) -> float | None:
    found = _LENGTH.fullmatch(length.strip().lower()) if length else None
    return float(found[1]) * _POINTS[found[2]] if found else None


def is_gone(style: Style) -> bool:
    """Whether nothing in the element can be seen, whatever its children's styles."""
    is_placed = style.get("position") in {"absolute", "fixed", "relative"}
    shifts = ("left", "top", "right", "text-indent") if is_placed else ("text-indent",)
    room = (points(style.get(side)) for side in ("height", "width", "max-height", "max-width"))
    return (
        style.get("display") == "none"
        or style.get("mso-hide") == "all"
        or points(style.get("opacity")) == 0
        or "line-through" in style.get("text-decoration", "")
        or any((points(style.get(side)) or 0) < _OFF_THE_PAGE for side in shifts)
        or (style.get("overflow") in {"hidden", "clip"} and any(x is not None and x <= 1 for x in room))
        or bool(_NO_ROOM.fullmatch(style.get("clip-path") or style.get("clip", "")))
    )


def colour(written: str) -> str:
    """One spelling for white, and nothing for no colour at all."""
    written = written.strip().lower()
    return "white" if _WHITE.fullmatch(written) else "" if _CLEAR.fullmatch(written) else written
