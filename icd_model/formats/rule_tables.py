"""Local rules as a table, whose columns are named as the options of `coder rule` are."""

from collections.abc import Iterable
from pathlib import Path

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.columns.cells import unguarded, value_of
from icd_model.formats.export.options import ExportOptions
from icd_model.formats.export.rows import Row
from icd_model.formats.export.spreadsheets import write_csv_table
from icd_model.formats.export.writers import write_whole
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.tables import open_tables
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.formats.reports.tables import fitted
from icd_model.records.local_rules import LocalRule, rule_from

COLUMNS = ["term", "code", "never", "replace"]


def read_rules(path: Path, system: System, language: str | None) -> list[LocalRule]:
    rules = []
    with (
        open_tables(
            [path], ReadOptions(language=language, id_column="never", text_column="replace")
        ) as tables,
        Problems() as problems,
    ):
        if not tables:
            raise UserError(f"{path.name} is empty. Its header needs some of: {', '.join(COLUMNS)}.")
        for table in tables:
            columns = [table.find(name) for name in COLUMNS]
            if not any(map(table.has, ("term", "never", "replace"))):
                raise UserError(f"{table.name} has no rules. Its header needs some of: {', '.join(COLUMNS)}.")
            for number, cells in table.rows():
                try:
                    cells = fitted(table, table.padded(cells), -1)
                    parts = ("" if x is None else unguarded(repaired(value_of(cells, x))) for x in columns)
                    rules.append(rule_from(system, table.where(number), *parts))
                except BadRowError as problem:
                    problems.add(table.where(number), problem)
    return rules


def write_rules(rules: Iterable[LocalRule], out: Path, language: str) -> None:
    if out.suffix.lower() != ".csv":
        raise UserError(f"Rules are written as CSV. End {out.name} in .csv.")
    rows: list[Row] = [
        [
            x.words,
            "ignore" if x.action == "ignore" else x.code,
            *(x.old * (x.action == y) for y in COLUMNS[2:]),
        ]
        for x in rules
    ]
    write_whole(
        out, lambda path: write_csv_table(COLUMNS, iter(rows), path, ExportOptions(language=language))
    )
