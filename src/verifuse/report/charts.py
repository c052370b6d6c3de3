"""Charts as SVG text. Each stands alone as a file and can be put inside a page as it is."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from markupsafe import Markup

from verifuse.report.page import tag

# Told apart also by the colour-blind.
COLOURS = ("#1f5fbf", "#d9730d", "#1a8a6a", "#a8479b", "#5b6470", "#b3261e", "#3aa0d1", "#8a6d1a")
INK, MUTED, GRID, ALERT = "#1b2330", "#5b6470", "#e3e6eb", "#b3261e"
WIDTH, HEIGHT = 480, 270  # narrow enough for the text to stay legible on a phone
LEFT, RIGHT, BELOW, LINE = 56, 18, 42, 20
LETTER = 6.6  # a letter's mean width, for laying out text without a font at hand
MOST_DOTS, BARS = 30, 10


def picture(parts: Iterable[str], width: float, height: float, description: str) -> Markup:
    return tag(
        "svg",
        [tag("rect", width=width, height=height, fill="#fff"), *parts],
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        role="img",
        aria_label=description,
        font_family="Inter, system-ui, sans-serif",
        font_size=12,
        fill=MUTED,
    )


def line_chart(
    series: Mapping[str, Sequence[tuple[float, float]]],
    *,
    x_label: str,
    y_label: str,
    title: str = "",
    target: float | None = None,
) -> Markup:
    """One line of (x, y) points for each name. `target` is a dashed level. Points that are not finite are skipped."""
    lines = {name: [(x, y) for x, y in points if math.isfinite(x + y)] for name, points in series.items()}
    xs = [x for points in lines.values() for x, _ in points]
    ys = [0, target or 0, *(y for points in lines.values() for _, y in points)]
    parts, top = _heading(title, list(lines))
    plot = _Plot(_ticks(xs), _ticks(ys), top)
    parts += plot.axes(x_label, y_label)
    if target is not None:
        y = plot.y(target)
        parts.append(tag("line", x1=LEFT, x2=WIDTH - RIGHT, y1=y, y2=y, stroke=MUTED, stroke_dasharray="5 4"))
        parts.append(tag("text", "target", x=LEFT + 4, y=y - 5))
    for index, points in enumerate(lines.values()):
        colour, places = COLOURS[index % len(COLOURS)], [(plot.x(x), plot.y(y)) for x, y in points]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        parts.append(tag("polyline", points=path, fill="none", stroke=colour, stroke_width=2, stroke_linejoin="round"))
        dots = places if len(places) <= MOST_DOTS else places[-1:]
        parts += [tag("circle", cx=x, cy=y, r=3, fill=colour) for x, y in dots]
    return picture(parts, WIDTH, top + HEIGHT, title or f"{y_label} against {x_label}")


def histogram(shares: pl.Series, *, x_label: str, y_label: str) -> Markup:
    """The spread of numbers from 0 to 1. Each bar bears its count, since the last one usually dwarfs the rest."""
    steps = (shares.drop_nulls().drop_nans().to_numpy() * BARS).astype(np.intp).clip(0, BARS - 1)
    counts = np.bincount(steps, minlength=BARS).tolist()
    plot = _Plot(_ticks([0, 100]), _ticks([0, max(*counts, 4) * 1.06]), 0)
    parts = plot.axes(f"{x_label}, %", y_label)
    width = (WIDTH - LEFT - RIGHT) / len(counts)
    for index, count in enumerate(counts):
        if count:
            x, height = LEFT + index * width, max(plot.y(0) - plot.y(count), 1.5)
            parts.append(tag("rect", x=x + 2, y=plot.y(0) - height, width=width - 4, height=height, fill=COLOURS[0]))
            parts.append(
                tag("text", _figure(count), x=x + width / 2, y=plot.y(count) - 6, text_anchor="middle", fill=INK)
            )
    return picture(parts, WIDTH, HEIGHT, f"{y_label} by {x_label}")


@dataclass(frozen=True)
class _Plot:
    """The area between two axes, which begins `top` below the picture's edge."""

    x_ticks: Sequence[float]
    y_ticks: Sequence[float]
    top: float

    @property
    def x(self) -> Callable[[float], float]:
        return _scale(self.x_ticks, LEFT, WIDTH - RIGHT)

    @property
    def y(self) -> Callable[[float], float]:
        return _scale(self.y_ticks, self.top + HEIGHT - BELOW, self.top + LINE + 12)

    def axes(self, x_label: str, y_label: str) -> list[Markup]:
        bottom = self.top + HEIGHT
        return [
            tag("text", y_label, x=4, y=self.top + 14),
            tag("text", x_label, x=(LEFT + WIDTH - RIGHT) / 2, y=bottom - 6, text_anchor="middle"),
            *(tag("line", x1=LEFT, x2=WIDTH - RIGHT, y1=self.y(y), y2=self.y(y), stroke=GRID) for y in self.y_ticks),
            *(tag("text", _figure(y), x=LEFT - 8, y=self.y(y) + 4, text_anchor="end") for y in self.y_ticks),
            *(tag("text", _figure(x), x=self.x(x), y=bottom - BELOW + 18, text_anchor="middle") for x in self.x_ticks),
        ]


def _heading(title: str, names: Sequence[str]) -> tuple[list[Markup], float]:
    """The title and, for several lines, a legend; and the height that they take."""
    parts = [tag("text", title, x=4, y=16, fill=INK, font_size=14, font_weight=600)] if title else []
    x, top = 4.0, 26 if title else 0
    if len(names) < 2:
        return parts, top
    for index, name in enumerate(names):
        width = 34 + LETTER * len(name)
        if x + width > WIDTH:
            x, top = 4, top + LINE
        parts.append(tag("rect", x=x, y=top + 8, width=14, height=4, rx=2, fill=COLOURS[index % len(COLOURS)]))
        parts.append(tag("text", name, x=x + 19, y=top + 14, fill=INK))
        x += width
    return parts, top + LINE + 4


def _ticks(values: Sequence[float]) -> list[float]:
    """About five round numbers that span the values."""
    low, high = min(values, default=0), max(values, default=0)
    high = high if high > low else low + 5
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 6)
    return [step * n for n in range(math.floor(round(low / step, 9)), math.ceil(round(high / step, 9)) + 1)]


def _scale(ticks: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0])


def _figure(value: float) -> str:
    if abs(value) >= 1e6:
        return f"{value / 1e6:.3g}M"
    return f"{value / 1e3:.3g}k" if abs(value) >= 1e5 else f"{value:,.6g}"
