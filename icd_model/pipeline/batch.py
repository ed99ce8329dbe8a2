"""Some documents on their way through the stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from icd_model.reading.reader import Reading
from icd_model.records.documents import Document, Span
from icd_model.records.passages import Passage
from icd_model.records.results import DEFAULT_TOP, ContextMode, RankedCode, Result, Setting
from icd_model.rules.local import LocalRules
from icd_model.text.analysis import Analysis

if TYPE_CHECKING:
    from multiprocessing.pool import AsyncResult

    from icd_model.reading.llm.asking import Asker
    from icd_model.reading.llm.completions import Fault
    from icd_model.reading.llm.conversation import Listed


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
    built_in: set[str] = field(default_factory=set)
    """The built-in reader's codes, where a language model has overruled it. The next two are of that too."""
    fault: "Fault | None" = None
    unquoted: int = 0


@dataclass
class Batch:
    documents: Sequence[Document]
    top: int = DEFAULT_TOP
    context: ContextMode = "apply"
    setting: Setting = "inpatient"
    local_rules: LocalRules | None = None
    asker: "Asker" = field(init=False)
    """Only for a model with a language model as its reader."""
    analysis: Analysis = field(init=False)
    """This and the rest are filled by the stages, in this order."""
    listings: "dict[int, list[AsyncResult[Listed]]]" = field(default_factory=dict)
    """For each passage that a language model is asked about, the answer for each part."""
    passages: list[CodedPassage] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)


type Stage = Callable[[Batch], None]
