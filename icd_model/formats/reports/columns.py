"""Which columns of a table hold the id, the text and the codes, and what becomes of the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.errors import Option, UserError
from icd_model.formats.columns.cells import column_letter
from icd_model.formats.columns.codes import is_surely_coded
from icd_model.formats.columns.names import (
    CODE_FAMILIES,
    Role,
    is_administrative,
    is_personal,
    names_a_chart,
    names_a_cover,
    names_a_section,
    names_the_principal,
    role_of,
)
from icd_model.formats.columns.prose import is_sentence
from icd_model.formats.io.tables import Table
from icd_model.formats.options import ReadOptions

_IDS = (Role.ID, Role.STAY, Role.PATIENT)
_SENTENCE_WORDS = 4
_ALSO_OTHER_THINGS = re.compile(
    r"ingreso|admission|estancia|stay|ricovero|sejour|(n|no|num|numero)?(de)?visita?(no|nr|num|number)?"
)
"""These name a stay's id in one hospital, and its day, its kind, its length or its turn in another."""
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d")


@dataclass(frozen=True)
class Layout:
    identity: int | None
    """None if the rows can only be counted."""
    stay: int | None
    patient: int | None
    texts: list[int]
    kind: int | None
    codes: dict[int, System | None]
    details: list[int | None]
    """The columns of `Written`."""
    carried: list[int]
    principal: int | None
    """The column of the principal diagnosis."""
    unread: list[int]
    """The columns that are neither coded nor read as labels."""


def options_for(table: Table, tables: Sequence[Table], options: ReadOptions) -> ReadOptions:
    """A column that the user named for one table need not be in the others, whose own are recognised."""
    named = {"id_column": options.id_column, "text_column": options.text_column}
    elsewhere = [
        option
        for option, name in named.items()
        if name and None in table.all_meant_by(name) and any(None not in x.all_meant_by(name) for x in tables)
    ]
    return replace(options, **dict.fromkeys(elsewhere))


def layout_of(table: Table, options: ReadOptions) -> Layout:
    """Also enters every column in the account."""
    if not (texts := text_columns(table, options)):
        raise table.unclear("has no known text column", "Name it with ", Option("text_column"))
    if any(_repeats(table, x) for x in texts) and any(_repeats(table, x) for x in table.with_role(*_IDS)):
        raise UserError(f"{table.name} has tables side by side. Put each on a sheet or in a file of its own.")
    identity = id_column(table, options, texts)
    if identity is not None and _lists_fields(table, identity):
        raise UserError(
            f"{table.name} lists its fields down a column. Give each report a row, below a header."
        )
    stay = _stay_column(table, options, identity)
    codes = {
        x: system for x, system in code_columns(table, options).items() if x not in {*texts, identity, stay}
    }
    # Of admission and discharge, the report belongs to the discharge, which comes last.
    dates = table.with_role(Role.DATE)[::-1] + table.with_role(Role.YEAR)
    details = [
        _first([column for column in own if column not in texts])
        for own in (table.with_role(Role.SEX), table.with_role(Role.AGE), dates, table.with_role(Role.BIRTH))
    ]
    uses = dict(zip(details, ("sex", "age", "date", "birth date, for the age only"), strict=True))
    uses |= {stay: "stay", identity: "id"}
    uses.update(dict.fromkeys(texts, "text"))
    if not options.ignore_labels:
        uses |= dict.fromkeys(codes, "codes")
    dropped = [x for x in range(len(table.header)) if _holds_names(table, x) or table.roles[x] is Role.BIRTH]
    taken = {identity, *texts, *codes, *dropped}
    # With no header, nothing shows which columns are personal.
    carried = [x for x, name in enumerate(table.header) if name and x not in taken and not table.is_headless]
    others = dict.fromkeys(carried, "kept for export") | dict.fromkeys(dropped, "personal, dropped")
    table.account_for(
        {x: use for x, use in uses.items() if x is not None}, others | dict.fromkeys(codes, "codes")
    )
    patient = _first([column for column in table.with_role(Role.PATIENT) if column not in texts])
    principal = _first(
        [x for x in codes if codes[x] is not System.PCS and names_the_principal(table.names[x])]
    )
    kind = _first([x for x in table.with_role(Role.KIND) if x not in texts])
    unread = [x for x, name in enumerate(table.names) if name and x not in {*texts, *codes, identity}]
    return Layout(identity, stay, patient, texts, kind, codes, details, carried, principal, unread)


