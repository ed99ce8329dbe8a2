"""How a run on files reaches a language model. Nothing of that is loaded for a run that has none."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from icd_model.api.arguments import Location
from icd_model.errors import Option, UserError
from icd_model.models.protocol import Progress, no_progress
from icd_model.records.readers import ReaderUsage, check_context
from icd_model.records.results import ContextMode
from icd_model.storage.artifact import TrainedModel

if TYPE_CHECKING:
    from icd_model.reading.llm.asking import Asker


def asker_of(
    has_reader: bool,
    batch: Location | None = None,
    context: ContextMode = "apply",
    progress: Progress = no_progress,
    usage: ReaderUsage | None = None,
) -> "Asker | None":
    """A mistake in the address or the batch files shows here, before any other work."""
    if not has_reader:
        if batch:
            raise UserError(Option("reader_batch"), " needs a reader. Name one with ", Option("reader"), ".")
        return None
    from icd_model.reading.llm.asking import Asker
    from icd_model.reading.llm.batch_files import BatchFiles
    from icd_model.reading.llm.server import Server, ServerSettings

    check_context(context)
    total = usage or ReaderUsage()
    completer = BatchFiles(Path(batch)) if batch else Server(ServerSettings.from_environment())

    def watch(added: ReaderUsage) -> None:
        total.add(added)
        if total.requests:
            progress("The reader's answers", total.requests, 0)
            progress("The reader's tokens", total.prompt_tokens + total.answer_tokens, 0)
        if total.failures:
            progress("Left to the built-in reader", total.failures, 0)

    return Asker(lambda: completer, watch=watch)


def after_trial(trained: TrainedModel, asker: "Asker | None") -> TrainedModel:
    if asker is None:
        return trained
    from icd_model.training.llm.trial import tried

    return tried(trained, asker)


def settled[T](coded: Iterable[T], asker: "Asker | None") -> Iterator[T]:
    """Once a batch has an open request, the rest is coded only to gather its requests too."""
    yield from (x for x in coded if not (asker and asker.is_waiting))
    if asker:
        asker.settle()
