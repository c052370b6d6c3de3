"""Runs each job in a fresh process, and keeps the figures."""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from timing import environments

HERE = Path(__file__).parent
VERIFUSE = Path(sys.executable).with_name("verifuse")
QUICK, REPEATS = 2, 3
"""A job that takes under so many seconds is run so many times, and its median run counts."""

Judge = Callable[[Path], float]
"""Scores an output folder against the truth."""


@dataclass(frozen=True)
class Job:
    """A call that can be made as a command or as a Python function."""

    size: str
    name: str
    files: Sequence[Path]
    judge: Judge | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def arguments(self) -> list[Any]:
        listed = {name: value if isinstance(value, list) else [value] for name, value in self.options.items()}
        return [self.name, *self.files, *(f"--{name}={value}" for name in listed for value in listed[name])]

    @property
    def method(self) -> str:
        return f", {self.options['method']}" if "method" in self.options else ""


@dataclass(frozen=True)
class Timing:
    """The figures of a failed run are NaN, and so is every ratio of them."""

    size: str
    program: str
    out: Path
    wall: float = math.nan
    cpu: float = math.nan
    peak: float = math.nan
    call: float = math.nan
    """The seconds inside the Python function alone, without imports or files."""
    score: float = math.nan


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    least: float | None
    most: float | None


@dataclass
class Bench:
    scale: float
    patience: float
    peers: Path
    data: Path | None
    """Real sets, laid out as `fuse/NAME/claims.csv`, `link/NAME/sources/` and `schemas/NAME/tables/`."""
    work: Path = field(init=False)
    """The folder of the present case."""
    timings: list[Timing] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)

    def scaled(self, size: int, least: int = 100) -> int:
        return max(round(size * self.scale), least)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def figure(
        self, name: str, value: float, unit: str = "×", *, least: float | None = None, most: float | None = None
    ) -> None:
        self.figures.append(Figure(name, value, unit, least, most))

    def command(self, job: Job) -> Timing:
        program = f"`verifuse {job.name}`{job.method}"
        return self.time(job.size, program, lambda out: [VERIFUSE, *job.arguments(), "-o", out], job.judge)

    def function(self, job: Job, rounds: int | None = None) -> Timing:
        given = json.dumps([job.files, job.options], default=str)
        program = f"`verifuse.{job.name}()`{job.method}" + (f", {rounds} rounds" if rounds else "")
        arguments = [job.name, given, *([rounds] if rounds else [])]
        return self.time(job.size, program, lambda out: [sys.executable, HERE / "call.py", out, *arguments], job.judge)

    def growth(self, job: Job, tenfold: Job) -> tuple[Timing, Timing]:
        before, after = self.command(job), self.command(tenfold)
        self.figure(f"`{job.name}`, {tenfold.size}: time against a tenth of that", after.wall / before.wall, most=11)
        return before, after

    def peer(self, job: Job, program: str, script: str, *arguments: Any, environment: str | None = None) -> Timing:
        python = environments.python(self.peers, environment) if environment else sys.executable
        file = HERE.with_name("peers") / script
        return self.time(job.size, program, lambda out: [python, file, out, *(arguments or job.files)], job.judge)

    def time(
        self,
        size: str,
        program: str,
        command: Callable[[Path], list[Any]],
        judge: Judge | None = None,
        repeats: int = REPEATS,
    ) -> Timing:
        """`command` is given an empty folder for its output."""
        runs = [self._once(size, program, command, judge)]
        if runs[0].wall < QUICK:
            runs += [self._once(size, program, command, judge) for _ in range(repeats - 1)]
        failed = [run for run in runs if math.isnan(run.wall)]
        timing = failed[0] if failed else sorted(runs, key=lambda run: run.wall)[len(runs) // 2]
        print(f"{size}: {program}: {timing.wall:.2f} s", file=sys.stderr)
        self.timings.append(timing)
        return timing

    def _once(self, size: str, program: str, command: Callable[[Path], list[Any]], judge: Judge | None) -> Timing:
        out = self.folder()
        arguments = [sys.executable, HERE / "stopwatch.py", self.patience, *command(out)]
        done = subprocess.run(list(map(str, arguments)), cwd=self.work, capture_output=True, text=True)
        if done.returncode:
            print(f"{program} failed with exit code {done.returncode}:\n{done.stderr[-2000:]}", file=sys.stderr)
            return Timing(size, program, out)
        call = float((out / "call").read_text()) if (out / "call").exists() else math.nan
        return Timing(size, program, out, *map(float, done.stdout.split()), call, judge(out) if judge else math.nan)
