"""Term dictionaries: a wording and its codes on each row."""

import re
from collections.abc import Iterator
from pathlib import Path

from icd_model.errors import UserError
from icd_model.formats.columns.cells import is_missing, value_of
from icd_model.formats.columns.codes import holds_codes, labels_in
from icd_model.formats.columns.names import CODE_FAMILIES, Role
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.tables import Table, open_tables
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.problems import BadRowError, Problems
from icd_model.records.documents import Term


def read_dictionary(
    path: Path, options: ReadOptions = DEFAULT_READING, account: InputAccount | None = None
) -> list[Term]:
    """Of the options, only the language and the encoding apply: the others describe the corpus."""
    with open_tables(
        [path], ReadOptions(language=options.language, encoding=options.encoding), account
    ) as tables:
        terms = list(dict.fromkeys(term for table in tables for term in _terms(table)))
    if not terms:
        raise UserError(f"{path.name} holds no terms with codes. Give it the columns DiagnosisText and Icd1.")
    return terms


def _terms(table: Table) -> Iterator[Term]:
    headerless = any(map(holds_codes, table.header))
    text, codes = _columns(table, headerless)
    with Problems() as problems:
        for number, cells in table.rows(with_header=headerless):
            cells = table.padded(cells)
            extra = len(cells) - len(table.header)
            if table.delimiter and any(cells[len(table.header) :]) and not holds_codes(cells[text + 1]):
                # As in French certificates, the wording may hold unquoted separators.
                cells[text : text + extra + 1] = [table.delimiter.join(cells[text : text + extra + 1])]
            try:
                found = tuple(dict.fromkeys(x.code for column in codes for x in labels_in(cells[column])))
                if found and is_missing(cells[text]) and not cells[text].strip().isalpha():
                    raise BadRowError("the term is empty. Fill it in, or delete the row.")
                if found:
                    yield Term(" ".join(repaired(value_of(cells, text)).split()), found)
                else:
                    table.account.leave_out("terms with no code", table.where(number))
            except BadRowError as problem:
                problems.add(table.where(number), problem)


def _columns(table: Table, headerless: bool) -> tuple[int, list[int]]:
    if (text := table.find("diagnosistext")) is not None:
        # CLEF's IcdC column is left: it is no part of what the term stands for.
        codes = [table.keys.index(key) for key in sorted(table.keys) if re.fullmatch(r"icd\d*", key)]
        if codes:
            return text, codes
    filled = [x for x, name in enumerate(table.header) if table.values(x) or (headerless and name)]
    if headerless:
        codes = [column for column in filled if holds_codes(table.header[column])]
    else:
        coded = [column for column in filled if table.has_codes(column)]
        codes = [x for x in table.with_role(*CODE_FAMILIES) if x in coded] or coded
    worded = [column for column in filled if column not in codes]
    named = [
        x for x in table.with_role(Role.DESCRIPTION, Role.TITLE, Role.TEXT, Role.DIAGNOSES) if x in worded
    ]
    if not codes or len(named or worded) != 1:
        raise table.unclear("needs one column of terms and one of codes", "Call them DiagnosisText and Icd1")
    return (named or worded)[0], codes
