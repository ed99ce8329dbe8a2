"""The models that one process keeps loaded, and coding with them whatever a document does."""

import gc
import logging
import os
from collections.abc import Callable, Sequence
from functools import _lru_cache_wrapper, cache, lru_cache, partial
from pathlib import Path
from uuid import uuid4

from icd_model.errors import UserError
from icd_model.pipeline.predictor import Predictor
from icd_model.pipeline.resilient import ResilientCoder, is_out_of_memory
from icd_model.reading.llm.asking import Asker
from icd_model.records.documents import Document
from icd_model.records.local_rules import LocalRule
from icd_model.records.results import ContextMode, Result
from icd_service.coders.artifacts import download_version, load_downloaded
from icd_service.coders.rules import rules_at
from icd_service.jobs.leases import Outcome
from infra.database import transaction
from infra.faults import describe
from infra.settings import SCRATCH, home, settings
from infra.tables.coders import ModelVersion
from workers.shared_files import SharedFiles

log = logging.getLogger(__name__)


class LoadedModel:
    def __init__(self, load: Callable[[str], Predictor], device: str, context: ContextMode) -> None:
        """A model that a GPU has no room for runs on the CPU."""
        self._load, self._device, self._context = load, device, context
        self._local: Sequence[LocalRule] = ()
        self.rules = 0
        """The number of the coder's rules that it follows."""
        self.coder = ResilientCoder(
            lambda error: f"The model failed on it: {describe(error)}", self._leave_gpu
        )
        try:
            self._plain = self._predictor = load(device)
        except RuntimeError as error:
            if not (is_out_of_memory(error) and self._leave_gpu()):
                raise

    def follow(self, number: int, rules: Sequence[LocalRule]) -> None:
        self.rules, self._local, self._predictor = number, rules, self._plain.with_rules(rules)

    def code(self, documents: Sequence[Document], top: int, asker: Asker | None = None) -> list[Result | str]:
        """Each document's result, or the reason why it has none."""
        return self.coder.outcomes(
            lambda some: self._predictor.with_asker(asker).code(some, top, self._context), documents
        )

    def _leave_gpu(self) -> bool:
        if self._device == "cpu":
            return False
        log.warning("The GPU has no room for a model, so this process codes with it on the CPU.")
        self._device, self._plain = "cpu", self._load("cpu")
        self.follow(self.rules, self._local)
        return True


def code_with(
    pins: Sequence[tuple[int, int]], documents: Sequence[Document], top: int, asker: Asker | None = None
) -> list[Outcome]:
    """A document that fails with one coder has no result from any."""
    by_model = [_with_rules(*pin).code(documents, top, asker) for pin in pins]
    return [
        next((x for x in answers if isinstance(x, str)), None)
        or [x for x in answers if isinstance(x, Result)]
        for answers in zip(*by_model, strict=True)
    ]


def loaded(version_id: int) -> LoadedModel:
    return _cache()(version_id)


def _with_rules(version_id: int, number: int) -> LoadedModel:
    if (model := loaded(version_id)).rules != number:
        with transaction() as session:
            model.follow(
                number, rules_at(session, session.get_one(ModelVersion, version_id).coder_id, number)
            )
    return model


@cache
def _cache() -> "_lru_cache_wrapper[LoadedModel]":
    return lru_cache(maxsize=settings().worker_models)(_load)


@cache
def shared_folder() -> Path:
    """A worker's own. Its children inherit the name."""
    return home() / SCRATCH / f"models-{uuid4().hex}"


def _predictor(version: ModelVersion, device: str) -> Predictor:
    with SharedFiles(shared_folder()).borrowed(str(version.id), partial(download_version, version)) as folder:
        return Predictor(load_downloaded(version, folder, device))


def _load(version_id: int) -> LoadedModel:
    with transaction() as session:
        version = session.get_one(ModelVersion, version_id)
    has_gpu = version.manifest.gains_from_gpu and bool(os.environ.get("CUDA_VISIBLE_DEVICES"))
    try:
        model = LoadedModel(partial(_predictor, version), "auto" if has_gpu else "cpu", version.context)
    except UserError:
        raise
    except Exception as error:
        # No document is to blame, so the batch must fail whole instead of being split.
        raise UserError(f"The model {version.manifest.name} cannot be loaded: {describe(error)}.") from None
    # Without this, every full collection would walk through the model's tables.
    # Thawing is only to free an evicted model: it makes a child copy all that it shares with its parent.
    if _cache().cache_info().currsize == settings().worker_models:
        gc.unfreeze()
    gc.collect()
    gc.freeze()
    return model
