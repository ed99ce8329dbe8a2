"""What the API takes and gives."""

import datetime
from collections import Counter
from typing import Annotated, Literal, Self

from msgspec import UNSET
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from icd_app.web.gate import Words
from icd_model.codes.spelling import System, parse_code
from icd_model.formats.columns.certificate_codes import is_icd_11
from icd_model.formats.columns.circumstances import INJURY_CHARACTERS
from icd_model.formats.io.markup import with_plain_text
from icd_model.formats.limits import DOCUMENT_CHARACTERS
from icd_model.records import documents
from icd_model.records.documents import Document
from icd_model.records.results import DEFAULT_TOP

Text = Annotated[str, Field(max_length=DOCUMENT_CHARACTERS, pattern=r"^[^\x00]*$")]
_IF_SET = BeforeValidator(lambda given: None if given is UNSET else given)


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class LineInput(_Input):
    """A line of a death certificate."""

    number: int = Field(ge=0, le=999, description="As on the certificate.")
    text: Text = ""
    codes: list[Words] = Field([], max_length=50, description="Those that it already has, which are kept.")
    interval: Words | None = Field(None, description="The time from onset to death, as written.")


class Circumstances(_Input, _Output):
    """What a death certificate says beside its lines."""

    manner: (
        Literal[
            "natural",
            "accident",
            "suicide",
            "homicide",
            "legal-intervention",
            "war",
            "undetermined",
            "pending",
        ]
        | None
    ) = None
    injury: str = Field(
        "", max_length=INJURY_CHARACTERS, pattern=r"^[^\x00]*$", description="How the injury occurred."
    )
    pregnant: bool | None = Field(None, description="At death, or in the six weeks before it.")

    def read(self) -> documents.Circumstances | None:
        given = documents.Circumstances(self.manner, self.injury.strip(), self.pregnant)
        return None if given == documents.Circumstances() else given


