"""A row a certificate: the user's own with its codes filled in, or else that of WHO's DORIS."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from icd_model.errors import UserError
from icd_model.formats.columns.certificate_codes import is_icd_11
from icd_model.formats.columns.certificate_names import (
    ADDED,
    AGES,
    DORIS_LINES,
    KEYS,
    UNDERLYING_CAUSES,
    line_column,
)
from icd_model.formats.columns.circumstances import who_cells
from icd_model.formats.columns.guards import marked
from icd_model.formats.columns.names import Role, name_key, role_of
from icd_model.formats.export.certificates import codes_by_line, is_unchanged
from icd_model.formats.export.options import Coded, ExportOptions, spelled, status_of, uncoded_words
from icd_model.records.documents import Document
from icd_model.records.results import RankedCode, Result, cause_of

_DORIS = (
    *("CertificateKey", "Year", "Sex", "Age"),
    *(
        f"{x}{line}"
        for line in DORIS_LINES.values()
        for x in ("CauseOfDeathText", "CauseOfDeath", "Interval")
    ),
)
_VERSION = {"icdversion": "ICD10", "icdminorversion": ""}


class _Layout:
    """The header for certificates that came with these columns."""

    def __init__(self, own: tuple[str, ...]) -> None:
        keys = {name_key(name): name for name in own}
        found = {name: column for key, name in keys.items() if (column := line_column(key))}
        self.codes = {x.line: name for name, x in found.items() if x.content == "codes"}
        self.uris = [name for name, x in found.items() if x.content == "uri"]
        self.uris += [name for key, name in keys.items() if key == "underlyingcauseofdeathuri"]
        self.version = {keys[key]: cell for key, cell in _VERSION.items() if key in keys}
        is_whos = (
            self.uris or self.version or any(x.startswith(("causeofdeathcode", "estimatedage")) for x in keys)
        )
        for line in {x.line for x in found.values()} - set(self.codes):
            added = f"CauseOfDeath{'Code' * bool(is_whos)}{DORIS_LINES[min(line, 6)]}"
            self.codes[line] = self.codes.get(min(line, 6)) or added
        self.cause = next((keys[key] for key in UNDERLYING_CAUSES if key in keys), "UnderlyingCauseOfDeath")
        self.given_cause = f"{self.cause} (input)"
        has_id = keys.keys() & set(KEYS) or any(role_of(name) is Role.ID for name in own)
        ages = [keys[x] for x in ("age", *AGES) if x in keys] + [x for x in own if role_of(x) is Role.AGE]
        self.age = next(iter(ages), "Age")
        names = [*["CertificateKey"] * (not has_id), *own, self.age]
        names += [name for _, name in sorted(self.codes.items())]
        names += [self.cause, *[self.given_cause] * (self.cause in own), *ADDED]
        self.header = list(dict.fromkeys(names))


_layout = lru_cache(maxsize=16)(_Layout)


def doris_rows(coded: Coded, options: ExportOptions) -> Iterator[Sequence[str]]:
    header: list[str] = []
    for document, results in coded:
        is_row = any(map(_names_a_line, document.cells))
        given = document.cells if is_row else _as_doris(document) | document.cells
        layout = _layout(tuple(given))
        if not header:
            yield (header := layout.header)
        elif layout.header is not header and not set(layout.header) <= set(header):
            raise UserError(
                f"Certificate {document.id} has columns that the first lacks. Code the files apart."
            )
        cause = cause_of(results)
        cells = {"CertificateKey": document.id, layout.given_cause: given.get(layout.cause, "")} | given
        # The date of birth was dropped on reading, so the age must come back in its place.
        cells[layout.age] = cells.get(layout.age, "").strip() or _duration(document.age)
        cells |= layout.version | {x: "" for x in layout.uris if is_icd_11(cells[x])}
        cells |= _code_cells(document, results, layout, given, options)
        cells[layout.cause] = spelled(cause.code, options) if cause else ""
        added = (f"{cause.score:.4f}", cause.reason) if cause else ("", "")
        cells |= zip(ADDED, (*added, uncoded_words(document, results), status_of(results)), strict=True)
        yield [cells.get(name, "") for name in header]


def guarded_doris_rows(coded: Coded, options: ExportOptions) -> Iterator[Sequence[str]]:
    """People correct this CSV in a spreadsheet. Its score is the one cell that is meant as a number."""
    score = None
    for row in doris_rows(coded, options):
        score = row.index(ADDED[0]) if score is None else score
        yield [cell if column == score else marked(cell) for column, cell in enumerate(row)]


@lru_cache(maxsize=1024)
def _names_a_line(name: str) -> bool:
    return line_column(name_key(name)) is not None


def _code_cells(
    document: Document,
    results: Sequence[Result],
    layout: _Layout,
    given: dict[str, str],
    options: ExportOptions,
) -> dict[str, str]:
    by_line, changed = codes_by_line(document, results), set()
    by_column: dict[str, list[RankedCode]] = {}
    for line in document.lines:
        name = layout.codes.get(line.number) or layout.codes.get(max(1, min(line.number, 6)), "")
        by_column.setdefault(name, []).extend(by_line[line.number])
        if not is_unchanged(line, by_line[line.number]) or not given.get(name):
            changed.add(name)
    return {name: _joined(name, by_column[name], options) for name in changed}


def _joined(column: str, codes: Sequence[RankedCode], options: ExportOptions) -> str:
    """Brazil and Peru pad a code to four characters."""
    key, padded = column.lower(), [code.code.replace(".", "").ljust(4, "X") for code in codes]
    if key.startswith("linha"):
        return "".join(f"*{code}" for code in padded)
    return ",".join(padded if "cie" in key else (spelled(code.code, options) for code in codes))


def _as_doris(document: Document) -> dict[str, str]:
    cells = dict.fromkeys(_DORIS, "") | {
        "CertificateKey": document.id,
        "Year": str(document.year or ""),
        "Sex": {"male": "1", "female": "2", None: "9"}[document.sex],
        "Age": _duration(document.age),
        **who_cells(document.circumstances),
        "UnderlyingCauseOfDeath": document.primary_cause or "",
    }
    for line in document.lines:
        letter = DORIS_LINES[max(1, min(line.number, 6))]
        for name, cell in ((f"CauseOfDeathText{letter}", line.text), (f"Interval{letter}", line.interval)):
            cells[name] = ", ".join(filter(None, (cells[name], cell)))
    return cells


def _duration(age: float | None) -> str:
    if age is None:
        return ""
    return f"P{int(age)}Y" if age >= 1 or not age else f"P{round(age * 365.25)}D"
