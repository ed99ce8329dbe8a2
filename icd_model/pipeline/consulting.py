"""The stages of a language model, which reads while the built-in reader does, and then overrules it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched
from multiprocessing.pool import AsyncResult

from msgspec.structs import replace

from icd_model.pipeline.batch import Batch, CodedPassage
from icd_model.pipeline.deciding import Decide
from icd_model.reading.axes import Axes
from icd_model.reading.context import contexts_of
from icd_model.reading.line_causes import LineCauses
from icd_model.reading.line_codes import keeps_codes
from icd_model.reading.llm.completions import Fault
from icd_model.reading.llm.conversation import Claim, Conversation, Listed, joined
from icd_model.reading.llm.findings import Linker, set_aside
from icd_model.reading.llm.parts import parts_of
from icd_model.reading.llm.prompts import Prompts, is_infant, prompt_version
from icd_model.reading.reader import Preparation
from icd_model.records.calibration import DEFAULT_PRECISION
from icd_model.records.documents import Document, Line, Span
from icd_model.records.findings import Finding
from icd_model.records.passages import kind_of
from icd_model.records.readers import ReaderRecord, check_context
from icd_model.records.results import UNMEASURED, CodeWarning, RankedCode, ReadBy, assigned_codes
from icd_model.rules.edits import Findings
from icd_model.rules.guidelines.rulebook import OF_CODES
from icd_model.storage.artifact import Manifest

type BuiltIn = Callable[[Sequence[Document]], list[list[RankedCode]]]
"""The product's own ranking for each passage of some documents."""

_SURE_LINE, _LINKED_AT_ONCE = 0.7, 16
_FAULTS: dict[Fault, str] = {
    "too long": "the server has no room for the request",
    "cut off": "its answer was cut off each time",
    "no answer": "it gave no usable answer in time",
    "unavailable": "its server was down or busy",
    "open": "its answer has not come",
}
_UNQUOTED = "The language model gave a finding that it could not quote, which is left out."
_WARNING = CodeWarning(UNMEASURED, "No labels have measured a code that was read in this way.")


