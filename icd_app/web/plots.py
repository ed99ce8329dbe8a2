"""The geometry of the pages' plots, which a template draws as SVG."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from matplotlib.ticker import MaxNLocator

from icd_model.records.calibration import Thresholds
from icd_service.coders.judging import CAUSE, METRIC_NAMES
from infra.tables.coders import Evaluation

_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 530, 14, 186
_NIGHTS = 60


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    note: str


@dataclass(frozen=True)
class Series:
    name: str
    points: list[Point]
    band: list[tuple[float, float]]
    """The outline of the interval around the points."""


@dataclass(frozen=True)
class Plot:
    series: list[Series]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]
    target: float | None = None


def nightly_plot(evaluations: Sequence[tuple[Evaluation, int]]) -> Plot | None:
    """Two figures on the dev set, or on newly labelled documents for a coder that has no dev set."""
    shown = ([pair for pair in evaluations if pair[0].subset == "dev"] or evaluations)[-_NIGHTS:]
    if not shown:
        return None
    latest = shown[-1][0].measurement.figures
    names = {
        key: METRIC_NAMES[key]
        for key in (("f1", CAUSE) if CAUSE in latest else ("map", "f1"))
        if key in latest
    }
    shown = [pair for pair in shown if names.keys() <= pair[0].measurement.figures.keys()]
    figures = {key: [evaluation.measurement.figures[key] for evaluation, _ in shown] for key in names}
    low = min(figure.low for each in figures.values() for figure in each)
    high = max(figure.high for each in figures.values() for figure in each)
    ticks = MaxNLocator(5, steps=[1, 2, 5]).tick_values(max(low - 0.05, 0), min(high + 0.05, 1))
    x, y = _scale(-0.5, len(shown) - 0.5, _LEFT, _RIGHT), _scale(ticks[0], ticks[-1], _BOTTOM, _TOP)
    days = [f"{evaluation.created_at.day} {evaluation.created_at:%b}" for evaluation, _ in shown]
    series = []
    for key, name in names.items():
        placed = list(enumerate(figures[key]))
        points = [
            Point(x(i), y(f.value), f"{days[i]}, version {shown[i][1]}: {name} {f.value:.3f}")
            for i, f in placed
        ]
        band = [(x(i), y(f.high)) for i, f in placed] + [(x(i), y(f.low)) for i, f in reversed(placed)]
        series.append(Series(name, points, band))
    across = [(x(i), day) for i, day in enumerate(days)][:: len(days) // 7 + 1]
    return Plot(series, across, [(y(tick), f"{tick:.2f}") for tick in ticks])


def coverage_plot(thresholds: Thresholds, target: float) -> Plot | None:
    """How many codes can be accepted unseen at each precision."""
    if not thresholds.acceptance:
        return None
    lowest = min(target, thresholds.acceptance[0].precision, 0.9) - 0.01
    x, y = _scale(lowest, 1, _LEFT, _RIGHT), _scale(0, 1, _BOTTOM, _TOP)
    shares = {
        "Of assigned codes": [level.share_of_assigned for level in thresholds.acceptance],
        "Of all true codes": [level.share_of_gold for level in thresholds.acceptance],
    }
    series = []
    for name, values in shares.items():
        points = [
            Point(
                x(level.precision), y(share), f"{share:.0%} {name.lower()} at {level.precision:.0%} precision"
            )
            for level, share in zip(thresholds.acceptance, values, strict=True)
        ]
        series.append(Series(name, points, []))
    across = [(x(tick), f"{tick:.0%}") for tick in (0.9, 0.92, 0.94, 0.96, 0.98, 1)]
    return Plot(series, across, [(y(tick), f"{tick:.0%}") for tick in (0, 0.25, 0.5, 0.75, 1)], x(target))


def daily_plot(days: Sequence[date], counts: Mapping[date, int], name: str) -> Plot:
    """For a template to draw as bars."""
    most = max(4, *(counts.get(day, 0) for day in days))
    ticks = MaxNLocator(4, steps=[1, 2, 5], integer=True).tick_values(0, most)
    x, y = _scale(-0.5, len(days) - 0.5, _LEFT, _RIGHT), _scale(0, ticks[-1], _BOTTOM, _TOP)
    named = [(x(at), f"{day.day} {day:%b}", counts.get(day, 0)) for at, day in enumerate(days)]
    points = [Point(place, y(count), f"{day}: {count:,}") for place, day, count in named if count]
    across = [(place, day) for place, day, _ in named[::-7]]
    return Plot([Series(name, points, [])], across, [(y(tick), _short(tick)) for tick in ticks])


def _short(count: float) -> str:
    return f"{count / 1000:g}k" if count >= 10_000 else f"{count:,.0f}"


def _scale(low: float, high: float, start: int, end: int) -> Callable[[float], float]:
    return lambda value: round(float(start + (value - low) / (high - low) * (end - start)), 1)
