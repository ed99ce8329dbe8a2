"""Several models on the same documents, such as one for a stay's diagnoses and one for its procedures."""

from collections.abc import Iterable, Iterator, Sequence

from icd_model.pipeline.parallel import code_batches
from icd_model.pipeline.predictor import Predictor, batches_of
from icd_model.records.calibration import DEFAULT_PRECISION
from icd_model.records.documents import Document
from icd_model.records.results import ContextMode, Result, Setting, keep_one_principal
from icd_model.rules.acceptance import AcceptancePolicy, needs_person


def stream_together(
    predictors: Sequence[Predictor],
    documents: Iterable[Document],
    top: int,
    context: ContextMode,
    guidelines: Setting | None,
    processes: int = 1,
) -> Iterator[tuple[Document, list[Result]]]:
    """Each document with a result for each model. As in a job, they share one status."""
    policies = [
        AcceptancePolicy(report=x.trained.manifest.report, target_precision=DEFAULT_PRECISION)
        for x in predictors
    ]

    def code(batch: Sequence[Document]) -> list[list[Result]]:
        by_model = [x.code(batch, top, context, guidelines) for x in predictors]
        coded = [list(results) for results in zip(*by_model, strict=True)]
        for document, results in zip(batch, coded, strict=True) if len(predictors) > 1 else ():
            keep_one_principal(results)
            is_doubtful = needs_person(document, results, policies)
            for result in results:
                result.status = "needs-review" if is_doubtful else "accepted"
        return coded

    usable = min(x.usable(processes) for x in predictors)
    return code_batches(code, batches_of(documents), usable, list[Result])
