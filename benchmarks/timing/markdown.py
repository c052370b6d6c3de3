"""The figures as Markdown tables."""

import math
import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from timing.bench import Bench, Figure, Timing


def page(bench: Bench) -> str:
    parts = [
        _hardware(),
        *([f"Sizes are scaled by {bench.scale:g}; the targets are for full sizes."] if bench.scale != 1 else []),
        _table(["Figure", "Measured", "Target", "Met"], map(_figure, bench.figures)),
        "Wall time, CPU time and peak memory are of a whole fresh process. Call is the time in the Python function "
        "alone, on frames in memory. Score is the accuracy of cells and labels, or else F1.",
        _table(["Input", "Program", "Wall s", "CPU s", "Call s", "Peak MB", "Score"], map(_timing, bench.timings)),
    ]
    return "\n\n".join(parts)


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, Polars {version('polars')}, NumPy {version('numpy')}."
    )


def _figure(figure: Figure) -> list[str]:
    value, unit = figure.value, figure.unit
    measured = _number(value, 2 if value < 3 else 1 if value < 30 else 0)
    if figure.least:
        target, met = f"at least {figure.least:g}{unit}", "yes" if value >= figure.least else "**no**"
    elif figure.most:
        target, met = f"at most {figure.most:g}{unit}", "yes" if value <= figure.most else "**no**"
    else:
        target = met = ""
    return [figure.name, measured + unit if measured else "failed", target, met]


def _timing(timing: Timing) -> list[str]:
    seconds = [_number(timing.wall, 2) or "failed", _number(timing.cpu, 2), _number(timing.call, 2)]
    return [timing.size, timing.program, *seconds, _number(timing.peak / 1e6, 0), _number(timing.score, 3)]


def _number(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:,.{decimals}f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