class DocumentInput(_Input):
    """A report, with `text`, or a certificate, with `lines`."""

    id: Words = Field(min_length=1, description="Your own id, unique in the request.")
    text: Text | None = Field(None, description="Plain text, HTML or RTF.")
    lines: list[LineInput] = Field([], max_length=100)
    sex: Literal["male", "female"] | None = None
    age: float | None = Field(None, ge=0, le=150, description="In years.")
    date: datetime.date | None = None
    circumstances: Circumstances | None = Field(None, description="Only for a certificate.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.text is not None) == bool(self.lines):
            raise ValueError("give either text or lines")
        if self.circumstances and not self.lines:
            raise ValueError("only a certificate, with lines, has circumstances")
        if any(is_icd_11(code) for line in self.lines for code in line.codes):
            raise ValueError("a line has an ICD-11 code, and only ICD-10 is read")
        if not all(parse_code(code, System.WHO) for line in self.lines for code in line.codes):
            raise ValueError("a line has a code that is no ICD-10 code")
        if max(Counter(line.number for line in self.lines).values(), default=1) > 1:
            raise ValueError("two lines have one number")
        if sum(len(line.text) + 1 for line in self.lines) > DOCUMENT_CHARACTERS + 1:
            raise ValueError(f"the lines together are over the limit of {DOCUMENT_CHARACTERS:,} characters")
        return self

    def document(self, number: int) -> documents.Document:
        lines = tuple(
            documents.Line(line.number, line.text, line.interval, codes=tuple(line.codes))
            for line in self.lines
        )
        text = self.text or "\n".join(line.text for line in lines)
        year = self.date.year if self.date else None
        circumstances = self.circumstances.read() if self.circumstances else None
        given = documents.Document(
            self.id, text, lines, self.sex, self.age, self.date, year, circumstances=circumstances
        )
        return with_plain_text(given, f"Document {number}")


class _Request(_Input):
    coders: list[Words] = Field(min_length=1, max_length=20, description="Their names.")
    documents: list[DocumentInput] = Field(min_length=1)
    top: int = Field(DEFAULT_TOP, ge=1, le=1000, description="How many codes to rank, besides assigned ones.")

    def read(self) -> list[Document]:
        return [given.document(number) for number, given in enumerate(self.documents, 1)]


class CodingInput(_Request):
    assigned_only: bool = Field(False, description="Leave out the codes that are not assigned.")


class JobInput(_Request):
    title: Words = Field("Documents sent to the API", min_length=1, description="Its name in the console.")


class Span(_Output):
    """Offsets in Unicode code points into the text as sent or converted, or into a certificate's line."""

    start: int
    end: int = Field(description="Just past the last character.")


class CodeWarning(_Output):
    """Something to check. It never blocks a code."""

    kind: str
    message: str
    related: list[str] = Field(description="The other codes concerned.")


class Code(_Output):
    """A code, with the words that support it."""

    code: str
    description: str
    score: float = Field(description="The model's confidence; 1 for a code that a reviewer added.")
    assigned: bool = Field(description="The model's yes or no, or the reviewer's in a reviewed result.")
    context: Literal["affirmed", "negated", "family", "uncertain", "historical", "hypothetical"]
    evidence: list[Span] = Field(description="Best first.")
    line: int | None = Field(description="The certificate's line.")
    position: int | None = Field(description="Among the assigned codes of that line, from 1.")
    term: str | None = Field(description="The known term that a certificate's words matched.")
    cue: Span | None = Field(description="The words that made the context other than affirmed.")
    warnings: list[CodeWarning]
    principal: bool = Field(description="The principal diagnosis or procedure: proposed, or a reviewer's.")
    reason: str | None = Field(description="Why it is assigned or not, where its score alone did not decide.")
    finding: str | None = Field(description="What the report says that the patient has, in its own words.")
    missing: list[str] = Field(description="The details that a fuller code needs and the text lacks.")
    alternatives: list[str] = Field(description="The other codes that the finding might have, best first.")


class UnderlyingCause(_Output):
    """The cause that a death is published under."""

    code: str
    description: str
    score: float = Field(description="The chance that it is right, if it is `calibrated`.")
    calibrated: bool = Field(description="False if it comes from WHO's steps or from a reviewer.")
    line: int | None = Field(description="Null for a code that is on no line.")
    reason: str
    warnings: list[CodeWarning] = Field(description="Why it always goes to review.")


class Uncoded(Span):
    """A diagnosis or procedure that a report lists, or words of a certificate's line, that got no code."""

    line: int | None = Field(description="The certificate's line. Null for a report.")


class ReadBy(_Output):
    """The language model that was asked."""

    model: str
    prompt: str = Field(description="The version of the prompts.")
    failed: bool = Field(description="Whether the built-in reader's codes stand in for its own.")


class ReaderUsage(_Output):
    """What a job has asked of a language model."""

    requests: int
    prompt_tokens: int
    answer_tokens: int
    retries: int
    failures: int = Field(description="The documents that got the built-in reader's codes instead.")


class Result(_Output):
    """One coder's answer for a document."""

    model: str
    system: System | None
    edition: str | None
    made_with: str | None = Field(
        description="The release that coded it, with a digest of its rules and vocabulary. "
        "Null if that release did not record it."
    )
    reader: Annotated[ReadBy | None, _IF_SET] = Field(
        None, description="Only if a language model read it.", exclude_if=lambda reader: reader is None
    )
    reviewed: bool = Field(description="Whether `assigned` gives a person's decisions.")
    notes: list[str]
    codes: list[Code] = Field(description="Best first.")
    chance: float | None = Field(
        description="That the model's codes are wholly right. Null if not calibrated."
    )
    underlying_cause: Annotated[UnderlyingCause | None, _IF_SET] = Field(
        None, description="Only for a certificate that has one.", exclude_if=lambda cause: cause is None
    )
    uncoded: Annotated[list[Uncoded] | None, _IF_SET] = Field(
        None,
        description="Absent if the model does not look for them.",
        exclude_if=lambda spans: spans is None,
    )


class CodedDocument(_Output):
    """A document's results."""

    id: str
    status: Literal["accepted", "needs-review", "reviewed", "not-coded"]
    text: str | None = Field(
        None,
        description="Only if the text was converted. Offsets then count this one.",
        exclude_if=lambda text: text is None,
    )
    circumstances: Circumstances | None = Field(
        None, description="Only for a certificate that came with any.", exclude_if=lambda given: given is None
    )
    results: list[Result] = Field(description="One for each coder, in the order that they were named.")


class Coded(_Output):
    """Documents in the order that they were sent."""

    documents: list[CodedDocument]


class ResultsPage(Coded):
    """Some of a job's coded documents, in input order."""

    next: int | None = Field(description="Pass it as `start` for the next page; null on the last.")


class PinnedCoder(_Output):
    """A coder with the version that a job uses throughout."""

    name: str
    version: int
    model: str


class Remark(_Output):
    """Values or rows of one kind."""

    what: str
    count: int
    first: str = Field(description="The place of the first.")


class Account(_Output):
    """What became of a job's input."""

    documents: int
    columns_used: list[str]
    columns_unused: list[str]
    sheets_used: list[str]
    sheets_unused: list[str]
    files_unused: list[str]
    not_understood: list[Remark]
    left_out: list[Remark] = Field(description="Rows and records that are no documents, such as totals.")
    notes: list[str]
    warnings: list[str] = Field(description="Whatever was passed over. Empty if all of the input was used.")


class Job(_Output):
    """A job and its progress."""

    id: int
    title: str
    dataset: str = Field(description="Where its documents are kept, for `icdflow forget`.")
    state: Literal["running", "done", "failed", "cancelled"] = Field(
        description="`done` once every document has a result or a reason; `failed` if none could be coded."
    )
    total: int = Field(description="The number of documents.")
    done: int
    failed: int
    rate: float | None = Field(description="Documents a second.")
    seconds_left: float | None
    held_up: str | None = Field(description="Why a running job is not moving, such as having no worker.")
    coders: list[PinnedCoder]
    submitted_by: str
    created_at: datetime.datetime
    finished_at: datetime.datetime | None
    account: Account | None = Field(
        description="Null for an old job, and once a document of it is forgotten or has expired."
    )
    reader: ReaderUsage | None = Field(description="Null unless a language model reads for it.")
    expired: dict[str, int] = Field(
        description="The documents that retention has removed, and that the results therefore lack, "
        "counted as `reviewed`, `skipped` (accepted without review), `open` and `uncoded`."
    )


class Failure(_Output):
    """A document that could not be coded."""

    document: str = Field(description="Its id.")
    reason: str
    status: Literal["not-coded"] = "not-coded"


class DeathTable(_Output):
    """Deaths by cause, or drug deaths by substance."""

    header: list[str]
    rows: list[list[int | float | str]] = Field(description="A count that is hidden is the word `hidden`.")
    notes: list[str] = Field(description="What whoever publishes it should know.")


class Thresholds(_Output):
    """Assigned, affirmed codes from these scores up meet the target precision. Null if none does."""

    reports: float | None
    lines: float | None = Field(description="For the lines of certificates.")


class Coder(_Output):
    """A coder that has a live model."""

    name: str
    system: System
    edition: str
    language: str
    version: int
    target_precision: float
    thresholds: Thresholds
    made_with: str | None = Field(
        description="The release that trained the version. Null if that release did not record it."
    )
    upgrade_notice: str | None = Field(
        description="Null unless another release is now installed, so that the version's answers may "
        "have changed since its thresholds were measured."
    )


class Problem(_Output):
    """An error."""

    detail: str = Field(description="One line with the cause.")
