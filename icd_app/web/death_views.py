"""A table of deaths as a page shows it: a line for each cause, and bars for the largest."""

from dataclasses import dataclass, field

from matplotlib.ticker import MaxNLocator

from icd_model.formats.export.rows import Row
from icd_model.tabulation.tables import Tabulation

_BARS = 12
_COLUMNS = {
    "deaths": "Deaths",
    "deaths_before": "Before",
    "ratio": "Ratio",
    "ratio_low": "95% from",
    "ratio_high": "to",
    "clear_shift": "Clear shift",
}


@dataclass
class Line:
    key: str
    name: str
    codes: str
    depth: int
    cells: dict[str, Row] = field(default_factory=dict)
    """By stratum."""

    def total(self, column: int = 0) -> int:
        """Of the counts that are shown, so that it gives no hidden one away."""
        return sum(x for own in self.cells.values() if isinstance(x := own[column], int))

    @property
    def is_empty(self) -> bool:
        return not any(any(own) for own in self.cells.values())


@dataclass(frozen=True)
class Bars:
    title: str
    series: list[str]
    rows: list[tuple[str, list[int]]]
    ticks: list[int]


class Grid:
    """The strata stand side by side."""

    def __init__(self, table: Tabulation) -> None:
        start = table.header.index("group")
        self.heading, self.notes = table.header[start + 1], table.notes
        self.columns = [_COLUMNS[name] for name in table.header[start + 3 :]]
        strata, lines = dict[str, None](), dict[tuple[object, ...], Line]()
        for row, depth in zip(table.rows, table.depths, strict=True):
            strata[stratum := ", ".join(map(str, row[:start]))] = None
            key, name, codes = map(str, row[start : start + 3])
            line = lines.setdefault((key, name, codes, depth), Line(key, name, codes, depth))
            line.cells[stratum] = row[start + 3 :]
        self.strata, self.lines = list(strata), list(lines.values())

    def plots(self) -> list[Bars]:
        """Of the groups that hold no others. Classes of drugs and named substances have a plot each."""
        lines = self.lines[1:]
        parts = {"Largest groups of causes": _smallest(lines)}
        if self.heading == "substance":
            parts = {
                "Drug deaths by class": _smallest([x for x in lines if x.key or not x.codes]),
                "Drug deaths by substance": [x for x in lines if x.codes and not x.key],
            }
        return [bars for title, own in parts.items() if (bars := self._bars(title, own))]

    def _bars(self, title: str, lines: list[Line]) -> Bars | None:
        series = self.columns[:2]
        counted = [(line.name, [line.total(column) for column in range(len(series))]) for line in lines]
        rows = sorted((row for row in counted if any(row[1])), key=lambda row: -max(row[1]))[:_BARS]
        if not rows:
            return None
        ticks = MaxNLocator(4, steps=[1, 2, 5], integer=True).tick_values(0, max(rows[0][1]))
        return Bars(title, series, rows, [round(tick) for tick in ticks])


def _smallest(lines: list[Line]) -> list[Line]:
    return [
        x for x, after in zip(lines, [*lines[1:], None], strict=False) if not after or after.depth <= x.depth
    ]
