"""Code filters: which codes a model may give."""

import re
from collections import Counter
from collections.abc import Sequence

from icd_model.errors import UserError
from icd_model.labels import codes_of
from icd_model.records.documents import Document

_FILTER = re.compile(r"all|or|and|best|min-count:[1-9][0-9]*")


def candidate_filters(has_dev: bool) -> list[str]:
    """Those that `best` chooses among, the widest first."""
    return ["all", *["or"] * has_dev, "min-count:1", "min-count:2", *["and"] * has_dev, "min-count:5"]


def check_filter(name: str, has_dev: bool) -> None:
    if not _FILTER.fullmatch(name):
        raise UserError(f"Unknown filter {name!r}. Use all, or, and, best, or min-count:N with N from 1.")
    if name in {"or", "and"} and not has_dev:
        raise UserError(f"The filter {name!r} compares train with dev. Give --dev.")


def filter_codes(
    name: str, table: Sequence[str], train: Sequence[Document], dev: Sequence[Document]
) -> list[str]:
    """The sorted codes that a filter keeps. `all` is the table and the training labels that it lacks."""
    check_filter(name, bool(dev))
    counts = Counter(code for document in train for code in codes_of(document))
    in_dev = {code for document in dev for code in codes_of(document)}
    if name == "all":
        kept = {*table, *counts}
    elif name == "or":
        kept = in_dev | set(counts)
    elif name == "and":
        kept = in_dev & set(counts)
    else:
        least = int(name.partition(":")[2])
        kept = {code for code, count in counts.items() if count >= least}
    if not kept:
        raise UserError(f"The filter {name!r} keeps no code. Use a wider one, such as all.")
    return sorted(kept)
