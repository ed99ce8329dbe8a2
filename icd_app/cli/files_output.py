"""What `train` and `score` print."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from icd_model.codes.spelling import System
from icd_model.records.calibration import PRECISIONS, Calibration
from icd_model.records.passages import PASSAGE_KINDS

if TYPE_CHECKING:
    from icd_model.metrics.runs import RunScores
    from icd_model.metrics.scores import Estimate
    from icd_model.storage.artifact import Manifest

_PASSAGES = {"reports": "reports", "lines": "certificate lines"}


def print_report(manifest: "Manifest", folder: Path, documents: int, terms: int) -> None:
    report = manifest.report
    print(f"Wrote {manifest.name} to {folder}.")
    if any(name.startswith("map_with") for name in report.figures):
        print(f"The best filter was {manifest.filter}.")
    print(f"It learned from {documents:,} coded documents and {terms:,} dictionary terms.")
    print(
        f"It gives {manifest.code_count:,} codes of {manifest.edition}, "
        f"assigned from {report.main.assigned:.3f}."
    )
    if reader := manifest.reader or manifest.teaching:
        print(reader)
    measured = [kind for kind in PASSAGE_KINDS if report.of(kind).acceptance]
    for kind in measured:
        print(f"\nCodes of {_PASSAGES[kind]} that can be accepted unseen, measured on held-out ones:")
        print(f"  {'precision':<11}{'from score':<12}{'of assigned':<13}of gold")
        levels = {round(level.precision, 2): level for level in report.of(kind).acceptance}
        for precision in PRECISIONS:
            if level := levels.get(precision):
                shares = f"{level.share_of_assigned:<13.1%}{level.share_of_gold:.1%}"
                print(f"  {precision:<11.0%}{level.threshold:<12.3f}{shares}")
            else:
                print(f"  {precision:<11.0%}out of reach")
    if not measured:
        print("No share of its codes is known to be safe to accept unseen.")
    completeness = report.main.completeness
    for skips in completeness.skipping if completeness else ():
        print(
            f"At a target of {skips.target:.0%}, {skips.share:.1%} of held-out documents skip review, "
            f"and {skips.wholly_right:.1%} of those are wholly right."
        )
    if measured and not (completeness and completeness.skipping):
        print("No document is known to be safe to skip review: a code could be missing from any.")
    # A dictionary's terms are measured as lines, so lines alone do not make it a model for certificates.
    is_of_lines = report.mainly == "lines" or (terms and not documents)
    if manifest.certificates.selects_cause and (
        report.causes or (manifest.system is System.WHO and is_of_lines)
    ):
        print("\n" + _about_causes(report))
    if manifest.practice.is_measured:
        print("\nThe guidelines' rules, tried on the labels:")
        print(f"  {'rule':<20}{'helped':<8}harmed")
        for name, own in manifest.practice.rules.items():
            print(f"  {name:<20}{own.helped:<8}{own.harmed:<8}{'kept' if own.is_followed else 'dropped'}")
    if report.figures:
        print("\nMeasured in training:")
        print("\n".join(f"  {_spaced(name):<28}{value:.4g}" for name, value in report.figures.items()))


def _about_causes(report: Calibration) -> str:
    if report.causes is None:
        return (
            "It selects the underlying cause by WHO's steps, uncalibrated: it had no history that did better."
        )
    levels = "".join(
        f"\n  {x.precision:.0%} right from score {x.threshold:.3f}: {x.share_of_assigned:.1%} of them"
        for x in report.causes.acceptance
    )
    return f"It learned the underlying cause. On held-out certificates:{levels or ' none is sure.'}"


def print_scores(metrics: Mapping[str, "Estimate"], title: str) -> None:
    print(f"{title}, with 95% intervals:")
    for name, estimate in metrics.items():
        print(f"  {_spaced(name):<27}{estimate.value:.4f}  ({estimate.low:.4f} to {estimate.high:.4f})")


def scores_record(scores: "RunScores") -> dict[str, object]:
    return {
        **{name: estimate.value for name, estimate in scores.metrics.items()},
        "intervals": {name: [estimate.low, estimate.high] for name, estimate in scores.metrics.items()},
        "unit": scores.unit,
        "documents": scores.documents,
        "missing_from_run": scores.missing_from_run,
        "missing_from_gold": scores.missing_from_gold,
    }


def _spaced(name: str) -> str:
    return " ".join(word.upper() if word in {"map", "f1"} else word for word in name.split("_"))
