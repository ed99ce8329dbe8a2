"""Some documents on their way through the stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from icd_model.reading.reader import Reading
from icd_model.records.documents import Document, Span
from icd_model.records.passages import Passage
from icd_model.records.results import DEFAULT_TOP, ContextMode, RankedCode, Result, Setting
from icd_model.rules.local import LocalRules
from icd_model.text.analysis import Analysis


@dataclass(slots=True)
class CodedPassage:
    passage: Passage
    codes: list[RankedCode]
    measured: set[str]
    """The codes that were assigned by the steps which training measured."""
    reading: Reading | None = None
    """A report's findings, if the guidelines are to be applied."""
    uncoded: Sequence[Span] = ()
    is_as_measured: bool = True


@dataclass
class Batch:
    documents: Sequence[Document]
    top: int = DEFAULT_TOP
    context: ContextMode = "apply"
    setting: Setting = "inpatient"
    local_rules: LocalRules | None = None
    analysis: Analysis = field(init=False)
    """This and the rest are filled by the stages, in this order."""
    passages: list[CodedPassage] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)


type Stage = Callable[[Batch], None]
