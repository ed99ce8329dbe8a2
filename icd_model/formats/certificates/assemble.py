"""Death certificates, put together from their lines, gold and Ident rows."""

from collections.abc import Iterator, Sequence

from msgspec.structs import astuple, replace

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.certificates.rows import read_certificate_rows
from icd_model.formats.certificates.tables import CertificateTable, Part, Row, part_of
from icd_model.formats.columns.demographics import parse_year
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.spill import Spill
from icd_model.formats.io.tables import Table
from icd_model.formats.limits import checked_lines
from icd_model.formats.options import ReadOptions
from icd_model.records.documents import Document, Label, Line, with_codes


def read_certificates(
    tables: Sequence[Table], options: ReadOptions, account: InputAccount
) -> Iterator[Document]:
    """Gold with no table of lines gives certificates with no text, which serve for scoring."""
    if whole := [table for table in tables if part_of(table) is Part.ROWS]:
        if len(whole) < len(tables):
            raise UserError(
                f"{whole[0].name} has a row a certificate, and another table has not. Give them apart."
            )
        yield from read_certificate_rows(whole, options, account)
        return
    sources = [CertificateTable(table, part, options) for table in tables if (part := part_of(table))]
    has_lines = any(source.part is Part.LINES for source in sources)
    with Spill(Row) as lines, Spill(Row) as gold, Spill(Row) as ident:
        spills = {Part.LINES: lines, Part.GOLD: gold, Part.IDENT: ident}
        for index, source in enumerate(sources):
            if source.part is Part.GOLD and options.ignore_labels:
                source.table.set_aside("labels")
            else:
                spills[source.part].extend(source.rows(index))
        for key, rows in (lines if has_lines else gold).groups():
            joined = [*rows, *(gold.take(key) if has_lines else ()), *ident.take(key)]
            years = dict.fromkeys(parse_year(row.written.date) for row in rows)
            if len(years.keys() - {None}) < 2:
                yield _certificate(key, joined, sources, options)
            else:
                # Some offices number their certificates afresh each year.
                for year in years:
                    own = [row for row in joined if parse_year(row.written.date) == year]
                    yield _certificate(f"{key}/{year}", own, sources, options)
        for what, spill in (("gold rows", gold), ("Ident rows", ident)) if has_lines else ():
            for _, rows in spill.groups():
                for row in rows:
                    account.leave_out(
                        f"{what} of certificates with no lines", sources[row.table].table.where(row.number)
                    )


def _certificate(
    key: str, rows: list[Row], sources: list[CertificateTable], options: ReadOptions
) -> Document:
    lines: dict[int, Line] = {}
    texts: dict[int, str] = {}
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
            lines[row.line], texts[row.line] = source.line(row), source.text(row)
        elif source.is_iris or source.text(row).strip() not in {"", texts[row.line].strip()}:
            where = source.table.where(row.number)
            raise UserError(
                f"{where}: an earlier row has this certificate and line number. Change one of them."
            )
    lines = {line.number: line for line in with_codes(lines.values(), aligned)}
    first = sources[rows[0].table]
    if is_coded and first.is_iris and not any(row.is_final for row in rows):
        lines = {
            number: line if line.codes else replace(line, pending=True) for number, line in lines.items()
        }
    where = first.table.where(rows[0].number)
    # Every row of a certificate repeats its details, which must be counted once.
    written = {(row.table, *astuple(row.written)): row for row in rows}.values()
    details = [
        sources[x.table].conventions.read(x.written, sources[x.table].table.where(x.number)) for x in written
    ]
    sex, age, _, year = (next((x for x in own if x is not None), None) for own in zip(*details, strict=True))
    known = {label.code for label in aligned}
    return Document(
        key,
        "\n".join(line.text for line in lines.values()),
        checked_lines(tuple(lines.values()), where),
        sex=sex,
        age=age,
        year=year,
        labels=(*aligned, *(x for x in raw if x.code not in known))
        if is_coded and not options.ignore_labels
        else None,
        primary_cause=next((row.primary_cause for row in rows if row.primary_cause), None),
        converted=any(line.text != texts[number] for number, line in lines.items()),
        circumstances=next((row.circumstances for row in rows if row.circumstances), None),
    )
