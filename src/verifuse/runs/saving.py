"""Writing a result: its tables, its report and the stored run."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import polars as pl

from verifuse import report
from verifuse.errors import VerifuseError
from verifuse.results import Result
from verifuse.runs import changes, stored
from verifuse.runs.folder import Draft, checksum, publishing
from verifuse.runs.stored import Out
from verifuse.tables import write_csv
from verifuse.tables.address import Address

log = logging.getLogger(__name__)

R = TypeVar("R", bound=Result)
Job = Callable[[], object]
Formats = str | Sequence[str] | None

FORMATS = ("csv", "parquet", "xlsx", "label-studio")
WRITING_THREADS = 3


def save(result: R, out: Out | None, formats: Formats = None) -> R:
    """Write a result, and give it back with what there is to say about that added to its summary.

    `formats` adds to the CSV files: names from `FORMATS`, or the URL of a new database table for the main table.
    None keeps the formats of the run that is in `out`.
    """
    if formats is None:
        formats = stored.formats_of(out) if out is not None else ()
    names, databases = _split(formats)
    if out is None and names:
        raise VerifuseError(f"The format {names[0]} needs a folder to write to. Give one with -o (in Python, out=).")
    said: list[str] = []
    with ExitStack() as stack:
        if out is not None:
            log.info("Writing to %s", out)
            inputs = {table.path for tables in result.run.inputs.values() for table in tables if table.path}
            said += _write(result, names, stack.enter_context(publishing(Path(out).expanduser(), inputs)))
        for address in databases:
            from verifuse.tables.database import write_database

            said.append(f"Wrote {write_database(next(iter(result.tables().values())), address)}.")
    return replace(result, summary=[*result.summary, *said])


def _split(formats: str | Sequence[str]) -> tuple[list[str], list[Address]]:
    addresses = [Address.parse(text) for text in ([formats] if isinstance(formats, str) else formats)]
    names = sorted({address.target.lower() for address in addresses if not address.is_database})
    if not set(names) <= set(FORMATS):
        # Not quoted, since a mistyped URL may hold a password.
        raise VerifuseError(f"A format is {', '.join(FORMATS)}, or a database's URL followed by #table=NAME.")
    return names, [address for address in addresses if address.is_database]


def _write(result: Result, formats: Sequence[str], draft: Draft) -> list[str]:
    jobs = _jobs(result, formats, draft)
    with ThreadPoolExecutor(WRITING_THREADS) as pool:
        for job in [pool.submit(job) for job in jobs]:
            try:
                job.result()
            except pl.exceptions.ComputeError as error:  # how Polars reports a full disk under a Parquet file
                raise OSError(str(error)) from error
    said = _list_changes(result, draft)
    return said + [f"Your {name} is kept; the new one is {beside}." for name, beside in draft.beside.items()]


def _jobs(result: Result, formats: Sequence[str], draft: Draft) -> list[Job]:
    tables, files = result.tables(), dict(result.files)
    page = draft.path("report.html")
    jobs: list[Job] = [lambda: page.write_text(report.render(result), encoding="utf-8")]
    jobs += [partial(write_csv, frame, draft.path(f"{name}.csv")) for name, frame in tables.items()]
    if "parquet" in formats:
        jobs += [partial(frame.write_parquet, draft.path(f"{name}.parquet")) for name, frame in tables.items()]
    if "xlsx" in formats:
        from verifuse.runs.workbook import write_workbook

        jobs.append(partial(write_workbook, result, draft.path("results.xlsx")))
    if "label-studio" in formats:
        from verifuse.runs.label_studio import label_studio_files

        files |= label_studio_files(result)
    jobs += [partial(draft.path(name).write_text, text, encoding="utf-8") for name, text in files.items()]
    return jobs + stored.writers(result, formats, draft.hidden)


def _list_changes(result: Result, draft: Draft) -> list[str]:
    name = changes.decisions(result.tables())
    if name is None or (file := f"{name}.csv") not in draft.ours:
        return []
    if checksum(draft.path(file)) != draft.ours[file]:
        changed = changes.changed(name, draft.out / file, draft.path(file))
        if changed.height:
            write_csv(changed, draft.path("since_last_run.csv"))
            return [f"{changed.height:,} of the {name} changed since the last run; see since_last_run.csv."]
    return [f"None of the {name} changed since the last run."]
