"""The models that one process keeps loaded, and coding with them whatever a document does."""

import gc
import sys
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from icd_model.coding import Predictor
from icd_model.documents import Document
from icd_model.errors import UserError
from icd_model.local_rules import LocalRule
from icd_model.results import ContextMode, Result
from icd_service.coders.artifacts import load_version
from icd_service.coders.rules import rules_at
from icd_service.jobs.leases import Outcome
from infra.database import transaction
from infra.faults import describe
from infra.settings import settings
from infra.tables.coders import ModelVersion

_AT_ONCE = 64


class LoadedModel:
    def __init__(self, predictor: Predictor, context: ContextMode) -> None:
        self._plain = self._predictor = predictor
        self.rules = 0
        """The number of the coder's rules that it follows."""
        self._context = context
        self.at_once = _AT_ONCE

    def follow(self, number: int, rules: Sequence[LocalRule]) -> None:
        self.rules, self._predictor = number, self._plain.with_rules(rules)

    def code(self, documents: Sequence[Document], top: int) -> list[Result | str]:
        """Each document's result, or the reason why it has none."""
        outcomes: list[Result | str] = []
        while some := documents[len(outcomes) : len(outcomes) + self.at_once]:
            outcomes += self._code_or_halve(some, top)
        return outcomes

    def _code_or_halve(self, documents: Sequence[Document], top: int) -> Sequence[Result | str]:
        torch = sys.modules.get("torch")
        try:
            return self._predictor.code(documents, top, self._context)
        except Exception as error:
            if torch and isinstance(error, torch.AcceleratorError):
                raise SystemExit("CUDA has failed, and works again only in a new process.") from None
            reason = f"The model failed on it: {describe(error)}"
            out_of_memory = torch is not None and isinstance(error, torch.OutOfMemoryError)
        # Out here the traceback has let go of its tensors.
        half = len(documents) // 2
        if torch and out_of_memory:
            torch.cuda.empty_cache()
            self.at_once = min(self.at_once, half) or 1
        if not half:
            return [reason]
        return [*self._code_or_halve(documents[:half], top), *self._code_or_halve(documents[half:], top)]


def code_with(pins: Sequence[tuple[int, int]], documents: Sequence[Document], top: int) -> list[Outcome]:
    """A document that fails with one coder has no result from any."""
    by_model = [_with_rules(*pin).code(documents, top) for pin in pins]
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
def _cache() -> Callable[[int], LoadedModel]:
    return lru_cache(maxsize=settings().worker_models)(_load)


def _load(version_id: int) -> LoadedModel:
    with transaction() as session:
        version = session.get_one(ModelVersion, version_id)
    try:
        model = LoadedModel(Predictor(load_version(version, settings().device)), version.context)
    except UserError:
        raise
    except Exception as error:
        # No document is to blame, so the batch must fail whole instead of being split.
        raise UserError(f"The model {version.manifest.name} cannot be loaded: {describe(error)}.") from None
    # Without this, every full collection would walk through the model's tables.
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    return model
