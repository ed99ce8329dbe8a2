"""The official indexes, each entry as one wording: the whole path from its main term down."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from icd_model.codes.code_set import AlphabeticIndex
from icd_model.codes.spelling import System, parse_code
from icd_model.codes.tabular_list import wordings_of
from icd_model.errors import Option, UserError
from icd_model.formats.terminology.official import official_files, procedure_rows, procedure_titles, read_xml

type _Path = tuple[list[str], ...]
"""For each level, its title's alternatives."""

_CELLS = {
    "Neoplasm": ("malignant", "secondary malignant", "carcinoma in situ", "benign", "uncertain behavior", ""),
    "Substance": ("poisoning", "intentional poisoning self-harm", "poisoning assault",
                  "poisoning undetermined", "adverse effect", "underdosing"),
}  # fmt: skip
_ALTERNATIVES = 4
_GRAFTED = 12
"""The most entries below a cross-reference's target that are repeated under the term which refers to it."""
_NOT_WORDING = re.compile(
    r"\b(?:by (?:site|type|drug)(?: and type)?|specified(?: site| type)?(?: NEC)?|NEC)\b"
)
_BRACKETS = re.compile(r"\([^()]*\)")


def read_indexes(paths: Sequence[Path], system: System) -> AlphabeticIndex:
    roots: dict[str, list[Element]] = defaultdict(list)
    family = "ICD10PCS" if system is System.PCS else "ICD10CM"
    for path in paths:
        with official_files(path) as files:
            if not (own := [(kind, file) for kind, file in files if kind.startswith(family)]):
                raise UserError(
                    f"{path.name} holds no official index for the system {system}. Give ",
                    Option("index"),
                    " CDC's or CMS's XML files, or their zip.",
                )
            for kind, file in own:
                roots[kind.partition(".")[2]].append(read_xml(file))
    index = _procedures(roots) if system is System.PCS else _diagnoses(roots)
    return AlphabeticIndex(list(dict.fromkeys(index.entries)), sorted(set(index.equivalents)), index.titles)


def _diagnoses(roots: dict[str, list[Element]]) -> AlphabeticIndex:
    index, terms = AlphabeticIndex(), [x for root in roots["index"] for x in root.iterfind("letter/mainTerm")]
    main = {name.lower(): term for term in reversed(terms) for name in _names(term)}
    for root in roots["index"]:
        columns = _CELLS.get(root.findtext("indexHeading/head", ""), ())
        for term, path in _walk(root.findall("letter/mainTerm"), ()):
            found = [(term.findtext(tag, ""), path) for tag in ("code", "manif")]
            cells = zip(term.iterfind("cell"), columns, strict=False)
            found += [(cell.text or "", ([column], *path)) for cell, column in cells]
            if not columns and not found[0][0] and (see := term.findtext("see")):
                found += _referred(see, path, main)
            for written, own in found:
                if code := parse_code(written, System.CM):
                    index.entries.extend((code, wording) for wording in _wordings(own))
            if len(path) == 1:
                index.equivalents.extend(_equivalents(term, path[0]))
    for entry in (entry for root in roots["tabular"] for entry in root.iter("diag")):
        index.entries.extend((entry.findtext("name", ""), text) for text in wordings_of(entry)[1:])
    return index


def _walk(terms: Sequence[Element], above: _Path) -> Iterator[tuple[Element, _Path]]:
    for term in terms:
        optional = " ".join(x.text or "" for x in term.iterfind("title/nemod"))
        path = (*above, [f"{name} {optional}".strip() for name in _alternatives(term)])
        yield term, path
        yield from _walk(term.findall("term"), path)


def _alternatives(term: Element) -> list[str]:
    """After a title's comma stands another form of its word, or a qualifier: `Maldescent, testis`."""
    first, *others = _names(term)
    qualifiers = [name for name in others if name[:2].lower() != first[:2].lower()]
    return [" ".join([name, *qualifiers]) for name in (first, *others) if name not in qualifiers]


def _names(term: Element) -> list[str]:
    title = term.find("title")
    pieces = [] if title is None else [title.text or "", *(part.tail or "" for part in title)]
    return [" ".join(name.split()) for name in " ".join(pieces).split(",") if name.strip()] or [""]


