"""The stage in which each stay's discharge summary outranks its earlier notes."""

from icd_model.codes.spelling import System
from icd_model.pipeline.batch import Batch
from icd_model.reading.naming import Naming
from icd_model.reading.outranking import outrank


def heed_summaries(naming: Naming, batch: Batch) -> None:
    """An operation was done whether or not the summary names it."""
    if naming.hierarchy.code_set.system is not System.PCS:
        for coded in batch.passages:
            if coded.reading:
                outrank(coded.reading, naming)
