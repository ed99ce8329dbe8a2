"""One passage's exchange with a language model: what it lists, and what it then chooses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import NamedTuple

from icd_model.reading.llm.asking import Asker
from icd_model.reading.llm.completions import Fault
from icd_model.reading.llm.parts import parts_of
from icd_model.reading.llm.prompts import Prompts, Stated
from icd_model.reading.llm.quotations import Quotable
from icd_model.records.documents import Document, Span
from icd_model.records.passages import Passage
from icd_model.records.results import Setting

_SHORTEST_PART, _CHOICES_AT_ONCE, _AROUND = 1500, 12, 100


@dataclass
class Claim:
    """A finding as the language model states it, whose quotation is in the text."""

    stated: Stated
    evidence: list[Span]
    part: int
    """Where the part that it was read from starts."""
    code: str = ""
    """Of the table, once it is confirmed or chosen."""
    offered: dict[str, str] = field(default_factory=dict)
    """The titles to choose among, if it is in doubt."""
    wants_a_code: bool = False


class Listed(NamedTuple):
    claims: list[Claim]
    unquoted: int = 0
    """How many findings were discarded, as their quotations are not in the text."""
    fault: Fault | None = None


@dataclass(frozen=True)
class Conversation:
    asker: Asker
    model: str
    prompts: Prompts
    document: Document
    passage: Passage
    setting: Setting

    def listed(self, part: Span) -> Listed:
        """A part that the server has no room for, or no room to answer, is read in smaller ones."""
        text, size = self.passage.text, part.end - part.start
        own = text[part.start : part.end]
        if not own.strip():
            return Listed([])
        answer = self.asker.ask(
            self.model, self.document, self.prompts.listing(self.passage, own, self.setting)
        )
        if answer in ("too long", "cut off") and size > _SHORTEST_PART:
            return joined([self.listed(x) for x in parts_of(text, part, size * 2 // 3)])
        if isinstance(answer, str):
            return Listed([], fault=answer)
        quotable = Quotable(own)
        claims = [
            Claim(x, [Span(y.start + part.start, y.end + part.start) for y in found], part.start)
            for x in answer.findings
            if (found := quotable.find(x.quote))
        ]
        return Listed(claims, len(answer.findings) - len(claims))

    def choose(self, claims: Sequence[Claim]) -> Fault | None:
        """Gives each doubtful claim the code that is chosen for it, if that is one of those offered."""
        fault = None
        for some in batched((x for x in claims if x.offered), _CHOICES_AT_ONCE):
            question = self.prompts.choosing((x.stated.words, self._around(x), x.offered) for x in some)
            if isinstance(answer := self.asker.ask(self.model, self.document, question), str):
                fault = answer
                continue
            chosen = {x.finding: x.code.strip().partition(" ")[0].upper() for x in answer.choices}
            for number, claim in enumerate(some, 1):
                claim.code = chosen[number] if chosen.get(number) in claim.offered else ""
        return fault

    def _around(self, claim: Claim) -> str:
        span = claim.evidence[0]
        return self.passage.text[max(span.start - _AROUND, 0) : span.end + _AROUND]


def joined(parts: Sequence[Listed]) -> Listed:
    """With a fault in any part, none counts: a text is never coded from some of it."""
    faults = [x.fault for x in parts if x.fault]
    if faults:
        return Listed([], fault=faults[0])
    return Listed([claim for x in parts for claim in x.claims], sum(x.unquoted for x in parts))
