"""Charts as SVG text. Each stands alone as a file and can be put inside a page as it is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from markupsafe import Markup

from verifuse.report.rendering import macro

WIDTH = 480  # narrow enough for the text to stay legible on a phone
HEIGHT = 270
LINE = 20
LETTER = 6.6  # a letter's mean width, for laying out text without a font at hand
MOST_DOTS = 30
BARS = 10


@dataclass(frozen=True)
class PlotArea:
    """The area between two axes, which begins `top` below the picture's edge."""

    x_ticks: Sequence[float]
    y_ticks: Sequence[float]
    top: float = 0
    width: int = WIDTH
    left: int = 56
    right: int = WIDTH - 18

    @property
    def height(self) -> float:
        return self.top + HEIGHT

    @property
    def bottom(self) -> float:
        return self.height - 42

    def x(self, value: float) -> float:
        return _scaled(value, self.x_ticks, self.left, self.right)

    def y(self, value: float) -> float:
        return _scaled(value, self.y_ticks, self.bottom, self.top + LINE + 12)

    @staticmethod
    def label(value: float) -> str:
        if abs(value) >= 1e6:
            return f"{value / 1e6:.3g}M"
        return f"{value / 1e3:.3g}k" if abs(value) >= 1e5 else f"{value:,.6g}"


def line_chart(
    series: Mapping[str, Sequence[tuple[float, float]]],
    *,
    x_label: str,
    y_label: str,
    title: str = "",
    target: float | None = None,
) -> Markup:
    """One line of (x, y) points for each name. `target` is a dashed level. Points that are not finite are skipped."""
    lines = [[(x, y) for x, y in points if math.isfinite(x + y)] for points in series.values()]
    xs = [x for points in lines for x, _ in points]
    ys = [0, target or 0, *(y for points in lines for _, y in points)]
    top = LINE + 6 if title else 0
    legend = _legend(list(series), top) if len(series) > 1 else []
    plot = PlotArea(_ticks(xs), _ticks(ys), legend[-1][2] + LINE + 4 if legend else top)
    return macro("charts.svg", "line_chart")(plot, lines, legend, x_label, y_label, title, target, MOST_DOTS)


def histogram(shares: pl.Series, *, x_label: str, y_label: str) -> Markup:
    """How many numbers fall in each tenth of 0 to 1. Each bar bears its count, since the last often dwarfs the rest."""
    steps = (shares.drop_nulls().drop_nans().to_numpy() * BARS).astype(np.intp).clip(0, BARS - 1)
    counts = np.bincount(steps, minlength=BARS).tolist()
    plot = PlotArea(_ticks([0, 100]), _ticks([0, max(*counts, 4) * 1.06]))
    return macro("charts.svg", "histogram")(plot, counts, x_label, y_label)


def _legend(names: Sequence[str], y: float) -> list[tuple[str, float, float]]:
    """Each name with its place, in as many lines as they need."""
    placed = []
    x = 4.0
    for name in names:
        width = 34 + LETTER * len(name)
        if x + width > WIDTH:
            x = 4
            y += LINE
        placed.append((name, round(x, 1), y))
        x += width
    return placed


def _ticks(values: Sequence[float]) -> list[float]:
    """About five round numbers that span the values."""
    low, high = min(values, default=0), max(values, default=0)
    high = high if high > low else low + 5
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 6)
    return [step * n for n in range(math.floor(round(low / step, 9)), math.ceil(round(high / step, 9)) + 1)]


def _scaled(value: float, ticks: Sequence[float], start: float, end: float) -> float:
    return round(start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)