def text_columns(table: Table, options: ReadOptions) -> list[int]:
    """Every column of prose, in order."""
    if options.text_column:
        return table.all_named(options.text_column, "text_column")
    given = {table.meant_by(name) for name in (options.id_column, options.stay_column) if name} - {None}
    free = [x for x in range(len(table.header)) if x not in given and not is_personal(table.names[x])]
    named = _named_texts(table, free)
    if not (named or given or table.with_role(*_IDS)):
        return []  # Nothing shows that the first row is a header.
    unknown = [
        x for x in free if table.roles[x] is None and table.names[x] and not is_administrative(table.names[x])
    ]
    found = [x for x in named if table.values(x)]
    found += [
        x for x in unknown if names_a_section(table.names[x]) and table.values(x) and _is_wording(table, x)
    ]
    found += [x for x in unknown if x not in found and _is_prose(table, x, _SENTENCE_WORDS if found else 2)]
    # Sentences are a report's, whatever stands above them.
    found += [x for x in free if x not in found and _holds_sentences(table, x)]
    return sorted(found) or named[:1] or [x for x in table.with_role(Role.TEXT) if x in free][:1]


def has_text(table: Table, options: ReadOptions) -> bool:
    """A `description` column makes no corpus of a table: label files and code tables have one too."""
    if options.text_column:
        # Any table has a column B, so a letter counts only where there are words.
        is_named = table.has(options.text_column) or all(map(table.has, options.text_column.split(",")))
        meant = [x for x in table.all_meant_by(options.text_column) if x is not None]
        is_worded = any(table.values(x) and _is_wording(table, x) for x in meant)
        return is_named or (is_worded and not names_a_cover(table.title or ""))
    roles = {table.roles[column] for column in text_columns(table, options)}
    return bool(roles & {Role.TEXT, Role.NOTE}) or (bool(roles) and not code_columns(table, options))


def id_column(table: Table, options: ReadOptions, texts: Sequence[int] = ()) -> int | None:
    if options.id_column:
        return table.named(options.id_column, "id_column")
    if table.is_headless:
        others = [
            x for x in range(len(table.header)) if x not in texts and x not in code_columns(table, options)
        ]
        if (numbered := [x for x in others if _holds_ids(table, x)])[:1] in ([], [0]):
            return _first(numbered)
    found = [column for column, key in enumerate(table.keys) if key == "id"]
    # `Informe` beside `Texto` is the report's number.
    numbers = [column for column in table.with_role(Role.TEXT) if not _is_wording(table, column)]
    stays = (
        [table.named(options.stay_column, "stay_column")]
        if options.stay_column
        else table.with_role(Role.STAY)
    )
    for columns in (found, table.with_role(Role.ID), stays, numbers, table.with_role(Role.PATIENT)):
        found = [column for column in columns if column not in texts and not _holds_names(table, column)]
        if len(found) > 1:
            letters = " and ".join(map(column_letter, found))
            raise table.unclear(
                f"has ids in columns {letters}", "Name the documents' with ", Option("id_column")
            )
        if found:
            return found[0]
    known = {*texts, *code_columns(table, options)}
    for column, name in enumerate(table.names):
        if (
            name
            and column not in known
            and table.roles[column] in {None, Role.CODES}
            and not is_personal(name)
        ):
            raise table.unclear("has no known id column", "Name it with ", Option("id_column"))
    return None


def code_columns(table: Table, options: ReadOptions) -> dict[int, System | None]:
    """Every column of codes, with the family that its name gives it."""
    if options.codes_column:
        columns = table.all_named(options.codes_column, "codes_column")
    else:
        named = table.with_role(*CODE_FAMILIES)
        columns = [
            column for column in range(len(table.header)) if _is_coded(table, column, named == [column])
        ]
    return {column: CODE_FAMILIES.get(table.roles[column] or Role.CODES) for column in columns}


def _stay_column(table: Table, options: ReadOptions, identity: int | None) -> int | None:
    if options.stay_column:
        return table.named(options.stay_column, "stay_column")
    stays = [
        x
        for x in table.with_role(Role.STAY)
        if x == identity or (not options.id_column and _is_numbered(table, x))
    ]
    return identity if identity in stays else stays[0] if len(stays) == 1 else None


