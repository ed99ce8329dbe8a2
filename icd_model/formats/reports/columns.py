"""Which columns of a table hold the id, the text and the codes."""

from icd_model.codes.spelling import System
from icd_model.errors import Option
from icd_model.formats.columns.names import CODE_FAMILIES, Role, name_key, role_of
from icd_model.formats.io.tables import Table
from icd_model.formats.options import ReadOptions


def text_candidates(table: Table, options: ReadOptions) -> list[int]:
    """The columns with the best claim to be the text: one, unless the table is unclear."""
    if options.text_column:
        return [table.named(options.text_column)] if table.has(options.text_column) else []
    taken = table.find(name_key(options.id_column)) if options.id_column else None
    # `Historia clínica` and `Documento` hold a number in one hospital, and the report in another.
    long = [column for column in table.with_role(Role.ID, Role.PATIENT) if _words(table, column) >= 3]
    for columns in (
        table.with_role(Role.TEXT),
        table.with_role(Role.NOTE, Role.DESCRIPTION, Role.DIAGNOSES) + long,
    ):
        if found := [column for column in columns if column != taken and _is_prose(table, column)]:
            filled = [column for column in found if table.values(column)]
            return filled or found
    return [column for column in table.with_role(Role.TEXT) if column != taken]


def has_text(table: Table, options: ReadOptions) -> bool:
    """A `description` column makes no corpus of a table: label files and code tables have one too."""
    found = set(text_candidates(table, options))
    return bool(found if options.text_column else found & set(table.with_role(Role.TEXT, Role.NOTE)))


def text_column(table: Table, options: ReadOptions) -> int:
    if options.text_column:
        return table.named(options.text_column)
    found = text_candidates(table, options)
    if len(found) == 1:
        # A far longer column may be the report under a name that is not known.
        enough = max(10, 2 * _words(table, found[0]))
        others = set(range(len(table.header))) - set(code_columns(table, options))
        found += [column for column in others if _words(table, column) > enough]
    if len(found) != 1:
        problem = "has several columns that could be the text" if found else "has no known text column"
        raise table.unclear(problem, "Name it with ", Option("text_column"))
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
            raise table.unclear(
                "has several columns that could be the id", "Name it with ", Option("id_column")
            )
        if found:
            return found[0]
    known = {text, *code_columns(table, options), *table.with_role(Role.SEX, Role.AGE, Role.DATE, Role.YEAR)}
    if any(name and column not in known for column, name in enumerate(table.header)):
        raise table.unclear("has no known id column", "Name it with ", Option("id_column"))
    return None


def code_columns(table: Table, options: ReadOptions) -> dict[int, System | None]:
    """Every column of codes, with the family that its name gives it."""
    if options.codes_column:
        names = [options.codes_column] if table.has(options.codes_column) else options.codes_column.split(",")
        columns = [table.named(name.strip()) for name in names]
    else:
        columns = [column for column in table.with_role(*CODE_FAMILIES) if _is_coded(table, column)]
    roles = {column: role_of(table.header[column]) for column in columns}
    return {column: CODE_FAMILIES.get(role) if role else None for column, role in roles.items()}


def _is_coded(table: Table, column: int) -> bool:
    if table.with_role(*CODE_FAMILIES) == [column] and role_of(table.header[column]) is Role.CODES:
        return True  # Whatever it holds, so that its bad cells are reported.
    # `Código` beside `CIE-10` is a serial number, though 00123 has the shape of a procedure.
    values = table.values(column)
    is_serial = role_of(table.header[column]) is Role.CODES and bool(values) and all(map(str.isdigit, values))
    return table.has_codes(column) and not is_serial


def _words(table: Table, column: int) -> float:
    """The mean length of the column's filled cells, in words. Codes are not words."""
    values = table.values(column)
    return sum(word.isalpha() for value in values for word in value[:2000].split()) / max(len(values), 1)


def _is_prose(table: Table, column: int) -> bool:
    values = table.values(column)
    numbered = sum(" " not in value.strip() and any(map(str.isdigit, value)) for value in values)
    return not values or (2 * numbered <= len(values) and not table.has_codes(column))
