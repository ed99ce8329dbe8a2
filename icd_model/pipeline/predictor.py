"""From documents to result records: the one path that files and workers share."""

import copy
import gc
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Self

import msgspec

from icd_model.causes.selection import Selection
from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.pipeline.batch import Batch, CodedPassage, Stage
from icd_model.pipeline.deciding import Decide
from icd_model.pipeline.parallel import code_batches
from icd_model.pipeline.reading import ReadReports, line_stages, statement_reader
from icd_model.pipeline.reporting import Assemble, accept, check, select
from icd_model.pipeline.scoring import Analyse, Score
from icd_model.pipeline.stays import heed_summaries
from icd_model.reading.axes import Axes
from icd_model.reading.line_causes import LineCauses
from icd_model.reading.mentions import MentionReader
from icd_model.reading.naming import Naming
from icd_model.reading.reader import Preparation, Reading
from icd_model.records.calibration import DEFAULT_PRECISION
from icd_model.records.documents import Document
from icd_model.records.local_rules import LocalRule
from icd_model.records.results import (
    DEFAULT_TOP,
    ContextMode,
    RankedCode,
    Result,
    Setting,
)
from icd_model.rules.acceptance import AcceptancePolicy
from icd_model.rules.checks.checker import Checker
from icd_model.rules.local import LocalRules
from icd_model.storage.artifact import TrainedModel

if TYPE_CHECKING:
    from icd_model.reading.llm.asking import Asker

_FOR_A_NAME = 6
_BATCH_CHARACTERS = 1_000_000
_A_LINE = 100
"""The characters that a passage counts for besides its own."""


