"""Writing a result: its tables, its report and the stored run."""

import logging
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import polars as pl

from verifuse import report
from verifuse.arguments import as_texts
from verifuse.errors import VerifuseError
from verifuse.phrases import SummaryLine, count
from verifuse.results import Result
from verifuse.runs import changes, stored
from verifuse.runs.draft import FolderDraft
from verifuse.runs.folder import Out, Replay, as_path, publishing
from verifuse.tables import NOTE_SCHEMA, Note, write_csv
from verifuse.tables.address import Address

log = logging.getLogger(__name__)

R = TypeVar("R", bound=Result)
Job = Callable[[], object]
Formats = str | Sequence[str] | None

FORMATS = ("csv", "parquet", "xlsx", "label-studio")
WRITING_THREADS = 3
NOTES_SHOWN = 3
SUMMARY_VERSION = 1


def save(
    result: R,
    out: Out | None,
    formats: Formats = None,
    *,
    replacing: tuple[int, int] | None = None,
    also: Callable[[FolderDraft], object] | None = None,
) -> R:
    """Write a result, and give it back with its types, and with what there is to say about that in its summary.

    `formats` adds to the CSV files: names from `FORMATS`, or the URL of a new database table for the main table.
    None keeps the formats of the run that is in `out`. With `replacing`, that run must still have this stamp.
    `also` writes further files into the draft.
    """
    if is_replay := isinstance(out, Replay):
        out = None
    if formats is None:
        formats = _earlier_formats(result, out) if out is not None else ()
    check_formats(formats, out)
    names, databases = _split(formats)
    result = _saying(result, *_lapses(result), *_notes(result))
    with ExitStack() as stack:
        if out is not None:
            log.info("Writing to %s", out)
            inputs = {table.path for tables in result.run.inputs.values() for table in tables if table.path}
            draft = stack.enter_context(publishing(as_path(out), result.run.command, inputs))
            if replacing not in (None, stored.stamp(out)):
                raise VerifuseError(f"Another run has been saved in {out} meanwhile, and is kept.")
            if also:
                also(draft)
            if result.run.command != "merge":
                _keep_last_merge(draft)
            summary_file = draft.path("summary.json")
            result = _write(_with_changes(result, draft), names, draft)
        for address in databases:
            from verifuse.tables.database import write_database

            result = _saying(
                result, f"Wrote {write_database(next(iter(result.with_types().tables().values())), address)}."
            )
        if out is not None:
            stored.write_json(_summary(result), summary_file)
    return result if is_replay else result.with_types()


def check_formats(formats: Formats, out: Out | None) -> None:
    """Refuse formats that `save` would, so that a command can do so before it computes anything."""
    names = _split(formats or ())[0]
    if out is None and names:
        raise VerifuseError(f"The format {names[0]} needs a folder to write to. Give one with -o (in Python, out=).")


def _earlier_formats(result: Result, out: Out) -> list[str]:
    """The formats that this command was last asked for in this folder, as far as they suit this result."""
    try:
        earlier = stored.StoredRun.open(out)
    except VerifuseError:
        return []
    formats = earlier.description["formats"] if earlier.command == result.run.command else []
    return [name for name in formats if name != "label-studio" or result.questions is not None]


def _keep_last_merge(draft: FolderDraft) -> None:
    with suppress(VerifuseError):  # a run that cannot be read has nothing to hand on
        if merge := stored.last_merge(draft.out):
            shutil.copytree(merge.folder, draft.hidden / stored.LAST_MERGE)


def _lapses(result: Result) -> list[str]:
    if result.lapsed is None:
        return []
    first = Note(*result.lapsed.select(NOTE_SCHEMA.names()).row(0))
    line = f"Could not use {count(result.lapsed.height, 'answer')}, listed in lapsed.csv. {first}."
    return [SummaryLine(line, lapsed_answers=result.lapsed.height)]


def _summary(result: Result) -> dict[str, object]:
    return {
        "version": SUMMARY_VERSION,
        "command": result.run.command,
        "figures": result.figures,
        "notes": list(result.summary),
    }


def _saying(result: R, *lines: str) -> R:
    return replace(result, summary=list(dict.fromkeys([*result.summary, *lines])))


def _notes(result: Result) -> list[str]:
    """What the reader decided is always said, so that a misread is never silent."""
    notes = [note for tables in result.run.inputs.values() for table in tables for note in table.notes]
    rest = [f"{len(notes) - NOTES_SHOWN:,} more such notes are in the report."] if len(notes) > NOTES_SHOWN else []
    return [*(f"{note}." for note in notes[:NOTES_SHOWN]), *rest]


def _split(formats: str | Sequence[str]) -> tuple[list[str], list[Address]]:
    addresses = [Address.parse(text) for text in as_texts(formats)]
    names = sorted({address.target.lower() for address in addresses if not address.is_database})
    if not set(names) <= set(FORMATS):
        # Not quoted, since a mistyped URL may hold a password.
        raise VerifuseError(f"A format is {', '.join(FORMATS)}, or a database's URL followed by #table=NAME.")
    return names, [address for address in addresses if address.is_database]


def _write(result: R, formats: Sequence[str], draft: FolderDraft) -> R:
    jobs = _jobs(result, formats, draft)
    with ThreadPoolExecutor(WRITING_THREADS) as pool:
        for job in [pool.submit(job) for job in jobs]:
            try:
                job.result()
            except pl.exceptions.ComputeError as error:  # how Polars reports a full disk under a Parquet file
                raise OSError(str(error)) from error
    return _saying(result, *(f"Your {name} is kept; the new one is {new}." for name, new in draft.beside.items()))


def _jobs(result: Result, formats: Sequence[str], draft: FolderDraft) -> list[Job]:
    tables = result.tables()
    typed = result.with_types() if {"parquet", "xlsx"} & set(formats) else result
    files = dict(result.files)
    page = draft.path("report.html")
    jobs: list[Job] = [lambda: page.write_text(report.render(result), encoding="utf-8")]
    jobs += [partial(write_csv, frame, draft.path(f"{name}.csv")) for name, frame in tables.items()]
    if "parquet" in formats:
        jobs += [partial(frame.write_parquet, draft.path(f"{name}.parquet")) for name, frame in typed.tables().items()]
    if "xlsx" in formats:
        from verifuse.runs.workbook import workbooks, write_workbook

        jobs += [partial(write_workbook, sheets, draft.path(name)) for name, sheets in workbooks(typed).items()]
    if "label-studio" in formats:
        from verifuse.runs.label_studio import label_studio_files

        files |= label_studio_files(result)
    jobs += [partial(draft.path(name).write_text, text, encoding="utf-8") for name, text in files.items()]
    return jobs + stored.writers(result, formats, draft.hidden)


def _with_changes(result: R, draft: FolderDraft) -> R:
    name = changes.decisions(tables := result.tables())
    if name is None or f"{name}.csv" not in draft.ours:
        return result
    if draft.untouched[f"{name}.csv"]["command"] != result.run.command:
        return result
    changed = changes.changed(name, draft.out / f"{name}.csv", tables[name])
    if changed.is_empty():
        return _saying(result, SummaryLine(f"None of the {name} changed since the last run.", changed_since_last_run=0))
    write_csv(changed, draft.path("since_last_run.csv"))
    result = replace(result, details={**result.details, "changed": changed})
    line = f"{changed.height:,} of the {name} changed since the last run; see since_last_run.csv."
    return _saying(result, SummaryLine(line, changed_since_last_run=changed.height))
