"""A finding is one condition or procedure of the patient. Readers make them, and rules edit them."""

from typing import Literal, NamedTuple

import msgspec

from icd_model.languages.wording import Marker
from icd_model.records.documents import Span
from icd_model.records.results import Context, RankedCode

type Role = Literal["listed", "treated", "history", "status", "drug", "incidental"]
"""Why it might be reported. `listed` is for what the report gives as a diagnosis."""


class Details(msgspec.Struct, frozen=True, gc=False):
    markers: frozenset[Marker] = frozenset()
    """Those that stand beside it."""
    figure: float | None = None
    """Such as the weeks of a pregnancy."""
    drug_class: str = ""
    side: str | None = None
    device: str = ""


class Alternative(NamedTuple):
    code: str
    description: str
    score: float


class Finding(msgspec.Struct, eq=False, gc=False):
    code: str
    """Empty for a drug or a figure, until a rule gives it one."""
    description: str
    score: float
    evidence: tuple[Span, ...]
    context: Context = "affirmed"
    cue: Span | None = None
    role: Role = "listed"
    details: Details = Details()
    assigned: bool = True
    principal: bool = False
    reason: str | None = None
    """Written from the last edit of it, for people to read."""
    term: str | None = None
    words: str | None = None
    """As the report has them, with any detail from elsewhere in it."""
    missing: tuple[str, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    is_built: bool = False
    """Whether the reader has given its code all the detail that the report has."""
    is_passed_over: bool = False
    """Whether it is the patient's, and was set aside only for where the report names it."""


def finding_of(code: RankedCode) -> Finding:
    return Finding(
        code.code,
        code.description,
        code.score,
        code.evidence,
        code.context,
        code.cue,
        assigned=code.assigned,
        reason=code.reason,
        term=code.term,
    )
