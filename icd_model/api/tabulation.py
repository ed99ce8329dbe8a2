"""Counting deaths, which needs no model."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from icd_model.api.arguments import Location, Reading, read_options
from icd_model.api.substances import naming_for
from icd_model.errors import Option, UserError
from icd_model.formats.deaths import Death, read_deaths
from icd_model.formats.export.options import ExportOptions
from icd_model.formats.export.spreadsheets import write_csv_table, write_xlsx_table
from icd_model.formats.export.writers import write_whole
from icd_model.records.documents import Document
from icd_model.records.results import Result
from icd_model.tabulation.cause_lists import SUBSTANCES, read_list
from icd_model.tabulation.counts import DIMENSIONS, Classification, Rows
from icd_model.tabulation.substances import Substances
from icd_model.tabulation.tables import Tabulation, comparison_table, count_table

type Deaths = Location | Iterable[Result | Document | Death]


def tabulate(
    run: Deaths,
    out: Location | None = None,
    *,
    list: Location = "chapters",
    by: str | Sequence[str] = (),
    against: Deaths | None = None,
    hide_below: int = 0,
    language: str | None = None,
    **reading: Unpack[Reading],
) -> Tabulation:
    """Deaths by underlying cause, or with `against` their comparability ratios, also written to `out`.

    The list "substances" counts drug deaths by substance.

    A run is results, certificates that have their causes, or a file of either.
    """
    names = [
        *dict.fromkeys(x.strip().lower() for x in (by.split(",") if isinstance(by, str) else by) if x.strip())
    ]
    if not set(names) <= DIMENSIONS.keys():
        raise UserError(Option("by"), " takes sex, age and year, with commas between them.")
    sources = [Path(x) if isinstance(x, str | os.PathLike) else x for x in (run, against) if x is not None]
    if out is not None:
        _check_out(Path(out), [*sources, Path(list)])
    options = read_options(reading, language)
    groups = read_list(os.fspath(list), options)
    runs = [read_deaths(source, options) for source in sources]
    rows: Rows[Any] = Classification(groups)
    if list == SUBSTANCES:
        rows = Substances(groups, chain(*runs), naming_for(runs[0], options.language))
    if against is None:
        table = count_table(runs[0], rows, names, hide_below)
    else:
        table = comparison_table(runs[0], runs[1], rows, names, hide_below)
    if out is not None:
        as_csv = partial(write_csv_table, options=ExportOptions(language=options.language or "en"))
        write = partial(write_xlsx_table, title="Deaths") if Path(out).suffix.lower() == ".xlsx" else as_csv
        write_whole(Path(out), partial(write, table.header, iter(table.rows)))
    return table


def _check_out(out: Path, sources: Iterable[object]) -> None:
    if out.suffix.lower() not in {".csv", ".xlsx"}:
        raise UserError(f"The format of {out.name} is not known. End it in .csv or .xlsx.")
    if out.exists() and any(isinstance(x, Path) and x.exists() and out.samefile(x) for x in sources):
        raise UserError(f"{out} is an input. Give ", Option("out"), " another name.")
