"""The parts of a DOCX, read within the document's limits."""

import io
import posixpath
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from icd_model.formats import limits
from icd_model.formats.io.archives import check_members, damaged

type Element = etree._Element

_DOCTYPE = re.compile(rb"<\0?!\0?D\0?O\0?C")


class Link(NamedTuple):
    kind: str
    """The last word of its type, such as `image`."""
    path: str


class Package:
    def __init__(self, content: bytes, name: str, budget: limits.Budget) -> None:
        self._name, self._budget = name, budget
        self._archive = ZipFile(io.BytesIO(content))
        members = check_members(self._archive, name, len(content))
        self._members = {member.filename.replace("\\", "/").lower(): member for member in members}

    def __contains__(self, path: str) -> bool:
        return path.lower() in self._members

    def picture(self, path: str) -> bytes:
        if (member := self._members.get(path.lower())) and member.file_size > limits.FILE_BYTES:
            raise limits.too_large(self._name)
        return self._archive.read(member) if member else b""

    def markup(self, path: str) -> bytes:
        if not (member := self._members.get(path.lower())):
            raise damaged(self._name)
        self._budget.unpack(member.file_size)
        return self._archive.read(member)

    def tree(self, path: str) -> Element:
        return parsed(self.markup(path), self._name, self._budget)

    def links(self, path: str) -> dict[str, Link]:
        """Those of a part, by their ids. A link to anything outside the file leads nowhere."""
        folder, name = posixpath.split(path)
        if (own := posixpath.join(folder, "_rels", f"{name}.rels")) not in self:
            return {}
        return {
            x.get("Id", ""): Link(
                x.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, unquote(x.get("Target", ""))))[1:],
            )
            for x in self.tree(own)
        }


def parsed(part: bytes, name: str, budget: limits.Budget) -> Element:
    budget.parse(part.count(b"<") - part.count(b"</") + part.count(b"="))
    if _DOCTYPE.search(part, 0, 4096):
        raise damaged(name)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(part, parser)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
            raise limits.too_deep(name) if "depth" in str(error) else limits.too_long(name) from None
        raise damaged(name) from None


def name_of(element: Element) -> str:
    """Less its namespace, which differs between Word's two dialects."""
    return _local(str(element.tag))


@lru_cache(maxsize=4096)
def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def value(element: Element | None, name: str = "val") -> str:
    """An attribute in any namespace, or nothing."""
    for key, found in element.items() if element is not None else ():
        if _local(key) == name:
            return found
    return ""


def number(element: Element | None, name: str = "val", default: int = 0) -> int:
    written = value(element, name)
    return int(written) if len(written) < 12 and written.isdecimal() else default


def is_on(element: Element | None) -> bool:
    return element is not None and value(element) not in {"0", "false", "off"}