class Consult:
    def __init__(
        self,
        manifest: Manifest,
        reader: ReaderRecord,
        axes: Axes,
        causes: LineCauses | None,
        built_in: BuiltIn,
    ) -> None:
        self._manifest, self._reader, self._axes, self._built_in = manifest, reader, axes, built_in
        self._prompts, self._linker = Prompts(manifest.system, manifest.language), Linker(axes, reader.habits)
        rules = {name: x for name, x in manifest.practice.rules.items() if name in OF_CODES}
        practice = replace(
            manifest.practice, rules=rules, reads_statements=True, is_measured=False, substitutes={}
        )
        self._decide, self._causes = Decide(axes, practice, causes), causes
        self._preparation = Preparation(axes.naming)
        level = manifest.report.lines.reaching(DEFAULT_PRECISION)
        self._sure_line = level.threshold if level else _SURE_LINE

    def ask(self, batch: Batch) -> None:
        """Sends the reports off, so that the server works while the other stages do."""
        check_context(batch.context)
        for number, passage in enumerate(batch.analysis.passages):
            if passage.line is None:
                batch.listings[number] = self._start(self._conversation(batch, number))

    def read(self, batch: Batch) -> None:
        firsts, alike = dict[tuple[str, bool], int](), {x: x for x in batch.listings}
        for number, coded in enumerate(batch.passages):
            if self._is_doubtful_line(batch, coded):
                first = alike[number] = firsts.setdefault(
                    (coded.passage.text, is_infant(coded.passage)), number
                )
                batch.listings[number] = batch.listings.get(first) or self._start(
                    self._conversation(batch, first)
                )
        asked, claims = (x for x, first in alike.items() if x == first), dict[int, list[Claim]]()
        for number, own, choice in [
            x for y in batched(asked, _LINKED_AT_ONCE) for x in self._linked(batch, y)
        ]:
            batch.passages[number].fault, claims[number] = choice.get(), own
        readings = self._preparation.readings(batch.analysis, [x.codes for x in batch.passages])
        for number, first in alike.items():
            coded = batch.passages[number]
            coded.fault, coded.unquoted = batch.passages[first].fault, batch.passages[first].unquoted
            if not coded.fault:
                contexts = contexts_of(batch.analysis, number)
                findings = list(self._linker.findings(claims[first], coded.codes, contexts, batch.setting))
                coded.built_in = assigned_codes(coded.codes)
                if coded.passage.line is not None:
                    self._overrule_line(coded, findings)
                    continue
                uncoded = [x.evidence[0] for x in claims[first] if x.wants_a_code and not x.code]
                coded.codes = set_aside(coded.codes)
                coded.reading = readings[number]._replace(findings=findings, facts=[], uncoded=uncoded)
        self._decide(batch, [x for x in alike if not batch.passages[x].fault])

    def record(self, batch: Batch) -> None:
        """Only a report that was read as the labelled ones were may skip review."""
        is_measured = self._reader.prompt == prompt_version()
        for number in batch.listings:
            coded = batch.passages[number]
            result, line = batch.results[coded.passage.document], coded.passage.line
            has_failed = bool(result.reader and result.reader.failed)
            result.reader = ReadBy(self._reader.name, prompt_version(), has_failed or bool(coded.fault))
            warning = _WARNING
            if coded.fault:
                why = f"The language model could not read this, as {_FAULTS[coded.fault]}."
                warning = CodeWarning(UNMEASURED, f"{why} The built-in reader coded it.")
            if coded.fault and not has_failed:
                batch.asker.count(failures=coded.fault != "open")
                result.notes += (warning.message,)
            if coded.unquoted:
                result.notes += (_UNQUOTED,)
            is_unknown = line is not None or not is_measured
            if coded.fault or coded.unquoted or is_unknown:
                result.chance = None
            if coded.fault or (is_unknown and self._manifest.report.of(kind_of(line)).acceptance):
                for code in (x for x in result.codes if x.assigned and x.line == line):
                    code.warnings += (warning,)

    def _overrule_line(self, coded: CodedPassage, findings: list[Finding]) -> None:
        """An external cause stays: it was built from the whole certificate, which the model did not see."""
        if findings and self._causes:
            kept = [x for x in coded.codes if x.assigned and "V" <= x.code < "Z"]
            own = [replace(x, principal=False) for x in findings if not (kept and "V" <= x.code < "Z")]
            others = set_aside([x for x in coded.codes if x not in kept])
            coded.codes = Findings(own, self._axes).ranked([*kept, *others], coded.passage.line)
            coded.uncoded = self._causes.unexplained(coded.passage.text, coded.codes)

    def _conversation(self, batch: Batch, number: int) -> Conversation:
        passage = batch.analysis.passages[number]
        document = batch.documents[passage.document]
        return Conversation(batch.asker, self._reader.name, self._prompts, document, passage, batch.setting)

    def _start(self, conversation: Conversation) -> list[AsyncResult[Listed]]:
        text = conversation.passage.text
        parts = parts_of(text, Span(0, len(text)))
        return [conversation.asker.start(partial(conversation.listed, x)) for x in parts]

    def _is_doubtful_line(self, batch: Batch, coded: CodedPassage) -> bool:
        passage, scores = coded.passage, [x.score for x in coded.codes if x.assigned]
        line = next((x for x in batch.documents[passage.document].lines if x.number == passage.line), None)
        if not (line and self._causes and line.text.strip()) or keeps_codes(line, self._manifest.system):
            return False
        return bool(coded.uncoded) or min(scores, default=0) < self._sure_line

    def _linked(
        self, batch: Batch, numbers: Sequence[int]
    ) -> list[tuple[int, list[Claim], AsyncResult[Fault | None]]]:
        """Each passage that was listed, with its claims and the choosing that is under way for them."""
        claims: dict[int, list[Claim]] = {}
        for number in numbers:
            listed, coded = joined([x.get() for x in batch.listings[number]]), batch.passages[number]
            coded.fault, coded.unquoted = listed.fault, listed.unquoted
            if not listed.fault:
                claims[number] = listed.claims
        names = [
            Document(
                "", x.stated.words, (Line(1, x.stated.words),) * (batch.passages[n].passage.line is not None)
            )
            for n, own in claims.items()
            for x in own
        ]
        ranked = iter(self._built_in(names))
        for number, own in claims.items():
            for claim in own:
                self._linker.link(claim, next(ranked), batch.passages[number].codes, batch.setting)
        return [
            (number, own, batch.asker.start(partial(self._conversation(batch, number).choose, own)))
            for number, own in claims.items()
        ]
