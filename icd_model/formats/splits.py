"""The documents that one training reads."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from icd_model.errors import Option, UserError
from icd_model.formats.detect import read_documents
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import ReadOptions, year_range
from icd_model.records.documents import Document


def read_split(
    corpora: Sequence[Path | list[Document]],
    dev: Path | list[Document] | None,
    dev_years: str | None,
    options: ReadOptions,
    account: InputAccount,
) -> tuple[list[Document], list[Document]]:
    """Train and dev. With no dev corpus, `dev_years` are taken out of the training corpora."""
    if options.labels and len(corpora) != 1:
        raise UserError(
            "A file of ",
            Option("labels"),
            " goes with exactly one corpus. Put each in its corpus's folder instead.",
        )
    paths = [corpus.resolve() for corpus in corpora if isinstance(corpus, Path)]
    if len(set(paths)) < len(paths):
        raise UserError("A corpus is given twice. Give each once.")
    if dev or not dev_years:
        held_out = _read(dev, replace(options, labels=None, years=dev_years), account) if dev else []
        return [document for path in corpora for document in _read(path, options, account)], held_out
    later = year_range(dev_years)
    earlier = year_range(options.years) if options.years else None
    documents = [
        document for path in corpora for document in _read(path, replace(options, years=None), account)
    ]
    held_out = [document for document in documents if document.year in later]
    train = [x for x in documents if x.year not in later and (earlier is None or x.year in earlier)]
    if not train or not held_out:
        years = ", ".join(map(str, sorted({document.year for document in documents if document.year})))
        empty = "train on" if held_out else "hold out"
        raise UserError(
            Option("dev_years"),
            f" {dev_years} leaves nothing to {empty}. The corpus's years are: {years or 'none'}.",
        )
    return train, held_out


def read_unlabelled(path: Path, options: ReadOptions, account: InputAccount) -> list[Document]:
    own = replace(options, labels=None, codes_column=None, years=None, ignore_labels=True)
    return list(read_documents(path, own, account))


def _read(corpus: Path | list[Document], options: ReadOptions, account: InputAccount) -> list[Document]:
    if isinstance(corpus, Path):
        return list(read_documents(corpus, options, account))
    years = year_range(options.years) if options.years else None
    return [document for document in corpus if years is None or document.year in years]
