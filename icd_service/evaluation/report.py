"""An evaluation's rows in Postgres, and its report with plots in the object store."""

import base64
import io
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
from jinja2 import Environment, PackageLoader
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sqlmodel import Session

from icd_service.coders.judging import CAUSE, METRIC_NAMES
from icd_service.evaluation.findings import TITLES, Findings
from icd_service.evaluation.history import evaluations_of, reports_prefix
from icd_service.evaluation.tables import tables_of
from infra.database import undo_on_failure
from infra.store import bucket
from infra.tables.coders import Coder, Evaluation, ModelVersion

_COLOURS = dict(zip(TITLES, ("#1f6f8b", "#c8632b", "#6b7280"), strict=True))


def store_findings(
    session: Session, coder: Coder, version: ModelVersion, findings: Findings, run_id: str | None
) -> str:
    """Gives the report's key."""
    now = datetime.now(UTC)
    key = f"{reports_prefix(coder)}{now:%Y-%m-%dT%H-%M-%S-%f}.html"
    shifts = {
        "confidence": {name: output.mean_confidence for name, output in findings.outputs.items()},
        "frequency": findings.moves,
    }
    for name, subset in findings.subsets.items():
        details = {"chapters": subset.chapters, "worst_codes": subset.worst_codes, "shifts": shifts}
        session.add(
            Evaluation(
                version_id=version.id,
                subset=name,
                measurement=subset.measurement,
                details=msgspec.to_builtins(details),
                drop=subset.drop,
                report=key,
                flow_run_id=run_id,
            )
        )
    history = [evaluation for evaluation, _ in evaluations_of(session, coder)]
    templates = Environment(loader=PackageLoader("icd_service.evaluation", "."), autoescape=True)
    page = templates.get_template("report.html").render(
        title=f"{coder.name}, version {version.number}",
        moment=f"{now:%Y-%m-%d %H:%M} UTC",
        drops=findings.drops(),
        plots=base64.b64encode(_plots(findings, history)).decode(),
        tables=tables_of(findings),
    )
    undo_on_failure(session, lambda: bucket().delete(key))
    bucket().put(key, page.encode())
    return key


def _plots(findings: Findings, history: Sequence[Evaluation]) -> bytes:
    figure = Figure(figsize=(11, 7), layout="constrained")
    axes = figure.subplot_mosaic([["history", "chapters"], ["confidence", "chapters"]])
    _plot_history(axes["history"], history)
    _plot_chapters(axes["chapters"], findings)
    _plot_confidence(axes["confidence"], findings)
    for plot in axes.values():
        plot.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _plot_history(axes: Axes, history: Sequence[Evaluation]) -> None:
    runs = {report: number for number, report in enumerate(dict.fromkeys(x.report for x in history), 1)}
    metric = CAUSE if history and CAUSE in history[-1].measurement.figures else "map"
    history = [x for x in history if metric in x.measurement.figures]
    for name in dict.fromkeys(x.subset for x in history):
        points = [(runs[x.report], x.measurement.figures[metric]) for x in history if x.subset == name]
        numbers, figures = zip(*points, strict=True)
        axes.plot(numbers, [x.value for x in figures], "o-", color=_COLOURS[name], label=TITLES[name])
        axes.vlines(numbers, [x.low for x in figures], [x.high for x in figures], color=_COLOURS[name])
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set(title=f"{METRIC_NAMES[metric]} with its 95% interval", xlabel="Evaluation", ylim=(0, 1.02))
    if history:
        axes.legend(frameon=False)


def _plot_chapters(axes: Axes, findings: Findings) -> None:
    names = list(dict.fromkeys(x.name for subset in findings.subsets.values() for x in subset.chapters))
    for offset, (name, subset) in enumerate(findings.subsets.items()):
        places = [names.index(x.name) + 0.4 * offset for x in subset.chapters]
        axes.barh(places, [x.f1 for x in subset.chapters], height=0.4, color=_COLOURS[name])
    axes.set(title="F1 by chapter", xlim=(0, 1), yticks=range(len(names)), yticklabels=names)
    axes.invert_yaxis()


def _plot_confidence(axes: Axes, findings: Findings) -> None:
    edges = [tenth / 10 for tenth in range(11)]
    for name, output in findings.outputs.items():
        axes.stairs(output.confidence_tenths, edges, color=_COLOURS[name], linewidth=2, label=TITLES[name])
    axes.set(title="Confidence of the assigned codes", xlabel="Score", ylabel="Share")
    axes.legend(frameon=False)
