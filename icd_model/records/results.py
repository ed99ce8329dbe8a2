"""The result record: a document's ranked codes."""

from collections.abc import Iterable
from math import inf
from typing import Literal, Protocol

import msgspec

from icd_model.codes.spelling import System
from icd_model.records.documents import Circumstances, Document, Sex, Span

type Context = Literal["affirmed", "negated", "family", "uncertain", "historical", "hypothetical"]

type ContextMode = Literal["apply", "ignore"]

type Setting = Literal["inpatient", "outpatient"]

type Status = Literal["accepted", "needs-review", "reviewed", "not-coded"]

STATUSES: tuple[Status, ...] = ("accepted", "needs-review", "reviewed", "not-coded")
NOT_THE_PATIENTS: frozenset[Context] = frozenset(("negated", "family", "hypothetical"))
"""The contexts that leave a code unassigned."""
DEFAULT_TOP = 100
CAME_WITH_LINE = "came with the line"
"""The reason of a code that people gave, and that coding kept."""
UNMEASURED = "unmeasured"
"""The kind of warning on a code to whose score the model's thresholds do not apply."""


class CodeWarning(msgspec.Struct, frozen=True):
    """Something that a reviewer should check. It never blocks a code."""

    kind: str
    message: str
    related: tuple[str, ...] = ()
    """The other codes concerned, such as the billable children."""


class RankedCode(msgspec.Struct, gc=False):
    code: str
    description: str
    score: float
    assigned: bool
    context: Context = "affirmed"
    evidence: tuple[Span, ...] = ()
    """Best first."""
    line: int | None = None
    position: int | None = None
    """Among the assigned codes of a certificate's line, from 1, in reading order."""
    term: str | None = None
    """The dictionary or training term that matched, for a certificate."""
    cue: Span | None = None
    """The words that made the context other than affirmed."""
    warnings: tuple[CodeWarning, ...] = ()
    principal: bool = False
    """Whether it is the principal diagnosis or procedure, as proposed or as a reviewer marked it."""
    reason: str | None = None
    """Why it is assigned, or is not, where the model's score alone did not decide."""
    finding: str | None = None
    """What the report says that the patient has, in its own words, with details from elsewhere in it."""
    missing: tuple[str, ...] = ()
    """The details that a fuller code needs and the text does not give, such as `side`."""
    alternatives: tuple[str, ...] = ()
    """The other codes that the finding might have, best first. Each is among the result's codes."""

    def overlaps(self, other: "RankedCode") -> bool:
        """Whether their best evidence shares a character. A code with none could be for any words."""
        if not self.evidence or not other.evidence:
            return True
        return (
            self.evidence[0].start < other.evidence[0].end and other.evidence[0].start < self.evidence[0].end
        )


class UnderlyingCause(msgspec.Struct, gc=False):
    code: str
    score: float
    """The chance that it is right, if it is `calibrated`. It allows for doubt in the lines' codes."""
    line: int | None
    """None for a code that is on no line, such as one that combines two."""
    reason: str
    description: str = ""
    calibrated: bool = False
    warnings: tuple[CodeWarning, ...] = ()


class Uncoded(msgspec.Struct, frozen=True, gc=False):
    """Words that no code explains: those of a certificate's line, or a diagnosis that a report lists."""

    line: int | None
    start: int
    end: int


class ReadBy(msgspec.Struct, frozen=True):
    """The language model that was asked."""

    model: str
    prompt: str
    """The version of the prompts."""
    failed: bool = False
    """Whether the built-in reader's codes stand in for its own."""


class Result(msgspec.Struct):
    id: str
    model: str
    codes: list[RankedCode]
    """Rank is list order; a certificate's codes come line by line."""
    system: System | None = None
    edition: str | None = None
    reviewed: bool = False
    """Whether `assigned` gives a person's decisions instead of the model's."""
    notes: tuple[str, ...] = ()
    """What holds for the whole result, such as a language with no context cues."""
    status: Status = "needs-review"
    chance: float | None = None
    """That the model's assigned codes are wholly right, misses included. None if it is not calibrated."""
    text: str | msgspec.UnsetType = msgspec.UNSET
    """The text that the offsets count, if it is not the one that the user gave."""
    underlying_cause: UnderlyingCause | msgspec.UnsetType | None = msgspec.UNSET
    """Only a certificate's, as are `sex`, `age` and `year`. None if no line has a code."""
    uncoded: tuple[Uncoded, ...] | msgspec.UnsetType = msgspec.UNSET
    sex: Sex | msgspec.UnsetType | None = msgspec.UNSET
    """With the age and the year, what deaths are counted by."""
    age: float | msgspec.UnsetType | None = msgspec.UNSET
    year: int | msgspec.UnsetType | None = msgspec.UNSET
    made_with: str | None = None
    """The release that coded it, with a digest of its rules and vocabulary."""
    circumstances: Circumstances | msgspec.UnsetType = msgspec.UNSET
    """A certificate's, if it gave any. Like `text`, they are the document's own."""
    reader: ReadBy | msgspec.UnsetType = msgspec.UNSET


class Coded(Protocol):
    """What a ranked code and a finding have in common."""

    code: str
    description: str
    assigned: bool
    context: Context
    evidence: tuple[Span, ...]
    cue: Span | None
    term: str | None


def assigned_codes(codes: Iterable[Coded]) -> set[str]:
    return {code.code for code in codes if code.assigned}


def assigned_only(result: Result) -> Result:
    return msgspec.structs.replace(result, codes=[code for code in result.codes if code.assigned])


def cause_of(results: Iterable[Result]) -> UnderlyingCause | None:
    """A document's, from the first of its coders that selected one."""
    return next((result.underlying_cause for result in results if result.underlying_cause), None)


def keep_one_principal(results: Iterable[Result]) -> None:
    """One diagnosis and one procedure among a document's coders: a reviewer's, or else the first."""
    taken: set[bool] = set()
    for result in sorted(results, key=lambda x: not x.reviewed):
        for code in (x for x in result.codes if x.principal):
            code.principal = (result.system is System.PCS) not in taken
            taken.add(result.system is System.PCS)


def with_text(result: Result, document: Document) -> Result:
    if document.converted:
        result.text = document.text
    if document.circumstances:
        result.circumstances = document.circumstances
    return result


def number_within_lines(codes: Iterable[RankedCode]) -> None:
    """Gives a certificate's assigned codes their positions. One with no evidence comes last in its line."""
    counts: dict[int, int] = {}
    for code in sorted(codes, key=lambda code: code.evidence[0].start if code.evidence else inf):
        if code.assigned and code.line is not None:
            code.position = counts[code.line] = counts.get(code.line, 0) + 1
