"""Small invented samples for the demo and the tests.

A language model wrote the texts, their labels and the tables' wording. They describe no real patient, no
person has checked them, and a score on them says nothing about accuracy.
"""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

CERTIFICATE_LANGUAGES = ("fr", "it", "hu")

_FOLDER = Path(str(files(__name__)))


@dataclass(frozen=True)
class ReportSample:
    language: str
    train: Path
    """JSONL, with labels for both `cm` and `pcs`."""
    uncoded: Path
    diagnoses: Path
    procedures: Path


@dataclass(frozen=True)
class CertificateSample:
    language: str
    train: Path
    """In the CLEF aligned layout, as is `uncoded`."""
    uncoded: Path
    dictionary: Path
    table: Path
    """Of the system `who`."""


def reports() -> ReportSample:
    names = ("train.jsonl", "uncoded.jsonl", "sample-diagnoses.tsv", "sample-procedures.tsv")
    return ReportSample("es", *(_FOLDER / "es" / name for name in names))


def certificates(language: str) -> CertificateSample:
    names = ("train.csv", "uncoded.csv", "dictionary.csv", "sample-causes.tsv")
    return CertificateSample(language, *(_FOLDER / language / name for name in names))
