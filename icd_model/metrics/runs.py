"""A run's file scored against a gold corpus."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from icd_model.codes.spelling import System, normalise_code
from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import DEFAULT_READING, ReadOptions, year_range
from icd_model.formats.runs import Answer, read_gold, read_run
from icd_model.labels import for_system
from icd_model.metrics.scores import Estimate, summarise
from icd_model.metrics.tallies import Tally, tally
from icd_model.records.documents import Document
from icd_model.records.results import CAME_WITH_LINE, RankedCode, Result

_normalised = lru_cache(maxsize=100_000)(normalise_code)


@dataclass(frozen=True)
class RunScores:
    metrics: dict[str, Estimate]
    unit: str
    """What has a set of codes: a document, a line or a certificate."""
    documents: int
    missing_from_run: int
    missing_from_gold: int
    account: InputAccount
    """Of the gold's file."""
    came_with_lines: int = 0
    """The run's codes that no model gave."""

    def __getitem__(self, metric: str) -> float:
        """A metric's value, by its key in `metrics`."""
        return self.metrics[metric].value

    @property
    def map(self) -> float:
        return self["map"]

    @property
    def f1(self) -> float:
        return self["f1"]


def score_run(
    gold_source: Path | Sequence[Document],
    run_source: Path | Sequence[Result],
    system: System | None = None,
    options: ReadOptions = DEFAULT_READING,
) -> RunScores:
    """Documents that the gold has but nobody coded, and those of other years, are left out."""
    years = year_range(options.years) if options.years else None
    account = InputAccount()
    gold_name = gold_source.name if isinstance(gold_source, Path) else "The gold"
    run_name = run_source.name if isinstance(run_source, Path) else "The run"
    given = (
        read_gold(gold_source, replace(options, years=None), account)
        if isinstance(gold_source, Path)
        else gold_source
    )
    gold = {document.id: _lean(document, years is None or document.year in years) for document in given}
    run = read_run(run_source, options)
    families, run_has_lines = _survey(read_run(run_source, options).documents)
    systems = _systems(system, families, run.is_evidence, gold.values())
    coded = {key: _normal(document, systems) for key, document in gold.items() if document.is_coded}
    labels = [label for document in coded.values() for label in document.labels or ()]
    if not labels and not any(document.lines and document.primary_cause for document in coded.values()):
        dated = f" of the years {options.years}" if years else ""
        raise UserError(f"{gold_name} has no {systems[0]} labels{dated}. Check the gold and --system.")
    if run.is_evidence and not any(label.mentions for label in labels):
        raise UserError(f"{gold_name} has no evidence. Give a CodiEsp split, or its X file.")
    per_line = run_has_lines is not False and all(label.line is not None for label in labels)
    is_certificates = run_has_lines or any(document.lines for document in coded.values())
    tallies: list[Tally] = []
    unknown = kept = 0
    for key, answers in run.documents:
        if key in coded or key not in gold:
            unknown += key not in gold
            document = coded.pop(key, None) or Document(key, "")
            cause = next((_normalised(x.code, System.WHO, run_name) for x in answers if x.is_cause), None)
            tallies.append(tally(document, list(_ranked(answers, systems, run_name)), per_line, cause))
            kept += sum(answer.reason == CAME_WITH_LINE for answer in answers)
    if len(tallies) == unknown:
        raise UserError(f"{run_name} has none of the gold's documents. Check that they belong together.")
    metrics = summarise([*tallies, *(tally(document, None, per_line) for document in coded.values())])
    if run.is_evidence:
        metrics |= {name: metrics[f"evidence_{name}"] for name in ("precision", "recall", "f1")}
    unit = "line" if per_line else "certificate" if is_certificates else "document"
    return RunScores(metrics, unit, len(tallies), len(coded), unknown, account, kept)


def _lean(document: Document, wanted: bool) -> Document:
    lines = tuple(replace(line, text=line.text.strip()[:1], cells={}) for line in document.lines)
    lean = replace(document, text="", lines=lines, cells={})
    return lean if wanted else replace(lean, labels=None, primary_cause=None)


def _survey(run: Iterable[tuple[str, list[Answer]]]) -> tuple[set[System], bool | None]:
    """The systems that a run names, and whether its codes have lines: None if it has no codes."""
    seen = {
        (answer.system, answer.line is not None)
        for _, answers in run
        for answer in answers
        if not answer.is_cause
    }
    return {system for system, _ in seen if system}, any(lined for _, lined in seen) if seen else None


def _systems(
    given: System | None, in_run: set[System], is_evidence: bool, gold: Iterable[Document]
) -> list[System]:
    if given:
        if in_run and all((system is System.PCS) != (given is System.PCS) for system in in_run):
            raise UserError(f"The run has no {given} codes. Check --system.")
        return [given]
    if is_evidence:
        return [System.CM, System.PCS]
    in_gold = {label.system for document in gold for label in document.labels or () if label.system}
    for found in (in_run, in_gold):
        if len({system is System.PCS for system in found}) == 1:
            return [max(found)]
    if in_run:
        raise UserError("The run has both diagnoses and procedures. Choose one with --system.")
    return [System.CM]


def _normal(document: Document, systems: list[System]) -> Document:
    if document.labels is None:
        return document
    labels = (label for system in systems for label in for_system(document, system).labels or ())
    return replace(document, labels=tuple(labels))


def _ranked(answers: list[Answer], systems: list[System], where: str) -> Iterator[RankedCode]:
    by_family = {system is System.PCS: system for system in systems}
    for answer in (answer for answer in answers if not answer.is_cause):
        if system := by_family.get(answer.system is System.PCS) if answer.system else systems[0]:
            code = _normalised(answer.code, system, where)
            yield RankedCode(
                code, "", answer.score, answer.assigned, evidence=answer.evidence, line=answer.line
            )
