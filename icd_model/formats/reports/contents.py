"""What a table holds when its header does not say: codes, words that may be reports, or neither."""

from dataclasses import dataclass

from icd_model.formats.columns.codes import holds_codes
from icd_model.formats.columns.names import (
    Role,
    is_administrative,
    is_personal,
    names_a_cover,
    names_a_remark,
)
from icd_model.formats.columns.prose import is_sentence, word_count
from icd_model.formats.io.tables import Table

_WORDED_ROLES = {None, Role.TEXT, Role.NOTE, Role.DIAGNOSES, Role.PROCEDURES, Role.CODES, Role.DESCRIPTION}
_LONGEST_COVER = 40


@dataclass
class Contents:
    """Counts of rows."""

    rows: int = 0
    worded: int = 0
    """With words in a column that could be a report's. A code's description may be one."""
    phrases: int = 0
    """With several such words."""
    sentences: int = 0
    narrated: int = 0
    """With sentences that are not a coder's remarks."""
    uncoded: int = 0
    """With words, and no code for them to describe."""
    numbered: int = 0
    """With words after an id."""
    alone: int = 0
    """With words, and nothing beside them."""
    is_about_codes: bool = True
    """Whether the words all stand under names such as `Description` and `Comment`."""

    @property
    def reads_like_reports(self) -> bool:
        return 2 * max(self.uncoded, self.narrated) > self.rows


def contents_of(table: Table, with_header: bool) -> Contents:
    """Every row is looked at, since reports can start far down."""
    named = [] if with_header else list(enumerate(zip(table.names, table.roles, strict=True)))
    details = {x for x, (name, role) in named if role not in _WORDED_ROLES or is_administrative(name)}
    personal = {x for x, (name, _) in named if is_personal(name)}
    remarks = {x for x, (name, _) in named if names_a_remark(name)}
    about_codes = remarks | {x for x, (_, role) in named if role in {Role.DESCRIPTION, Role.TITLE}}
    found = Contents()
    for _, cells in table.unaccounted().rows(with_header):
        sentences = {x for x, cell in enumerate(cells) if is_sentence(cell)}
        coded = {x for x, cell in enumerate(cells) if x not in sentences and holds_codes(cell)}
        others = set(range(len(cells))) - coded - details - personal
        worded = sentences | {x for x in others if _is_wording(cells[x])}
        found.rows += 1
        if worded:
            first = next(cell for cell in cells if cell.strip())
            found.worded += 1
            found.phrases += any(word_count(cells[x]) > 1 for x in worded)
            found.sentences += bool(sentences)
            found.narrated += bool(sentences - remarks)
            found.uncoded += all(cells[x] == first or cells[x].strip().isdigit() for x in coded)
            found.numbered += not _is_wording(first)
            found.alone += sum(map(bool, map(str.strip, cells))) == 1
            found.is_about_codes &= worded <= about_codes
    return found


def may_hold_documents(table: Table) -> bool:
    """Whether leaving the table out could lose a report: it is more than a cover, a legend or figures."""
    has_header = any(table.roles)
    contents = contents_of(table, with_header=not has_header)
    if table.title and names_a_cover(table.title) and contents.rows <= _LONGEST_COVER:
        return False
    if contents.sentences:
        return True
    is_legend = has_header and contents.is_about_codes and not contents.alone
    return not is_legend and (contents.phrases > 1 or contents.numbered > 0)


def _is_wording(cell: str) -> bool:
    """`yes`, `P-17` and `note_0042` are not."""
    text = cell.strip()
    return (
        len(text) > 3
        and word_count(text) > 0
        and (" " in text or text.rstrip(".").replace("-", "").isalpha())
    )
