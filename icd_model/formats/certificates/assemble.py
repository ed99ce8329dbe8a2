"""Death certificates, put together from their lines, gold and Ident rows."""

import logging
from collections.abc import Iterator, Sequence

from icd_model.codes.spelling import System
from icd_model.documents import Document, Label, Line
from icd_model.errors import UserError
from icd_model.formats.certificates.tables import CertificateTable, Part, Row, part_of
from icd_model.formats.columns.demographics import Conventions, parse_age, parse_year
from icd_model.formats.io.spill import Spill
from icd_model.formats.io.tables import Table
from icd_model.formats.limits import checked_text
from icd_model.formats.options import ReadOptions

log = logging.getLogger(__name__)


def read_certificates(tables: Sequence[Table], options: ReadOptions) -> Iterator[Document]:
    """Gold with no table of lines gives certificates with no text, which serve for scoring."""
    sources = [CertificateTable(table, part) for table in tables if (part := part_of(table))]
    has_lines = any(source.part is Part.LINES for source in sources)
    conventions = Conventions(options.language)
    with Spill(Row) as lines, Spill(Row) as gold, Spill(Row) as ident:
        spills = {Part.LINES: lines, Part.GOLD: gold, Part.IDENT: ident}
        for index, source in enumerate(sources):
            if source.part is not Part.GOLD or not options.ignore_labels:
                spills[source.part].extend(source.rows(index, options, conventions))
        for key, rows in (lines if has_lines else gold).groups():
            joined = [*rows, *(gold.take(key) if has_lines else ()), *ident.take(key)]
            years = dict.fromkeys(parse_year(row.year) for row in rows)
            if len(years.keys() - {None}) < 2:
                yield _certificate(key, joined, sources, conventions)
            else:
                # Some offices number their certificates afresh each year.
                for year in years:
                    own = [row for row in joined if parse_year(row.year) == year]
                    yield _certificate(f"{key}/{year}", own, sources, conventions)
        if has_lines and len(gold):
            log.warning("%d gold rows are for certificates that have no text, and were left out.", len(gold))


def _certificate(
    key: str, rows: list[Row], sources: list[CertificateTable], conventions: Conventions
) -> Document:
    lines: dict[int, Line] = {}
    aligned: list[Label] = []
    raw: list[Label] = []
    # In CLEF's gold a certificate with no code was coded too. In Iris it is still waiting.
    is_coded = False
    for row in rows:
        source = sources[row.table]
        is_coded |= bool(row.codes) or (source.has_codes and not source.is_iris)
        if source.part is not Part.LINES:
            raw += [Label(code, System.WHO, (), None, row.standard_text) for code in row.codes]
            continue
        aligned += [Label(code, System.WHO, (), row.line, row.standard_text) for code in row.codes]
        if row.line not in lines:
            lines[row.line] = source.line(row)
        elif source.is_iris or source.text(row).strip() not in {"", lines[row.line].text.strip()}:
            where = source.table.where(row.number)
            raise UserError(
                f"{where}: an earlier row has this certificate and line number. Change one of them."
            )
    text = "\n".join(line.text for line in lines.values())
    return Document(
        key,
        checked_text(text, sources[rows[0].table].table.where(rows[0].number)),
        tuple(lines.values()),
        sex=next((sex for row in rows if (sex := conventions.sex(row.sex))), None),
        age=next((age for row in rows if (age := parse_age(row.age)) is not None), None),
        year=next((year for row in rows if (year := parse_year(row.year))), None),
        labels=tuple(aligned or raw) if is_coded else None,
        primary_cause=next((row.primary_cause for row in rows if row.primary_cause), None),
    )