def _named_texts(table: Table, free: Sequence[int]) -> list[int]:
    def worded(*roles: Role) -> list[int]:
        return [x for x in table.with_role(*roles) if x in free and _is_wording(table, x)]

    # `Historia clínica` and `Documento` hold a number in one hospital, and the report in another.
    found = [x for x in worded(*_IDS) if names_a_chart(table.names[x]) and _words(table, x) >= 3]
    found += worded(Role.TEXT, Role.NOTE) + [
        x for x in worded(Role.DIAGNOSES, Role.PROCEDURES) if table.values(x)
    ]
    # Beside a column of codes, a description is the code's.
    if not found or not any(map(table.has_codes, table.with_role(*CODE_FAMILIES))):
        found += worded(Role.DESCRIPTION)
    return found


def _is_coded(table: Table, column: int, is_only_one: bool) -> bool:
    role, name = table.roles[column], table.names[column]
    if role is Role.CODES and is_only_one:
        return True  # Whatever it holds, so that its bad cells are reported.
    if role not in {*CODE_FAMILIES, Role.NOTE, None} or not name:
        return False
    values = table.values(column)
    if role in CODE_FAMILIES:
        # `Código` beside `CIE-10` is a serial number, though 00123 has the shape of a procedure.
        is_serial = role is Role.CODES and bool(values) and all(map(str.isdigit, values))
        return table.has_codes(column) and not is_serial
    # Bed A12 has a diagnosis's shape too.
    is_other = is_administrative(name) or is_personal(name) or _words(table, column) > 12
    return bool(values) and not is_other and 5 * sum(map(is_surely_coded, values)) >= 4 * len(values)


def _holds_names(table: Table, column: int) -> bool:
    if table.roles[column] is Role.PATIENT and not names_a_chart(table.names[column]):
        return _words(table, column) >= 2
    return is_personal(table.names[column])


def _words(table: Table, column: int) -> float:
    """The mean length of the column's filled cells, in words. Codes and numbers are not words."""
    values = table.values(column)
    words = sum(word.strip(".,;:").isalpha() for value in values for word in value[:2000].split())
    return words / max(len(values), 1)


def _is_numbered(table: Table, column: int) -> bool:
    """Whether its cells are ids, and neither words, dates nor a count of days."""
    values = [value.strip() for value in table.values(column)]
    is_id = [len(x) > 2 and any(map(str.isdigit, x)) and not _DATE.match(x) for x in values]
    is_named = not _ALSO_OTHER_THINGS.fullmatch(table.keys[column])
    return bool(values) and (is_named or all(is_id))


def _is_wording(table: Table, column: int) -> bool:
    values = table.values(column)
    numbered = sum(" " not in value.strip() and any(map(str.isdigit, value)) for value in values)
    return not values or (2 * numbered <= len(values) and not table.has_codes(column))


def _is_prose(table: Table, column: int, least_words: int) -> bool:
    """For a column whose name says nothing. Names of people and places are short, and have capitals."""
    values, words = table.values(column), _words(table, column)
    if (
        words < least_words
        or not _is_wording(table, column)
        or (len(values) >= 20 and len(set(values)) <= 3 and least_words > 2)
    ):
        return False
    in_lower_case = fmean(any(len(x) > 3 and x.islower() for x in value[:2000].split()) for value in values)
    return in_lower_case >= 0.5 or words >= 7


def _holds_sentences(table: Table, column: int) -> bool:
    values = table.values(column)
    return 2 * sum(map(is_sentence, values)) > len(values) and table.roles[column] not in {*_IDS, Role.CODES}


def _holds_ids(table: Table, column: int) -> bool:
    values = [value.strip() for value in table.values(column)]
    return bool(values) and all(
        " " not in x and any(map(str.isdigit, x)) and not _DATE.match(x) for x in values
    )


def _lists_fields(table: Table, column: int) -> bool:
    """As a form does, or a table with a column for each report."""
    roles = [role_of(value) for value in table.values(column)]
    return 2 * sum(map(bool, roles)) > len(roles) and bool(
        {Role.TEXT, Role.NOTE, Role.DIAGNOSES} & set(roles)
    )


def _repeats(table: Table, column: int) -> bool:
    return bool(table.keys[column]) and table.keys.count(table.keys[column]) > 1


def _first(columns: Sequence[int]) -> int | None:
    return columns[0] if columns else None
