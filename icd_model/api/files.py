"""Reading, writing and scoring, none of which needs a model."""

import os
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from icd_model.api.arguments import (
    Corpus,
    Location,
    Reading,
    SystemName,
    Texts,
    Writing,
    converted,
    documents_of,
    read_options,
    source_of,
    system_named,
)
from icd_model.errors import UserError
from icd_model.formats.detect import read_documents
from icd_model.formats.export.options import Coded, ExportOptions
from icd_model.formats.export.writers import write_results
from icd_model.formats.input_account import InputAccount
from icd_model.records.documents import Document
from icd_model.records.results import Result

if TYPE_CHECKING:
    from icd_model.metrics.runs import RunScores


class Documents(list[Document]):
    account: InputAccount
    """What was used of the input, and what was not."""


def read(path: Location, *, language: str | None = None, **reading: Unpack[Reading]) -> Documents:
    """The documents of a file, a folder or a zip, with their labels."""
    account = InputAccount()
    documents = Documents(read_documents(Path(path), read_options(reading, language), account))
    documents.account = account
    return documents


def write(
    out: Location,
    documents: Texts,
    results: Iterable[Result | Sequence[Result]],
    *,
    language: str = "en",
    dotted: bool = True,
    **writing: Unpack[Writing],
) -> int:
    """Writes each document's result, or those of several models, whole or not at all, and counts them.

    `language` is that of the Excel that a CSV is for, and `dotted` how certificates' codes are spelled.
    """

    def paired() -> Coded:
        for number, (document, result) in enumerate(
            zip_longest(documents_of(documents, language), results), 1
        ):
            own = [result] if isinstance(result, Result) else result or ()
            if document is None or {x.id for x in own} != {document.id}:
                raise UserError(f"Result {number} is not that of document {number}. Give both in one order.")
            yield document, own

    options = converted({**writing, "language": language, "dotted": dotted}, ExportOptions)
    return write_results(paired(), Path(out), options)


def score(
    gold: Corpus,
    results: Location | Iterable[Result],
    *,
    system: SystemName | None = None,
    language: str | None = None,
    **reading: Unpack[Reading],
) -> "RunScores":
    """Scores results, or a run's file, against coded documents or their labels alone. Ids pair them."""
    from icd_model.metrics.runs import score_run

    run = Path(results) if isinstance(results, str | os.PathLike) else list(results)
    return score_run(source_of(gold), run, system_named(system), read_options(reading, language))
