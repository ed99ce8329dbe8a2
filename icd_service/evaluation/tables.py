"""Findings as rows of text, for Prefect's artifacts, the report and the terminal alike."""

from collections.abc import Mapping, Sequence

from icd_model.tabulation.comparison import Comparison
from icd_service.coders.judging import METRIC_NAMES
from icd_service.evaluation.breakdown import Errors
from icd_service.evaluation.findings import TITLES, Findings
from infra.tables.coders import Measurement

type Rows = list[dict[str, str]]


def metric_rows(measurements: Mapping[str, Measurement | None]) -> Rows:
    """Each figure with its 95% interval."""
    measured = {name for measurement in measurements.values() if measurement for name in measurement.figures}
    return [
        {
            "Set": title + (" (flattered: it helped to make the model)" if measurement.flattered else ""),
            "Documents": f"{measurement.documents:,}",
            **{
                heading: figure_of(measurement, name)
                for name, heading in METRIC_NAMES.items()
                if name in measured
            },
        }
        for title, measurement in measurements.items()
        if measurement
    ]


def figure_of(measurement: Measurement | None, metric: str) -> str:
    if measurement is None or metric not in measurement.figures:
        return ""
    figure = measurement.figures[metric]
    return f"{figure.value:.3f} ({figure.low:.3f} to {figure.high:.3f})"


def comparison_rows(comparison: Sequence[Comparison] | None) -> Rows:
    """A version's held-out deaths by cause, the first row being of them all."""
    return (
        [
            {
                "Cause": x.cause,
                "Live": f"{x.old:,}",
                "New": f"{x.new:,}",
                "Ratio": ""
                if x.ratio is None
                else "{:.2f} ({:.2f} to {:.2f})".format(x.ratio, *x.interval()),
                "Clear shift": "yes" * x.is_clear_shift(comparison[0].new),
            }
            for x in comparison
        ]
        if comparison
        else []
    )


def tables_of(findings: Findings) -> dict[str, Rows]:
    """By title. Empty ones are left out."""
    measurements = {TITLES[name]: subset.measurement for name, subset in findings.subsets.items()}
    tables = {"Metrics": metric_rows({"Baseline": findings.baseline, **measurements})}
    for name, subset in findings.subsets.items():
        tables[f"{TITLES[name]} by chapter"] = [{"Chapter": x.name, **_counts(x)} for x in subset.chapters]
        tables[f"{TITLES[name]}: worst codes"] = [
            {"Code": x.name, "Description": x.description, **_counts(x)} for x in subset.worst_codes
        ]
    tables["Confidence"] = [
        {
            "Set": TITLES[name],
            "Documents": f"{output.documents:,}",
            "Codes a document": f"{output.codes_per_document:.2f}",
            "Mean confidence": f"{output.mean_confidence:.3f}",
        }
        for name, output in findings.outputs.items()
    ]
    first = TITLES[next(iter(findings.outputs))]
    for name, moves in findings.moves.items():
        tables[f"{TITLES[name]}: shifts in code frequency"] = [
            {"Code": x.code, first: f"{x.before:.1%}", TITLES[name]: f"{x.after:.1%}"} for x in moves
        ]
    return {title: rows for title, rows in tables.items() if rows}


def _counts(errors: Errors) -> dict[str, str]:
    counts = {"Right": errors.right, "Wrong": errors.wrong, "Missed": errors.missed}
    return {**{heading: str(count) for heading, count in counts.items()}, "F1": f"{errors.f1:.3f}"}
