"""What a user can say about a file that the file does not say itself."""

import re

import msgspec

from icd_model.errors import UserError


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    language: str | None = None
    """Picks the Windows code page, the order of day and month, and a code table's column."""
    encoding: str | None = None
    id_column: str | None = None
    text_column: str | None = None
    """One name, or several with commas between them."""
    stay_column: str | None = None
    """Rows that share its value become one document."""
    codes_column: str | None = None
    """One name, or several with commas between them."""
    primary_cause_column: str | None = None
    sheet: str | None = None
    """The sheet of a workbook to read, or several with commas between them."""
    labels: str | None = None
    """The path of a separate file of ids and codes."""
    ignore_labels: bool = False
    """For input that is only to be coded: its codes are neither read nor checked."""
    needs_ids: bool = False
    """Refuses a table with no ids, instead of numbering its rows."""
    id_prefix: str = ""
    """Goes before the ids that are made from file names and row numbers."""
    recode: bool = False
    """Drops the codes that certificates' lines come with, so that the model codes every line."""
    update: bool = False
    """For a dataset: a known id with another text is a correction, and not a mistake."""
    years: str | None = None
    """Keeps the documents of `2014`, `2006-2013`, `-2013` or `2014-`."""


DEFAULT_READING = ReadOptions()


def year_range(years: str) -> range:
    match = re.fullmatch(r"(\d{4})?(-)?(\d{4})?", years.replace(" ", ""))
    if match and (match[1] or match[3]) and (match[2] or not match[3]):
        first = int(match[1] or 0)
        if found := range(first, int(match[3] or (9999 if match[2] else first)) + 1):
            return found
    raise UserError(f"{years!r} is not a range of years. Write 2014, 2006-2013, -2013 or 2014-.")


def language_code(written: str) -> str:
    """`ES` and `es-ES` are `es`."""
    code = written.lower().replace("_", "-").partition("-")[0]
    if not (code.isalpha() and 2 <= len(code) <= 3):
        raise UserError(
            f"{written!r} is not a language code. Give two letters, such as es, en, fr, it, hu or ru."
        )
    return code