def _wordings(path: _Path) -> Iterator[str]:
    """With the first alternative at every level, then with each other alternative in turn."""
    first = [names[0] for names in path]
    yield ", ".join(filter(None, first))
    for level, names in enumerate(path):
        for name in names[1:_ALTERNATIVES]:
            if name[:5].lower() != names[0][:5].lower():
                yield ", ".join(filter(None, [*first[:level], name, *first[level + 1 :]]))


def _referred(see: str, path: _Path, main: dict[str, Element]) -> list[tuple[str, _Path]]:
    first, *steps = [
        step for part in see.split(",") if (step := _NOT_WORDING.sub("", part).strip().lower())
    ] or [""]
    if (target := main.get(first)) is None:
        return []
    if first == "neoplasm":
        behaviours = (
            "malignant",
            "secondary",
            "in situ",
            "benign",
            "uncertain behavior",
            "unspecified behavior",
        )
        column = next((behaviours.index(step) for step in steps if step in behaviours), None)
        sites = [step for step in steps if step not in behaviours]
        site = _descend(target, sites) if sites and column is not None else None
        cells = [] if site is None else site.findall("cell")
        return [(cells[column].text or "", path)] if column is not None and column < len(cells) else []
    if (found := _descend(target, steps)) is None:
        return []
    below = list(_walk(found.findall("term"), path))
    grafted = [(term.findtext("code", ""), own) for term, own in below if len(below) <= _GRAFTED]
    return [(found.findtext("code", ""), path), *grafted]


def _descend(term: Element, steps: Sequence[str]) -> Element | None:
    for step in steps:
        own = (x for x in term.iterfind("term") if step in _plain_names(x))
        if (child := next(own, None)) is not None:
            term = child
        elif step not in _plain_names(term):
            return None
    return term


def _plain_names(term: Element) -> list[str]:
    return [_NOT_WORDING.sub("", name).strip().lower() for name in _names(term)]


def _equivalents(term: Element, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A kind of tumour stands for its behaviour, and a word that only refers to another for that one."""
    see = term.findtext("see") or term.findtext("seeAlso") or ""
    behaviour = re.match(r"Neoplasm,.*\b(malignant|benign|uncertain behavior)\b", see)
    meant = f"{behaviour[1]} neoplasm" if behaviour else (term.findtext("see") or "")
    for name in (_BRACKETS.sub("", name).strip().lower() for name in names):
        if name.isalpha() and (behaviour or (meant.isalpha() and meant != "condition")):
            yield name, meant.lower()


def _procedures(roots: dict[str, list[Element]]) -> AlphabeticIndex:
    index, parts = AlphabeticIndex(), defaultdict[str, list[str]](list)
    for terms in (
        x for root in roots["definitions"] for x in root.iterfind("section[@code='0']/axis[@pos='4']/terms")
    ):
        for title in terms.iterfind("title"):
            side = re.findall(r", (Left|Right|Bilateral)$", title.text or "")
            parts[title.text or ""] += [" ".join([x.text or "", *side]) for x in terms.iterfind("includes")]
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for root in roots["tabular"]:
        index.titles.update(procedure_titles(root))
        for axes in procedure_rows(root):
            table, operation = "".join(axis[0][0] for axis in axes[:3]), axes[2][0][1]
            for character, part in axes[3]:
                groups[table][table + character] = part
                index.entries.extend((table + character, f"{operation} {x}") for x in (part, *parts[part]))
    for root in roots["index"]:
        for term, path in _walk(root.findall("letter/mainTerm"), ()):
            for code in (
                x.text or ""
                for place in ("", "see/")
                for tag in ("code", "codes", "tab")
                for x in term.iterfind(place + tag)
            ):
                # A reference to a whole table leaves the body part to the text.
                targets = (
                    groups.get(code, {}) if len(code) == 3 else {code if len(code) == 7 else code[:4]: ""}
                )
                for target, part in targets.items():
                    index.entries.extend((target, f"{wording} {part}".strip()) for wording in _wordings(path))
            see, name = term.find("see"), " ".join(names[0] for names in path).strip()
            if (
                see is not None
                and name.isalpha()
                and (meant := (see.text or "").partition(",")[0].strip()).isalpha()
            ):
                index.equivalents.append((name.lower(), meant.lower()))
    return index
