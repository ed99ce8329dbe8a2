"""Finds CDC's and CMS's files in what was downloaded, and reads those that are code tables."""

import datetime
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from icd_model.codes.spelling import System, parse_code
from icd_model.codes.tabular_list import Instructions, tabular_list_in
from icd_model.errors import UserError
from icd_model.formats.io.archives import unpacked
from icd_model.formats.io.conversion import read_whole
from icd_model.formats.io.decoding import read_lines
from icd_model.formats.options import DEFAULT_READING

_ORDER_ROW = re.compile(r"\d{5} (\w{3,7}) +([01]) .{60} (.+)")
_CODES_ROW = re.compile(r"(?=[\w ]{7} \S)(\w{3,7}) +(\S.*)")
_ROOT = re.compile(r"<(ICD10(?:CM|PCS)\.\w+)")
_TABLES = ("ICD10CM.tabular", "order", "ICD10PCS.tabular", "codes")
"""Of several in one download, the first of these is read."""
_YEAR = re.compile(r"20\d\d")


class OfficialTable(NamedTuple):
    system: System
    rows: dict[str, str]
    synonyms: dict[str, tuple[str, ...]]
    instructions: Instructions | None
    year: int | None
    """The fiscal year."""


@contextmanager
def official_files(path: Path) -> Iterator[list[tuple[str, Path]]]:
    """The kind and the place of each one in a file, a folder or a zip: `order`, `codes`, or its XML root."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    with ExitStack() as stack:
        top = stack.enter_context(unpacked(path)) if path.suffix.lower() == ".zip" else path
        files = sorted(top.rglob("*")) if top.is_dir() else [top]
        yield [(kind, file) for file in files if (kind := _kind_of(file))]


def read_official_table(path: Path) -> OfficialTable | None:
    """None if there is none of their files there."""
    with official_files(path) as files:
        if not files:
            return None
        if not (tables := [(_TABLES.index(kind), file) for kind, file in files if kind in _TABLES]):
            raise UserError(f"{path.name} holds an index and no code table. Give it as --index.")
        rank, file = min(tables)
        year = int(found[0]) if (found := _YEAR.search(file.name)) else None
        if file.suffix.lower() == ".txt":
            return _fixed_width(file, _ORDER_ROW if _TABLES[rank] == "order" else _CODES_ROW, year)
        root = read_xml(file)
        year = int(found[0]) if (found := _YEAR.search(root.findtext("version", ""))) else year
        if root.tag == "ICD10PCS.tabular":
            return OfficialTable(System.PCS, dict(procedure_titles(root)), {}, None, year)
        listed = tabular_list_in(root)
        return OfficialTable(System.CM, listed.rows, listed.synonyms, listed.instructions, year)


def official_system(path: Path) -> System | None:
    table = read_official_table(path) if path.exists() else None
    return table.system if table else None


def fiscal_year(year: int) -> tuple[datetime.date, datetime.date]:
    return datetime.date(year - 1, 10, 1), datetime.date(year, 9, 30)


def read_xml(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(read_whole(path))
    except ElementTree.ParseError as error:
        raise UserError(
            f"{path.name}, line {error.position[0]}: the XML is damaged. Download it again."
        ) from None


def procedure_rows(tables: ElementTree.Element) -> Iterator[list[list[tuple[str, str]]]]:
    """Each row of the PCS tables as its seven axes, each with its characters and their labels."""
    for table in tables.iterfind("pcsTable"):
        for row in table.iterfind("pcsRow"):
            axes = (*table.iterfind("axis"), *row.iterfind("axis"))
            yield [[(x.get("code", ""), x.text or "") for x in axis.iterfind("label")] for axis in axes]


def procedure_titles(tables: ElementTree.Element) -> Iterator[tuple[str, str]]:
    """Every complete code, and every four-character group, with a description made of its labels."""
    for axes in procedure_rows(tables):
        for chosen in product(*axes):
            code, labels = "".join(x for x, _ in chosen), [label for _, label in chosen]
            group = f"{labels[2]} of {labels[3]}"
            rest = [x for x in labels[5:] if not x.startswith(("No ", "None"))]
            approach = [] if labels[4] == "None" else [labels[4] + " Approach" * (code[0] in "012347")]
            yield code[:4], group
            yield code, ", ".join([group, *rest, *approach])


def _kind_of(file: Path) -> str | None:
    if file.suffix.lower() not in {".xml", ".txt"} or not file.is_file():
        return None
    with file.open("rb") as content:
        start = content.read(2048).decode("latin-1").replace("\0", "").lstrip("\xef\xbb\xbf\xff\xfe")
    if file.suffix.lower() == ".xml":
        return root[1] if (root := _ROOT.search(start)) else None
    lines = [line for line in start.splitlines()[:-1] if line.strip()][:4] or [start]
    layouts = {"order": _ORDER_ROW, "codes": _CODES_ROW}
    found = next((name for name, row in layouts.items() if all(map(row.match, lines))), None)
    return found if found == "order" or all(x[1:2].isalnum() and not x[:7].isalpha() for x in lines) else None


def _fixed_width(file: Path, layout: re.Pattern[str], year: int | None) -> OfficialTable:
    rows = {}
    for number, line in enumerate(read_lines(file, DEFAULT_READING), 1):
        if row := layout.match(line):
            rows[row[1]] = row[layout.groups].strip()
        elif line.strip():
            raise UserError(
                f"{file.name}, line {number}: it lacks the official layout. Download the file again."
            )
    is_pcs = all(len(code) in {3, 7} for code in rows) and not all(parse_code(x, System.CM) for x in rows)
    system = System.PCS if is_pcs else System.CM
    spelled = {parse_code(code, system): text for code, text in rows.items() if len(code) > 3 or not is_pcs}
    return OfficialTable(system, {code: text for code, text in spelled.items() if code}, {}, None, year)