@contextmanager
def _no_collections() -> Iterator[None]:
    """A batch makes many small objects and no cycles, so looking for garbage meanwhile only takes time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Predictor:
    """A model, ready to code. Making one has a cost, so keep it between batches."""

    def __init__(
        self, trained: TrainedModel, target: float = DEFAULT_PRECISION, axes: Axes | None = None
    ) -> None:
        """Models of one table and language may share their `axes`."""
        self._trained, manifest, code_set = trained, trained.manifest, trained.code_set
        axes = self.axes = axes or Axes(Naming(Hierarchy(code_set), manifest.language))
        self._rules = LocalRules(manifest.rules, code_set) if manifest.rules else None
        language, practice, certificates = manifest.language, manifest.practice, manifest.certificates
        analyse, self._assemble = Analyse(language, manifest.system), Assemble(trained)
        causes = LineCauses(language) if manifest.system is not System.PCS else None
        self.reader = (
            statement_reader(trained.model, axes, analyse, practice)
            if practice.reads_statements
            else MentionReader()
        )
        self._read = ReadReports(Preparation(axes.naming), self.reader if practice.rules else None)
        self._built_in: list[Stage] = [
            analyse,
            Score(trained.model, practice.reads_statements),
            self._read,
            partial(heed_summaries, axes.naming),
            *line_stages(trained, causes, analyse),
            Decide(axes, practice, causes),
        ]
        self.stages: list[Stage] = [
            *self._built_in,
            self._assemble,
            partial(check, Checker(axes.naming.hierarchy)),
        ]
        self.asker: Asker | None = None
        if manifest.reader:
            from icd_model.pipeline.consulting import Consult
            from icd_model.reading.llm import asking

            consult = Consult(manifest, manifest.reader, axes, causes, self._ranked)
            self.stages.insert(len(self._built_in), consult.read)
            self.stages[:1] = analyse, consult.ask
            self.stages.append(consult.record)
            self.asker = asking.Asker()
        if certificates.selects_cause:
            self.stages.append(
                partial(select, Selection(trained.selector, code_set, certificates.review_causes, language))
            )
        self.stages.append(partial(accept, AcceptancePolicy(report=manifest.report, target_precision=target)))

    @property
    def trained(self) -> TrainedModel:
        return self._trained

    @trained.setter
    def trained(self, saved: TrainedModel) -> None:
        """The same model, once saving has named it."""
        self._trained, self._assemble.manifest = saved, saved.manifest

    def with_rules(self, rules: Sequence[LocalRule]) -> Self:
        """The same model with further rules, which overrule its own. This costs little."""
        if not rules:
            return self
        other = copy.copy(self)
        other._rules = LocalRules((*self.trained.manifest.rules, *rules), self.trained.code_set)
        return other

    def with_asker(self, asker: "Asker | None") -> Self:
        """The same model, whose reader is asked in that way and not at the server of the environment."""
        if not (asker and self.asker):
            return self
        other = copy.copy(self)
        other.asker = asker
        return other

    def code(
        self,
        documents: Sequence[Document],
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
    ) -> list[Result]:
        """Unless `guidelines` are given, a stay's class sets them, and failing that the model's own hold."""
        pairs = self._by_setting(documents, top, context, guidelines)
        return [batch.results[at] for batch, at in pairs]

    def passages(self, reports: Sequence[Document]) -> list[CodedPassage]:
        """For training: each report as the last stage leaves it."""
        return [batch.passages[at] for batch, at in self._by_setting(reports, DEFAULT_TOP, "apply", None)]

    def _by_setting(
        self, documents: Sequence[Document], top: int, context: ContextMode, guidelines: Setting | None
    ) -> list[tuple[Batch, int]]:
        """Runs a batch for each setting, and gives each document's place in them."""
        usual = self.trained.manifest.practice.setting
        members, places = defaultdict[Setting, list[Document]](list), []
        for document in documents:
            setting = guidelines or (document.stay and document.stay.setting) or usual
            places.append((setting, len(members[setting])))
            members[setting].append(document)
        batches = {x: self._run(Batch(own, top, context, x, self._rules)) for x, own in members.items()}
        return [(batches[setting], at) for setting, at in places]

    def _run(self, batch: Batch) -> Batch:
        with ExitStack() as stack:
            if self.asker:
                # A client's requests do make cycles, so collections go on.
                batch.asker = stack.enter_context(closing(self.asker))
            else:
                stack.enter_context(_no_collections())
            for stage in self.stages:
                stage(batch)
        return batch

    def _ranked(self, documents: Sequence[Document]) -> list[list[RankedCode]]:
        batch = Batch(documents, _FOR_A_NAME)
        for stage in self._built_in if documents else ():
            stage(batch)
        return [x.codes[:_FOR_A_NAME] for x in batch.passages]

    def readings(self, reports: Sequence[Document], setting: Setting | None = None) -> list[Reading]:
        """For training: the reports as the reader is given them, or with a setting as the rules are."""
        batch = Batch(reports)
        for stage in self._built_in[: self._built_in.index(self._read)]:
            stage(batch)
        found = list(
            self._read.preparation.readings(batch.analysis, [x.codes for x in batch.passages]).values()
        )
        if setting:
            self.reader.read(found, setting)
        return found

    def stream(
        self,
        documents: Iterable[Document],
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
        processes: int = 1,
    ) -> Iterator[tuple[Document, Result]]:
        """Each document with its result, in order, holding one batch at a time in each process."""
        code = partial(self.code, top=top, context=context, guidelines=guidelines)
        return code_batches(code, batches_of(documents), self.usable(processes), Result)

    def stream_json(
        self,
        documents: Iterable[Document],
        top: int,
        context: ContextMode,
        guidelines: Setting | None,
        processes: int,
    ) -> Iterator[tuple[Document, bytes]]:
        """As `stream`, with each result encoded where it was made, so that no process builds it again."""

        def code(batch: Sequence[Document]) -> list[bytes]:
            return list(map(msgspec.json.encode, self.code(batch, top, context, guidelines)))

        return code_batches(code, batches_of(documents), self.usable(processes), bytes)

    def usable(self, processes: int) -> int:
        """The models that gain from a GPU use torch's own threads, and one with a reader waits for that."""
        return 1 if self.trained.manifest.gains_from_gpu or self.asker else processes


def batches_of(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    weight = 0
    for document in documents:
        batch.append(document)
        weight += len(document.text) + _A_LINE * (len(document.lines) or 1)
        if weight >= _BATCH_CHARACTERS:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
