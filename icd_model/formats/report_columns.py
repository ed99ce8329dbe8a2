"""Which columns of a table hold the id, the text and the codes."""

from icd_model.codes.spelling import System
from icd_model.formats.code_cells import holds_codes
from icd_model.formats.column_names import Role, name_key, role_of
from icd_model.formats.options import ReadOptions
from icd_model.formats.tables import Table

_CODE_ROLES = {Role.CODES: None, Role.DIAGNOSES: System.CM, Role.PROCEDURES: System.PCS}


def text_candidates(table: Table, options: ReadOptions) -> list[int]:
    """The columns with the best claim to be the text: one, unless the table is unclear."""
    if options.text_column:
        return [table.named(options.text_column)] if name_key(options.text_column) in table.keys else []
    taken = table.find(name_key(options.id_column)) if options.id_column else None
    for roles in ([Role.TEXT], [Role.NOTE], [Role.DESCRIPTION, Role.DIAGNOSES]):
        found = [column for column in table.with_role(*roles) if column != taken and _is_prose(table, column)]
        if found:
            return found
    return [column for column in table.with_role(Role.TEXT) if column != taken]


def has_text(table: Table, options: ReadOptions) -> bool:
    """A `description` column makes no corpus of a table: label files and code tables have one too."""
    found = set(text_candidates(table, options))
    return bool(found if options.text_column else found & set(table.with_role(Role.TEXT, Role.NOTE)))


def text_column(table: Table, options: ReadOptions) -> int:
    if options.text_column:
        return table.named(options.text_column)
    found = text_candidates(table, options)
    if len(found) != 1:
        problem = "has several columns that could be the text" if found else "has no known text column"
        raise table.unclear(problem, "Name it with --text-column")
    return found[0]


def id_column(table: Table, options: ReadOptions, text: int | None = None) -> int | None:
    """None if every column is something else, and the rows can only be counted."""
    if options.id_column:
        return table.named(options.id_column)
    found = [column for column, key in enumerate(table.keys) if key == "id"]
    # `Informe` beside `Texto` is the report's number.
    numbers = [column for column in table.with_role(Role.TEXT) if not _is_prose(table, column)]
    for columns in (found, table.with_role(Role.ID), numbers, table.with_role(Role.PATIENT)):
        found = [column for column in columns if column != text]
        if len(found) > 1:
            raise table.unclear("has several columns that could be the id", "Name it with --id-column")
        if found:
            return found[0]
    given = {text, *(code_columns(table, options) if options.codes_column else ())}
    if any(name and not role_of(name) and column not in given for column, name in enumerate(table.header)):
        raise table.unclear("has no known id column", "Name it with --id-column")
    return None


def code_columns(table: Table, options: ReadOptions) -> dict[int, System | None]:
    """Every column of codes, with the family that its name gives it."""
    if options.codes_column:
        whole = name_key(options.codes_column) in table.keys
        columns = [table.named(name) for name in options.codes_column.split(",", 0 if whole else -1)]
    else:
        columns = [column for column in table.with_role(*_CODE_ROLES) if _is_coded(table, column)]
    roles = {column: role_of(table.header[column]) for column in columns}
    return {column: _CODE_ROLES.get(role) if role else None for column, role in roles.items()}


def has_codes(table: Table, column: int) -> bool:
    values = table.values(column)
    return 2 * sum(map(holds_codes, values)) >= len(values)


def _is_coded(table: Table, column: int) -> bool:
    # The only column called `codes` is that whatever it holds, so that its bad cells are reported.
    return has_codes(table, column) or table.with_role(*_CODE_ROLES) == table.with_role(Role.CODES) == [
        column
    ]


def _is_prose(table: Table, column: int) -> bool:
    values = table.values(column)
    numbered = sum(" " not in value.strip() and any(map(str.isdigit, value)) for value in values)
    return not values or (2 * numbered <= len(values) and not has_codes(table, column))
