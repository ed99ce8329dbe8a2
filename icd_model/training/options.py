"""What a user chooses for a training. The service keeps these without loading any model's code."""

import msgspec

from icd_model.codes.ranges import read_ranges
from icd_model.errors import Option
from icd_model.labels.filters import check_filter
from icd_model.models.kinds import DEFAULT_KIND, typed_settings
from icd_model.records.practice import PracticeName
from icd_model.records.readers import NO_READER, check_reader
from icd_model.records.results import Setting


class TrainOptions(msgspec.Struct, frozen=True, kw_only=True):
    language: str
    model: str = DEFAULT_KIND
    filter: str = "all"
    spans: bool = True
    seed: int = 0
    device: str = "auto"
    settings: dict[str, str] = {}
    guidelines: Setting = "inpatient"
    practice: PracticeName = "learned"
    underlying_cause: bool = True
    review_causes: str = ""
    reader: str = NO_READER
    """The name of a served language model. With unlabelled reports it teaches, and otherwise it reads."""


def check_options(options: TrainOptions, has_dev: bool) -> None:
    """Finds mistakes in the options before any data is read."""
    check_filter(options.filter, has_dev)
    typed_settings(options.model, options.settings)
    check_reader(options.reader)
    read_ranges(options.review_causes, Option("review_causes"))
