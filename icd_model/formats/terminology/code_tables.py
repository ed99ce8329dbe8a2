"""A code set from a user's table, or from one of the English tables that are installed."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import msgspec
from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet, build_code_set
from icd_model.codes.spelling import System, parse_code
from icd_model.codes.tabular_list import installed_tabular_list
from icd_model.errors import Option, UserError
from icd_model.formats.columns.codes import evident_system, is_code
from icd_model.formats.columns.names import Role, role_of
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.tables import Table, open_tables
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.terminology.conversions import read_conversions
from icd_model.formats.terminology.indexes import read_indexes
from icd_model.formats.terminology.installed import INSTALLED_SYSTEMS, read_installed_table
from icd_model.formats.terminology.official import (
    OfficialTable,
    fiscal_year,
    official_system,
    read_official_table,
)
from icd_model.languages.folding import fold
from icd_model.languages.language import load_language

_GROUP = re.compile(
    r"\(?[a-z]\d\w(\.\d)?\s*[-–—]\s*[a-z]\d\w(\.\d)?\)?|((cap|chap|класс|глава)\w*\.?\s*)?([ivx]+|\d\d?)\.?(\s.*)?"
)


def system_of(source: str, given: System | None) -> System:
    """The system that the user gave, which an installed table makes unnecessary."""
    if source == "icd10pcs":
        raise UserError(
            "No package holds ICD-10-PCS. Download its order file or its XML tables from CMS "
            "(cms.gov/medicare/coding-billing/icd-10-codes), and give the zip as ",
            Option("codes"),
            ".",
        )
    own = INSTALLED_SYSTEMS.get(source) or (None if given else official_system(Path(source)))
    if own and given and own is not given:
        raise UserError(
            f"The table {source} is of the system {own}. Leave out ",
            Option("system"),
            ", or give another table.",
        )
    if not (system := given or own):
        raise UserError("The code table's system is not known. Give ", Option("system"), " cm, pcs or who.")
    return system


def language_of(source: str, given: str | None) -> str:
    """The language that the user gave, or that of an installed table."""
    if not given and source not in {*INSTALLED_SYSTEMS, "icd10pcs"} and not official_system(Path(source)):
        raise UserError(
            "The texts' language is not known. Give ",
            Option("language"),
            ", such as es, en, fr, it, hu or ru.",
        )
    return given or "en"


def read_code_table(
    source: str,
    system: System | None,
    options: ReadOptions = DEFAULT_READING,
    account: InputAccount | None = None,
    indexes: Sequence[Path] = (),
    conversions: Path | None = None,
) -> CodeSet:
    """Of the options, only the language and the encoding apply: the others describe the corpus."""
    system = system_of(source, system)
    if source in INSTALLED_SYSTEMS:
        code_set = read_installed_table(source)
    elif official := read_official_table(Path(source)):
        code_set = _official(Path(source), official, system)
    else:
        code_set = _own_table(Path(source), system, options, account)
    if indexes:
        code_set = replace(code_set, index=read_indexes(indexes, system))
    if conversions:
        code_set = replace(code_set, conversions=read_conversions(conversions, code_set, account))
    return code_set


def _official(path: Path, table: OfficialTable, system: System) -> CodeSet:
    if table.system is not system:
        raise UserError(f"{path.name} is a table of the system {table.system}. Check ", Option("system"), ".")
    code_set = build_code_set(system, _edition(path, table.rows), table.rows, table.synonyms)
    notes = (
        {}
        if system is System.PCS
        else (table.instructions or installed_tabular_list().instructions)._asdict()
    )
    return replace(code_set, **notes, valid=fiscal_year(table.year) if table.year else None)


def _edition(path: Path, content: object) -> str:
    return f"{path.stem}-{hashlib.sha256(msgspec.json.encode(content, order='sorted')).hexdigest()[:8]}"


def _own_table(path: Path, system: System, options: ReadOptions, account: InputAccount | None) -> CodeSet:
    wordings: dict[str, list[str]] = {}
    with open_tables(
        [path], ReadOptions(language=options.language, encoding=options.encoding), account
    ) as tables:
        for table in tables:
            if not (entries := _entries(table, system, options.language)):
                table.set_aside(f"no {system} codes with descriptions")
            for code, wording in entries:
                if wording not in (known := wordings.setdefault(code, [])) and wording:
                    known.append(wording)
    if not any(wordings.values()):
        raise UserError(
            f"{path.name} has no {system} codes with descriptions. Check ",
            Option("system"),
            ", and give a column of each.",
        )
    descriptions = {code: known[0] if known else "" for code, known in wordings.items()}
    synonyms = {code: tuple(known[1:]) for code, known in wordings.items() if len(known) > 1}
    code_set = build_code_set(system, _edition(path, wordings), descriptions, synonyms)
    return (
        replace(code_set, **installed_tabular_list().instructions._asdict())
        if system is System.CM
        else code_set
    )


def _entries(table: Table, system: System, language: str | None) -> list[tuple[str, str]]:
    """Nothing, if the table is not mainly of this system's codes."""
    rows = [(number, table.padded(cells)) for number, cells in table.rows(with_header=True)]
    spread = [cells for _, cells in rows[:: len(rows) // 500 + 1]]
    columns = range(len(table.header))
    # A column of parents has codes too, but fewer distinct ones; one of row numbers has no letters.
    code = max(columns, key=lambda column: len({row[column] for row in spread if _fits(row[column], system)}))
    has_header = not is_code(table.header[code]) and not _GROUP.fullmatch(fold(table.header[code]))
    worded = [x for x in columns if x != code and any(_is_wording(row[x]) for row in spread[has_header:])]
    if not worded:
        return []
    wording = _description_column(table, [x for x in worded if x > code] or worded, has_header, language)
    is_last = wording == len(table.header) - 1 and table.delimiter in {",", ";"}
    entries, skipped, foreign = [], [], 0
    for number, cells in rows[has_header:]:
        written = cells[code].strip()
        if (parsed := parse_code(written, system)) and is_code(written):
            text = (table.delimiter or "").join(cells[wording:]) if is_last else cells[wording]
            entries.append((parsed, " ".join(normalize("NFC", repaired(text)).split()).rstrip(",;")))
            foreign += system is System.PCS and evident_system(written) is System.CM
        elif written and not _GROUP.fullmatch(fold(written)):
            skipped.append(number)
    if len(skipped) + 2 * foreign > len(entries):
        return []
    for number in skipped:
        table.account.leave_out("rows of the code table with no code", table.where(number))
    return entries


def _description_column(table: Table, worded: list[int], has_header: bool, language: str | None) -> int:
    if not has_header:
        # CodiEsp's tables: code, Spanish, English.
        return worded[1] if language == "en" and len(worded) == 2 else worded[0]
    names = {language, *fold(load_language(language or "").names).split()}
    in_language = [x for x in worded if names & set(re.findall(r"[^\W_]+", fold(table.header[x])))]
    named = [x for x in worded if role_of(table.header[x]) in {Role.DESCRIPTION, Role.TITLE, Role.TEXT}]
    return max(in_language or named or worded[:1], key=lambda column: sum(map(len, table.values(column))))


def _fits(cell: str, system: System) -> bool:
    return is_code(cell) and parse_code(cell, system) is not None and not re.fullmatch(r"[1-9]\d*", cell)


def _is_wording(cell: str) -> bool:
    return re.search(r"[^\W\d]{3}", cell) is not None and not is_code(cell)
