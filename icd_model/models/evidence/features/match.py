"""What the ranker is told of each match."""

from icd_model.models.evidence.batches import Batch
from icd_model.models.evidence.features.codes import describe_code, describe_description
from icd_model.models.evidence.features.layout import describe_layout
from icd_model.models.evidence.features.rows import Described, empty_rows
from icd_model.models.evidence.features.wording import describe_wording
from icd_model.models.evidence.retrieval.candidates import Matches
from icd_model.models.evidence.retrieval.senses import Senses
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Index


def describe(
    batch: Batch,
    senses: Senses,
    matches: Matches,
    index: Index,
    catalogue: Catalogue,
    counts: Counts,
    columns: int,
) -> Described:
    out = empty_rows(len(matches.entry), columns)
    describe_wording(batch, senses, matches, index, counts, out)
    describe_layout(batch, matches, counts, counts.rarity.max(), out)
    describe_description(batch, senses, matches, index, out)
    describe_code(batch, matches, index, catalogue, counts, out)
    return out
